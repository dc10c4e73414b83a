//! A graphics card: its agreement with the CPU, then whole trainings beside PyTorch on the same card.

use locx::listener::{Batch, Device};
use serde_json::json;

use super::Library;
use super::commands::Desk;
use super::peer::{Peer, in_both_precisions, wanted};
use super::shared_weights::{disagreement, lively, noise};
use super::stages::training_task;

/// As many as the paper's networks were trained on.
const PAPER: f64 = 1.6e6;

/// The fewest seconds that the timed training lasts, so that its start counts for little.
const TIMED: f64 = 20.0;

pub fn all(peer: &mut Peer, library: &Library, kind: &str) {
    let card = if kind == "cuda" { Device::cuda() } else { Device::gpu() };
    let card = card.unwrap_or_else(|error| panic!("{error}"));
    println!("locx on {}\n", card.name());
    println!(
        "| Listener | Differs from the CPU | Examples a second | 1.6 million take | Peer | Ratio | Peer in \
         bf16 | Ratio |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for name in ["usual", "network_1"].into_iter().filter(|name| wanted(name)) {
        let listener = library.listener(name);
        let (architecture, batch) = (listener.architecture(1), listener.training.schedule.batch);
        let [ours, cpu] = [&card, &Device::cpu()].map(|device| {
            let sound = architecture.ear.receive(&noise(1.0));
            lively(architecture, device).freeze().hear(&Batch::new(&[sound], device))
        });
        let error = disagreement(&ours, &cpu);
        assert!(error < 0.01, "{name} differs from the CPU by {error}");

        let rate = std::iter::successors(Some(8 * batch), |examples| Some(8 * examples))
            .map(|examples| (examples as f64, Desk::new().train(name, 1, examples, kind)))
            .find_map(|(examples, seconds)| (seconds >= TIMED).then_some(examples / seconds))
            .expect("there is no last length");
        let mut task = training_task(&listener, 1);
        task["card"] = json!(true);
        let [single, half] = in_both_precisions(&task).map(|task| {
            let theirs = peer.time(&task).recip();
            format!("{theirs:.0} | {:.2}x", rate / theirs)
        });
        let hours = PAPER / rate / 3600.0;
        println!("| `{name}` | {:.3} % | {rate:.0} | {hours:.2} h | {single} | {half} |", 100.0 * error);
    }
}
