//! Textures have the statistics of their originals, and none of their samples.

use crate::support::*;

const PATTER: &str = "sum([noise(15 ms, around(log_uniform(500 Hz, 8 kHz), 1 oct)) |> ramp(2 ms) \
    |> delay(uniform(0 s, 2 s)) for n in 1 .. 150]) + (noise(2 s, slope: -3 dB) |> gain(-10 dB))";

#[test]
fn a_texture_has_its_originals_statistics_and_level_but_is_a_new_sound() {
    let script = format!(
        "let original = {PATTER}
        let made = texture(original, 2 s)
        let found = [texture_match(made, original) / 1 dB, texture_match(noise(2 s), original) / 1 dB,
          (measure_level(made) - measure_level(original)) / 1 dB, coherence(headphones(made, original))]"
    );
    let found: Vec<f64> = study(&script, |study| study.interpreter.value("found").unwrap()).get().unwrap();
    assert!(found[0] >= 30.0 && found[1] < 10.0 && found[2].abs() < 0.01 && found[3] < 0.1, "{found:?}");
}

#[test]
fn a_sound_that_has_no_texture_is_refused() {
    for (sound, words) in [("noise(100 ms)", "at least 0.6 s"), ("silence(1 s)", "silent")] {
        let message =
            try_study(&format!("let x = measure_level(texture({sound}, 1 s))"), |_| Ok(())).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}
