//! What can be typed next. It goes by the words alone, since a half-written script does not parse.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::document::is_in_name;
use crate::manual::{self, Entry, Shelf};
use crate::quantity::UNITS;

/// The protocol's kinds of item.
const FUNCTION: u8 = 3;
const FIELD: u8 = 5;
const VARIABLE: u8 = 6;
const MODULE: u8 = 9;
const UNIT: u8 = 11;
const KEYWORD: u8 = 14;

/// The words after which a script gives a name.
const DEFINERS: [&str; 10] =
    ["let", "param", "fn", "vary", "adapt", "ask", "table", "world", "listener", "experiment"];

/// Items of a lower rank are listed first.
fn item(label: &str, kind: u8, detail: &str, rank: u8) -> Value {
    json!({ "label": label, "kind": kind, "detail": detail, "sortText": format!("{rank}{label}") })
}

fn documented(entry: &Entry) -> Value {
    let kind = match entry.shelf {
        Shelf::Statements => KEYWORD,
        _ if entry.usage.starts_with(&format!("{}(", entry.name)) => FUNCTION,
        _ => VARIABLE,
    };
    let mut item = item(&entry.name, kind, &entry.usage, 2);
    item["documentation"] = json!({ "kind": "markdown", "value": entry.markdown() });
    item
}

/// The function whose brackets are still open at the end of `text`.
fn open_call(text: &str) -> Option<&str> {
    let mut depth = 0;
    let is_open = |letter: char| {
        depth += i32::from(")]}".contains(letter)) - i32::from("([{".contains(letter));
        depth < 0
    };
    let before = &text[..text.rfind(is_open).filter(|&start| text[start..].starts_with('('))?];
    Some(&before[before.trim_end_matches(is_in_name).len()..])
}

pub fn offers(text: &str, offset: usize) -> Vec<Value> {
    let before = text[..offset].trim_end_matches(char::is_alphabetic);
    let line = before.rsplit('\n').next().unwrap_or_default().trim();
    let last = &line[line.trim_end_matches(is_in_name).len()..];
    if line.contains('#') || line.matches('"').count() % 2 == 1 {
        return Vec::new();
    } else if last.starts_with(|first: char| first.is_ascii_digit()) {
        let units = UNITS.iter().filter(|unit| !unit.symbol.is_empty() && unit.symbol.is_ascii());
        return units.map(|unit| item(unit.symbol, UNIT, unit.dimension.describe(), 0)).collect();
    } else if let "use" | "use std." = line {
        let modules: BTreeSet<_> =
            manual::entries().iter().filter_map(|entry| entry.module.as_deref()).collect();
        let typed = line["use".len()..].trim();
        return modules.into_iter().map(|module| item(&module[typed.len()..], MODULE, module, 0)).collect();
    }
    let call = open_call(before);
    let parameters = call.into_iter().flat_map(manual::find).flat_map(|entry| &entry.parameters);
    let mut items: Vec<_> =
        parameters.map(|(name, takes)| item(&format!("{name}:"), FIELD, takes, 0)).collect();
    let defined = |line| {
        let mut words = str::split(line, |letter: char| !is_in_name(letter)).filter(|word| !word.is_empty());
        words.next().filter(|first| DEFINERS.contains(first)).and(words.next())
    };
    let code = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    items.extend(
        code.filter_map(defined).collect::<BTreeSet<_>>().into_iter().map(|name| item(name, VARIABLE, "", 1)),
    );
    let suits = |entry: &&Entry| match entry.shelf {
        Shelf::Scripts => false,
        Shelf::Statements => line.is_empty() && call.is_none(),
        _ => true,
    };
    items.extend(manual::entries().iter().filter(suits).map(documented));
    items
}
