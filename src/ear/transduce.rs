//! One channel's way from the spectrum to the nerve.
//!
//! The samples of the rectifier's higher rate are taken one phase at a time: first each that falls
//! just after a nerve sample, and so on. Every transform is then short, and stays in cache.

use std::ops::Range;

use rayon::prelude::*;

use super::bank::Channel;
use super::{Spectrum, compress};
use crate::compute::lanes::larger;
use crate::compute::vectorised;
use crate::signal::{Frame, SILENT};

#[derive(Default)]
struct Bench {
    /// The channel's bins at negative frequencies, then at positive ones.
    band: Vec<Frame>,
    phase: Vec<Frame>,
    smoothed: Vec<Frame>,
    /// For an ear with fibres.
    envelope: Vec<Frame>,
}

impl Spectrum {
    /// Writes the cochleagram, by `[channel, time, ear]`.
    pub fn transduce(&self, out: &mut [f32]) {
        let channels = out.par_chunks_mut(2 * self.kept.len().max(1)).zip(&self.bank.channels).enumerate();
        channels.for_each_init(Bench::default, |bench, (index, (out, channel))| {
            vectorised(
                #[inline(always)]
                || self.rectify(channel, bench),
            );
            // The last phase, to which all were turned, is one nerve sample late.
            bench.smoothed.rotate_right(1);
            let scale = 1.0 / (self.bins.len() as f32 * (channel.oversampling * self.bank.period) as f32);
            let rectified = bytemuck::cast_slice(&bench.smoothed[self.kept.clone()]);
            let Some(fibres) = &self.fibres else { return compress::compress(rectified, scale, out) };
            bench.envelope.rotate_right(1);
            fibres.fire(
                index,
                rectified,
                bytemuck::cast_slice(&bench.envelope[self.kept.clone()]),
                scale,
                out,
            );
        });
    }

    /// Leaves in `smoothed` the rectified channel, below the limit of phase locking.
    #[inline(always)]
    fn rectify(&self, channel: &Channel, Bench { band, phase, smoothed, envelope }: &mut Bench) {
        let (period, locked, turns) = (self.bank.period, self.bank.locking_bins, &channel.turns[..]);
        let highest = channel.bins().end.min(self.bins.len().div_ceil(2));
        let positive = channel.first_bin.min(highest)..highest;
        let negative = |length: usize| length + 1 - positive.end..length + 1 - positive.start;
        let gains = &channel.gains[..positive.len()];
        band.clear();
        band.extend(
            self.bins[negative(self.bins.len())]
                .iter()
                .zip(gains.iter().rev())
                .map(|(bin, gain)| bin * gain.conj()),
        );
        band.extend(self.bins[positive.clone()].iter().zip(gains).map(|(bin, gain)| bin * gain));
        let is_plain = self.bank.roll_off.is_none() && self.fibres.is_none();
        let whole = is_plain && 2 * locked == period && period.is_multiple_of(16);
        smoothed.clear();
        smoothed.resize(period, SILENT);
        for number in 1..=channel.oversampling {
            phase.clear();
            phase.resize(period, SILENT);
            let (below, above) = band.split_at_mut(positive.len());
            fold(below, negative(turns.len()), turns, phase);
            fold(above, positive.clone(), turns, phase);
            self.bank.inverse.apply(phase);
            for sample in bytemuck::cast_slice_mut::<_, f32>(phase) {
                *sample = if *sample > 0.0 { *sample } else { 0.0 };
            }
            // If the whole band is kept, the last phase need not be transformed and back.
            let direct = whole && number == channel.oversampling;
            if !direct {
                self.bank.forward.apply(phase);
            }
            let share = f32::from(!direct);
            for (bins, turns) in
                [(0..locked, turns), (period + 1 - locked..period, &turns[turns.len() + 1 - locked..])]
            {
                for ((sum, bin), turn) in smoothed[bins.clone()].iter_mut().zip(&phase[bins]).zip(turns) {
                    *sum = *sum * turn + bin * share;
                }
            }
        }
        if whole {
            // This cancels the last phase's bin at the limit itself.
            let (lots, mut sums) = (phase.as_chunks::<16>().0, [SILENT; 16]);
            lots.iter().for_each(|lot| (0..16).for_each(|lane| sums[lane] += lot[lane]));
            smoothed[locked] = sums.chunks(2).map(|pair| pair[1] - pair[0]).sum();
        }
        if let Some(gains) = &self.bank.roll_off {
            smoothed.iter_mut().zip(gains).for_each(|(bin, gain)| *bin *= gain);
            smoothed.iter_mut().rev().zip(&gains[1..]).for_each(|(bin, gain)| *bin *= gain);
        }
        if self.fibres.is_some() {
            // This low-pass stops the channel's centre, and so leaves no fine timing.
            let gain = |bin: usize| {
                larger(1.0 - (bin.min(period - bin) as f32 / channel.centre).powi(2), 0.0).powi(2)
            };
            envelope.clear();
            envelope.extend(smoothed.iter().enumerate().map(|(bin, value)| value * gain(bin)));
            self.bank.inverse.apply(envelope);
        }
        self.bank.inverse.apply(smoothed);
        if whole {
            smoothed.iter_mut().zip(phase).for_each(|(sum, sample)| *sum += *sample * period as f32);
        }
    }
}

/// Advances some bins by one phase, and adds each to `out` where it aliases at the nerve's rate.
#[inline(always)]
fn fold(mut values: &mut [Frame], bins: Range<usize>, turns: &[Frame], out: &mut [Frame]) {
    let (mut bin, period) = (bins.start, out.len());
    while bin < bins.end {
        let (now, later) = values.split_at_mut(values.len().min(period - bin % period));
        for ((value, turn), out) in now.iter_mut().zip(&turns[bin..]).zip(&mut out[bin % period..]) {
            *value *= turn;
            *out += *value;
        }
        (bin, values) = (bin + now.len(), later);
    }
}
