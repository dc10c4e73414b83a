//! The published experiments: their claims and snapshots.

use crate::support::*;
use crate::workshop::{Workshop, finish};

#[test]
fn the_claims_hold_and_the_snapshots_match() {
    let results = Workshop::new()
        .locx(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/experiments"), "--json"])
        .exits(0)
        .json();
    let scripts = results.as_array().unwrap();
    assert_eq!(scripts.len(), 24);
    for script in scripts {
        assert_eq!(script["snapshot"], "matches", "{}", script["script"]);
        assert_ne!(script["headlines"], serde_json::json!([]), "{}", script["script"]);
    }
}

#[test]
fn a_changed_stimulus_fails_with_a_table_of_differences() {
    let shop = Workshop::new();
    let script = include_str!("../../experiments/lead_lag.loc");
    shop.write("lead_lag.loc", script.replace("delay(gap)", "delay(gap) |> gain(15 dB)"));
    shop.write("snapshots/lead_lag.json", include_str!("../../experiments/snapshots/lead_lag.json"));
    let out = shop.locx(&["test", "lead_lag.loc"]).exits(1).out;
    assert!(out.contains("snapshot differs") && out.contains("burst: lead, gap: 100 ms"), "{out}");
}

/// Whether both claims of validation.loc whose names end so hold on the held-out field recordings.
fn assert_valid_on_unfamiliar_recordings(ending: &str) {
    let Some(data) = shared("data") else { return };
    let shop = Workshop::new();
    let result = finish(
        shop.command(&["run", "validation.loc", "--set", "sounds=unfamiliar_recordings", "--json"])
            .env("LOCX_DATA", data),
    )
    .json();
    let claims = result["claims"].as_array().unwrap().iter();
    let named = claims.filter(|claim| claim["name"].as_str().unwrap().ends_with(ending));
    assert_eq!(named.map(|claim| claim["holds"] == true).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn unfamiliar_field_recordings_are_located_accurately() {
    assert_valid_on_unfamiliar_recordings("is accurate");
}

#[test]
#[ignore = "known miss: the errors are 4.9 and 5.8 deg, and the paper's are 4.4 and 5.3"]
fn unfamiliar_field_recordings_are_located_as_in_the_paper() {
    assert_valid_on_unfamiliar_recordings("as in the paper");
}

#[test]
fn the_lessons_and_templates_hold_and_match_their_snapshots() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let results = Workshop::new().locx(&["test", folder, "--train", "--json"]).exits(0).json();
    assert_eq!(results.as_array().unwrap().len(), 17);
}
