//! A first pass that pairs brackets and quotes and bounds their nesting.
//!
//! A parser only notices an unclosed bracket lines later, and deep nesting would overflow its stack.

use super::{Diagnostic, Span};

/// The deepest nesting of brackets and `if`s.
const DEEPEST: usize = 64;

pub(super) fn check(text: &str, source: usize) -> Result<(), Diagnostic> {
    let at = |start: usize| Span { source, start, end: start + 1 };
    let unclosed = |start: usize, closer: char| {
        Diagnostic::new(at(start), format!("this `{}` is never closed", &text[start..=start]))
            .hint(format!("add a `{closer}` where it should end"))
    };
    let mut open: Vec<(usize, char)> = Vec::new();
    // For each open bracket, and the script itself: the `if`s of the expression being read.
    let mut choices = vec![0];
    let mut last_word = "";
    let mut characters = text.char_indices().peekable();
    while let Some((start, character)) = characters.next() {
        match character {
            '#' => while characters.next_if(|next| !matches!(next.1, '\n' | '\r')).is_some() {},
            '"' => loop {
                match characters.next() {
                    Some((_, '"')) => break,
                    Some((_, '\\')) => drop(characters.next_if(|next| next.1 == '"')),
                    None | Some((_, '\n' | '\r')) => return Err(unclosed(start, '"')),
                    Some(_) => {}
                }
            },
            '(' | '[' | '{' => {
                open.push((start, if character == '(' { ')' } else { char::from(character as u8 + 2) }));
                choices.push(0);
            }
            ')' | ']' | '}' => match open.pop() {
                Some((_, closer)) if closer == character => drop(choices.pop()),
                Some((opened, closer)) if closer != '}' || open.iter().any(|outer| outer.1 == character) => {
                    return Err(unclosed(opened, closer));
                }
                _ => {
                    return Err(Diagnostic::new(
                        at(start),
                        format!("this `{character}` has nothing to close"),
                    )
                    .hint("remove it, or add the bracket that opens it"));
                }
            },
            ',' | ':' => choices[open.len()] = 0,
            _ if character.is_alphanumeric() => {
                while characters.next_if(|next| next.1.is_alphanumeric() || next.1 == '_').is_some() {}
                let word = &text[start..characters.peek().map_or(text.len(), |next| next.0)];
                let defines = matches!(last_word, "let" | "fn" | "param" | "ask" | "table")
                    && text[start + word.len()..].trim_start().starts_with(['=', '(']);
                choices[open.len()] = if word == "if" {
                    choices[open.len()] + 1
                } else if defines {
                    0
                } else {
                    choices[open.len()]
                };
                last_word = word;
            }
            _ => {}
        }
        if open.len() + choices.iter().sum::<usize>() > DEEPEST {
            return Err(Diagnostic::new(at(start), format!("this is nested more than {DEEPEST} deep"))
                .hint("name some of its parts with `let`"));
        }
    }
    open.pop().map_or(Ok(()), |(start, closer)| Err(unclosed(start, closer)))
}
