//! The commands that help to write a script, and what they must keep.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use locx::syntax::format;

use crate::support::*;
use crate::workshop::Workshop;

#[test]
fn a_new_script_runs_as_it_is_and_replaces_nothing() {
    let shop = Workshop::new();
    shop.locx(&["new", "mine"]).exits(0);
    shop.locx(&["run", "mine.loc"]).exits(0);
    shop.locx(&["new", "mine.loc", "--template", "room"]).refused("there already");
    shop.locx(&["new", "other", "--template", "stircase"]).refused("did you mean `staircase`?");
    shop.locx(&["new", "class/copy", "--template", "duplex"]).exits(0);
    assert_eq!(shop.read("class/copy.loc"), include_str!("../../examples/duplex.loc"));
}

#[test]
fn the_formatter_settles_the_layout_and_keeps_comments() {
    let untidy = "\n\n#  one  \nexperiment e{\n\n\tvary gap in[1,−2 , - 3]ms   # two\n\n\
        \n      let x=click( )|>delay(1 ms- gap)\n\
        |>gain( -6dB )\n# three\n table y = [ 1 ,2 ] [1]+{a:1}.a*50 % \n\n}";
    let tidy = "#  one\nexperiment e {\n  vary gap in [1, -2, -3] ms  # two\n\
        \n  let x = click() |> delay(1 ms - gap)\n    \
        |> gain(-6 dB)\n  # three\n  table y = [1, 2][1] + { a: 1 }.a * 50%\n}\n";
    assert_eq!(format(untidy).unwrap(), tidy);

    let shop = Workshop::new();
    shop.write("a.loc", untidy).write("wrong.loc", "let x = = 1");
    shop.locx(&["fmt", "a.loc", "--check"]).exits(1);
    assert_eq!(shop.read("a.loc"), untidy);
    shop.locx(&["fmt"]).refused("wrong.loc");
    assert_eq!([shop.read("a.loc"), shop.read("wrong.loc")], [tidy, "let x = = 1"]);
}

#[test]
fn the_bundled_scripts_are_formatted() {
    let folders = ["stdlib", "experiments", "examples"]
        .map(|folder| format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
    Workshop::new().locx(&["fmt", "--check", &folders[0], &folders[1], &folders[2]]).exits(0);
}

#[test]
fn doc_explains_a_name_or_offers_others() {
    let shop = Workshop::new();
    for (name, words) in [
        ("ramp", "`time`: a time"),
        ("office", "use std.rooms"),
        ("vary", "A factor"),
        ("ring", "ring(30 deg)"),
    ] {
        assert!(shop.locx(&["doc", name]).exits(0).out.contains(words), "{name}");
    }
    shop.locx(&["doc", "nosie"]).refused("did you mean `noise`?");
    shop.locx(&["doc", "Butterworth"]).refused("these mention it: `lowpass`");
    assert!(shop.locx(&["completions", "bash"]).exits(0).out.contains("--responses"));
}

#[test]
fn watch_runs_again_when_a_module_changes_and_survives_a_mistake() {
    let shop = Workshop::new();
    shop.write("a.loc", "use b\nexperiment e { table t = answer }").write("b.loc", "let answer = 1");
    let mut process = shop
        .command(&["run", "a.loc", "--watch"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut said = || lines.by_ref().take_while(|line| !line.starts_with("Watching")).collect::<String>();
    said();
    shop.write("b.loc", "let answer = 1 +");
    let complaint = said();
    shop.write("b.loc", "let answer = 42");
    said();
    process.kill().unwrap();
    process.wait().unwrap();
    assert!(complaint.contains("b.loc") && shop.read("results/a/t.csv").contains("42"), "{complaint}");
}

#[test]
fn a_script_from_a_windows_editor_means_the_same() {
    let clean = "experiment e {\n  table t = (300 us - -2 ms) / 1 ms + -45 deg / 1 deg\n}\n";
    let typed = "experiment e {\r\n\ttable t = (300\u{A0}µs − –2 ms) / 1 ms + −45° / 1º\r\n}";
    let wide: Vec<u8> = format!("\u{FEFF}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shop = Workshop::new();
    let table = |bytes: &[u8]| {
        shop.write("E.LOC", bytes).locx(&["run", "E.LOC", "--json"]).exits(0).json()["tables"].clone()
    };
    for saved in [typed.as_bytes(), format!("\u{FEFF}{typed}").as_bytes(), &wide] {
        assert_eq!(table(saved), table(clean.as_bytes()));
    }
    shop.write("old.loc", b"let a = 45\xb0")
        .locx(&["check", "old.loc"])
        .refused("save it with the UTF-8 encoding");
}

#[test]
fn a_phase_shift_turns_only_its_band() {
    let tones = "(tone(500 Hz, 1 s) + tone(2 kHz, 1 s)) |> ramp(0.2 s)";
    let [plain, shifted] = ["", "|> shift_phase(90 deg, 400 Hz .. 600 Hz)"]
        .map(|change| ears(&sound(&format!("{tones} {change}")))[0].clone());
    for (hertz, wanted) in [(500.0, 90.0), (2000.0, 0.0)] {
        let change = transfer(&shifted, hertz) / transfer(&plain, hertz);
        assert!(
            (change.arg().to_degrees() - wanted).abs() < 0.1 && (change.norm() - 1.0).abs() < 1e-3,
            "{change}"
        );
    }
    assert_near(
        "click() |> at(0 deg) |> render(ears: kemar |> plugged(left: 20 dB)) |> measure_ild",
        20.0,
        0.01,
    );
    assert_near(
        "click() |> at(30 deg) |> render(reverberant([8, 6, 5] m, 0.5 s)) |> highpass(500 Hz) |> rt60",
        0.55,
        0.1,
    );
}

#[test]
fn modulation_reversal_and_correlation_measure_as_they_are_asked_for() {
    let modulated = &ears(&sound("tone(4 kHz, 1 s) |> modulate(150 Hz, 50%)"))[0];
    for sideband in [3850.0, 4150.0] {
        assert!(
            (transfer(modulated, sideband).norm() / transfer(modulated, 4000.0).norm() - 0.25).abs() < 1e-3
        );
    }
    let decay = "(tone(500 Hz, 100 ms) |> ramp(0 ms, off: 90 ms) |> lowpass(2 kHz))";
    let (forwards, backwards) = (sound(decay), sound(&format!("{decay} |> reverse")));
    assert!(backwards.iter().eq(forwards[..4410].iter().rev()));
    assert_near("correlated(noise(2 s), noise(2 s), 0.8) |> coherence", 0.8, 0.01);
}

/// For small errors Durlach's masking level difference is 10 log((k + 1) / (k - 1)), which is 10.8 dB at 500
/// Hz.
#[test]
fn the_canceller_has_durlachs_masking_level_difference() {
    let script = "use std.classical
    experiment e {
      vary listener in [canceller]
      vary phase in [0, 180] deg
      fn masker() = tone(490 Hz, 2 s) |> ramp(0.5 s) |> headphones
      fn beep(phase) = tone(510 Hz, 2 s, 50 dB SPL, phase) |> ramp(0.5 s)
      play with_tone = masker() + headphones(beep(0 deg), beep(phase))
      play without = masker()
      ask added = strength(without, 0 deg) / strength(with_tone, 0 deg) - 1
      table gain = 10 * ln(added[phase: 180 deg] / added[phase: 0 deg]) / ln(10)
    }";
    let gain = study(script, |study| study.run(false))[0].findings.tables[0].rows[0].mean;
    assert!((gain - 10.8).abs() < 0.3, "{gain}");
}
