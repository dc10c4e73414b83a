//! Says in plain words why the grammar stopped where it did.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::parser::Rule;
use super::{Diagnostic, KEYWORDS, Span, nearest};
use crate::quantity::UNITS;

pub(super) fn explain(error: &Error<Rule>, text: &str, source: usize) -> Diagnostic {
    let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
    let expected: &[Rule] =
        if let ErrorVariant::ParsingError { positives, .. } = &error.variant { positives } else { &[] };
    let wants = |rule: Rule| expected.contains(&rule);
    let begins_statement = wants(Rule::VARY) || wants(Rule::USE);
    // A line that stops short is noticed only on the next one.
    let unfinished =
        [Rule::THEN, Rule::ELSE, Rule::expression, Rule::negate].into_iter().any(wants) && !begins_statement;
    let start = if unfinished { end_of_code(text, start) } else { start };
    let rest = &text[start..];
    let word_length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let found =
        &rest[..if word_length > 0 { word_length } else { rest.chars().next().map_or(0, char::len_utf8) }];
    let span = Span { source, start, end: start + found.trim_end().len() };
    let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
    let starts_line = text[line_start..start].trim().is_empty();

    if starts_line && begins_statement {
        return unknown_statement(span, found, rest[found.len()..].trim_start(), wants(Rule::VARY));
    }
    let shown = if found.trim().is_empty() || found == "#" {
        "the end of the line".into()
    } else {
        format!("`{found}`")
    };
    let follows_word = text[..start].trim_end().ends_with(char::is_alphanumeric);
    let (message, hint) = match found {
        "=" if wants(Rule::COLON) || wants(Rule::CLOSE) => (
            "`=` does not belong here".into(),
            Some(
                "a name takes its value after a colon, as in `level: 60 dB \
                 SPL`; to compare, write `==`",
            ),
        ),
        "=" if wants(Rule::comparison) => {
            ("`=` does not belong here".into(), Some("to compare two values, write `==`"))
        }
        "'" | "“" | "”" | "‘" => {
            (format!("{shown} does not start a text"), Some("use straight double quotes: \"like this\""))
        }
        "|" | ">" | "%" if !wants(Rule::IN) => {
            (format!("{shown} does not belong here"), Some("the pipe is written `|>`"))
        }
        "/" if text[..start].ends_with('/') => {
            ("`//` does not start a comment".into(), Some("a comment starts with `#`"))
        }
        _ if word_length > 0 && !found.starts_with(char::is_numeric) && expected == [Rule::name] => {
            (format!("{shown} is a word of the language, so it cannot be a name"), None)
        }
        "," if !wants(Rule::COMMA) => (
            "`,` does not belong here".into(),
            Some("several values go in square brackets, as in `[-30, 30] deg`"),
        ),
        _ if follows_word
            && [Rule::IN, Rule::EQUALS, Rule::OPEN_CURLY].into_iter().any(wants)
            && !wants(Rule::comparison)
            && word_length > 0 =>
        {
            (
                format!("{shown} does not belong here"),
                Some("a name is one word; join several with `_`, as in `sound_level`"),
            )
        }
        ";" => ("`;` does not belong here".into(), Some("a statement ends with its line")),
        _ => match expectation(&wants) {
            Some((wanted, hint)) => (format!("expected {wanted}, but found {shown}"), hint),
            None => (
                format!("{shown} does not belong here"),
                Some("each statement takes its own line, and steps are joined with `|>`"),
            ),
        },
    };
    let diagnostic = Diagnostic::new(span, message);
    hint.into_iter().fold(diagnostic, Diagnostic::hint)
}

/// If `position` is the first thing on its line, where the code before it ends.
fn end_of_code(text: &str, position: usize) -> usize {
    let mut end = position;
    for line in text[..position].rsplit(['\n', '\r']) {
        let code = line.split('#').next().filter(|code| !code.contains('"')).unwrap_or(line).trim_end();
        if !code.is_empty() {
            return if end == position { position } else { end - line.len() + code.len() };
        }
        end = (end - line.len()).saturating_sub(1);
    }
    position
}

fn expectation(wants: &impl Fn(Rule) -> bool) -> Option<(&'static str, Option<&'static str>)> {
    let choices = [
        (Rule::THEN, "`then`", Some("a choice is written `if test then this else that`")),
        (Rule::ELSE, "`else`", Some("a choice needs both outcomes: `if test then this else that`")),
        (Rule::IN, "`in`", Some("as in `vary gap in [1, 2] ms`")),
        (Rule::ON, "`on`", Some("as in `adapt lag on correct = staircase(...)`")),
        (Rule::TO, "`to`", Some("as in `compare error to human`")),
        (Rule::EQUALS, "`=`", Some("a name comes first, as in `ask heard = azimuth()`")),
        (Rule::COLON, "`:`", None),
        (Rule::expression, "a value", None),
        (Rule::argument, "a value", None),
        (Rule::negate, "a value", None),
        (Rule::quantity, "a value", None),
        (Rule::COMMA, "a comma or a closing bracket", None),
        (Rule::text, "a text in double quotes", Some("as in `expect \"it is accurate\": error < 5 deg`")),
        (Rule::OPEN_CURLY, "`{`", None),
        (Rule::OPEN_ROUND, "`(`", None),
        (Rule::name, "a name", None),
    ];
    choices.into_iter().find(|choice| wants(choice.0)).map(|(_, wanted, hint)| (wanted, hint))
}

fn unknown_statement(span: Span, word: &str, after: &str, in_experiment: bool) -> Diagnostic {
    let here = KEYWORDS.iter().filter(|keyword| if in_experiment { keyword.inside } else { keyword.outside });
    let here: Vec<_> = here.map(|keyword| keyword.word).collect();
    let diagnostic = Diagnostic::new(span, format!("a line cannot start with `{word}` here"));
    if !here.contains(&word) && KEYWORDS.iter().any(|keyword| keyword.word == word) {
        diagnostic.hint(if in_experiment {
            "move it outside the experiment"
        } else {
            "put it inside `experiment name { ... }`"
        })
    } else if after.starts_with('=') || after.starts_with("<-") || after.starts_with(":=") {
        diagnostic.hint(format!("to name a value, write `let {word} = ...`"))
    } else if word == "/" {
        diagnostic.hint("a comment starts with `#`")
    } else {
        diagnostic.suggest(word, here)
    }
}

pub(super) fn unknown_unit(span: Span, word: &str) -> Diagnostic {
    let spelt_out = [
        ("sec", "s"),
        ("msec", "ms"),
        ("millis", "ms"),
        ("micros", "us"),
        ("usec", "us"),
        ("deg", "deg"),
        ("hertz", "Hz"),
        ("met", "m"),
        ("oct", "oct"),
        ("decibel", "dB"),
        ("percent", "%"),
    ];
    let symbols: Vec<_> = UNITS
        .iter()
        .map(|unit| unit.symbol)
        .filter(|symbol| !symbol.is_empty() && symbol.is_ascii())
        .collect();
    let meant =
        spelt_out.into_iter().find(|(start, _)| word.to_lowercase().starts_with(start)).map(|entry| entry.1);
    Diagnostic::new(span, format!("`{word}` is not a unit")).hint(match meant.or(nearest(word, &symbols)) {
        Some(symbol) => format!("did you mean `{symbol}`?"),
        None => format!("a count needs none, and the units are {}", symbols.join(", ")),
    })
}
