//! `locx localize`.

use std::path::Path;

use console::Alignment;
use rayon::prelude::*;
use serde_json::json;

use super::arguments::Localize;
use super::script::Opened;
use super::{Refusal, Reply, Setup, Status};
use crate::acoustics::Direction;
use crate::error::{Result, ensure};
use crate::exec::Panel;
use crate::lang::USUAL_LISTENER;
use crate::listener::{Map, Source};
use crate::plan::Subject;
use crate::report::table::aligned;
use crate::report::views;
use crate::signal::file::{self, Decoded};

/// Who lists several sources, unless another is chosen.
const SCENE_LISTENER: &str = "mixture";

/// A source is listed if its peak is at least this share of the highest.
const FAINTEST: f64 = 0.1;

pub fn localize(arguments: &Localize, setup: &Setup) -> Result<Reply, Refusal> {
    let Localize { files, script, choices, sources, map: out } = arguments;
    let usual = if *sources { SCENE_LISTENER } else { USUAL_LISTENER };
    let opened = script
        .as_ref()
        .map_or_else(|| Opened::blank(choices, setup), |script| Opened::find(script, choices, setup))?;
    let panel = opened.study(|study| {
        let defined = study.interpreter.definitions().flatten().find(|value| value.is_listener());
        let (subject, cast) =
            match (&study.options.program, &choices.listener, defined, study.listeners()?.into_iter().next())
            {
                (Some(program), ..) => (program.clone(), None),
                (_, None, Some(own), _) => study.interpreter.subject(&own)?,
                (_, None, None, Some(cast)) => {
                    (Subject::Network(Box::new(cast.listener.clone())), Some(cast))
                }
                (_, name, ..) => {
                    study.interpreter.subject(&study.listener(name.as_deref().unwrap_or(usual))?)?
                }
            };
        cast.iter().try_for_each(|cast| study.need_weights(cast))?;
        Ok(Panel::load(&[subject], &setup.cache, &setup.device)?)
    })?;
    let bar = opened.options.progress.bar("listening", files.len());
    let locations: Vec<_> =
        files.par_iter().map(|file| locate(file, &panel)).inspect(|_| bar.inc(1)).collect();
    drop(bar);

    let header: &[_] = if *sources { &["share", "within"] } else { &["behind"] };
    let mut rows =
        vec![["file", "azimuth", "elevation"].iter().chain(header).map(ToString::to_string).collect()];
    let (mut entries, mut status) = (Vec::new(), Status::Done);
    for ((path, location), number) in files.iter().zip(locations).zip(1..) {
        let file = path.display().to_string();
        match location {
            Ok(values) => {
                let map = Map { chart: &panel.members[0].chart, values: &values };
                let (direction, behind) = (map.peak(None)?, map.behind());
                let mut entry = json!({
                    "file": file,
                    "azimuth_deg": direction.azimuth,
                    "elevation_deg": direction.elevation,
                    "behind": rounded(behind),
                });
                if *sources {
                    let found = map.sources(FAINTEST)?;
                    entry["sources"] = found.iter().map(source_json).collect();
                    rows.extend(found.iter().map(|Source { direction, share, spread }| {
                        row(&file, *direction, [percent(*share), format!("{spread:.0} deg")])
                    }));
                } else {
                    rows.push(row(&file, direction, [percent(behind)]));
                }
                if let Some(out) = out {
                    // The number tells apart files of one name.
                    let stem = format!("{number}-{}", path.file_stem().unwrap_or_default().to_string_lossy());
                    views::write(out, &stem, &views::map(&file, map)?)?;
                    entry["map"] = json!(out.join(stem + ".svg").to_string_lossy());
                }
                entries.push(entry);
            }
            Err(error) => {
                entries.push(json!({ "file": file, "error": error.message }));
                Refusal::from(error).show();
                status = Status::Wrong;
            }
        }
    }
    let text = if rows.len() > 1 { aligned(&rows, Alignment::Left).join("\n") } else { String::new() };
    Ok(Reply { text, json: entries.into(), status })
}

fn rounded(number: f64) -> f64 {
    (number * 1e3).round() / 1e3
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn source_json(Source { direction, share, spread }: &Source) -> serde_json::Value {
    json!({
        "azimuth_deg": direction.azimuth,
        "elevation_deg": direction.elevation,
        "share": rounded(*share),
        "spread_deg": rounded(*spread),
    })
}

fn row(
    file: &str,
    Direction { azimuth, elevation }: Direction,
    rest: impl IntoIterator<Item = String>,
) -> Vec<String> {
    let side = match azimuth % 180.0 {
        0.0 => "",
        0.0.. => " (right)",
        _ => " (left)",
    };
    [file.into(), format!("{azimuth} deg{side}"), format!("{elevation} deg")]
        .into_iter()
        .chain(rest)
        .collect()
}

fn locate(path: &Path, panel: &Panel) -> Result<Vec<f32>> {
    let bytes = crate::files::read(path)?;
    let locate = || {
        let Decoded { audio, channels } = file::decode(bytes)?;
        ensure!(
            channels == 2,
            "the recording is mono, and a sound is located with two ears",
            hint = "give a stereo recording made at a head's ears, left first"
        );
        panel.localize(audio)
    };
    locate().map_err(|error| error.within(path.display()))
}
