//! Times locx beside its fastest peers, turn by turn on the same cores. Run `benches/run`.

mod card;
mod commands;
mod peer;
#[path = "../../tests/suite/shared_weights.rs"]
mod shared_weights;
mod stages;

use locx::lang::value::{FromValue, Value};
use locx::lang::{Interpreter, Program, Request, check};
use locx::plan::Listener;
use peer::Peer;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What every benchmark starts from. `usual` gives all members one network, as the peer does.
const PREAMBLE: &str = "use std.published
let usual = natural with { network: usual_network }
";

const ROOMS: &str = "fn box(size) = room(size, walls: plywood, floor: parquet,
  ceiling: plaster_on_lath, head: [1.6, 1.7, 1.2] m)
let small = box([4, 3.5, 2.5] m)
let medium = box([8, 5, 5] m)
let large = box([25, 18, 8] m)";

/// The definitions of [`PREAMBLE`], [`ROOMS`] and the standard library.
struct Library<'p>(Interpreter<'p>);

impl Library<'_> {
    fn get<T: FromValue>(&self, name: &str) -> T {
        self.0.value(name).and_then(Result::ok).and_then(|value| value.get().ok()).expect("it is defined")
    }

    fn listener(&self, name: &str) -> Listener {
        self.0.cast(&self.get::<Value>(name)).expect("it is sound").listener
    }
}

fn main() {
    let program = Program::load(&Request::text("bench", &format!("{PREAMBLE}{ROOMS}")));
    let library = Library(Interpreter::new(&program, check(&program).expect("the script is sound"), 0));
    let mut peer = Peer::start();
    match std::env::var("LOCX_BENCH_DEVICE") {
        Ok(device) => card::all(&mut peer, &library, &device),
        Err(_) => {
            println!("| Work | locx | Peer | Ratio | Peer in bf16 | Ratio |\n|---|---|---|---|---|---|");
            stages::all(&mut peer, &library);
            commands::all(&mut peer, &library);
        }
    }
    peer.finish();
}
