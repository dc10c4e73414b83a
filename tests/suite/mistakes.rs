//! What a user reads when a script is wrong. Each case is a script, and its snapshot the message.

use crate::support::*;

fn message(script: &str) -> String {
    let run =
        |study: &locx::study::Study| if study.designs.is_empty() { Ok(Vec::new()) } else { study.run(false) };
    try_study(script, run).map(drop).expect_err(script)
}

/// Scripts are separated by lines of `---`.
fn messages(scripts: &str) -> String {
    scripts.split("\n---\n").map(|script| format!("{}\n{}", "=".repeat(80), message(script))).collect()
}

#[test]
fn independent_mistakes_come_together() {
    insta::assert_snapshot!(messages(include_str!("mistakes/together.txt")));
}

#[test]
fn syntax() {
    insta::assert_snapshot!(messages(include_str!("mistakes/syntax.txt")));
}

#[test]
fn names_and_types() {
    insta::assert_snapshot!(messages(include_str!("mistakes/types.txt")));
}

#[test]
fn experiments() {
    insta::assert_snapshot!(messages(include_str!("mistakes/experiments.txt")));
}

#[test]
fn nothing_is_silently_substituted() {
    insta::assert_snapshot!(messages(include_str!("mistakes/physics.txt")));
}

#[test]
fn worlds_and_listeners() {
    insta::assert_snapshot!(messages(include_str!("mistakes/listeners.txt")));
}

#[test]
fn a_students_mistakes_are_found_before_the_run_and_come_with_their_fixes() {
    let scripts: Vec<_> = include_str!("mistakes/students.txt").split("\n---\n").collect();
    let messages: Vec<_> =
        scripts.iter().map(|script| try_study(script, |_| Ok(())).expect_err(script)).collect();
    let rules = include_str!("../../grammar/loc.pest")
        .lines()
        .filter_map(|line| line.split_once(" ="))
        .map(|line| line.0.trim());
    // Other rules are named with plain words.
    let rules: Vec<_> = rules
        .filter(|rule| rule.contains('_') || *rule == rule.to_uppercase())
        .chain(["EOI", "operand", "primary"])
        .collect();
    for message in &messages {
        assert!(message.contains("help:"), "{message}");
        assert!(
            message
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .all(|word| !rules.contains(&word)),
            "{message}"
        );
    }
    assert!(scripts.len() >= 40);
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let chain = |first: &str, link: &dyn Fn(usize) -> String, count: usize| {
        (1..count).map(link).fold(first.to_string(), |script, line| script + "\n" + &line)
    };
    let cases = [
        (format!("let x = {}", "(".repeat(100_000)), "nested more than"),
        (format!("let x = {}1", "if true then 1 else ".repeat(10_000)), "nested more than"),
        (format!("let x = 1{}", " + 1".repeat(50_000)), "steps in a row"),
        (format!("let x = 1{}", " ^ 1".repeat(200)), "steps in a row"),
        (chain("fn f0(x) = x", &|n| format!("fn f{n}(x) = f{0}(x) + f{0}(x)", n - 1), 60), "too elaborate"),
        (chain("let a0 = a5000", &|n| format!("let a{n} = a{}", n - 1), 5001), "too elaborate"),
        (chain("let s0 = click()", &|n| format!("let s{n} = s{0} + s{0}", n - 1), 60), "too elaborate"),
        (chain("let r0 = 1", &|n| format!("let r{n} = {{ a: r{0}, b: r{0} }}", n - 1), 60), "nested parts"),
        (chain("let l0 = [1]", &|n| format!("let l{n} = l{0} + l{0}", n - 1), 60), "longer than the limit"),
        ("let x = [[a * b for a in 1 .. 90000] for b in 1 .. 90000]".into(), "too much work"),
        ("let x = [count(1 .. 90000) for b in 1 .. 90000]".into(), "too much work"),
        ("let x = steps(0 .. 1e12, 1)".into(), "longer than the limit"),
        ("experiment e { repeat 1e9 }".into(), "the limit is"),
        ("let x = room([3, 3, 3] m, material(0.01), tail: 300 s)".into(), "tail must last"),
        ("let x = room([3, 3, 3] m, material(0.01), tail: 9 s)".into(), "image sources"),
    ];
    for (script, words) in cases {
        let message = message(&script);
        assert!(message.contains(words), "{:.60}: {:.600}", script, message);
    }
}
