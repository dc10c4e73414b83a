//! The cochleagram, held to its definition.

use std::f64::consts::TAU;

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
