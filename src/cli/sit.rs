//! A script for people to sit: `locx export`, and `--listener me`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::arguments::{Export, Sitting};
use super::script::Opened;
use super::{Refusal, Reply, Setup};
use crate::people::People;
use crate::report::page::{INDEX, Page};
use crate::report::plan::counted;

/// What `--listener` takes for the person at the keyboard.
pub const ME: &str = "me";

/// The page, and a line on each of its experiments.
fn page(opened: &mut Opened, Sitting { trials }: &Sitting) -> Result<(Page, Vec<String>), Refusal> {
    opened.options.people = Some(Arc::new(People::expected("a person")));
    opened.study(|study| {
        let booklet = study.booklet(trials.get())?;
        let lines = booklet.parts.iter().map(|part| {
            let trials = format!("{}: about {}", part.name, counted(part.trials, "trial"));
            match part.conditions {
                (met, all) if met < all => {
                    format!("{trials}, in only {met} of its {all} conditions; `--trials` allows more")
                }
                (all, _) => format!("{trials}, in {}", counted(all, "condition")),
            }
        });
        let lines = lines.collect();
        Ok((Page::new(&opened.stem(), booklet)?, lines))
    })
}

pub fn export(Export { script, out, sitting }: &Export, setup: &Setup) -> Result<Reply, Refusal> {
    let mut opened = Opened::find(&script.script, &script.choices, setup)?;
    let out = out.clone().unwrap_or_else(|| opened.results_folder().join("page"));
    let (page, mut lines) = page(&mut opened, sitting)?;
    let files = page.write(&out)?;
    let needs = if files.len() > 1 { "the whole folder" } else { "only that file" };
    lines.push(format!("Wrote {}. A class needs {needs}.", out.join(INDEX).display()));
    lines.push(format!(
        "Put the CSV files that they save in a folder, and run `locx run {} --responses FOLDER` with the \
         same settings.",
        script.script.display()
    ));
    Ok(Reply::done(lines.join("\n"), json!({ "out": out.to_string_lossy(), "files": files })))
}

/// Has the person at the keyboard sit the script, and returns the file of their responses.
pub fn sit(opened: &mut Opened, sitting: &Sitting, port: u16, out: &Path) -> Result<PathBuf, Refusal> {
    let (page, lines) = page(opened, sitting)?;
    lines.iter().for_each(|line| opened.options.progress.say(line));
    Ok(super::serve::serve(&page, port, &out.join("responses"))?)
}
