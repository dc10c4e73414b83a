//! Seeded property tests.

use locx::acoustics::{Direction, fold, wrap};
use locx::quantity::{UNITS, same};
use locx::syntax::{format, parse_setting};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn expression() -> impl Strategy<Value = String> {
    let leaves = [
        "1",
        "0",
        "-2.5",
        "3 ms",
        "45 deg",
        "2 kHz",
        "6 dB",
        "true",
        "\"a\"",
        "none",
        "gap",
        "repeat",
        "click()",
        "noise(20 ms)",
        "office",
        "everyday",
        "[]",
        "abs",
        "x",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(4, 24, 3, |inner| {
        let operators = prop::sample::select(vec!["+", "-", "*", "/", "^", "..", "==", "<", "in", "and"]);
        let functions =
            prop::sample::select(locx::builtins::all().map(|builtin| builtin.name).collect::<Vec<_>>());
        let endings =
            prop::sample::select(vec![" by gap", " by x", " per gap", "[gap: 1 ms]", "[1]", ".a", ".source"]);
        prop_oneof![
            (inner.clone(), operators, inner.clone())
                .prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (functions, prop::collection::vec(inner.clone(), 1..3))
                .prop_map(|(function, arguments)| format!("{function}({})", arguments.join(", "))),
            (inner.clone(), endings).prop_map(|(a, ending)| format!("(({a}){ending})")),
            (inner.clone(), inner.clone(), 0..5).prop_map(|(a, b, form)| match form {
                0 => format!("[{a}, {b}]"),
                1 => format!("[{a} for x in {b}]"),
                2 => format!("(if gap > 1 ms then {a} else {b})"),
                3 => format!("({a} with {{ a: {b} }})"),
                _ => format!("{{ a: {a}, b: {b} }}"),
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_canonical_spelling_reads_back_as_itself(text in expression()) {
        let once = parse_setting(&text, 0).unwrap().to_string();
        prop_assert_eq!(parse_setting(&once, 0).unwrap().to_string(), once);
    }

    #[test]
    fn any_expression_gives_a_result_or_a_message(text in expression(), statement in prop::sample::select(vec!["let y =", "table y =", "expect \"y\":", "play", "vary y in"])) {
        let script = format!("use std.worlds\nexperiment e {{\nvary gap in [1, 2] ms\n\
            let x = uniform(0, 1)\n{statement} {text}\n}}");
        if let Err(message) = try_study(&script, |study| study.run(false)) {
            prop_assert!(message.contains("test.loc:"), "{}", message);
        }
    }

    #[test]
    fn a_damaged_script_gives_a_message_in_plain_words(start: prop::sample::Index, length in 0..12usize, insert in "[ -~\n°é]{0,3}") {
        let mut text: Vec<char> = include_str!("../../experiments/precedence.loc").chars().collect();
        let start = start.index(text.len());
        text.splice(start..(start + length).min(text.len()), insert.chars());
        if let Err(message) = try_study(&text.into_iter().collect::<String>(), |_| Ok(())) {
            prop_assert!(message.contains("test.loc:") && !message.contains("EOI") && !message.contains("Rule"), "{}", message);
        }
    }

    #[test]
fn formatting_is_idempotent_and_ignores_spacing(text in expression()) {
let tidy = format(&format!("let a = {text} # why")).unwrap();
let loose = format!("let  a={} #  why", text.replace(", ", " ,").replace('(', "( ").replace(')', "\t)"));
prop_assert_eq!(format(&loose).unwrap().replace("#  why", "# why"), tidy.clone());
prop_assert_eq!(format(&tidy).unwrap(), tidy);
}

#[test]
fn interaural_angles_name_the_same_direction(azimuth in -180.0..180.0f64, elevation in -89.0..89.0f64) {
let own = Direction::new(azimuth, elevation);
prop_assert!(Direction::interaural(own.lateral(), own.polar()).angle_to(own) < 1e-5);
}

#[test]
    fn a_quantity_is_shown_as_it_can_be_written(number in -1e6..1e6f64, unit in prop::sample::select(UNITS.to_vec())) {
        let quantity = unit.quantity((number * 100.0).round() / 100.0);
        let read: locx::quantity::Quantity = value(&quantity.to_string()).get().unwrap();
        prop_assert!(read.dimension == quantity.dimension && same(read.value, quantity.value));
    }

    #[test]
    fn folding_keeps_the_side_and_wrapping_the_direction(azimuth in -1e3..1e3f64, elevation in -90.0..90.0f64) {
        prop_assert!(wrap(azimuth) > -180.0 && wrap(azimuth) <= 180.0 && fold(azimuth).abs() <= 90.0);
        prop_assert!((fold(azimuth).to_radians().sin() - azimuth.to_radians().sin()).abs() < 1e-9);
        let unwrapped = Direction { azimuth, elevation };
        prop_assert!(Direction::new(azimuth, elevation).angle_to(unwrapped) < 1e-9);
    }
}
