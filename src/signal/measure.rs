//! What can be measured in a sound.

use std::ops::Range;

use super::{Frame, RATE, SILENT, energy, fft, pascals, samples};
use crate::analysis::statistics::{geomean, mean, slope};

/// Correlations are computed this many times finer than a sample.
const FINER: usize = 4;

/// Samples in each window of a spectrum's flatness, as in Francl & McDermott (2022).
const WELCH: usize = 2000;

/// The direct sound ends this many seconds after its peak.
const DIRECT: f64 = 0.0025;

/// Bands are in Hz, and `reach` is the largest lag in seconds.
#[derive(Debug, Clone, Copy)]
pub enum Measurement {
    Itd { band: (f64, f64), reach: f64 },
    Coherence { band: (f64, f64), reach: f64 },
    Ild { band: (f64, f64) },
    Level { duration: f64 },
    Flatness { band: (f64, f64) },
    Rt60,
    DirectToReverberant,
}

/// The lag in samples, within `reach`, by which `second` best follows `first`, and the sum of products there.
/// Each is half the spectrum of an even number of samples.
pub fn best_lag(first: &[Frame], second: &[Frame], reach: f64) -> (f64, f64) {
    let cross: Vec<_> = first.iter().zip(second).map(|(first, second)| first.conj() * second).collect();
    let length = 2 * (cross.len() - 1) * FINER;
    let sums = fft::real_samples(&cross, length);
    let at = |lag: i64| f64::from(sums[lag.rem_euclid(length as i64) as usize]) * FINER as f64;
    let most = ((reach * FINER as f64) as i64).min(length as i64 / 2 - 1);
    let peak = (-most..=most).max_by(|&a, &b| at(a).total_cmp(&at(b))).unwrap_or(0);
    let [before, top, after] = [peak - 1, peak, peak + 1].map(at);
    let bend = 2.0 * top - before - after;
    let offset = if bend > 0.0 { ((after - before) / (2.0 * bend)).clamp(-0.5, 0.5) } else { 0.0 };
    ((peak as f64 + offset) / FINER as f64, top + (after - before) * offset / 4.0)
}

/// The ears' spectra within a band, and the energy of each.
fn in_band(frames: &[Frame], (low, high): (f64, f64), reach: f64) -> ([Vec<Frame>; 2], [f64; 2]) {
    // A short sound is padded, so that even a narrow band has several bins.
    let least = (frames.len() + samples(reach) as usize).max(RATE as usize / 8);
    let length = 2 * fft::quick_length(least.div_ceil(2));
    let (mut ears, step) = (fft::halves(frames, length), f64::from(RATE) / length as f64);
    for (index, bin) in ears.iter_mut().flat_map(|ear| ear.iter_mut().enumerate()) {
        *bin = if (low..=high).contains(&(index as f64 * step)) { *bin } else { SILENT };
    }
    let energies = ears.each_ref().map(|ear| 4.0 * energy(ear) / length as f64);
    (ears, energies)
}

/// The time to fall by 60 dB, from the slope of Schroeder's curve between -5 and -25 dB.
/// `None` if the response is cut off while it still has the energy to bend that curve.
fn decay_time(frames: &[Frame]) -> Option<f64> {
    let (total, mut left) = (energy(frames), energy(frames));
    let mut curve = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        let level = 10.0 * (left / total).log10();
        curve.extend((-25.0..=-5.0).contains(&level).then_some((level, super::seconds(index as i64))));
        left -= energy(&[*frame]);
    }
    let (levels, times): (Vec<_>, Vec<_>) = curve.into_iter().unzip();
    let has_faded = energy(&frames[frames.len() * 9 / 10..]) < 1e-3 * total;
    (has_faded && levels.len() > 1).then(|| slope(&levels, &times)).flatten().map(|slope| -60.0 / slope)
}

fn direct_part(frames: &[Frame]) -> Range<usize> {
    let peak = frames.iter().map(|frame| frame.norm_sqr()).fold(0.0, f32::max);
    // A reflection can be stronger than the direct sound, which is the first to come near the peak.
    let onset = frames.iter().position(|frame| frame.norm_sqr() >= peak / 4.0).unwrap_or(0);
    0..(onset + samples(DIRECT) as usize).min(frames.len())
}

impl Measurement {
    /// In seconds, dB, dB SPL or as a plain number. `None` if the sound does not allow it.
    pub fn of(self, frames: &[Frame]) -> Option<f64> {
        let decibels = |ratio: f64| 10.0 * ratio.log10();
        let found = match self {
            Self::Itd { band, reach } | Self::Coherence { band, reach } => {
                let ([left, right], [a, b]) = in_band(frames, band, reach);
                let (lag, sum) = best_lag(&right, &left, reach * f64::from(RATE));
                let coherence = Some(sum / (a * b).sqrt()).filter(|coherence| coherence.is_finite())?;
                if let Self::Itd { .. } = self { lag / f64::from(RATE) } else { coherence.min(1.0) }
            }
            Self::Ild { band } => {
                let (_, [left, right]) = in_band(frames, band, 0.0);
                decibels(right / left)
            }
            Self::Level { duration } => {
                decibels(energy(frames) / samples(duration).max(1) as f64 / pascals(0.0).powi(2))
            }
            Self::Flatness { band: (low, high) } => {
                let mut powers = vec![0.0; WELCH / 2 + 1];
                for ear in fft::short_time(frames, WELCH).flatten() {
                    powers.iter_mut().zip(ear).for_each(|(power, bin)| *power += f64::from(bin.norm_sqr()));
                }
                let inside = |bin: &(usize, f64)| {
                    (low..=high).contains(&(bin.0 as f64 * f64::from(RATE) / WELCH as f64))
                };
                let powers: Vec<_> = powers.into_iter().enumerate().filter(inside).map(|bin| bin.1).collect();
                geomean(&powers).unwrap_or(0.0) / mean(&powers)
            }
            Self::Rt60 => decay_time(frames)?,
            Self::DirectToReverberant => {
                let direct = direct_part(frames);
                decibels(energy(&frames[direct.clone()]) / energy(&frames[direct.end..]))
            }
        };
        Some(found).filter(|found| found.is_finite())
    }
}
