//! Mutates the bundled scripts, and gives them to the parser, the formatter and the checker.
//!
//! `LOCX_FUZZ_SECONDS=1800 cargo test --test suite fuzz -- --nocapture` goes on for that long, from
//! `LOCX_FUZZ_SEED`.

use std::time::{Duration, Instant};

use locx::key::{Generator, Key};
use locx::lang::{Program, Request, check, mentions};
use locx::study::bundled;
use locx::syntax::{format, parse_script};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Cases in an ordinary run of the tests.
const CASES: usize = 400;

const ODDITIES: [&str; 30] = [
    "(", ")", "[", "]", "{", "}", ",", ":", ".", "..", "\n", "\r", "\"", "#", "-", "−", "°", "é", "𝄞",
    "\u{FEFF}", "0", "1e29", "none", "[]", "{}", " by ", " per ", " with ", " after ", "\\",
];

fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    text.as_bytes()
        .chunk_by(|a, b| is_word(*a) && is_word(*b))
        .map(|bytes| std::str::from_utf8(bytes).unwrap())
        .collect()
}

fn mutant(scripts: &[Vec<&str>], generator: &mut Generator) -> String {
    let mut own = scripts.choose(generator).unwrap().clone();
    for _ in 0..generator.random_range(1..=4) {
        let other = if generator.random() { scripts.choose(generator).unwrap().clone() } else { own.clone() };
        let [here, there] = [own.len(), other.len()].map(|length| generator.random_range(0..length));
        let line = |tokens: &[&str], place: usize| {
            let start = tokens[..place].iter().rposition(|token| *token == "\n").unwrap_or(0);
            start
                ..tokens[place..]
                    .iter()
                    .position(|token| *token == "\n")
                    .map_or(tokens.len(), |length| place + length)
        };
        let is_word = |token: &&str| token.starts_with(char::is_alphanumeric);
        let word = |tokens: &[&str], place: usize| {
            tokens[place..].iter().position(is_word).map_or(place, |length| place + length)
        };
        let (gone, new) = match generator.random_range(0..8) {
            0 => (here..here, vec![*ODDITIES.choose(generator).unwrap()]),
            1 => (here..own.len().min(here + generator.random_range(1..4)), vec![" "]),
            2 => (line(&own, here), other[line(&other, there)].to_vec()),
            3 => (line(&own, here).start..line(&own, here).start, other[line(&other, there)].to_vec()),
            4 => (here..here, other[there..other.len().min(there + generator.random_range(1..12))].to_vec()),
            5 => (
                word(&own, here)..word(&own, here) + 1,
                vec![&*locx::manual::entries().choose(generator).unwrap().name],
            ),
            _ => (word(&own, here)..word(&own, here) + 1, vec![other[word(&other, there)]]),
        };
        own.splice(gone, new.into_iter().chain([""]));
    }
    own.concat()
}

/// Everything that a script says, without its layout.
fn meaning(text: &str) -> String {
    let tree = format!("{:?}", parse_script(text, 0).0);
    tree.split("Span {").map(|part| part.split_once('}').map_or(part, |rest| rest.1)).collect()
}

/// Whether it passed the checker.
fn try_script(text: &str) -> bool {
    if let Ok(tidy) = format(text) {
        assert_eq!(format(&tidy).as_ref(), Ok(&tidy));
        assert!(meaning(&tidy) == meaning(text) && tidy.matches('#').count() == text.matches('#').count());
    }
    let program = Program::load(&bundled::completed(Request::text("fuzz.loc", text)));
    let mistakes = check(&program).err().unwrap_or_default();
    mistakes
        .iter()
        .for_each(|mistake| assert!(!format!("{:?}", mistake.report(&program.sources)).is_empty()));
    assert!(mentions(&program).keys().all(|span| text.get(span.start..span.end).is_some()));
    mistakes.is_empty()
}

#[test]
fn no_script_panics_and_formatting_keeps_its_meaning() {
    let variable = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let (seconds, root) = (
        variable("LOCX_FUZZ_SECONDS").map(Duration::from_secs),
        Key::new(variable("LOCX_FUZZ_SEED").unwrap_or(0)),
    );
    let library = [
        include_str!("../../stdlib/listeners.loc"),
        include_str!("../../stdlib/worlds.loc"),
        include_str!("../../stdlib/rooms.loc"),
    ];
    let scripts: Vec<_> = bundled::scripts()
        .chain(bundled::templates())
        .map(|script| script.1)
        .chain(library)
        .map(tokens)
        .collect();
    let (started, mut cases, mut sound, mut failures) = (Instant::now(), 0, 0, 0);
    while seconds.map_or(cases < CASES, |seconds| started.elapsed() < seconds) {
        let text = mutant(&scripts, &mut root.nth(cases).generator());
        match std::panic::catch_unwind(|| try_script(&text)) {
            Ok(is_sound) => sound += usize::from(is_sound),
            Err(_) => {
                failures += 1;
                eprintln!("case {cases} failed:\n{text}\n");
            }
        }
        cases += 1;
    }
    eprintln!("{cases} scripts, of which {sound} passed the checker");
    assert!(failures == 0 && sound > 0, "{failures} failed");
}
