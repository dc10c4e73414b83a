//! `locx data` and `locx cache`.

use console::Alignment;
use serde_json::json;

use super::arguments::{CacheAction, DataAction};
use super::{Refusal, Reply};
use crate::data::{CATALOGUE, DataSet, Installed, install};
use crate::exec::{Cache, Progress, Shelf};
use crate::report::plan::counted;
use crate::report::table::aligned;
use crate::signal::corpus::data_folder;

pub fn data(action: Option<DataAction>) -> Result<Reply, Refusal> {
    let Some(DataAction::Add { name, from, skip_damaged }) = action else {
        let place = |set: &DataSet| {
            Some(data_folder().join(set.name))
                .filter(|folder| folder.is_dir())
                .map(|own| own.display().to_string())
        };
        let line = |set: &DataSet| {
            format!(
                "{}: {}\n  {}",
                set.name,
                set.about,
                place(set).map_or("not installed".into(), |own| format!("in {own}"))
            )
        };
        let entry = |set: &DataSet| json!({ "name": set.name, "about": set.about, "address": set.address, "folder": place(set) });
        return Ok(Reply::done(
            CATALOGUE.iter().map(line).collect::<Vec<_>>().join("\n"),
            CATALOGUE.iter().map(entry).collect(),
        ));
    };
    let set = DataSet::named(&name)?;
    Progress::Shown.say(format!("{}: {}", set.name, set.about));
    let Installed { folder, files, damaged } = install(set, from.as_deref(), skip_damaged, Progress::Shown)?;
    let mut lines: Vec<_> = damaged.iter().map(|fault| format!("Left out {fault}")).collect();
    lines.push(format!("Installed {} in {}.", counted(files, "file"), folder.display()));
    lines.push(format!("A script reads them with `{}(data(\"{}\"))`.", set.reader(), set.name));
    let json =
        json!({ "name": set.name, "folder": folder.to_string_lossy(), "files": files, "damaged": damaged });
    Ok(Reply::done(lines.join("\n"), json))
}

pub fn cache(action: Option<CacheAction>, cache: &Cache) -> Reply {
    if let Some(CacheAction::Clear) = action {
        cache.shrink_to(0);
    }
    let mut json = json!({ "folder": cache.folder().to_string_lossy(), "limit_bytes": cache.limit });
    let shelves = [
        (Shelf::Maps, "maps", format!("at most {} MB; computed again when needed", cache.limit as f64 / 1e6)),
        (Shelf::Checkpoints, "checkpoints", "unfinished trainings; never removed".into()),
        (Shelf::Weights, "weights", "the listeners that you trained; never removed".into()),
    ];
    let rows = shelves.map(|(shelf, name, fate)| {
        let entries = cache.entries(shelf);
        let bytes: u64 = entries.iter().map(|entry| entry.1).sum();
        json[name] = json!({ "files": entries.len(), "bytes": bytes });
        vec![name.into(), counted(entries.len(), "file"), format!("{:.1} MB", bytes as f64 / 1e6), fate]
    });
    Reply::done(format!("{}\n{}", cache.folder().display(), aligned(&rows, Alignment::Left).join("\n")), json)
}
