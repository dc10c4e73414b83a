//! `locx search`.

use serde_json::json;

use super::arguments::Search;
use super::script::Opened;
use super::{Refusal, Reply, Setup};
use crate::error::{Error, ensure};
use crate::report::search;

pub fn search(Search { script, keep, out }: &Search, setup: &Setup) -> Result<Reply, Refusal> {
    let opened = Opened::find(&script.script, &script.choices, setup)?;
    let (out, keep) = (out.clone().unwrap_or_else(|| opened.results_folder()), keep.get());
    opened.study(|study| {
        let casts = study.listeners()?;
        let cast = casts.iter().find(|cast| cast.listener.architectures.len() > 1).ok_or_else(|| {
            Error::new(format!("{} has no listener with several networks", opened.request.script.name))
                .hint("give one a list of them, as in `locx search search.loc`")
        })?;
        let listener = &cast.listener;
        ensure!(
            keep <= listener.members,
            "{keep} networks cannot be chosen from the {} of `{}`",
            listener.members,
            listener.name,
            hint = "ask for fewer with `--keep`"
        );
        let folder = search::claim(&out)?;
        let ranking = study.search(cast, keep)?;
        let entries = search::write(&folder, listener, &ranking, keep)?;
        let text = format!(
            "{}\n\nThe best {keep} are in {}.",
            search::text(&entries),
            out.join(search::CHOSEN).display()
        );
        Ok(Reply::done(text, json!(entries)))
    })
}
