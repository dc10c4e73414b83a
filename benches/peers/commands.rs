//! Whole commands, as users type them.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use locx::signal::file::wav;
use serde_json::json;
use tempfile::TempDir;

use super::peer::{Peer, in_both_precisions, seconds, wanted, warm_seconds};
use super::shared_weights::noise;
use super::stages::training_task;
use super::{Library, PREAMBLE};

const EXAMPLES: usize = 19_200;
const FILES: usize = 300;

/// An empty folder with a cache of its own.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder can be made"))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, contents).expect("the folder can be written");
        path
    }

    /// The seconds that a command takes. Its claims may fail.
    fn locx(&self, arguments: &[&str]) -> f64 {
        let mut command = Command::new(env!("CARGO_BIN_EXE_locx"));
        command.args(arguments).current_dir(&self.0).env("LOCX_CACHE", "cache").stdout(Stdio::null());
        seconds(|| {
            let output = command.output().expect("locx should start");
            assert!(
                matches!(output.status.code(), Some(0 | 1)),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
        })
    }

    /// The seconds that it takes to train a variant of a listener on the built-in sounds.
    pub fn train(&self, listener: &str, members: usize, examples: usize, device: &str) -> f64 {
        self.write("mine.loc", variant(listener, members, examples));
        self.locx(&["train", "mine.loc", "--listener", "mine", "--device", device])
    }
}

fn variant(listener: &str, members: usize, examples: usize) -> String {
    format!(
        "{PREAMBLE}let mine = {listener} with {{ members: {members}, training.examples: {examples}, \
         training.world.recordings: starter }}\n"
    )
}

pub fn all(peer: &mut Peer, library: &Library) {
    let usual = library.listener("usual");
    peer.compare(
        &format!("`locx train`, three members, for each of {EXAMPLES} examples"),
        || Desk::new().train("usual", 3, EXAMPLES, "cpu") / EXAMPLES as f64,
        &in_both_precisions(&training_task(&usual, 3)),
    );

    let (localize, waits) =
        (format!("`locx localize`, ten members, for each of {FILES} files"), "waiting times");
    if !wanted(&localize) && !wanted(waits) {
        return;
    }
    // How long ten members take does not depend on how well they were trained.
    let desk = Desk::new();
    desk.train("usual", 10, 64, "cpu");
    let mut audio = noise(1.0);
    audio.frames.iter_mut().for_each(|frame| *frame /= 2.0);
    let names: Vec<_> = (0..FILES).map(|index| format!("{index}.wav")).collect();
    names.iter().for_each(|name| drop(desk.write(name, wav(&audio).expect("it does not clip"))));
    let arguments: Vec<_> = ["localize", "--script", "mine.loc", "--listener", "mine"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .collect();
    let task = |batch| {
        in_both_precisions(
            &json!({ "kind": "localize", "architecture": usual.architecture(1), "members": 10, "batch": batch }),
        )
    };
    peer.compare(&localize, || desk.locx(&arguments) / FILES as f64, [1, 4].map(task).as_flattened());
    if wanted(waits) {
        waiting_times(&desk);
    }
}

fn waiting_times(desk: &Desk) {
    let script = variant("usual", 10, 64)
        + &include_str!("../../experiments/precedence.loc").replace("natural", "mine");
    desk.write("ten.loc", &script);
    let check = warm_seconds(|| desk.locx(&["check", "ten.loc"]));
    let first = desk.locx(&["run", "ten.loc"]);
    desk.write("ten.loc", script.replace("heard azimuth, towards the lead", "bias"));
    let again = desk.locx(&["run", "ten.loc"]);
    println!("\n| `precedence.loc`, with ten members and `anechoic` | Time |\n|---|---|");
    for (name, seconds) in [
        ("`locx check`", check),
        ("`locx run`, with no maps cached", first),
        ("again, after changing the plot", again),
    ] {
        println!("| {name} | {seconds:.2} s |");
    }
}
