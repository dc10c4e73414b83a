//! The half-cosine cochleagram of Francl & McDermott (2022). Nothing here knows the language.
//!
//! Each channel is cut from one spectrum, brought back to the time domain at the lowest rate
//! that rectification allows, rectified, low-passed by truncating its spectrum, and compressed.

mod bank;
mod compress;

use ndarray::Array3;
use num_integer::gcd;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::product::vectorised;
use crate::signal::{Audio, Frame, SILENT, fft};
use bank::{Bank, Channel};

/// The sample rate of a cochleagram, in Hz.
pub const NERVE_RATE: usize = 8000;

/// Silence after a sound, in seconds, so that the lowest filters' ringing does not wrap round.
const PADDING: f64 = 0.04;

/// Seconds at each end of a stretch of ongoing sound that [`Cochlea::hear_ongoing`] discards.
pub const MARGIN: f64 = 0.025;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cochlea {
    pub channels: usize,
    /// The outer edges of the filter bank, in Hz.
    pub band: (f64, f64),
    /// Fine timing above this frequency in Hz is removed. At most half the [`NERVE_RATE`].
    pub phase_locking: f64,
}

/// Nerve activity by `[channel, time, ear]`, from low to high frequencies.
pub type Cochleagram = Array3<f32>;

impl Cochlea {
    pub fn centres(&self) -> Vec<f64> {
        bank::centres(self)
    }

    /// The response to a sound that has silence before and after it.
    pub fn hear(&self, audio: &Audio) -> Cochleagram {
        self.respond(audio, audio.seconds() + PADDING, 0..nerve_samples(audio.seconds()))
    }

    /// The response to the middle of a stretch that was cut from a longer sound.
    /// The cuts are faded and discarded, so that they are not heard as onsets.
    pub fn hear_ongoing(&self, mut audio: Audio) -> Cochleagram {
        let (length, rise) = (audio.frames.len(), MARGIN / 2.0 * f64::from(audio.rate));
        for depth in 0..(rise as usize).min(length / 2) {
            let gain = crate::signal::synth::ramp(depth as f64, rise);
            audio.frames[depth] *= gain;
            audio.frames[length - 1 - depth] *= gain;
        }
        let margin = nerve_samples(MARGIN);
        self.respond(&audio, audio.seconds(), margin..nerve_samples(audio.seconds()).saturating_sub(margin))
    }

    fn respond(&self, audio: &Audio, seconds: f64, kept: std::ops::Range<usize>) -> Cochleagram {
        // The period must be a whole number of samples at both rates; then no resampling is needed.
        let ticks_per_second = gcd(audio.rate as usize, NERVE_RATE);
        let ticks = fft::quick_length((seconds * ticks_per_second as f64 - 1e-9).ceil() as usize);
        let period = ticks * (NERVE_RATE / ticks_per_second);
        let spectrum = fft::spectrum(&audio.frames, ticks * (audio.rate as usize / ticks_per_second));
        let bank = Bank::shared(self, period);

        let mut nerve = vec![SILENT; self.channels * kept.len()];
        nerve.par_chunks_mut(kept.len().max(1)).zip(&bank.channels).for_each_init(
            Vec::new,
            |buffer, (out, channel)| {
                let smoothed = transduce(channel, &spectrum, bank.locking_bins, period, buffer);
                let scale = 1.0 / (spectrum.len() as f32 * (channel.oversampling * period) as f32);
                compress::compress(
                    bytemuck::cast_slice(&smoothed[kept.clone()]),
                    scale,
                    bytemuck::cast_slice_mut(out),
                );
            },
        );
        Array3::from_shape_vec((self.channels, kept.len(), 2), bytemuck::cast_vec(nerve))
            .expect("the shape is that of the buffer")
    }
}

/// Filters, rectifies and low-passes one channel, giving `period` unscaled samples.
fn transduce<'a>(
    channel: &Channel,
    spectrum: &[Frame],
    locking_bins: usize,
    period: usize,
    buffer: &'a mut Vec<Frame>,
) -> &'a [Frame] {
    let length = channel.oversampling * period;
    buffer.clear();
    buffer.resize(length, SILENT);
    for (bin, gain) in (channel.first_bin..spectrum.len().div_ceil(2)).zip(&channel.gains) {
        buffer[bin] = spectrum[bin] * gain;
        buffer[length - bin] = spectrum[spectrum.len() - bin] * gain;
    }
    fft::inverse(buffer);
    let samples: &mut [f32] = bytemuck::cast_slice_mut(buffer);
    vectorised(
        #[inline(always)]
        || samples.iter_mut().for_each(|sample| *sample = if *sample > 0.0 { *sample } else { 0.0 }),
    );
    fft::forward(buffer);
    buffer.copy_within(length + 1 - locking_bins.., period + 1 - locking_bins);
    buffer[locking_bins..=period - locking_bins].fill(SILENT);
    fft::inverse(&mut buffer[..period]);
    &buffer[..period]
}

pub fn nerve_samples(seconds: f64) -> usize {
    (seconds * NERVE_RATE as f64).round() as usize
}
