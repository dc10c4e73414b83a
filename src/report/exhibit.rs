//! One condition in a report: its sound, and the pictures of it.

use serde_json::{Value, json};

use super::{base64, cochleagram, room_plan};
use crate::quantity::Dimension;
use crate::signal::measure::Measurement;
use crate::signal::{Audio, Frame, file};
use crate::study::{Exhibit, Heard};

/// The highest peak that a page plays, as a share of full scale: 12 dB below it.
pub(super) const LOUDEST: f32 = 0.25;

/// Columns in a waveform and in a cochleagram.
const COLUMNS: usize = 400;

/// The bands in which people use time and level differences, in Hz.
const TIME_BAND: (f64, f64) = (100.0, 1500.0);
const LEVEL_BAND: (f64, f64) = (20.0, 20_000.0);

/// `peak` is that of the report's loudest sound, so that all keep their proportions.
pub(super) fn exhibit(Exhibit { title, audio, ear, placements, heard }: &Exhibit, peak: f32) -> Value {
    let measured = |measurement: Measurement, dimension: Dimension, step: f64| {
        measurement
            .of(&audio.frames)
            .map(|value| format!("{:.3}", dimension.of((value / step).round() * step)))
    };
    let sources: Vec<_> = placements.iter().map(|own| own.place().direction).collect();
    let itd = || measured(Measurement::Itd { band: TIME_BAND, reach: 1e-3 }, Dimension::Time, 1e-6);
    json!({
        "title": title,
        "wav": base64(file::playable(audio, LOUDEST / peak)),
        "peak": format!("{:.0} dB SPL", crate::signal::spl(audio.peak().into())),
        "itd": has_band(audio, TIME_BAND).then(itd),
        "ild": measured(Measurement::Ild { band: LEVEL_BAND }, Dimension::Gain, 0.1),
        "waves": [outline(audio, |frame| frame.re), outline(audio, |frame| frame.im)],
        "times": super::time_ticks(1e3 * audio.seconds()),
        "cochleagram": base64(cochleagram::svg(&ear.hear(audio), ear, "", COLUMNS)),
        "plan": room_plan::plan(placements),
        "sources": sources,
        "maps": heard.iter().map(map).collect::<Vec<_>>(),
    })
}

/// Whether enough of a sound lies in a band for a measurement there to mean anything.
fn has_band(Audio { rate, frames }: &Audio, (low, high): (f64, f64)) -> bool {
    let length = 2 * crate::signal::fft::quick_length(frames.len().div_ceil(2));
    let bin = |hertz: f64| (hertz * length as f64 / f64::from(*rate)) as usize;
    let ears = crate::signal::fft::halves(frames, length);
    ears.iter()
        .all(|ear| crate::signal::energy(&ear[bin(low)..=bin(high)]) > 1e-4 * crate::signal::energy(ear))
}

/// The corners of one ear's waveform, with x from 0 to 400 and y from -100 to 100 for the sound's peak.
fn outline(audio: &Audio, ear: fn(&Frame) -> f32) -> String {
    let (stretch, scale) =
        (audio.frames.len().div_ceil(COLUMNS), -100.0 / audio.peak().max(f32::MIN_POSITIVE));
    let column = |(index, frames): (usize, &[Frame])| {
        let (low, high) = frames
            .iter()
            .map(ear)
            .fold((f32::MAX, f32::MIN), |(low, high), own| (low.min(own), high.max(own)));
        let x = (COLUMNS * index * stretch) as f32 / audio.frames.len() as f32;
        format!("{x:.1},{:.0} {x:.1},{:.0} ", low * scale, high * scale)
    };
    audio.frames.chunks(stretch).enumerate().map(column).collect()
}

fn map(Heard { listener, map }: &Heard) -> Value {
    let (low, high) = super::drawing::extent(map.iter().map(|entry| entry.1.into()));
    let peak = map.iter().find(|entry| f64::from(entry.1) == high).map(|entry| entry.0);
    let cells = map.iter().filter_map(|(direction, value)| {
        let shade = ((f64::from(*value) - low) / (high - low)).sqrt();
        (shade > 0.08)
            .then(|| json!([direction.azimuth, direction.elevation, (100.0 * shade).round() / 100.0]))
    });
    json!({ "listener": listener, "peak": peak, "cells": cells.collect::<Vec<_>>() })
}
