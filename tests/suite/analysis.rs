//! Keyed tables, summaries and claims.

use crate::support::*;

const DESIGN: &str =
    "vary a in [1, 2, 3] ms\nvary b in { low: 10, high: 20 }\nrepeat 2\nlet x = a / 1 ms * b + repeat\n";

fn table(definition: &str) -> Vec<String> {
    rows(&experiment(&format!("{DESIGN}{definition}")), "t")
}

#[test]
fn a_summary_keeps_its_by_keys() {
    assert_eq!(table("table t = mean(x) by a"), ["1 ms = 16.5", "2 ms = 31.5", "3 ms = 46.5"]);
    assert_eq!(table("table t = max(x)"), ["= 62"]);
    assert_eq!(table("table t = count(x) by b"), ["low = 6", "high = 6"]);
    assert_eq!(table("table t = mean(x > 25) by b"), ["low = 0.3333333333", "high = 0.6666666667"]);
    assert_eq!(table("table t = sum(x, over: [a, repeat])"), ["low = 129", "high = 249"]);
}

#[test]
fn by_reaches_every_summary_before_it_even_inside_functions() {
    assert_eq!(table("fn spread(v) = max(v) - min(v)\ntable t = spread(x) by b"), ["low = 21", "high = 41"]);
}

#[test]
fn arithmetic_matches_keys_and_a_pick_drops_one() {
    assert_eq!(
        table("let m = mean(x) by a, b\ntable t = m[b: high] - m[b: low]"),
        ["1 ms = 10", "2 ms = 20", "3 ms = 30"]
    );
    assert_eq!(table("table t = mean(x - x[a: 1000 us]) by a"), ["1 ms = 0", "2 ms = 15", "3 ms = 30"]);
}

#[test]
fn skipped_and_filtered_rows_do_not_count() {
    assert_eq!(table("skip a > 1 ms and b == 20\ntable t = count(x) by b"), ["low = 6", "high = 2"]);
    assert_eq!(table("table t = mean(x |> where(a in 2 ms .. 3 ms)) by a"), ["2 ms = 31.5", "3 ms = 46.5"]);
}

#[test]
fn a_computed_key_groups_rows_and_matches_them_again() {
    let far = "let far = abs(a - 2 ms)\nlet m = mean(x) by far\n";
    assert_eq!(table(&format!("{far}table t = count(x) by far")), ["0 ms = 4", "1 ms = 8"]);
    assert_eq!(table(&format!("{far}table t = mean(x - m) by a")), ["1 ms = -15", "2 ms = 0", "3 ms = 15"]);
    assert_eq!(table(&format!("{far}table t = m |> where(far > 0 ms)")), ["1 ms = 31.5"]);
    assert_eq!(
        table(&format!("{far}table t = mean(far) by a")),
        ["1 ms = 1 ms", "2 ms = 0 ms", "3 ms = 1 ms"]
    );
}

#[test]
fn a_claim_must_hold_in_every_row() {
    let claims = experiment(&format!(
        "{DESIGN}let m = mean(x) by a\nexpect \"all\": m > 16\n\
        expect \"some\": m > 20\nexpect \"missed\" known miss: max(x) < 0"
    ))
    .findings
    .claims;
    let found: Vec<_> =
        claims.iter().map(|claim| (claim.holds, claim.fails(), claim.evidence.as_str())).collect();
    assert_eq!(
        found,
        [
            (true, false, "in all 3 rows, such as 16.5 > 16"),
            (false, true, "not in 1 of 3 rows, such as 16.5 > 20 with a: 1 ms"),
            (false, false, "62 < 0")
        ]
    );
}

#[test]
fn members_are_participants() {
    let outcome = experiment(
        "repeat 2\nplay click() |> at(0 deg)\nask heard = azimuth()\n\
         table t = mean(heard * 0 + member * 1 deg)\nexpect \"averaged\": t == 5.5 deg\n\
         table pooled = bootstrap(mean(t, over: member), over: member)",
    );
    let row = &outcome.findings.tables[0].rows[0];
    assert_eq!((row.mean, row.members), (5.5, Some(10)));
    assert!((row.error.unwrap() - 0.825f64.sqrt()).abs() < 1e-12);
    assert_eq!(outcome.findings.tables[1].rows[0].members, None, "it is not one member's");
    assert!(outcome.findings.claims[0].holds);
    assert_eq!((outcome.trials, outcome.stimuli), (2, 1), "equal stimuli are rendered once");
}

#[test]
fn listeners_of_unlike_sizes_are_not_matched_member_by_member() {
    let design = "vary listener in [natural, anechoic]\nplay click() |> at(0 deg)\nask heard = azimuth()\n\
                  let x = mean(heard / 1 deg * 0 + member)\ntable t = ";
    for wrong in ["x[listener: natural] - x[listener: anechoic]", "x - x[listener: natural]"] {
        let script = format!("use std.listeners\nexperiment e {{\n{design}{wrong}\n}}");
        let error = try_study(&script, |study| study.run(false).map(drop)).unwrap_err();
        assert!(error.contains("`natural` has 10 and `anechoic` has 5"), "{error}");
    }
    let difference = |right: &str| experiment(&format!("{design}{right}")).findings.tables[0].rows[0].mean;
    assert_eq!(difference("group(x[listener: natural]) - group(x[listener: anechoic])"), 2.5);
    assert_eq!(difference("(x[listener: natural] |> where(member <= 5)) - x[listener: anechoic]"), 0.0);
}

#[test]
fn an_experiment_reads_an_earlier_one() {
    let script = "experiment first {\nvary a in 1 .. 2\ntable t = a * 10\n}\nexperiment second {\n\
        vary a in [2, 1]\ntable t = a + first.t\n}";
    assert_eq!(rows(&study(script, |study| study.run(false))[1], "t"), ["2 = 22", "1 = 11"]);
}
