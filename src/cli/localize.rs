//! `locx localize`.

use std::path::Path;

use console::Alignment;
use rayon::prelude::*;
use serde_json::json;

use super::arguments::Localize;
use super::script::Opened;
use super::{Refusal, Reply, Status};
use crate::error::{Result, ensure};
use crate::exec::{Location, Panel};
use crate::lang::USUAL_LISTENER;
use crate::listener::Device;
use crate::plan::Subject;
use crate::report::table::aligned;
use crate::signal::file::{self, Decoded};

pub fn localize(Localize { files, script, choices }: &Localize, device: &Device) -> Result<Reply, Refusal> {
    let opened = script.as_ref().map_or_else(
        || Ok(Opened::text("", "", choices, device)),
        |script| Opened::find(script, choices, device),
    )?;
    let panel = opened.study(|study| {
        let (subject, cast) = match study.listeners()?.into_iter().next() {
            Some(cast) => (Subject::Network(Box::new(cast.listener.clone())), Some(cast)),
            None => study
                .interpreter
                .subject(&study.listener(choices.listener.as_deref().unwrap_or(USUAL_LISTENER))?)?,
        };
        cast.iter().try_for_each(|cast| study.need_weights(cast))?;
        Ok(Panel::load(&[subject], &study.options.cache, device)?)
    })?;
    let bar = opened.options.progress.bar("listening", files.len());
    let locations: Vec<_> =
        files.par_iter().map(|file| locate(file, &panel)).inspect(|_| bar.inc(1)).collect();
    drop(bar);

    let mut rows = vec![["file", "azimuth", "elevation", "behind"].map(String::from).to_vec()];
    let (mut entries, mut status) = (Vec::new(), Status::Done);
    for (file, location) in files.iter().map(|file| file.display().to_string()).zip(locations) {
        match location {
            Ok(Location { direction, behind }) => {
                entries.push(json!({
                    "file": file,
                    "azimuth_deg": direction.azimuth,
                    "elevation_deg": direction.elevation,
                    "behind": (behind * 1e3).round() / 1e3,
                }));
                let side = if direction.azimuth % 180.0 == 0.0 {
                    ""
                } else if direction.azimuth > 0.0 {
                    " (right)"
                } else {
                    " (left)"
                };
                rows.push(vec![
                    file,
                    format!("{} deg{side}", direction.azimuth),
                    format!("{} deg", direction.elevation),
                    format!("{:.0}%", 100.0 * behind),
                ]);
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

fn locate(path: &Path, panel: &Panel) -> Result<Location> {
    let bytes = file::read(path)?;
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
