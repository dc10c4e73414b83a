//! One open script. The protocol counts lines from zero, and columns in units of UTF-16.

use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use crate::exec::Cache;
use crate::files::write_atomically;
use crate::lang::{Mention, Program, Request, mentions};
use crate::manual::{self, Entry, Shelf};
use crate::study::{Options, Study, bundled};
use crate::syntax::tree::Definition;
use crate::syntax::{Diagnostic, Span, format};

pub struct Document {
    pub uri: String,
    pub text: String,
}

fn range(text: &str, start: usize, end: usize) -> Value {
    let position = |offset: usize| {
        let before = &text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
    };
    json!({ "start": position(start), "end": position(end) })
}

pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Document {
    fn program(&self) -> Program {
        let mut request = Request::text(&self.uri, &self.text);
        let path = Url::parse(&self.uri).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_default();
        request.script.folder = path.parent().unwrap_or(&path).into();
        Program::load(&bundled::completed(request))
    }

    /// A position past the end of its line is at that end.
    pub fn offset(&self, position: &Value) -> usize {
        let [line, column] = ["line", "character"].map(|name| position[name].as_u64().unwrap_or(0) as usize);
        let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = 0;
        let is_before = |letter: &char| {
            units += letter.len_utf16();
            units <= column && !matches!(letter, '\n' | '\r')
        };
        start + self.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }

    /// What `locx check` would say.
    pub fn diagnostics(&self) -> Vec<Value> {
        let program = self.program();
        let diagnostic = |mistake: &Diagnostic| {
            let here = mistake.labels.iter().map(|label| label.0).find(|span| span.source == program.main);
            let elsewhere = mistake.place(&program.sources).filter(|_| here.is_none());
            let place =
                elsewhere.map_or(String::new(), |span| format!("{}: ", program.sources[span.source].name));
            let hint = mistake.error.hint.as_ref().map_or(String::new(), |hint| format!("\nhelp: {hint}"));
            json!({
                "range": here.map_or(range("", 0, 0), |span| range(&self.text, span.start, span.end)),
                "severity": 1,
                "source": "locx",
                "message": format!("{place}{}{hint}", mistake.error),
            })
        };
        Study::new(&program, Options::default()).err().unwrap_or_default().iter().map(diagnostic).collect()
    }

    /// The word round an offset, and what the checker made of it.
    fn word(&self, program: &Program, offset: usize) -> (Span, Option<Mention>) {
        let start = self.text[..offset].trim_end_matches(is_in_name).len();
        let end = self.text.len() - self.text[offset..].trim_start_matches(is_in_name).len();
        let span = Span { source: program.main, start, end };
        (span, mentions(program).remove(&span))
    }

    pub fn hover(&self, offset: usize) -> Option<Value> {
        let program = self.program();
        let (span, mention) = self.word(&program, offset);
        let word = &self.text[span.start..span.end];
        let page = |wanted: fn(Shelf) -> bool| {
            manual::find(word).filter(|entry| wanted(entry.shelf)).map(Entry::markdown).next()
        };
        let Some(Mention { kind, definition }) = mention else {
            let starts_line = self.text[..span.start].rsplit('\n').next()?.trim().is_empty();
            return self.card(span, page(|shelf| shelf == Shelf::Statements).filter(|_| starts_line));
        };
        let about = match definition.map(|span| (span, &program.sources[span.source])) {
            None => page(|shelf| shelf == Shelf::Builtins),
            Some((_, source)) if source.standard => {
                page(|shelf| ![Shelf::Scripts, Shelf::Builtins].contains(&shelf))
            }
            Some((own, source)) => {
                let item = program.modules[own.source].script.items.iter().find(|item| item.name.span == own);
                let usage = item.and_then(|item| match &item.definition {
                    Definition::Function(function) => Some(format!("`{}`\n\n", function.signature())),
                    _ => None,
                });
                Some(usage.unwrap_or_default() + &manual::comment_above(&source.text, own.start).0)
            }
        };
        self.card(span, kind.map(|kind| format!("`{word}` is {kind}.")).into_iter().chain(about))
    }

    fn card(&self, span: Span, parts: impl IntoIterator<Item = String>) -> Option<Value> {
        let text = parts.into_iter().collect::<Vec<_>>().join("\n\n");
        let contents = json!({ "kind": "markdown", "value": text.trim() });
        (!text.trim().is_empty())
            .then(|| json!({ "contents": contents, "range": range(&self.text, span.start, span.end) }))
    }

    pub fn definition(&self, offset: usize) -> Option<Value> {
        let program = self.program();
        let span = self.word(&program, offset).1?.definition?;
        let (source, path) = (&program.sources[span.source], Path::new(&program.sources[span.source].name));
        let uri = if span.source == program.main {
            self.uri.clone()
        } else if !source.standard && path.is_file() {
            Url::from_file_path(path).ok()?.into()
        } else {
            // A module that is built in has no file, so the editor is shown a copy.
            let copy = Cache::usual().module_path(&program.modules[span.source].name);
            write_atomically(&copy, |file| file.write_all(source.text.as_bytes())).ok()?;
            Url::from_file_path(std::path::absolute(copy).ok()?).ok()?.into()
        };
        Some(json!({ "uri": uri, "range": range(&source.text, span.start, span.end) }))
    }

    pub fn formatting(&self) -> Option<Value> {
        let tidied = format(&self.text).ok()?;
        let edit = json!({ "range": range(&self.text, 0, self.text.len()), "newText": tidied });
        Some((tidied != self.text).then_some(edit).into_iter().collect())
    }
}
