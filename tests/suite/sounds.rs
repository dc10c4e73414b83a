//! Each change to a sound, measured back.

use std::f64::consts::{PI, TAU};

use locx::exec::Renderer;
use locx::plan::Signal;
use locx::signal::{Frame, RATE, energy, pascals};

use crate::support::*;
use crate::workshop::Workshop;

fn level(frames: &[Frame], seconds: f64) -> f64 {
    decibels(energy(frames) / (seconds * f64::from(RATE)) / pascals(0.0).powi(2))
}

/// The transfer function of something done to a click, at the left ear.
fn effect(change: &str) -> impl Fn(f64) -> num_complex::Complex64 + use<> {
    let [changed, plain] =
        [change, ""].map(|change| ears(&sound(&format!("click() |> delay(10 ms) {change}")))[0].clone());
    move |hertz| transfer(&changed, hertz) / transfer(&plain, hertz)
}

#[test]
fn sounds_have_their_stated_level() {
    for (expression, expected) in [
        ("tone(1 kHz, 1 s)", 70.0),
        ("noise(1 s, level: 55 dB SPL)", 55.0),
        ("noise(1 s, 1000 Hz .. 1002 Hz) |> gain(-6 dB)", 64.0),
        ("noise(1 s) |> lowpass(500 Hz) |> level(60 dB SPL)", 60.0),
        ("noise(1 s) |> at(60 deg) |> level(65 dB SPL) |> render(office)", 65.0),
    ] {
        assert!((level(&sound(expression), 1.0) - expected).abs() < 0.01, "{expression}");
    }
    // KEMAR's frontal response has unit energy, so white noise keeps its level but for the band edges.
    assert!((level(&sound("noise(1 s) |> at(0 deg) |> render"), 1.0) - 70.0).abs() < 0.6);
}

#[test]
fn a_delay_is_exact_between_samples() {
    for microseconds in [1.0, 11.3, 100.0, 1234.5] {
        let delayed = effect(&format!("|> delay({microseconds} us)"));
        for hertz in [100.0, 3e3, 12e3, 20e3] {
            let error =
                (delayed(hertz) - num_complex::Complex64::cis(-TAU * hertz * microseconds * 1e-6)).norm();
            assert!(20.0 * error.log10() < -90.0, "{microseconds} us at {hertz} Hz: {error}");
        }
    }
}

#[test]
fn positive_differences_favour_the_right_ear() {
    for (itd, ild) in [(310.0, 10.0), (-7.0, -3.0)] {
        let [left, right] =
            ears(&sound(&format!("click() |> delay(10 ms) |> headphones |> itd({itd} us) |> ild({ild} dB)")));
        let ratio = transfer(&right, 500.0) / transfer(&left, 500.0);
        assert!(
            (ratio.arg() / (TAU * 500.0) * 1e6 - itd).abs() < 0.01
                && (decibels(ratio.norm_sqr()) - ild).abs() < 0.001,
            "{ratio}"
        );
    }
    let [left, right] = ears(&sound("headphones(left: tone(500 Hz, 1 s), right: tone(700 Hz, 1 s))"));
    assert!(transfer(&left, 700.0).norm() < 1e-4 * transfer(&left, 500.0).norm());
    assert!(transfer(&right, 500.0).norm() < 1e-4 * transfer(&right, 700.0).norm());
}

#[test]
fn filters_have_the_butterworth_response() {
    let warp = |hertz: f64| (PI * hertz / f64::from(RATE)).tan();
    let (low, high) = (warp(500.0), warp(4e3));
    for order in [1, 2, 3, 8] {
        let shapes: [(&str, &dyn Fn(f64) -> f64); 3] = [
            ("lowpass(500 Hz", &|w| w / low),
            ("highpass(4 kHz", &|w| high / w),
            ("bandpass(500 Hz .. 4 kHz", &|w| (w * w - low * high) / (w * (high - low))),
        ];
        for (filter, prototype) in shapes {
            let filtered = effect(&format!("|> {filter}, order: {order})"));
            for hertz in [100.0, 500.0, 1400.0, 4e3, 9e3] {
                let expected = (1.0 + prototype(warp(hertz)).powi(2 * order)).powf(-0.5);
                assert!((filtered(hertz).norm() - expected).abs() < 1e-4, "{filter}, {order}) at {hertz} Hz");
            }
        }
    }
}

#[test]
fn noise_keeps_to_its_band_and_slope() {
    let between = |frames: &[Frame], low: f64, high: f64| {
        energy(&shaped(frames, |hertz| f64::from((low..high).contains(&hertz))))
    };
    let band = sound("noise(1 s, 1 kHz .. 2 kHz) |> ramp(50 ms)");
    assert!(decibels((between(&band, 0.0, 900.0) + between(&band, 2100.0, 3e4)) / energy(&band)) < -60.0);
    // An octave at 500 Hz holds 5,000 independent bins, whose sum scatters by 0.06 dB.
    for (slope, rise) in [(0.0, 12.04), (-3.01, 0.0)] {
        let noise = sound(&format!("noise(10 s, slope: {slope} dB)"));
        assert!(
            (decibels(between(&noise, 8e3, 16e3) / between(&noise, 500.0, 1e3)) - rise).abs() < 0.25,
            "{slope}"
        );
    }
}

#[test]
fn ramps_are_squared_cosines_from_onset_to_offset() {
    let [ramped, plain] = ["|> ramp(10 ms)", ""].map(|ramp| {
        ears(&sound(&format!("tone(1 Hz, 100 ms, phase: 90 deg) |> delay(20 ms) {ramp}")))[0].clone()
    });
    let gain = |sample: usize| ramped[882 + sample] / plain[882 + sample];
    assert!(gain(0) < 1e-5 && gain(4409) < 1e-5 && gain(441) == 1.0);
    assert!((gain(220) - 0.5).abs() < 1e-6 && (gain(4409 - 110) - (PI / 8.0).sin().powi(2)).abs() < 1e-3);
}

#[test]
fn a_mix_has_its_ratio_at_the_ears() {
    let frames = sound(
        "mix(tone(500 Hz, 1 s) |> at(60 deg), tone(3 kHz, 1 s, level: 20 dB SPL) |> at(0 deg), 7 dB) |> \
         render",
    );
    let power = |hertz| ears(&frames).iter().map(|ear| transfer(ear, hertz).norm_sqr()).sum::<f64>();
    assert!((decibels(power(500.0) / power(3e3)) - 7.0).abs() < 0.02);
}

#[test]
fn any_window_is_that_part_of_the_whole() {
    let scene = "mix(choose(starter) |> bandpass(200 Hz .. 3 kHz) |> delay(3.3 ms) |> at(20 deg), \
        noise(300 ms) |> ramp(9 ms) |> at(-70 deg) |> delay(40 ms), 3 dB)";
    for expression in [
        format!("{scene} |> render(office) |> itd(90 us)"),
        "noise(2 s) |> highpass(80 Hz) |> at(9 deg) |> render(office)".into(),
    ] {
        let signal: Signal = value(&expression).get().unwrap();
        let whole = Renderer::default().audio(&signal, -500..60_000).unwrap().frames;
        for window in [-500..1000, 3000..3001, 5000..14_000, 25_000..31_000] {
            let part = Renderer::default().audio(&signal, window.clone()).unwrap().frames;
            let difference: Vec<_> =
                part.iter().zip(&whole[(window.start + 500) as usize..]).map(|(a, b)| a - b).collect();
            assert!(
                energy(&difference) / (part.len() as f64) < 1e-8 * energy(&whole) / whole.len() as f64,
                "{expression} in {window:?}"
            );
        }
    }
}

#[test]
fn an_excerpt_is_taken_where_there_is_sound() {
    let excerpts: Vec<Signal> =
        value("[(silence(5 s) + tone(1 kHz, 100 ms) |> delay(3 s)) |> excerpt(200 ms) for i in 1 .. 30]")
            .get()
            .unwrap();
    let energies: Vec<f64> = excerpts
        .iter()
        .map(|excerpt| energy(&Renderer::default().audio(excerpt, 0..8820).unwrap().frames))
        .collect();
    assert!(
        energies.iter().all(|&energy| energy > 0.0) && energies.iter().any(|&energy| energy != energies[0])
    );
}

#[test]
fn a_file_at_any_rate_keeps_its_pitch_and_timing() {
    let shop = Workshop::new();
    for rate in [8000, 44_100, 48_000, 96_000] {
        let samples: Vec<f32> =
            (0..rate).map(|n| (0.3 * (TAU * 1e3 * f64::from(n) / f64::from(rate)).sin()) as f32).collect();
        shop.write_samples("tone.wav", 1, rate, &samples);
        let read = sound(&format!(
            "sound({:?}) |> ramp(50 ms)",
            shop.path("tone.wav").display().to_string().replace('\\', "/")
        ));
        assert!(mismatch(&sound("tone(1 kHz, 1 s) |> ramp(50 ms)"), &read) < -60.0, "{rate} Hz");
    }
}
