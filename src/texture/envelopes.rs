//! From a loop's spectrum to its subbands and their compressed envelopes, and back.

use rayon::prelude::*;

use super::TICK;
use crate::ear::{Cochlea, compress, filters};
use crate::signal::{Frame, NYQUIST, SILENT, fft};

/// The paper's spacing, carried on from its 10 kHz to 20 kHz.
const BANK: Cochlea = Cochlea { channels: 36, band: (20.0, 20_000.0), ..Cochlea::USUAL };

/// With a filter for what lies below the bank, and one for what lies above.
pub(super) const SUBBANDS: usize = BANK.channels + 2;

/// Added to a subband's momentary power, relative to the whole sound's, so that no envelope is zero.
const FLOOR: f32 = 1e-14;

pub(super) struct Subbands {
    /// For each, its first bin and its gains.
    filters: Vec<(usize, Vec<f32>)>,
    bins: usize,
    /// How many bins of an envelope's spectrum lie below 200 Hz.
    kept: usize,
}

pub(super) struct Subband {
    pub power: f32,
    /// The spectrum of the compressed envelope, up to 200 Hz. The first bin is its mean.
    pub envelope: Vec<Frame>,
    analytic: Vec<Frame>,
    compressed: Vec<f32>,
}

/// How many bins of the spectrum of an envelope are kept, for a loop of this length.
pub(super) fn modulation_bins(ticks: usize) -> usize {
    2 * ticks
}

impl Subbands {
    pub fn new(ticks: usize) -> Self {
        let (bank, bins, step) = (filters::of(&BANK), ticks * TICK / 2, 100.0 / ticks as f64);
        let sampled = |from: f64, to: f64, gain: &dyn Fn(f64) -> f64| {
            let first = (from / step) as usize + 1;
            (
                first,
                (first..((to / step).ceil() as usize).min(bins))
                    .map(|bin| gain(bin as f64 * step) as f32)
                    .collect(),
            )
        };
        let own = |filter: &filters::Filter| {
            let [band, _] = filter.bands();
            sampled(band.start, band.end, &|hertz| filter.gain(hertz).re)
        };
        let rest = |filter: &filters::Filter, hertz: f64| {
            if filter.bands()[0].contains(&hertz) {
                (1.0 - filter.gain(hertz).norm_sqr()).max(0.0).sqrt()
            } else {
                1.0
            }
        };
        let (lowest, highest) = (&bank[0], &bank[bank.len() - 1]);
        let mut filters = vec![sampled(0.0, lowest.centre, &|hertz| rest(lowest, hertz))];
        filters.extend(bank.iter().map(own));
        filters.push(sampled(highest.centre, NYQUIST, &|hertz| rest(highest, hertz)));
        Self { filters, bins, kept: modulation_bins(ticks) }
    }

    /// For each bin, about the magnitude that gives the subbands these powers.
    pub fn shape(&self, powers: &[f32]) -> Vec<f32> {
        let mut logarithms = vec![0.0; self.bins];
        for ((first, gains), power) in self.filters.iter().zip(powers) {
            let density = (power.max(FLOOR) / gains.iter().map(|gain| gain * gain).sum::<f32>()).ln();
            logarithms[*first..].iter_mut().zip(gains).for_each(|(sum, gain)| *sum += gain * gain * density);
        }
        logarithms[0] = f32::NEG_INFINITY;
        logarithms.iter().map(|density| (density / 2.0).exp()).collect()
    }

    /// Each subband is moved down to 0 Hz, and sampled one and a half times as fast as it is wide.
    pub fn split(&self, bins: &[Frame]) -> Vec<Subband> {
        let subband = |(first, gains): &(usize, Vec<f32>)| {
            let mut analytic: Vec<_> =
                bins[*first..].iter().zip(gains).map(|(bin, gain)| bin * gain).collect();
            let power = analytic.iter().map(Frame::norm_sqr).sum::<f32>() + FLOOR;
            analytic.resize(fft::quick_length((3 * gains.len() / 2).max(4 * self.kept)), SILENT);
            fft::inverse(&mut analytic);
            let sizes: Vec<_> = analytic.iter().map(|sample| (sample.norm_sqr() + FLOOR).sqrt()).collect();
            let mut compressed = vec![0.0; sizes.len()];
            compress::compress(&sizes, 1.0, &mut compressed);
            let share = (sizes.len() as f32).recip();
            let mut envelope: Vec<_> = compressed.iter().map(|value| Frame::from(value * share)).collect();
            fft::forward(&mut envelope);
            envelope.truncate(self.kept);
            Subband { power, envelope, analytic, compressed }
        };
        self.filters.par_iter().with_max_len(1).map(subband).collect()
    }

    /// The spectrum of the loop whose subbands keep their fine structure, and have these envelopes and
    /// powers.
    pub fn join(&self, subbands: Vec<Subband>, envelopes: &[Vec<Frame>], powers: &[f32]) -> Vec<Frame> {
        let reshaped = |(index, Subband { envelope, mut analytic, compressed, .. }): (usize, Subband)| {
            let mut change: Vec<_> =
                envelopes[index].iter().zip(envelope).map(|(new, old)| 2.0 * (new - old)).collect();
            change[0] /= 2.0;
            change.resize(analytic.len(), SILENT);
            fft::inverse(&mut change);
            // A cube nearly undoes the compression, and later rounds make up the rest.
            for ((sample, value), change) in analytic.iter_mut().zip(compressed).zip(change) {
                *sample *= (1.0 + change.re / value).max(0.0).powi(3);
            }
            fft::forward(&mut analytic);
            analytic.truncate(self.filters[index].1.len());
            let power = analytic.iter().map(Frame::norm_sqr).sum::<f32>().max(f32::MIN_POSITIVE);
            (analytic, (powers[index] / power).sqrt())
        };
        let bands: Vec<_> = subbands.into_par_iter().enumerate().with_max_len(1).map(reshaped).collect();
        let mut sums = vec![SILENT; self.bins];
        for ((first, gains), (band, scale)) in self.filters.iter().zip(bands) {
            let filtered = band.iter().zip(gains).map(|(bin, gain)| bin * (gain * scale));
            sums[*first..].iter_mut().zip(filtered).for_each(|(sum, bin)| *sum += bin);
        }
        sums
    }
}
