//! The cochleagram, held to its definition.

use std::f64::consts::TAU;

use locx::digest::Digest;
use locx::ear::{Cochlea, Cochleagram};
use locx::signal::{Audio, Frame, RATE};
use ndarray::{Axis, s};

use crate::support::*;

fn cochlea() -> Cochlea {
    value("cochlea()").get().unwrap()
}

fn hear(frames: Vec<Frame>) -> Cochleagram {
    cochlea().hear(&Audio { rate: RATE, frames })
}

/// The relative error before compression, which would magnify rounding in silence.
fn error(a: &Cochleagram, b: &Cochleagram) -> f32 {
    let [a, b] = [a, b].map(|activity| activity.powf(1.0 / 0.3));
    ((&a - &b).pow2().sum() / a.pow2().sum()).sqrt()
}

#[test]
fn a_tone_at_a_centre_excites_that_channel_alone() {
    let centres = cochlea().centres();
    assert_eq!([0, 19, 38].map(|channel| (centres[channel] * 10.0).round() / 10.0), [59.8, 2059.4, 17911.6]);
    for channel in [3, 14, 24, 36] {
        let heard = hear(sound(&format!("tone({} Hz, 3 s) |> ramp(500 ms)", centres[channel])));
        let mut means = heard.slice(s![.., 11_000..13_000, 0]).powf(1.0 / 0.3).mean_axis(Axis(1)).unwrap();
        // A rectified sine has a mean of its amplitude over π; clipping after the low-pass adds to that.
        let own = std::mem::take(&mut means[channel]) / (0.063_245_5 * 2f32.sqrt() / std::f32::consts::PI);
        assert!(
            (0.99..1.2).contains(&own) && means.iter().all(|&mean| mean < 1e-4),
            "{channel}: {own}, {means}"
        );
    }
}

#[test]
fn gain_is_compressed_and_the_ears_are_alike() {
    let frames = sound("noise(100 ms) |> at(40 deg) |> render");
    let heard = hear(frames.clone());
    assert!(
        error(&(&heard * 10f32.powf(0.3)), &hear(frames.iter().map(|frame| frame * 10.0).collect())) < 1e-4
    );
    let swapped = hear(frames.iter().map(|frame| Frame::new(frame.im, frame.re)).collect());
    assert!(error(&heard, &swapped.slice(s![.., .., ..;-1]).to_owned()) < 1e-4);
}

#[test]
fn fine_timing_ends_at_the_limit_of_phase_locking() {
    let depth = |phase_locking: f64| {
        let heard = Cochlea { phase_locking, ..cochlea() }
            .hear(&Audio { rate: RATE, frames: sound("tone(2059.4 Hz, 1 s) |> ramp(200 ms)") });
        let middle = heard.slice(s![19, 3000..5000, 0]);
        middle.std(0.0) / middle.mean().unwrap()
    };
    assert!(depth(4000.0) > 0.5 && depth(1000.0) < 0.001);
}

#[test]
fn the_sample_rate_makes_no_difference() {
    let at = |rate: u32| {
        let chord = |time: f64| {
            [300.0, 1100.0, 5200.0]
                .iter()
                .map(|hertz| (TAU * hertz * time).sin() * (TAU * 2.0 * time).sin().powi(2))
                .sum::<f64>() as f32
        };
        let frames = (0..rate / 4)
            .map(|n| f64::from(n) / f64::from(rate))
            .map(|time| Frame::new(chord(time), chord(time - 3e-4)));
        cochlea().hear(&Audio { rate, frames: frames.collect() })
    };
    for rate in [16_000, 22_050, 48_000, 96_000] {
        assert!(error(&at(44_100), &at(rate)) < 1e-3, "{rate} Hz");
    }
}

/// One channel's activity before compression, away from the ends.
fn steady(ear: &str, sound_made: &str, channel: usize) -> ndarray::Array1<f32> {
    let heard = value(ear).get::<Cochlea>().unwrap().hear(&Audio { rate: RATE, frames: sound(sound_made) });
    heard.slice(s![channel, 2400..5600, 0]).powf(1.0 / 0.3)
}

#[test]
fn a_hair_cell_weakens_fine_timing_by_degrees() {
    for channel in [14, 19] {
        let hertz = cochlea().centres()[channel];
        let heard = steady(
            "cochlea(phase_locking: 1 kHz, roll_off: 7)",
            &format!("tone({hertz} Hz, 1 s) |> ramp(200 ms)"),
            channel,
        );
        // The fundamental of a rectified sine is π/2 of its mean.
        let wanted = std::f64::consts::FRAC_PI_2 * (hertz / 1000.0).hypot(1.0).powi(-7);
        let depth = f64::from(2f32.sqrt() * heard.std(0.0) / heard.mean().unwrap());
        assert!((depth / wanted - 1.0).abs() < 0.03, "{hertz} Hz: {depth}, and not {wanted}");
    }
}

#[test]
fn gammatones_have_human_bandwidths_and_do_not_ring_early() {
    let ear: Cochlea = value("gammatone()").get().unwrap();
    let centres = ear.centres();
    for (channel, hertz) in [(0, 40.0), (1, 71.5), (38, 17_879.0), (39, 20_000.0)] {
        assert!((centres[channel] / hertz - 1.0).abs() < 1e-3, "{centres:?}");
    }
    let (channel, centre) = (30, centres[30]);
    let gain = |hertz: f64| {
        steady("gammatone()", &format!("tone({hertz} Hz, 1 s) |> ramp(200 ms)"), channel).mean().unwrap()
            / (0.063_245_5 * 2f32.sqrt() / std::f32::consts::PI)
    };
    // One bandwidth from its centre, each of four poles halves the power.
    let bandwidth = 1.019 * (24.7 + centre / 9.2644);
    assert!((gain(centre) - 1.0).abs() < 0.01 && (gain(centre + bandwidth) - 0.25).abs() < 0.005);
    let heard = ear.hear(&Audio { rate: RATE, frames: sound("(click() |> delay(50 ms)) + silence(150 ms)") });
    let energy = |samples: std::ops::Range<usize>| heard.slice(s![8, samples, 0]).powf(2.0 / 0.3).sum();
    assert!(energy(0..400) < 1e-5 * energy(400..1200));
}

#[test]
fn internal_noise_is_alike_in_every_channel_and_follows_the_sound() {
    let tone = "tone(1098.2 Hz, 1 s)";
    // A rectified noise has a mean of its RMS over the root of 2π. The tone's power is shared by 39 channels.
    let wanted = 0.063_245_5 * 10f32.powf(-30.0 / 20.0) / 39f32.sqrt() / std::f32::consts::TAU.sqrt();
    for channel in [28, 33, 38] {
        let mean = steady("cochlea(internal_noise: -30 dB)", tone, channel).mean().unwrap();
        assert!((mean / wanted - 1.0).abs() < 0.1, "{channel}: {mean}, and not {wanted}");
    }
}

/// The middle of one channel's firing in the left ear.
fn spikes(fibres: usize, sound_made: &str, channel: usize) -> ndarray::Array1<f32> {
    let ear: Cochlea = value(&format!("cochlea(fibres: {fibres})")).get().unwrap();
    ear.hear(&Audio { rate: RATE, frames: sound(sound_made) }).slice(s![channel, 2400..5600, 0]).to_owned()
}

#[test]
fn fibres_follow_their_rate_level_functions_whatever_the_overall_level() {
    let [low, high] = [10, 33].map(|channel| cochlea().centres()[channel]);
    for (overall, below) in [(70, 15), (70, 30), (20, 30), (70, 50)] {
        let probe = |hertz: f64| {
            let tone = |hertz: f64, level| format!("(tone({hertz} Hz, 1 s) |> level({level} dB SPL))");
            format!("({} + {}) |> ramp(20 ms)", tone(3000.0, overall), tone(hertz, overall - below))
        };
        let sigmoid = |threshold: f64, range: f64| {
            let above_middle = f64::from(60 - below) - threshold - range / 2.0;
            1.0 / (1.0 + 39f64.powf(-2.0 * above_middle / range))
        };
        let wanted = (sigmoid(0.0, 20.0) + sigmoid(12.0, 40.0) + sigmoid(28.0, 80.0)) / 3.0;
        for (hertz, channel) in [(low, 10), (high, 33)] {
            let rate = f64::from(spikes(100_000_000, &probe(hertz), channel).mean().unwrap());
            assert!((rate / wanted - 1.0).abs() < 0.03, "{hertz} Hz, {below} dB down: {rate}, not {wanted}");
        }
    }
}

#[test]
fn saturated_fibres_keep_their_timing_and_vary_as_counts_do() {
    let tone = |channel: usize| format!("tone({} Hz, 1 s) |> ramp(20 ms)", cochlea().centres()[channel]);
    let locked = spikes(100_000_000, &tone(5), 5);
    let peak = locked.fold(0.0, |peak: f32, &rate| peak.max(rate)) / locked.mean().unwrap();
    assert!((peak / std::f32::consts::PI - 1.0).abs() < 0.03, "a rectified sine peaks at π, not {peak}");

    // At 60 dB SPL the kinds fire at these shares of 250 times in 8,000 samples.
    let count = |share: f32| share * 32_000.0 / 39.0 * 250.0 / 8000.0;
    let wanted = (1.0 / count(0.6) + 0.994 / count(0.25) + 0.325 / count(0.15)) / 9.0;
    let variance = spikes(32_000, &tone(30), 30).var(0.0);
    assert!((variance / wanted - 1.0).abs() < 0.1, "{variance}, and not {wanted}");
    assert_eq!(spikes(32_000, &tone(30), 30), spikes(32_000, &tone(30), 30));
    assert!(spikes(32_000, "silence(1 s)", 30).iter().all(|rate| *rate < 1e-6));
}

#[test]
fn a_stimulus_keeps_its_spikes_however_its_samples_are_rounded() {
    let (ear, noise) = (Cochlea { fibres: Some(32_000), ..cochlea() }, sound("noise(100 ms)"));
    let heard = |name: &str, gain: f32| {
        let audio = Audio { rate: RATE, frames: noise.iter().map(|frame| frame * gain).collect() };
        ear.receive(&audio).known_as(Digest::of(&name)).cochleagram()
    };
    assert!(error(&heard("one", 1.0), &heard("one", 1.000_001)) < 1e-3);
    assert!(error(&heard("one", 1.0), &heard("another", 1.0)) > 0.1);
}

#[test]
fn too_few_fibres_are_refused() {
    let script = "use std.listeners\nlet deaf = natural with { ear: cochlea(fibres: 500) }";
    let error =
        try_study(script, |study| study.interpreter.cast(&study.listener("deaf")?).map(drop)).unwrap_err();
    assert!(error.contains("at least 100 for each channel, which is 3900 here"), "{error}");
}
