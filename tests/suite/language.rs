//! What expressions evaluate to.

use crate::support::*;
use crate::workshop::Workshop;

#[track_caller]
fn gives(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        assert_eq!(value(expression).to_string(), *expected, "{expression}");
    }
}

#[track_caller]
fn defines(script: &str, expected: &str) {
    assert_eq!(study(script, |study| study.interpreter.value("it").unwrap()).to_string(), expected);
}

#[test]
fn units_follow_through_arithmetic() {
    gives(&[
        ("1 s + 500 ms", "1.5 s"),
        ("300us * 2", "600 us"),
        ("1 / 500 Hz", "2 ms"),
        ("10 ms * 1 kHz", "10"),
        ("70 dB SPL - 6 dB", "64 dB SPL"),
        ("70 dB SPL - 60 dB SPL", "10 dB"),
        ("1 kHz + 1 oct", "2 kHz"),
        ("140 cm / 1.4 m", "1"),
        ("25% * 1_000", "250"),
        ("[0, -1, 2 * 3] ms", "[0 ms, -1 ms, 6 ms]"),
        ("−45° + 20 µs / 1 us * 1 deg", "-25 deg"),
        ("0.1 s + 0.2 s == 300 ms", "true"),
    ]);
}

#[test]
fn operators_bind_as_in_mathematics_and_pipes_bind_tightly() {
    gives(&[
        ("1 + 2 * 3 ^ 2", "19"),
        ("2 ^ 3 ^ 2", "512"),
        ("-2 ^ 2", "-4"),
        ("(-2) ^ 2", "4"),
        ("2 ^ -1", "0.5"),
        ("10 - 3 - 2", "5"),
        ("-3 |> abs", "3"),
        ("1 + 9 |> sqrt", "4"),
        ("(7 + 9) |> sqrt", "4"),
        ("not 1 > 2 and 3 in 1 .. 2 + 1", "true"),
        ("if 1 > 2 then 1 else if false then 2 else 3", "3"),
    ]);
}

#[test]
fn lists_and_records() {
    gives(&[
        ("[n * n for n in 1 .. 5 if n != 3]", "[1, 4, 16, 25]"),
        ("[a * b for a, b in zip([1, 2], [3, 4] ms)]", "[3 ms, 8 ms]"),
        ("[n for n in 1 .. 0]", "[]"),
        ("flatten([[1], [2, 3]]) + [4]", "[1, 2, 3, 4]"),
        ("[5, 6, 7][2]", "6"),
        ("steps(0 s .. 0.3 s, 0.1 s)", "[0 ms, 100 ms, 200 ms, 300 ms]"),
        ("steps(50 dB SPL .. 60 dB SPL, 10 dB)", "[50 dB SPL, 60 dB SPL]"),
        ("sd([50, 60, 70] dB SPL)", "10 dB"),
        ("ring(90 deg)", "[0 deg, 90 deg, 180 deg, -90 deg]"),
        ("around(1 kHz, 2 oct)", "500 Hz .. 2 kHz"),
        ("count(directions)", "504"),
        (
            "[mean([1, 2, 6]), median([1, 2, 6, 7]), rms([1, 7]), sd([1, 3, 5]), min(2, 1), max([2, 9])]",
            "[3, 4, 5, 2, 1, 9]",
        ),
        ("{ a: 1, b.c: 2, b.d: 3 } with { b: { c: 5 } }", "{ a: 1, b: { c: 5, d: 3 } }"),
    ]);
}

#[test]
fn angles() {
    gives(&[
        ("[fold(a) for a in [30, 150, -150, 180, 270] deg]", "[30 deg, 30 deg, -30 deg, 0 deg, -90 deg]"),
        ("angle(toward(0 deg, 60 deg), toward(180 deg, 60 deg))", "60 deg"),
        ("azimuth(click() |> at(-180 deg))", "180 deg"),
        ("reach(office, -90 deg)", "3.5 m"),
    ]);
}

#[test]
fn functions_take_defaults_names_blocks_and_functions() {
    defines(
        "fn f(a, b: a * 2) = a + b\nlet it = [f(1), f(1, 5), f(b: 0, a: 4), 2 |> f(b: 1)]",
        "[3, 6, 4, 3]",
    );
    defines("fn f(x) {\n  let y = x + 1  # a comment\n\n  let x = y * 2\n  -x\n}\nlet it = f(1)", "-4");
    defines("let it = twice(sqrt, 16)\nfn twice(f, x) = f(f(x))", "2");
    defines("fn f(delay) = duration(click() + click() |> delay(delay))\nlet it = f(1 s) > 1 s", "true");
}

#[test]
fn a_changed_field_reaches_the_fields_that_refer_to_it() {
    let world = "world w {\n  side: 10 deg\n  source: click() |> at(side * 2)\n  duration: 1 s\n}\n";
    defines(&format!("{world}let it = azimuth(w.source)"), "20 deg");
    defines(
        &format!("{world}let v = w with {{ side: 30 deg }}\nlet it = [azimuth(v.source), w.side]"),
        "[60 deg, 10 deg]",
    );
    gives(&[
        ("anechoic.training.world.room", "free_field"),
        ("natural.training.world.room", "a simulated room of 5.4 x 25.1 x 2.6 m"),
        ("(natural with { training: { batch: 8 } }).training.examples == natural.training.examples", "true"),
    ]);
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let script = "# A title\nlet it = [1,\n  2] ms\n  |> sum\n";
    for saved in [
        script.replace('\n', "\r\n"),
        script.replace('\n', "\r"),
        format!("\u{feff}{script}"),
        script.trim_end().replace(' ', "\t"),
        script.replace('\n', " \n\n"),
    ] {
        defines(&saved, "3 ms");
    }
}

#[test]
fn modules_are_found_beside_the_script_and_params_are_set() {
    let shop = Workshop::new();
    shop.write("lab/parts/units.loc", "let step = 2 ms")
        .write("lab/helpers.loc", "use parts.units\nfn steps_of(n) = n * step");
    shop.write(
        "lab/main.loc",
        "use helpers\nparam n = 1\nparam name = \"x\"\n\
        experiment e {\n  vary label in [name]\n  table t = mean(steps_of(n) * repeat) by label\n}",
    );
    let row = |arguments: &[&str]| {
        shop.locx(&[&["run", "lab/main.loc", "--json"], arguments].concat()).exits(0).json()["tables"][0]["rows"][0].clone()
    };
    assert_eq!(row(&[])["t_ms"], 2);
    let set = row(&["--set", "n=2 + 3", "--set", "name=two words"]);
    assert_eq!((set["t_ms"].as_i64(), set["label"].as_str()), (Some(10), Some("two words")));

    shop.locx(&["check", "lab/main.loc", "--set", "n=2 ms"]).refused("`n` needs a plain number");
    shop.locx(&["check", "lab/main.loc", "--set", "nam=x"]).refused("did you mean `name`?");
    shop.write("lab/parts/units.loc", "use helpers")
        .locx(&["check", "lab/main.loc"])
        .refused("ends up using itself");
}
