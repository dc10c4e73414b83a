//! What there is to know about each name that comes with locx. `locx list`, `locx doc`, the
//! reference and the editor all read this.

use std::sync::LazyLock;

use serde::Serialize;

use crate::builtins::{Builtin, GROUPS, Parameter};
use crate::lang::value::Value;
use crate::lang::{Global, Interpreter, Program, Request, check};
use crate::report::plan::counted;
use crate::study::bundled;
use crate::syntax::tree::Definition;
use crate::syntax::{KEYWORDS, Keyword};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Shelf {
    #[value(alias = "experiments", alias = "lessons")]
    Scripts,
    Statements,
    Listeners,
    Worlds,
    Builtins,
    Library,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(skip)]
    pub shelf: Shelf,
    pub group: String,
    pub name: String,
    pub usage: String,
    pub about: String,
    /// Each one's name, and what it takes.
    pub parameters: Vec<(String, String)>,
    pub example: Option<String>,
    /// What a script must `use` to have it.
    pub module: Option<String>,
}

impl Entry {
    fn new(shelf: Shelf, group: String, name: &str, usage: String, about: &str) -> Self {
        let (name, about) = (name.into(), about.into());
        Self { shelf, group, name, usage, about, parameters: Vec::new(), example: None, module: None }
    }

    /// It reads as well in a terminal as on a page.
    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("`{}`", self.usage)];
        let needs = self.module.as_ref().map(|module| format!(" It needs `use {module}`."));
        parts.push(format!("{}{}", self.about, needs.unwrap_or_default()).trim().into());
        let parameters = self.parameters.iter().filter(|(_, takes)| !takes.is_empty());
        parts.push(
            parameters.map(|(name, takes)| format!("- `{name}`: {takes}")).collect::<Vec<_>>().join("\n"),
        );
        parts.extend(self.example.iter().map(|example| format!("```\n{example}\n```")));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}

pub fn entries() -> &'static [Entry] {
    static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let mut entries: Vec<_> =
            bundled::scripts().map(script).chain(KEYWORDS.iter().map(keyword)).collect();
        entries.extend(
            GROUPS.into_iter().flat_map(|(group, all)| all.iter().map(move |own| builtin(group, own))),
        );
        entries.extend(library());
        entries.sort_by_key(|entry| entry.shelf);
        entries
    });
    &ALL
}

/// A script may be named without its extension.
pub fn find(name: &str) -> impl Iterator<Item = &'static Entry> {
    entries().iter().filter(move |entry| entry.name == name || entry.name.strip_suffix(".loc") == Some(name))
}

/// Everything but the scripts, as one page.
pub fn reference() -> String {
    let mut page = String::from(
        "# Reference\n\n`locx doc` writes this page, and `locx doc NAME` shows one entry. The tests run \
         every example.",
    );
    let entries: Vec<_> = entries().iter().filter(|entry| entry.shelf != Shelf::Scripts).collect();
    for group in entries.chunk_by(|a, b| a.group == b.group) {
        page += &format!("\n\n## {}", group[0].group);
        page.extend(group.iter().map(|entry| format!("\n\n### {}\n\n{}", entry.name, entry.markdown())));
    }
    page
}

fn script((name, text): (&str, &str)) -> Entry {
    let about = text.lines().rev().find_map(|line| line.trim().strip_prefix("about ")).unwrap_or("");
    let group = if bundled::is_lesson(name) { "Lessons and examples" } else { "Published experiments" };
    Entry::new(Shelf::Scripts, group.into(), name, name.into(), about.trim_matches('"'))
}

fn keyword(Keyword { word, usage, about, .. }: &Keyword) -> Entry {
    Entry::new(Shelf::Statements, "Statements".into(), word, usage.to_string(), about)
}

fn builtin(group: &str, builtin: &Builtin) -> Entry {
    let parameter = |own: &Parameter| (own.name.into(), own.describe(builtin.parameters[0].name));
    Entry {
        parameters: builtin.parameters.iter().map(parameter).collect(),
        example: Some(builtin.example.into()),
        ..Entry::new(
            Shelf::Builtins,
            format!("Built in: {}", group.to_lowercase()),
            builtin.name,
            builtin.signature(),
            builtin.about,
        )
    }
}

/// The comment above a definition. Its indented lines are an example.
pub fn comment_above(text: &str, position: usize) -> (String, Option<String>) {
    let above = text[..position].split('\n').rev().skip(1);
    let mut lines: Vec<_> = above.map_while(|line| line.trim().strip_prefix('#')).collect();
    lines.reverse();
    let (example, words): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.starts_with("   "));
    let joined =
        |lines: Vec<&str>, between| lines.into_iter().map(str::trim).collect::<Vec<_>>().join(between);
    (joined(words, " "), Some(joined(example, "\n")).filter(|example| !example.is_empty()))
}

fn library() -> Vec<Entry> {
    let program = Program::load(&Request::text("", ""));
    let interpreter = Interpreter::new(&program, check(&program).expect("an empty script is sound"), 0);
    let entry = |global: Global| {
        let (item, module) = (program.item(global), &program.modules[global.module].name);
        let (about, example) = comment_above(&program.sources[global.module].text, item.name.span.start);
        let (name, mut parameters) = (&*item.name.text, Vec::new());
        let (shelf, usage) = match (&item.definition, interpreter.value(name)) {
            (_, Some(Ok(listener))) if listener.is_listener() => {
                let members = interpreter.subject(&listener).map_or(0, |found| found.0.members());
                (Shelf::Listeners, format!("{name} ({})", counted(members, "member")))
            }
            (_, Some(Ok(Value::Template(_)))) => (Shelf::Worlds, name.into()),
            (Definition::Function(function), _) => {
                parameters
                    .extend(function.parameters.iter().map(|(name, _)| (name.to_string(), String::new())));
                (Shelf::Library, function.signature())
            }
            _ => (Shelf::Library, name.into()),
        };
        Entry {
            parameters,
            example,
            module: (global.module > 0).then(|| module.clone()),
            ..Entry::new(shelf, format!("{shelf:?}: {module}"), name, usage, &about)
        }
    };
    (0..program.main).flat_map(|module| program.globals(module)).map(entry).collect()
}
