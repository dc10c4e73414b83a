//! A cue that is applied can be measured back.

use crate::support::*;

const DIOTIC: &str = "noise(300 ms) |> headphones";

#[test]
fn interaural_differences() {
    for lag in [-600.0, 35.0, 250.0] {
        assert_near(
            &format!("{DIOTIC} |> itd({lag} us) |> measure_itd(200 Hz .. 1.5 kHz)"),
            lag * 1e-6,
            1e-6,
        );
    }
    assert_near(&format!("{DIOTIC} |> ild(-7 dB) |> measure_ild"), -7.0, 0.01);
    let shadowed = "headphones(left: click() |> lowpass(2 kHz, order: 4), right: click())";
    assert_near(&format!("{shadowed} |> measure_ild(100 Hz .. 500 Hz)"), 0.0, 0.01);
    assert!(number(&format!("{shadowed} |> measure_ild(8 kHz .. 16 kHz)")) > 48.0);
    assert_near("tone(1 kHz, 1 s, level: 55 dB SPL) |> measure_level", 55.0, 0.01);
}

#[test]
fn one_ear_can_be_filtered_after_rendering() {
    let ears = "click() |> at(0 deg) |> render";
    let plugged = format!("headphones(left: left_ear({ears}) |> gain(-20 dB), right: right_ear({ears}))");
    assert_near(&format!("measure_ild({plugged}) - measure_ild({ears})"), 20.0, 0.01);
}

#[test]
fn coherence_is_the_share_of_power_that_the_ears_have_in_common() {
    assert_near(&format!("{DIOTIC} |> itd(400 us) |> coherence"), 1.0, 0.005);
    let apart = "headphones(left: noise(1 s), right: noise(1 s))";
    assert_near(&format!("{apart} |> coherence"), 0.0, 0.03);
    assert_near(&format!("mix(noise(1 s) |> headphones, {apart}, 0 dB) |> coherence"), 0.5, 0.02);
}

#[test]
fn flatness_runs_from_a_tone_to_white_noise() {
    assert_near("flatness(tone(1 kHz, 1 s) |> ramp(50 ms))", 0.0, 1e-4);
    assert_near("flatness(noise(5 s), 100 Hz .. 16 kHz)", 1.0, 0.01);
    // Half the band lies 20 dB below the rest.
    let stepped = "noise(5 s, 1 kHz .. 5 kHz) + (noise(5 s, 5 kHz .. 9 kHz) |> gain(-20 dB))";
    assert_near(&format!("flatness({stepped}, 1 kHz .. 9 kHz)"), 0.1 / 0.505, 0.01);
}

#[test]
fn decay_time_and_direct_to_reverberant_ratio() {
    // Echoes 10 ms apart that fall by 1.5 dB each, and so by 60 dB in 400 ms.
    let response = "sum([click() |> gain(n * -1.5 dB) |> delay(n * 10 ms) for n in 0 .. 60])";
    assert_near(&format!("rt60({response})"), 0.4, 0.004);
    let ratio = 10f64.powf(-0.15);
    assert_near(&format!("direct_to_reverberant({response})"), decibels((1.0 - ratio) / ratio), 0.05);
    let ratio_at = |metres| {
        number(&format!(
            "click() |> at(0 deg, distance: {metres} m) |> render(office) |> direct_to_reverberant"
        ))
    };
    assert!((ratio_at(1) - ratio_at(2) - 6.0).abs() < 1.5, "twice the distance costs about 6 dB");
    let cut_short = "room([6, 5, 3] m, material(0.02), tail: 100 ms)";
    assert!(
        value(&format!("missing(click() |> at(0 deg) |> render({cut_short}) |> rt60)"))
            .get::<bool>()
            .unwrap()
    );
}

#[test]
fn interaural_coordinates_and_their_errors() {
    assert_near("lateral(toward(90 deg, 60 deg))", 30.0, 1e-9);
    assert_near("polar(toward(180 deg, 40 deg))", 140.0, 1e-9);
    assert_near("lateral_error(toward(150 deg), 30 deg)", 0.0, 1e-9);
    assert_near("polar_error(toward(150 deg), 30 deg)", 180.0, 1e-6);
    assert_near(
        "mean([quadrant_error(interaural(0 deg, p), 0 deg) for p in [0, 80, 100, 180] deg])",
        0.5,
        0.0,
    );
    assert_near("mean([front_back(a, 30 deg) for a in [10, 90, 100, -170] deg])", 0.5, 0.0);
    assert_near("nearest(toward(172 deg, 20 deg), [-170, 0, 120] deg)", -170.0, 0.0);
}
