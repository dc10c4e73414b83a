//! Times each stage beside its fastest peer, turn by turn on the same cores. Run `benches/run`.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use locx::acoustics::{Direction, Ears, Place, Placement, Room};
use locx::analysis::statistics::median;
use locx::ear::{Cochlea, nerve_samples};
use locx::key::Key;
use locx::lang::{Interpreter, Program, Request, check};
use locx::listener::{Batch, Network, Trainer};
use locx::plan::Listener;
use locx::report::cochleagram::npy;
use locx::signal::{Audio, Frame};
use rand::RngExt;
use rayon::prelude::*;
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SCRIPT: &str = "use std.listeners
fn box(size) = room(size, walls: plywood, floor: parquet, ceiling: plaster_on_lath, head: [1.6, 1.7, 1.2] m)
let small = box([4, 3.5, 2.5] m)
let medium = box([8, 5, 5] m)
let large = box([25, 18, 8] m)";

/// Seconds that each side spends on one turn, and the turns that each takes.
const BUDGET: f64 = 0.6;
const TURNS: usize = 3;

struct Peer {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    fn start() -> Self {
        let mut process = Command::new(std::env::var_os("LOCX_BENCH_PYTHON").unwrap_or("python3".into()))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers.py"))
            .env("LOCX_BENCH_THREADS", rayon::current_num_threads().to_string())
            // The peer keeps freed memory too.
            .envs(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"].map(|name| (name, "4000000000")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Python should start; benches/run installs it");
        let answers = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        Self { process, answers }
    }

    fn answer(&mut self) -> String {
        self.answers
            .next()
            .expect("the peer should answer; benches/run installs what it needs")
            .expect("it answers in text")
    }

    /// Prints the time for one item, of which `ours` does `items`. The peer gets the best of its `tasks`.
    fn compare(&mut self, name: &str, items: usize, mut ours: impl FnMut(), tasks: &[Value]) {
        if std::env::args().skip(1).any(|filter| !filter.starts_with('-') && !name.contains(&filter)) {
            return;
        }
        let (mut own, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..TURNS {
            own = own.min(median_seconds(&mut ours) / items as f64);
            for mut task in tasks.iter().cloned() {
                task["budget"] = json!(BUDGET);
                writeln!(self.process.stdin.as_mut().expect("it is piped"), "{task}")
                    .expect("the peer should be running");
                theirs = theirs.min(
                    self.answer().parse::<f64>().expect("it answers in seconds")
                        / task["batch"].as_f64().unwrap_or(1.0),
                );
            }
        }
        println!("| {name} | {:.2} ms | {:.2} ms | {:.1}x |", own * 1e3, theirs * 1e3, theirs / own);
    }
}

fn median_seconds(work: &mut impl FnMut()) -> f64 {
    work();
    let mut times = Vec::new();
    while times.len() < 3 || times.iter().sum::<f64>() < BUDGET {
        let start = Instant::now();
        work();
        times.push(start.elapsed().as_secs_f64());
    }
    median(&times)
}

fn noise(seconds: f64) -> Audio {
    let mut generator = Key::new(0).generator();
    let frames = (0..(seconds * 48e3) as usize)
        .map(|_| Frame::new(generator.random_range(-1.0..1.0), generator.random_range(-1.0..1.0)));
    Audio { rate: 48_000, frames: frames.collect() }
}

fn rooms(peer: &mut Peer, interpreter: &Interpreter) {
    for name in ["small", "medium", "large"] {
        let room: Arc<Room> = interpreter
            .value(name)
            .and_then(Result::ok)
            .and_then(|room| room.get().ok())
            .expect("the script defines it");
        let Room::Shoebox(shoebox) = &*room else { continue };
        let placement = Placement::new(
            room.clone(),
            Ears::kemar(),
            Place { direction: Direction::new(0.0, 0.0), distance: 1.4 },
        )
        .expect("the source is inside");
        let task =
            json!({ "kind": "room", "size": shoebox.size, "head": shoebox.head, "images": room.images() });
        peer.compare(
            &format!("room response, {name}, {:.0} thousand images", room.images() / 1e3),
            1,
            || drop(black_box(placement.response())),
            &[task],
        );
    }
}

fn cochleagrams(peer: &mut Peer, ear: Cochlea) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let (sound, expected) = (folder.path().join("sound.npy"), folder.path().join("expected.npy"));
    for (seconds, batch) in [(0.15, 16), (1.0, 4), (10.0, 1)] {
        let audio = noise(seconds);
        let samples = ndarray::Array2::from_shape_fn((2, audio.frames.len()), |(ear, n)| {
            [audio.frames[n].re, audio.frames[n].im][ear]
        });
        ndarray_npy::write_npy(&sound, &samples).expect("the folder can be written");
        std::fs::write(&expected, npy(&ear.hear(&audio))).expect("the folder can be written");
        let tasks = [1, batch].map(
            |batch| json!({ "kind": "cochleagram", "sound": sound, "expected": expected, "batch": batch }),
        );
        peer.compare(
            &format!("cochleagram, {seconds} s"),
            batch,
            || (0..batch).into_par_iter().for_each(|_| drop(black_box(ear.hear(&audio)))),
            &tasks,
        );
    }
}

fn networks(peer: &mut Peer, Listener { architecture, training, .. }: &Listener) {
    let network = Network::random(architecture.clone(), Key::new(0));
    let size = training.schedule.batch;
    let batch = Batch::new(&vec![architecture.ear.hear(&noise(training.duration)); size]);
    let truths: Vec<_> = architecture.head.iter().copied().cycle().step_by(37).take(size).collect();
    for (precision, bf16) in [("f32", false), ("bf16", true)] {
        let mut trainer = Trainer::new(network.clone(), training.schedule, Key::new(0));
        let task = json!({
            "kind": "training",
            "architecture": architecture,
            "batch": size,
            "samples": nerve_samples(training.duration),
            "bf16": bf16,
        });
        peer.compare(
            &format!("training, per example, against {precision}"),
            size,
            || drop(black_box(vec![trainer.learn(&batch, &truths)])),
            &[task],
        );
    }
    let second = Batch::new(&[architecture.ear.hear(&noise(1.0))]);
    let tasks = [1, 4, 16].map(|batch| {
        json!({
            "kind": "inference",
            "architecture": architecture,
            "batch": batch,
            "samples": nerve_samples(1.0),
        })
    });
    peer.compare(
        "inference, 1 s",
        16,
        || (0..16).into_par_iter().for_each(|_| drop(black_box(network.hear(&second)))),
        &tasks,
    );
}

fn main() {
    let program = Program::load(&Request::text("bench", SCRIPT));
    let interpreter = Interpreter::new(&program, check(&program).expect("the script is sound"), 0);
    let natural = interpreter
        .value("natural")
        .and_then(Result::ok)
        .and_then(|natural| interpreter.cast(&natural).ok())
        .expect("it is in the library")
        .listener;

    let mut peer = Peer::start();
    println!("{} threads; {}\n", rayon::current_num_threads(), peer.answer());
    println!("| Work | locx | Peer | Ratio |\n|---|---|---|---|");
    rooms(&mut peer, &interpreter);
    cochleagrams(&mut peer, natural.architecture.ear);
    networks(&mut peer, &natural);
    peer.process.wait().expect("the peer ends when its input does");
}
