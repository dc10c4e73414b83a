//! `locx list`.

use serde_json::json;

use super::arguments::{Choices, Listing};
use super::script::Opened;
use super::{Refusal, Reply, Status};
use crate::builtins::GROUPS;
use crate::lang::value::Value;
use crate::listener::Device;
use crate::study::{Study, bundled};
use crate::syntax::tree::Definition;

struct Entry {
    listing: Listing,
    heading: String,
    name: String,
    usage: String,
    about: String,
}

pub fn list(what: Option<Listing>) -> Result<Reply, Refusal> {
    let script = |(name, text): (&str, &str)| {
        let about = text
            .lines()
            .rev()
            .find_map(|line| line.trim().strip_prefix("about "))
            .unwrap_or("")
            .trim_matches('"');
        Entry {
            listing: Listing::Scripts,
            heading: "Bundled scripts".into(),
            name: name.into(),
            usage: name.into(),
            about: about.into(),
        }
    };
    let mut entries: Vec<_> = bundled::scripts().map(script).collect();
    entries.extend(Opened::text("", "", &Choices::default(), &Device::cpu()).study(library)?);
    for (group, builtins) in GROUPS {
        let heading = format!("Built in: {}", group.to_lowercase());
        entries.extend(builtins.iter().map(|builtin| Entry {
            listing: Listing::Builtins,
            heading: heading.clone(),
            name: builtin.name.into(),
            usage: builtin.signature(),
            about: builtin.about.into(),
        }));
    }
    entries.retain(|entry| what.is_none_or(|what| what == entry.listing));

    let section = |entries: &[Entry]| {
        let line = |entry: &Entry| {
            if entry.about.is_empty() {
                format!("\n  {}", entry.usage)
            } else {
                format!("\n  {}\n      {}", entry.usage, entry.about)
            }
        };
        format!(
            "{}{}",
            console::style(&entries[0].heading).bold(),
            entries.iter().map(line).collect::<String>()
        )
    };
    let text = entries.chunk_by(|a, b| a.heading == b.heading).map(section).collect::<Vec<_>>().join("\n\n");
    let json = entries
        .iter()
        .map(|entry| {
            json!({
                "group": entry.heading,
                "name": entry.name,
                "usage": entry.usage,
                "about": entry.about,
            })
        })
        .collect();
    Ok(Reply { text, json, status: Status::Done })
}

/// The standard library, with listeners first. An item is described by the comment above it.
fn library(study: &Study) -> Result<Vec<Entry>, crate::syntax::Diagnostic> {
    let program = study.interpreter.program;
    let mut entries = Vec::new();
    for global in (0..program.main).rev().flat_map(|module| program.globals(module)) {
        let (item, module) = (program.item(global), &program.modules[global.module].name);
        let above = program.sources[global.module].text[..item.name.span.start].lines().rev().skip(1);
        let comment: Vec<_> = above.map_while(|line| line.strip_prefix("# ")).collect();
        let name = item.name.to_string();
        let (listing, kind, usage) = match (&item.definition, study.interpreter.value(&name).transpose()?) {
            (_, Some(listener)) if listener.is_listener() => {
                let members = study.interpreter.subject(&listener)?.0.members();
                (
                    Listing::Listeners,
                    "Listeners",
                    format!("{name} ({})", crate::report::plan::counted(members, "member")),
                )
            }
            (_, Some(Value::Template(_))) => (Listing::Worlds, "Worlds", name.clone()),
            (Definition::Function(function), _) => (Listing::Library, "Library", function.signature()),
            _ => (Listing::Library, "Library", name.clone()),
        };
        entries.push(Entry {
            listing,
            heading: format!("{kind}: {module}"),
            name,
            usage,
            about: comment.into_iter().rev().collect::<Vec<_>>().join(" "),
        });
    }
    entries.sort_by_key(|entry| entry.listing as u8);
    Ok(entries)
}
