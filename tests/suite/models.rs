//! A laboratory's own models: other programs, other weights, arrays for NumPy, and the library.

use std::io::Cursor;

use ndarray::{Array3, Array4};
use ndarray_npy::NpzReader;
use serde_json::Value;

use crate::workshop::{Workshop, fixture};

const SIDES: &str = "experiment e {
  vary side in [-60, 60] deg
  repeat 20
  play noise(10 ms) |> at(side)
  ask heard = azimuth()
  table judged = mean(heard) by side
}";

fn column(result: &Value, name: &str) -> Vec<f64> {
    result["tables"][0]["rows"].as_array().unwrap().iter().map(|row| row[name].as_f64().unwrap()).collect()
}

#[test]
fn another_program_listens_and_its_faults_are_named() {
    if std::process::Command::new("python3").arg("--version").output().is_err() {
        return eprintln!("skipped: there is no python3");
    }
    let (shop, program) = (Workshop::new(), |fault| format!("python3 '{}' {fault}", fixture("loudest.py")));
    let run =
        |fault| shop.write("e.loc", SIDES).locx(&["run", "e.loc", "--json", "--program", &program(fault)]);
    assert_eq!(column(&run("").exits(0).json(), "judged_deg"), [-90.0, 90.0]);
    shop.locx(&["run", "results/e/manifest.json"]).refused("never starts a program");
    shop.locx(&["run", "results/e/manifest.json", "--program", &program("")]).exits(0);
    assert_eq!(column(&run("deaf").exits(0).json(), "judged_deg"), [-90.0, -90.0], "nothing is cached");
    for (fault, words) in
        [("dies", "exit status: 3"), ("short", "a list of 2 numbers"), ("nan", "without NaN")]
    {
        run(fault).refused(words);
    }
    shop.locx(&["run", "e.loc", "--program", "echo hello"]).refused("`hello` is not its greeting");
    shop.locx(&["run", "e.loc", "--program", "./absent"]).refused("could not be started");
}

#[test]
fn pytorchs_weights_give_pytorchs_answers() {
    let (shop, script) = (Workshop::new(), fixture("pytorch/theirs.loc"));
    let theirs: Vec<f64> = serde_json::from_str(include_str!("../fixtures/pytorch/chances.json")).unwrap();
    for file in ["model.safetensors", "model.pt", "checkpoint.pt"] {
        let ours = column(
            &shop.locx(&["run", &script, "--set", &format!("file={file}"), "--json"]).exits(0).json(),
            "chances",
        );
        assert!(
            ours.iter().zip(&theirs).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 5e-3),
            "{file}: {ours:?}, {theirs:?}"
        );
    }
    let text =
        std::fs::read_to_string(&script).unwrap().replace("model.safetensors", &fixture("pytorch/model.pt"));
    shop.write("e.loc", text.replace("dense(6)", "dense(7)"))
        .locx(&["run", "e.loc"])
        .refused("no weights of shape [7, 12]");
    shop.write("e.loc", &text)
        .locx(&["run", "e.loc", "--set", "file=e.loc"])
        .refused("neither safetensors nor a state_dict");
}

/// `LOCX_PYTHON` names a Python that has torch and safetensors.
#[test]
#[ignore = "it needs PyTorch"]
fn our_weights_give_our_answers_in_pytorch() {
    let (shop, python) = (crate::training::workshop(), std::env::var("LOCX_PYTHON").unwrap());
    let ask = "experiment e {\nvary listener in [it]\nvary source in ring(90 deg)\n\
        play noise(100 ms) |> at(source)\nask p = strength(at: 60 deg)\ntable t = mean(p) by source\n}";
    let varied = "small with { network: [conv([2, 8], 8, [1, 4], apart: true, padded: true, relu_first: \
        true), conv([3, 2], 8), strongest(), dense(8)], head: sigmoids([-60, 0, 60] deg) }";
    for listener in ["natural", varied] {
        let script = crate::training::SCRIPT.split("experiment").next().unwrap();
        shop.write("e.loc", format!("{script}let it = {listener} with {{ members: 1 }}\n{ask}"));
        shop.locx(&["train", "e.loc", "--listener", "it", "--out", "w"]).exits(0);
        let program = format!(
            "'{python}' -B '{}/examples/pytorch/listener.py' w/it-1.safetensors",
            env!("CARGO_MANIFEST_DIR")
        );
        let [ours, theirs] = [&[][..], &["--program", &program]].map(|flags| {
            column(&shop.locx(&[&["run", "e.loc", "--json"], flags].concat()).exits(0).json(), "t")
        });
        assert!(
            ours.iter().zip(&theirs).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 0.03),
            "{ours:?}, {theirs:?}"
        );
    }
}

#[test]
fn trained_weights_can_be_handed_on_as_a_file() {
    let shop = crate::training::workshop();
    shop.locx(&["train", "small.loc", "--out", "w"]).exits(0);
    let theirs = "listener given { ear: small.ear, network: small.network, head: small.head, weights: \
        [\"w/small-1.safetensors\", \"w/small-2.safetensors\"] }";
    shop.write("e.loc", format!("{}\n{theirs}", crate::training::SCRIPT));
    let [own, given] = ["small", "given"].map(|name| {
        shop.locx(&["run", "e.loc", "--listener", name, "--out", name]);
        shop.read(&format!("{name}/trials.csv")).replace(name, "")
    });
    assert_eq!(own, given);
}

#[test]
fn training_examples_and_activations_are_arrays() {
    let shop = crate::training::workshop();
    let open = |file: &str| NpzReader::new(Cursor::new(std::fs::read(shop.path(file)).unwrap())).unwrap();
    shop.locx(&["render", "small.loc", "--training", "30", "--out", "set"]).exits(0);
    let mut set = open("set/small-training-0001.npz");
    let (audio, directions): (Array3<f32>, Array3<f32>) =
        (set.by_name("audio").unwrap(), set.by_name("directions").unwrap());
    let nerve: Array4<f32> = set.by_name("cochleagram").unwrap();
    assert_eq!((audio.dim(), nerve.dim(), directions.dim()), ((30, 2, 3969), (30, 2, 8, 320), (30, 1, 2)));
    let favour = |(ears, side): (ndarray::ArrayView3<f32>, ndarray::ArrayView2<f32>)| {
        side[[0, 0]]
            * (ears.index_axis(ndarray::Axis(0), 1).sum() - ears.index_axis(ndarray::Axis(0), 0).sum())
                .signum()
    };
    assert!(
        nerve.outer_iter().zip(directions.outer_iter()).map(favour).sum::<f32>() > 600.0,
        "labels go with their sounds"
    );

    shop.write("e.loc", SIDES);
    let file = shop.locx(&["render", "e.loc", "--activations", "--json"]).exits(0).json()[1]["npz"].clone();
    let logits: Array3<f32> = open(file.as_str().unwrap()).by_name("natural.1.7_head").unwrap();
    let best = logits.iter().zip(0..).max_by(|a, b| a.0.total_cmp(b.0)).unwrap().1;
    assert!(logits.dim() == (504, 1, 1) && (1..36).contains(&(best % 72)), "the head points to the right");
}

#[test]
fn the_library_runs_scripts_and_locates_sounds() {
    let shop = Workshop::new();
    let script = locx::Script::new(SIDES).cache(shop.path("cache")).seed(3);
    let results = script.run().unwrap();
    let rows = results.table("e", "judged").unwrap();
    assert!(rows[0].levels["side"] == "-60 deg" && rows[0].mean < 0.0 && rows[1].mean > 0.0);
    assert!(results.write(shop.path("out")).unwrap().contains(&"report.html".into()));
    let (left, right): (Vec<_>, Vec<_>) = crate::support::sound("noise(200 ms) |> at(-40 deg) |> render")
        .iter()
        .map(|frame| (frame.re, frame.im))
        .unzip();
    assert_eq!(script.localize(&left, &right, 44_100).unwrap().azimuth, -40.0);
    assert_eq!(
        locx::Script::new("let a = b").check().unwrap_err().message,
        "script.loc:1:9: nothing is called `b`"
    );
}
