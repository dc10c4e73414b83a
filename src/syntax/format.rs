//! The formatter. It settles spaces, indentation and blank lines, and leaves the line breaks and
//! comments where their author put them.

use std::collections::HashSet;

use pest::Parser;

use super::parser::{Grammar, Rule};
use super::{Diagnostic, parse_script};

const INDENT: &str = "  ";

/// A line that starts or ends with one of these is part of a longer expression.
const JOINERS: [&str; 19] = [
    "|>", "+", "*", "/", "^", "..", "==", "!=", "<=", ">=", "<", ">", "and", "or", "in", "then", "else", "=",
    ":",
];
const LEADERS: [&str; 5] = ["by", "per", "with", "within", "to"];

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// Whether no space comes before it, and after it.
    clings: bool,
    holds: bool,
}

#[derive(Default)]
struct Line<'a> {
    code: Vec<Token<'a>>,
    comment: Option<&'a str>,
}

/// The script in the standard layout, or the mistakes that keep it from being read.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let (_, mistakes) = parse_script(text, 0);
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    let mut out = String::new();
    // For each open bracket, the depth of the line that opened it.
    let mut open = Vec::<usize>::new();
    let (mut last, mut is_spaced, mut is_opening) = ("", false, true);
    for Line { code, comment } in lines(text) {
        if code.is_empty() && comment.is_none() {
            is_spaced = true;
            continue;
        }
        let first = code.first().map_or("", |token| token.text);
        let is_label = code.get(1).is_some_and(|token| token.text == ":");
        let goes_on = JOINERS.contains(&first)
            || (LEADERS.contains(&first) && !is_label)
            || JOINERS.contains(&last)
            || last == "-";
        let depth = match open.last() {
            Some(&depth) if closes(first) => depth,
            outer => outer.map_or(0, |depth| depth + 1) + usize::from(goes_on),
        };
        if std::mem::take(&mut is_spaced) && !is_opening && !closes(first) {
            out.push('\n');
        }
        out += &INDENT.repeat(depth);
        for (index, token) in code.iter().enumerate() {
            let is_apart =
                index > 0 && !token.clings && !code[index - 1].holds && (last, token.text) != ("{", "}");
            out.extend(is_apart.then_some(' '));
            out += token.text;
            if opens(token.text) {
                open.push(depth);
            } else if closes(token.text) {
                open.pop();
            }
            last = token.text;
        }
        out.extend(
            comment.into_iter().flat_map(|comment| [if code.is_empty() { "" } else { "  " }, comment]),
        );
        out.push('\n');
        is_opening = !code.is_empty() && opens(last);
    }
    Ok(out)
}

fn opens(token: &str) -> bool {
    matches!(token, "(" | "[" | "{")
}

fn closes(token: &str) -> bool {
    matches!(token, ")" | "]" | "}")
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let parse = |rule| Grammar::parse(rule, text).expect("the script has been parsed");
    // Only the grammar can tell a sign from a subtraction, and a call's brackets from a group's.
    let starts = |rules: &[Rule]| -> HashSet<_> {
        let pairs = parse(Rule::script).flatten().filter(|pair| rules.contains(&pair.as_rule()));
        pairs.map(|pair| pair.as_span().start()).collect()
    };
    let (calls, signs) = (starts(&[Rule::arguments, Rule::parameters, Rule::pick]), starts(&[Rule::negate]));
    let mut lines = vec![Line::default()];
    for pair in parse(Rule::tokens).flat_map(|all| all.into_inner()) {
        let (text, start) =
            (if matches!(pair.as_str(), "−" | "–") { "-" } else { pair.as_str() }, pair.as_span().start());
        let line = lines.last_mut().expect("there is a line");
        match pair.as_rule() {
            Rule::EOI => {}
            Rule::line_end => lines.push(Line::default()),
            Rule::remark => line.comment = Some(text.trim_end()),
            _ => line.code.push(Token {
                text,
                clings: matches!(text, ")" | "]" | "," | ":" | "." | "%" | "°") || calls.contains(&start),
                holds: matches!(text, "(" | "[" | ".") || signs.contains(&start),
            }),
        }
    }
    lines
}
