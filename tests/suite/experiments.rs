//! The published experiments: their claims and snapshots.

use crate::support::*;
use crate::workshop::{Workshop, finish};

#[test]
fn the_claims_hold_and_the_snapshots_match() {
    let results = Workshop::new()
        .locx(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/experiments"), "--json"])
        .exits(0)
        .json();
    let verdicts: Vec<_> =
        results.as_array().unwrap().iter().map(|script| script["snapshot"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["matches"; 2]);
}

#[test]
fn the_claims_of_validation_hold_on_the_unfamiliar_field_recordings() {
    let Some(data) = shared("data") else { return };
    let shop = Workshop::new();
    let result = finish(
        shop.command(&["run", "validation.loc", "--set", "sounds=unfamiliar_recordings", "--json"])
            .env("LOCX_DATA", data),
    )
    .exits(0)
    .json();
    assert_eq!(result["claims"].as_array().unwrap().iter().filter(|claim| claim["holds"] == true).count(), 2);
}
