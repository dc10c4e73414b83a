//! The report: one page that needs nothing else.

use base64::Engine;
use serde_json::json;

use super::figure;
use super::manifest::Manifest;
use super::table::Sheet;
use crate::analysis::{Claim, Figure};
use crate::study::Outcome;

pub(super) fn report(outcomes: &[Outcome], manifest: &Manifest) -> String {
    let experiments: Vec<_> = super::own(outcomes).map(experiment).collect();
    let borrowed = outcomes.iter().filter(|outcome| outcome.is_borrowed).map(|outcome| {
        let Outcome { name, trials, notes, .. } = outcome;
        json!({ "name": name, "trials": trials, "remarks": super::remarks(outcome), "notes": notes })
    });
    let borrowed: Vec<_> = borrowed.collect();
    super::fill(
        include_str!("report.html"),
        json!({ "experiments": experiments, "borrowed": borrowed, "manifest": manifest }),
    )
}

fn experiment(outcome: &Outcome) -> serde_json::Value {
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
        let svg = base64::engine::general_purpose::STANDARD.encode(figure::svg(figure));
        json!({
            "svg": svg,
            "caption": figure::caption(figure),
            "description": format!("{} against {}", figure.summary.name, figure.x),
        })
    };
    let listeners = outcome
        .participants
        .chunk_by(|a, b| a.listener == b.listener)
        .map(|members| json!({ "name": members[0].listener, "members": members.len() }));
    let factor = |axis: &std::sync::Arc<crate::analysis::Axis>| {
        json!({
            "name": axis.name,
            "levels": axis.levels.iter().take(40).map(ToString::to_string).collect::<Vec<_>>(),
            "count": axis.levels.len(),
        })
    };
    let stimulus_factors = outcome
        .findings
        .grid
        .keeping(|key| ![crate::analysis::LISTENER, crate::analysis::MEMBER].contains(&key));
    json!({
        "name": outcome.name, "about": outcome.about, "citations": outcome.citations, "notes": outcome.notes,
        "trials": outcome.trials, "stimuli": outcome.stimuli, "defaults": outcome.defaults,
        "remarks": super::remarks(outcome), "sources": outcome.sources, "headlines": outcome.findings.headlines,
        "listeners": listeners.collect::<Vec<_>>(),
        "factors": stimulus_factors.axes.iter().map(factor).collect::<Vec<_>>(),
        "claims": outcome.findings.claims.iter().map(claim).collect::<Vec<_>>(),
        "figures": outcome.findings.figures.iter().map(figure).collect::<Vec<_>>(),
        "tables": outcome.findings.tables.iter().map(Sheet::of).collect::<Vec<_>>(),
    })
}
