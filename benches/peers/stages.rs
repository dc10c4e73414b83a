//! Each stage by itself, through the library.

use std::sync::Arc;

use locx::acoustics::{Direction, Ears, Place, Placement, Room};
use locx::ear::{Cochlea, nerve_samples};
use locx::key::Key;
use locx::listener::{Batch, Device, Network, Trainer, Truth};
use locx::plan::Listener;
use locx::report::cochleagram::npy;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Library;
use super::peer::{Peer, in_both_precisions, wanted, warm_seconds};
use super::shared_weights::{disagreement, lively, noise};

/// What PyTorch answers for published network 1. The tests read it.
const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/pytorch_network_1.json");

pub fn all(peer: &mut Peer, library: &Library) {
    let usual = library.listener("usual");
    rooms(peer, library);
    cochleagrams(peer, Cochlea::USUAL);
    training(peer, &usual);
    inference(peer, "`usual_network`", &usual, &[1, 4, 16]);
    for number in [1, 6, 10] {
        let listener = library.listener(&format!("network_{number}"));
        inference(peer, &format!("published network {number}"), &listener, &[1, 8]);
    }
}

fn rooms(peer: &mut Peer, library: &Library) {
    for name in ["small", "medium", "large"] {
        let room: Arc<Room> = library.get(name);
        let Room::Shoebox(shoebox) = &*room else { continue };
        let place = Place { direction: Direction::new(0.0, 0.0), distance: 1.4 };
        let placement = Placement::new(room.clone(), Ears::kemar(), place).expect("the source is inside");
        peer.compare(
            &format!("room response, {name}, {:.0} thousand images", room.images() / 1e3),
            || warm_seconds(|| placement.response()),
            &[json!({ "kind": "room", "size": shoebox.size, "head": shoebox.head, "images": room.images() })],
        );
    }
}

fn cochleagrams(peer: &mut Peer, ear: Cochlea) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let (sound, expected) = (folder.path().join("sound.npy"), folder.path().join("expected.npy"));
    for (seconds, batch) in [(0.15, 16), (1.0, 4), (10.0, 1)] {
        let (name, audio) = (format!("cochleagram, {seconds} s"), noise(seconds));
        if !wanted(&name) {
            continue;
        }
        let sample = |(ear, n): (usize, usize)| [audio.frames[n].re, audio.frames[n].im][ear];
        let samples = ndarray::Array2::from_shape_fn((2, audio.frames.len()), sample);
        ndarray_npy::write_npy(&sound, &samples).expect("the folder can be written");
        std::fs::write(&expected, npy(&ear.hear(&audio))).expect("the folder can be written");
        let task =
            |batch| json!({ "kind": "cochleagram", "sound": sound, "expected": expected, "batch": batch });
        let hear = || (0..batch).into_par_iter().for_each(|_| drop(std::hint::black_box(ear.hear(&audio))));
        peer.compare(&name, || warm_seconds(hear) / batch as f64, &[1, batch].map(task));
    }
}

/// PyTorch taking a step with each of some members, on a batch that is already in memory.
pub fn training_task(listener: &Listener, members: usize) -> Value {
    json!({
        "kind": "training",
        "architecture": listener.architecture(1),
        "members": members,
        "batch": listener.training.schedule.batch,
        "samples": nerve_samples(listener.training.duration),
    })
}

fn training(peer: &mut Peer, listener: &Listener) {
    let (architecture, training, device) = (listener.architecture(1), &listener.training, Device::cpu());
    let size = training.schedule.batch;
    let sounds: Vec<_> = (0..size).map(|_| architecture.ear.receive(&noise(training.duration))).collect();
    let batch = Batch::new(&sounds, &device);
    let truths: Vec<_> = architecture
        .head
        .iter()
        .cycle()
        .step_by(37)
        .take(size)
        .map(|&source| Truth::Sources(vec![source]))
        .collect();
    let network = Network::random(architecture.clone(), Key::new(0), &device);
    let mut trainer = Trainer::new(network, training.schedule, Key::new(0));
    peer.compare(
        "training step, for each example",
        || warm_seconds(|| trainer.learn(&batch, &truths)) / size as f64,
        &in_both_precisions(&training_task(listener, 1)),
    );
}

/// Both sides have the same random weights, and must give the same answer.
fn inference(peer: &mut Peer, name: &str, listener: &Listener, batches: &[usize]) {
    let (name, architecture, device) =
        (format!("inference, 1 s, {name}"), listener.architecture(1), Device::cpu());
    if !wanted(&name) {
        return;
    }
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let (weights, heard) = (folder.path().join("weights.safetensors"), folder.path().join("heard.npy"));
    let bytes = lively(architecture, &device).save(&listener.label(1, &device), 0);
    let network = Network::load(architecture.clone(), &bytes, &device).expect("it was just saved").freeze();
    std::fs::write(&weights, bytes).expect("the folder can be written");
    std::fs::write(&heard, npy(&architecture.ear.hear(&noise(1.0)))).expect("the folder can be written");
    let company = network.company(1.0);
    let batch =
        Batch::new(&(0..company).map(|_| architecture.ear.receive(&noise(1.0))).collect::<Vec<_>>(), &device);

    let answer = peer
        .ask(&json!({ "kind": "answer", "architecture": architecture, "weights": weights, "heard": heard }));
    let theirs: Vec<f32> = serde_json::from_value(answer).expect("it answers with probabilities");
    let error = disagreement(&network.hear(&batch)[..theirs.len()], &theirs);
    assert!(error < 0.002, "{name}: the answers differ by {error}");
    if listener.name == "network_1" && std::env::var_os("LOCX_BENCH_RECORD").is_some() {
        let record = serde_json::to_string(&theirs).expect("numbers have a JSON form");
        std::fs::write(RECORD, record + "\n").expect("the tests' folder can be written");
    }

    let task = |&batch: &usize| {
        let samples = nerve_samples(1.0);
        in_both_precisions(
            &json!({ "kind": "inference", "architecture": architecture, "batch": batch, "samples": samples }),
        )
    };
    let lots = 16usize.div_ceil(company);
    let hear = || (0..lots).into_par_iter().for_each(|_| drop(std::hint::black_box(network.hear(&batch))));
    let tasks: Vec<_> = batches.iter().flat_map(task).collect();
    peer.compare(&name, || warm_seconds(hear) / (lots * company) as f64, &tasks);
    eprintln!("  (the two answers differ by {:.3} %)", 100.0 * error);
}
