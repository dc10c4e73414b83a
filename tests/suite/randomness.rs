//! A draw depends on its trial and its name, and on nothing else.

use std::collections::BTreeSet;

use locx::signal::energy;

use crate::support::*;

fn drawn(lines: &str) -> BTreeSet<String> {
    rows(&experiment(&format!("{lines}\ntable t = x")), "t").into_iter().collect()
}

fn distinct(rows: &BTreeSet<String>) -> usize {
    rows.iter().map(|row| row.split('=').next_back()).collect::<BTreeSet<_>>().len()
}

#[test]
fn levels_repeats_listeners_and_other_lines_change_no_trial() {
    let before = drawn("vary gap in [1, 5] ms\nrepeat 2\nlet x = uniform(0, 1)");
    let after = drawn(
        "let other = uniform(0, 1)\nvary listener in [anechoic, natural]\n\
         vary gap in [5000, 3000, 1000] us\nrepeat 3\n\nlet x = uniform(0, 1)",
    );
    assert_eq!((distinct(&before), distinct(&after)), (4, 9));
    assert!(before.is_subset(&after));
}

#[test]
fn per_names_the_only_keys_of_a_draw() {
    let design = "vary a in 1 .. 3\nvary b in 1 .. 4\nrepeat 2\n";
    assert_eq!(distinct(&drawn(&format!("{design}let x = uniform(0, 1)"))), 24);
    assert_eq!(distinct(&drawn(&format!("{design}let x = (uniform(0, 1) per a, repeat) + 0 * b"))), 6);
}

#[test]
fn a_named_noise_is_one_token_and_two_calls_are_two() {
    // Equal tokens add in amplitude and independent ones in power.
    let gain = |sum: &str| {
        let signal: locx::plan::Signal =
            study(&format!("let token = noise(1 s)\nfn hiss() = noise(1 s)\nlet it = {sum}"), |study| {
                study.interpreter.value("it").unwrap()
            })
            .get()
            .unwrap();
        decibels(
            energy(&locx::exec::Renderer::default().audio(&signal, signal.extent()).unwrap().frames)
                / energy(&sound("noise(1 s)")),
        )
    };
    assert!((gain("token + token") - 6.02).abs() < 0.01);
    for independent in ["noise(1 s) + noise(1 s)", "hiss() + hiss()", "sum([hiss() for i in 1 .. 2])"] {
        assert!((gain(independent) - 3.01).abs() < 0.1, "{independent}");
    }
}

#[test]
fn variants_of_a_world_share_their_draws() {
    let x = "repeat 30\nlet quiet = everyday with { noise: none, room: free_field }\n\
        let x = angle(direction(everyday.source), direction(quiet.source))";
    assert!(drawn(x).iter().all(|row| row.ends_with("= 0 deg")));
    assert!(distinct(&drawn("repeat 30\nlet x = azimuth(everyday.source)")) > 15);
}

#[test]
fn draws_have_their_distributions() {
    // Each bound is four standard errors of 4,000 draws.
    let outcome = experiment(
        "repeat 4000\nlet u = uniform(2, 4)\nlet g = gaussian(1, 2)\nlet l = log_uniform(1, 100)\nlet c = chance(25%)\nlet pair = choose(1 .. 3, 2)
        expect \"uniform\": abs(mean(u) - 3) < 0.037 and min(u) >= 2 and max(u) <= 4
        expect \"gaussian\": abs(mean(g) - 1) < 0.13 and abs(sd(g) - 2) < 0.09
        expect \"log\": abs(mean(l < 10) - 50%) < 0.032
        expect \"chance\": abs(mean(c) - 25%) < 0.028
        expect \"choose\": pair[1] != pair[2] and abs(mean(pair[1]) - 2) < 0.052",
    );
    assert_eq!(
        outcome.findings.claims.iter().filter(|claim| claim.holds).count(),
        5,
        "{:?}",
        outcome.findings.claims
    );
}

#[test]
fn the_numbered_rooms_are_distinct_and_ignore_the_seed() {
    let script = "use std.rooms
    experiment e {
      table rooms = sum([count(places) for places in five_rooms]) + count(training_rooms)
      table reaches = reach(training_rooms[1], 0 deg) - reach(validation_rooms[1], 0 deg)
    }";
    let shop = crate::workshop::Workshop::new();
    shop.write("e.loc", script);
    let [first, second] = ["0", "1"]
        .map(|seed| shop.locx(&["run", "e.loc", "--seed", seed, "--json"]).json()["tables"].clone());
    assert_eq!(first, second);
    assert!(first[0]["rows"][0]["rooms"] == 141 + 1800 && first[1]["rows"][0]["reaches_m"] != 0, "{first}");
}
