//! The outcome of an architecture search: a ranking, and the chosen networks as a module.

use std::path::Path;

use serde::Serialize;

use super::Folder;
use crate::ear::NERVE_RATE;
use crate::error::Result;
use crate::exec::Candidate;
use crate::listener::Layer;
use crate::plan::Listener;

pub const CHOSEN: &str = "chosen.loc";
const RANKING: &str = "candidates.csv";

#[derive(Serialize)]
pub struct Entry {
    member: usize,
    chosen: bool,
    examples: usize,
    error_deg: f64,
    weights: usize,
    network: String,
}

/// A layer as a script would write it.
fn spelt(layer: &Layer) -> String {
    let flags = |flags: &[(&str, bool)]| -> String {
        flags.iter().filter(|flag| flag.1).map(|flag| format!(", {}: true", flag.0)).collect()
    };
    match *layer {
        Layer::Conv { kernel, stride, filters, padded, relu_first, apart } => {
            let flags = flags(&[("padded", padded), ("relu_first", relu_first), ("apart", apart)]);
            format!("conv({kernel:?}, {filters}, {stride:?}{flags})")
        }
        Layer::Pool { window } => format!("pool({window:?})"),
        Layer::Attend { heads } => format!("attend({heads})"),
        Layer::Strongest => "strongest()".into(),
        Layer::Unroll { samples } => format!("unroll({} s)", samples as f64 / NERVE_RATE as f64),
        Layer::Dense { units, relu_first } => {
            format!("dense({units}{})", flags(&[("relu_first", relu_first)]))
        }
        Layer::Dropout { share } => format!("dropout({share})"),
    }
}

pub fn claim(out: &Path) -> Result<Folder> {
    Folder::claim(out, &[CHOSEN, RANKING].map(String::from))
}

pub fn write(folder: &Folder, listener: &Listener, ranking: &[Candidate], keep: usize) -> Result<Vec<Entry>> {
    let entry = |(place, &Candidate { member, examples, error }): (usize, &Candidate)| {
        let architecture = listener.architecture(member);
        Entry {
            member,
            chosen: place < keep,
            examples,
            error_deg: (100.0 * f64::from(error)).round() / 100.0,
            weights: architecture.weights(),
            network: format!("[{}]", architecture.network.iter().map(spelt).collect::<Vec<_>>().join(", ")),
        }
    };
    let entries: Vec<_> = ranking.iter().enumerate().map(entry).collect();
    let lines: String = entries[..keep].iter().map(|entry| format!("  {},\n", entry.network)).collect();
    folder.write(
        CHOSEN,
        format!(
            "# The networks with the least validation error, from the best down.\nlet chosen = [\n{lines}]\n"
        ),
    )?;
    folder.stream(RANKING, |file| {
        let mut writer = csv::Writer::from_writer(file);
        entries.iter().try_for_each(|entry| writer.serialize(entry))?;
        writer.flush()
    })?;
    Ok(entries)
}

pub fn text(entries: &[Entry]) -> String {
    let row = |Entry { member, chosen, examples, error_deg, weights, .. }: &Entry| {
        let verdict = if *chosen { "chosen" } else { "" };
        vec![
            member.to_string(),
            weights.to_string(),
            examples.to_string(),
            format!("{error_deg:.1}"),
            verdict.into(),
        ]
    };
    let header = ["member", "weights", "examples", "error (deg)", ""].map(String::from).to_vec();
    let rows: Vec<_> = std::iter::once(header).chain(entries.iter().map(row)).collect();
    super::table::aligned(&rows, console::Alignment::Right).join("\n")
}
