//! `locx list` and `locx doc`.

use serde_json::json;

use super::{Refusal, Reply};
use crate::error::Error;
use crate::manual::{self, Entry, Shelf};
use crate::syntax::Diagnostic;

pub fn list(shelf: Option<Shelf>) -> Reply {
    let entries: Vec<_> =
        manual::entries().iter().filter(|entry| shelf.is_none_or(|shelf| shelf == entry.shelf)).collect();
    let line =
        |Entry { usage, about, .. }: &Entry| format!("\n  {usage}\n      {about}").trim_end().to_string();
    let section = |entries: &[&Entry]| {
        let lines: String = entries.iter().map(|entry| line(entry)).collect();
        format!("{}{lines}", console::style(&entries[0].group).bold())
    };
    let sections: Vec<_> = entries.chunk_by(|a, b| a.group == b.group).map(section).collect();
    Reply::done(sections.join("\n\n"), json!(entries))
}

pub fn doc(name: Option<&str>) -> Result<Reply, Refusal> {
    let Some(name) = name else { return Ok(Reply::done(manual::reference(), json!(manual::entries()))) };
    let found: Vec<_> = manual::find(name).collect();
    if found.is_empty() {
        let mentions = |entry: &&Entry| entry.about.to_lowercase().contains(&name.to_lowercase());
        let related: Vec<_> =
            manual::entries().iter().filter(mentions).take(12).map(|entry| &*entry.name).collect();
        let mistake = Diagnostic::from(
            Error::new(format!("nothing is called `{name}`")).hint("`locx list` shows everything"),
        );
        return Err(match &related[..] {
            [] => mistake.suggest(name, manual::entries().iter().map(|entry| &entry.name)),
            _ => mistake.hint(format!("these mention it: `{}`", related.join("`, `"))),
        }
        .into());
    }
    let pages: Vec<_> = found.iter().map(|entry| entry.markdown()).collect();
    Ok(Reply::done(pages.join("\n\n---\n\n"), json!(found)))
}
