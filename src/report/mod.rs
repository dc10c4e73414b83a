//! Results for people and for other programs: terminal, SVG, HTML, CSV and JSON.

pub mod cochleagram;
pub mod csv;
mod drawing;
mod exhibit;
pub mod figure;
mod folder;
mod html;
pub mod manifest;
mod marks;
mod methods;
pub mod page;
mod pen;
pub mod plan;
mod room_plan;
pub mod search;
mod sketch;
pub mod snapshot;
pub mod table;
pub mod views;

use std::path::Path;

use base64::Engine;
use serde_json::json;

use crate::analysis::{Figure, Score, Summary};
use crate::error::Result;
use crate::exec::try_map;
use crate::quantity::Dimension;
use crate::study::Outcome;
pub use folder::Folder;
use manifest::Manifest;

/// The experiments that a report is about: not those that were borrowed from modules.
pub fn own(outcomes: &[Outcome]) -> impl Iterator<Item = &Outcome> {
    outcomes.iter().filter(|outcome| !outcome.is_borrowed)
}

/// The files of one run, each with what goes in it.
struct Contents<'a> {
    tables: Vec<(String, &'a Summary)>,
    /// Each without its extension.
    figures: Vec<(String, &'a Figure)>,
}

impl<'a> Contents<'a> {
    fn of(outcomes: &'a [Outcome]) -> Self {
        let mut taken = vec!["trials.csv".to_string()];
        // Names are told apart without regard to case, as some file systems do.
        let mut file = |outcome: &Outcome, name: &str, extension: &str| {
            let stem =
                if own(outcomes).count() > 1 { format!("{}-{name}", outcome.name) } else { name.into() };
            let candidates = (1..).map(|count| {
                if count == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{count}.{extension}") }
            });
            let free = candidates
                .into_iter()
                .find(|file| !taken.contains(&file.to_lowercase()))
                .expect("there is no end of names");
            taken.push(free.to_lowercase());
            free
        };
        let (mut tables, mut figures) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            tables.extend(
                outcome.findings.tables.iter().map(|table| (file(outcome, &table.name, "csv"), table)),
            );
            figures.extend(
                outcome
                    .findings
                    .figures
                    .iter()
                    .map(|figure| (file(outcome, &figure.summary.name, ""), figure)),
            );
        }
        Self { tables, figures }
    }
}

/// Writes everything that a run leaves behind, and returns the files' names.
pub fn write(out: &Path, outcomes: &[Outcome], manifest: &Manifest) -> Result<Vec<String>> {
    let Contents { tables, figures } = Contents::of(outcomes);
    let mut files = vec!["trials.csv".to_string()];
    let names = |stem: &str| figure::FORMATS.map(|extension| format!("{stem}{extension}"));
    files.extend(
        tables.iter().map(|table| table.0.clone()).chain(figures.iter().flat_map(|figure| names(&figure.0))),
    );
    files.extend(["report.html", "manifest.json"].map(String::from));
    let folder = Folder::claim(out, &files)?;
    folder.stream("trials.csv", |file| csv::trials(file, outcomes))?;
    for (name, table) in tables {
        folder.stream(&name, |file| csv::table(file, table))?;
    }
    try_map(figures, |(stem, figure)| {
        names(&stem)
            .iter()
            .zip(figure::files(figure)?)
            .try_for_each(|(name, contents)| folder.write(name, contents))
    })?;
    folder.write("report.html", html::report(outcomes, manifest))?;
    folder.write("manifest.json", manifest.text())?;
    Ok(files)
}

/// Tables, plots and claims, for a terminal.
pub fn terminal(outcome: &Outcome) -> String {
    let mut parts = vec![console::style(&outcome.name).bold().to_string()];
    parts[0].extend((outcome.trials > 0).then(|| format!("  {} trials", outcome.trials)));
    parts[0].extend(outcome.about.iter().map(|about| format!("\n{about}")));
    parts.extend(outcome.findings.tables.iter().map(|summary| table::Sheet::of(summary).text()));
    parts.extend(outcome.findings.figures.iter().filter_map(sketch::text));
    parts.extend(Some(remarks(outcome).join("\n")).filter(|remarks| !remarks.is_empty()));
    parts.extend((!outcome.findings.claims.is_empty()).then(|| claims(outcome).join("\n")));
    parts.join("\n\n")
}

/// What a reader must know beside the tables: the scores, unfinished staircases, and stand-ins.
fn remarks(Outcome { findings, unfinished: (unfinished, tracks), inventory, .. }: &Outcome) -> Vec<String> {
    let score = |Score { listener, r, nrmse }: &Score| {
        format!(
            "{} against people: r = {r:.3}, nRMSE = {nrmse:.3}",
            listener.as_deref().unwrap_or("The table")
        )
    };
    let mut remarks: Vec<_> = findings.scores.iter().map(score).collect();
    remarks
        .extend((*unfinished > 0).then(|| format!("{unfinished} of {tracks} staircases ran out of trials.")));
    remarks.extend(findings.omissions.iter().cloned());
    let stand_ins: Vec<_> =
        inventory.sources().filter(|source| source.contains("stand_in")).cloned().collect();
    remarks.extend(
        (!stand_ins.is_empty()).then(|| format!("Stand-ins for the real data: {}.", stand_ins.join("; "))),
    );
    remarks
}

pub fn scores_json(outcomes: &[Outcome]) -> Vec<serde_json::Value> {
    let score = |outcome: &Outcome, Score { listener, r, nrmse }: &Score| {
        let experiment = &outcome.name;
        json!({ "experiment": experiment, "listener": listener, "r": r, "nrmse": nrmse })
    };
    outcomes
        .iter()
        .flat_map(|outcome| outcome.findings.scores.iter().map(move |own| score(outcome, own)))
        .collect()
}

pub fn headlines_json(outcomes: &[Outcome]) -> Vec<serde_json::Value> {
    outcomes.iter().flat_map(|outcome| &outcome.findings.headlines).map(|headline| json!(headline)).collect()
}

pub fn claims(outcome: &Outcome) -> Vec<String> {
    let line = |claim: &crate::analysis::Claim| {
        let colour = if claim.holds {
            console::Color::Green
        } else if claim.known_miss {
            console::Color::Yellow
        } else {
            console::Color::Red
        };
        format!("{:<10} {} ({})", console::style(claim.verdict()).fg(colour), claim.name, claim.evidence)
    };
    outcome.findings.claims.iter().map(line).collect()
}

pub fn claims_json(outcomes: &[Outcome]) -> Vec<serde_json::Value> {
    let claims =
        outcomes.iter().flat_map(|outcome| outcome.findings.claims.iter().map(move |claim| (outcome, claim)));
    claims
        .map(|(outcome, claim)| {
            json!({
                "name": claim.name,
                "holds": claim.holds,
                "known_miss": claim.known_miss,
                "evidence": claim.evidence,
                "experiment": outcome.name,
            })
        })
        .collect()
}

pub fn tables_json(outcomes: &[Outcome]) -> Vec<serde_json::Value> {
    let table = |outcome: &Outcome, summary: &Summary| {
        let (header, rows) = csv::cells(summary);
        let rows: Vec<serde_json::Map<_, _>> =
            rows.into_iter().map(|row| header.iter().cloned().zip(row).collect()).collect();
        json!({ "experiment": outcome.name, "name": summary.name, "rows": rows })
    };
    outcomes
        .iter()
        .flat_map(|outcome| outcome.findings.tables.iter().map(move |summary| table(outcome, summary)))
        .collect()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// Round times along an axis of this length, each with its share of that.
fn time_ticks(milliseconds: f64) -> Vec<serde_json::Value> {
    let decade = 10f64.powf((milliseconds / 8.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * decade)
        .find(|step| milliseconds / step <= 8.0)
        .unwrap_or(10.0 * decade);
    let tick =
        |time: f64| json!({ "at": time / milliseconds, "label": Dimension::Plain.of(time).to_string() });
    (0..=(milliseconds / step) as usize).map(|count| tick(count as f64 * step)).collect()
}

/// Fills in a template, escaping every value as HTML and SVG need.
fn fill(template: &str, context: impl serde::Serialize) -> String {
    minijinja::Environment::new()
        .render_named_str("page.html", template, minijinja::Value::from(minijinja::value::Serde(context)))
        .expect("the templates are sound")
}

/// Reads JSON whose `format` field must be `format`.
fn versioned<T: serde::de::DeserializeOwned>(text: &str, format: u32) -> Result<T> {
    let unreadable = |cause: serde_json::Error| crate::error::Error::new(cause.to_string());
    let value: serde_json::Value = serde_json::from_str(text).map_err(unreadable)?;
    crate::error::ensure!(
        value["format"] == format,
        "its format is {}, and this locx reads format {format}",
        value["format"]
    );
    serde_json::from_value(value).map_err(unreadable)
}
