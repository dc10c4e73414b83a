//! The ten networks of Francl & McDermott (2022).

use locx::listener::{Batch, Device, Size};
use locx::plan::Listener;

use crate::shared_weights::{disagreement, lively, noise};
use crate::support::study;
use crate::workshop::Workshop;

fn published(number: usize) -> Listener {
    study("use std.published", |study| {
        Ok(study.interpreter.cast(&study.listener(&format!("network_{number}"))?)?.listener)
    })
}

#[test]
fn shapes_weights_and_operations_are_those_of_the_papers_architectures() {
    // The last map; millions of weights in the convolutions and in all; GFLOP.
    let table = [
        "[19, 20, 256] 3.89 53.95 99.7",
        "[39, 3, 512] 1.70 32.63 51.3",
        "[19, 11, 128] 0.75 14.71 81.3",
        "[19, 120, 256] 1.01 300.12 75.9",
        "[39, 55, 256] 1.97 283.38 34.5",
        "[19, 53, 256] 1.63 133.88 22.6",
        "[19, 239, 128] 0.39 298.25 95.4",
        "[39, 20, 128] 2.12 53.50 66.3",
        "[39, 22, 512] 6.65 231.83 83.2",
        "[19, 245, 128] 0.12 305.45 6.2",
    ];
    for (number, expected) in (1..).zip(table) {
        let sizes = published(number).architecture(1).sizes(1.0);
        let trunk = &sizes[..sizes.len() - 2];
        let millions = |sizes: &[Size]| sizes.iter().map(|size| size.weights as f64 / 1e6).sum::<f64>();
        let operations: f64 = sizes.iter().map(|size| size.operations / 1e9).sum();
        let last = trunk[trunk.len() - 1].map;
        assert_eq!(
            format!("{last:?} {:.2} {:.2} {operations:.1}", millions(trunk), millions(&sizes)),
            expected
        );
    }
}

#[test]
fn network_1_answers_as_pytorch_did_with_the_same_weights() {
    let (listener, device) = (published(1), Device::cpu());
    let bytes = lively(listener.architecture(1), &device).save(&listener.label(1, &device), 0);
    let network = locx::listener::Network::load(listener.architecture(1).clone(), &bytes, &device).unwrap();
    let ours = network.freeze().hear(&Batch::new(&[listener.ear().receive(&noise(1.0))], &device));
    // `LOCX_BENCH_RECORD=1 benches/run "network 1"` writes this.
    let theirs: Vec<f32> = serde_json::from_str(include_str!("pytorch_network_1.json")).unwrap();
    assert!(disagreement(&ours, &theirs) < 0.002, "{}", disagreement(&ours, &theirs));
}

#[test]
fn a_published_network_trains_and_then_hears_exactly_one_second() {
    let shop = Workshop::new();
    let script = "use std.published
    param length = 200 ms
    let mine = network_3 with { training: { examples: 2, batch: 2 } }
    experiment e {
      vary listener in [mine]
      vary side in [-30, 30] deg
      play noise(length) |> at(side)
      ask heard = azimuth()
    }";
    let trained = shop.write("e.loc", script).locx(&["train", "e.loc", "--json"]).exits(0).json();
    assert!((5.0..9.0).contains(&trained[0]["loss"].as_f64().unwrap()), "about that of guessing: {trained}");
    shop.locx(&["run", "e.loc"]).exits(0);
    shop.locx(&["check", "e.loc", "--set", "length=1 s"]).refused("hears exactly 1 s");
    shop.write_stereo("long.wav", 48_000, &noise(1.3).frames);
    shop.locx(&["localize", "long.wav", "--script", "e.loc"]).exits(0);
    shop.write("e.loc", script.replace("batch: 2", "world.duration: 500 ms"))
        .locx(&["check", "e.loc"])
        .refused("exactly 1000 ms");
}
