//! What users have stored must open in every later release. These files are never written again:
//! a new version of a format gets a folder of its own.

use crate::workshop::{Workshop, fixture};

/// The name that the cache gives the fixtures' listener.
const ENTRY: &str = "a0b46667ebf5a2f550ebb94a271c1f36-1.safetensors";

pub fn stored(name: &str) -> String {
    fixture(&format!("format-1/{name}"))
}

fn workshop(files: &[(&str, &str)]) -> Workshop {
    let shop = Workshop::new();
    for (name, place) in [("stored.loc", "stored.loc")].iter().chain(files) {
        shop.write(&place.replace("ENTRY", ENTRY), std::fs::read(stored(name)).unwrap());
    }
    shop
}

/// What a training says when it finds this checkpoint, and the weights that it ends with.
pub fn resumed(checkpoint: &[u8]) -> (String, Vec<Vec<u8>>) {
    let shop = workshop(&[]);
    let said = shop
        .write(&format!("cache/checkpoints/{ENTRY}"), checkpoint)
        .locx(&["train", "stored.loc"])
        .exits(0)
        .err;
    (said, crate::training::weights(&shop))
}

#[test]
fn weights_snapshots_manifests_and_responses_open() {
    let files = [
        ("weights.safetensors", "cache/listeners/ENTRY"),
        ("snapshot.json", "snapshots/stored.json"),
        ("manifest.json", "manifest.json"),
        ("responses.csv", "responses.csv"),
    ];
    let shop = workshop(&files);
    assert!(shop.locx(&["test", "stored.loc"]).exits(0).out.contains("snapshot matches"));
    let rows = shop.locx(&["run", "manifest.json", "--json"]).exits(0).json()["tables"][0]["rows"].clone();
    let judged: Vec<_> =
        rows.as_array().unwrap().iter().map(|row| row["judged_deg"].as_f64().unwrap()).collect();
    assert_eq!(judged, [-60.0, 60.0, -45.0, 75.0]);

    for (file, command) in
        [("manifest.json", ["run", "manifest.json"]), ("snapshots/stored.json", ["test", "stored.loc"])]
    {
        shop.write(file, shop.read(file).replace("\"format\": 1", "\"format\": 99"))
            .locx(&command)
            .refused("its format is 99");
    }
}

#[test]
fn a_checkpoint_resumes() {
    let (said, weights) = resumed(&std::fs::read(stored("checkpoint.safetensors")).unwrap());
    assert!(said.contains("resuming after") && weights.len() == 1, "{said}");
}
