//! The report: one page that needs nothing else.

use rayon::prelude::*;
use serde_json::json;

use super::exhibit::exhibit;
use super::figure;
use super::manifest::Manifest;
use super::methods::methods;
use super::table::Sheet;
use crate::analysis::{Claim, Figure};
use crate::study::Outcome;

pub(super) fn report(outcomes: &[Outcome], manifest: &Manifest) -> String {
    let exhibits = outcomes.iter().flat_map(|outcome| &outcome.exhibits);
    let peak = exhibits.map(|own| own.audio.peak()).fold(f32::MIN_POSITIVE, f32::max);
    let experiments: Vec<_> = super::own(outcomes).map(|outcome| experiment(outcome, peak)).collect();
    let borrowed = outcomes.iter().filter(|outcome| outcome.is_borrowed).map(|outcome| {
        let Outcome { name, trials, notes, .. } = outcome;
        json!({ "name": name, "trials": trials, "remarks": super::remarks(outcome), "notes": notes })
    });
    let borrowed: Vec<_> = borrowed.collect();
    super::fill(
        concat!(include_str!("exhibit.html"), include_str!("report.html")),
        json!({ "experiments": experiments, "borrowed": borrowed, "manifest": manifest }),
    )
}

fn experiment(outcome: &Outcome, peak: f32) -> serde_json::Value {
    let claim = |claim: &Claim| {
        json!({
            "name": claim.name,
            "holds": claim.holds,
            "verdict": claim.verdict(),
            "evidence": claim.evidence,
        })
    };
    // As images, figures cannot clash with each other's identifiers.
    let figure = |figure: &Figure| {
        let svg = super::base64(figure::svg(figure));
        json!({
            "svg": svg,
            "caption": figure::caption(figure),
            "description": format!("{} against {}", figure.summary.name, figure.x),
        })
    };
    let exhibits: Vec<_> = outcome.exhibits.par_iter().map(|own| exhibit(own, peak)).collect();
    json!({
        "name": outcome.name, "about": outcome.about, "citations": outcome.citations, "notes": outcome.notes,
        "trials": outcome.trials, "methods": methods(outcome),
    "exhibits": exhibits,
    "exhibited": outcome.exhibited, "defaults": outcome.defaults,
        "remarks": super::remarks(outcome),  "headlines": outcome.findings.headlines,
        "claims": outcome.findings.claims.iter().map(claim).collect::<Vec<_>>(),
        "figures": outcome.findings.figures.iter().map(figure).collect::<Vec<_>>(),
        "tables": outcome.findings.tables.iter().map(Sheet::of).collect::<Vec<_>>(),
    })
}
