//! The cochleagram of Francl & McDermott (2022), and its variants. Nothing here knows the language.
//!
//! Each channel is cut from one spectrum, brought back to the time domain at the lowest rate
//! that rectification allows, rectified, low-passed by truncating its spectrum, and compressed.

mod bank;
pub(crate) mod compress;
mod fibres;
pub(crate) mod filters;
mod hiss;
mod transduce;

use std::ops::Range;
use std::sync::Arc;

use ndarray::Array3;
use num_integer::gcd;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::key::Key;
use crate::signal::{Audio, Frame, fft};
pub use bank::{Bank, Channel};
pub use compress::EXPONENT;
pub use fibres::FEWEST_FIBRES;
use fibres::Fibres;
pub use filters::Filters;

/// The sample rate of a cochleagram, in Hz.
pub const NERVE_RATE: usize = 8000;

/// Silence after a sound, in seconds, so that the lowest filters' ringing does not wrap round.
const PADDING: f64 = 0.04;

/// Seconds at each end of a stretch of ongoing sound that [`Cochlea::receive_ongoing`] discards.
pub const MARGIN: f64 = 0.025;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cochlea {
    pub channels: usize,
    /// In Hz: the outer edges of half-cosine filters, or the outer centres of gammatones.
    pub band: (f64, f64),
    /// Fine timing above this frequency in Hz is removed. At most half the [`NERVE_RATE`].
    pub phase_locking: f64,
    #[serde(default)]
    pub filters: Filters,
    /// How many first-order low-passes, each with its corner at `phase_locking`, take the place of a sharp
    /// limit.
    #[serde(default)]
    pub roll_off: Option<usize>,
    /// The power of each channel's own noise, in dB relative to the mean power of the channels.
    #[serde(default)]
    pub internal_noise: Option<f64>,
    /// How many nerve fibres each ear has. Their spikes take the place of compression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fibres: Option<usize>,
}

/// Nerve activity by `[channel, time, ear]`, from low to high frequencies.
pub type Cochleagram = Array3<f32>;

/// A sound that has reached the filters. The rest of the ear can run on any device.
pub struct Spectrum {
    pub(crate) bins: Vec<Frame>,
    pub(crate) bank: Arc<Bank>,
    /// The nerve samples that are heard.
    pub(crate) kept: Range<usize>,
    pub(crate) fibres: Option<Fibres>,
}

impl Spectrum {
    /// Draws any spikes by the stimulus's digest. Otherwise the samples decide them, and those are rounded
    /// differently by each kind of processor.
    pub fn known_as(mut self, stimulus: Digest) -> Self {
        self.fibres.iter_mut().for_each(|fibres| fibres.key = Key::new(0).child(stimulus.bytes()));
        self
    }

    /// Of its cochleagram.
    pub fn shape(&self) -> [usize; 3] {
        [self.bank.channels.len(), self.kept.len(), 2]
    }

    pub fn cochleagram(&self) -> Cochleagram {
        let mut nerve = Array3::zeros(self.shape());
        self.transduce(nerve.as_slice_mut().expect("a new array is contiguous"));
        nerve
    }
}

impl Cochlea {
    pub const USUAL: Self = Self {
        channels: 39,
        band: (30.0, 20_000.0),
        phase_locking: 4000.0,
        filters: Filters::HalfCosine,
        roll_off: None,
        internal_noise: None,
        fibres: None,
    };

    pub fn centres(&self) -> Vec<f64> {
        filters::of(self).iter().map(|filter| filter.centre).collect()
    }

    /// The response to a sound that has silence before and after it.
    pub fn hear(&self, audio: &Audio) -> Cochleagram {
        self.receive(audio).cochleagram()
    }

    /// The first step of [`Self::hear`].
    pub fn receive(&self, audio: &Audio) -> Spectrum {
        self.spectrum(audio, audio.seconds() + PADDING, 0..nerve_samples(audio.seconds()))
    }

    /// The same for the middle of a stretch that was cut from a longer sound.
    /// The cuts are faded and discarded, so that they are not heard as onsets.
    pub fn receive_ongoing(&self, mut audio: Audio) -> Spectrum {
        let (length, rise) = (audio.frames.len(), MARGIN / 2.0 * f64::from(audio.rate));
        for depth in 0..(rise as usize).min(length / 2) {
            let gain = crate::signal::synth::ramp(depth as f64, rise);
            audio.frames[depth] *= gain;
            audio.frames[length - 1 - depth] *= gain;
        }
        let margin = nerve_samples(MARGIN);
        self.spectrum(&audio, audio.seconds(), margin..nerve_samples(audio.seconds()).saturating_sub(margin))
    }

    fn spectrum(&self, audio: &Audio, seconds: f64, kept: Range<usize>) -> Spectrum {
        // The period must be a whole number of samples at both rates; then no resampling is needed.
        let ticks_per_second = gcd(audio.rate as usize, NERVE_RATE);
        let ticks = fft::quick_length((seconds * ticks_per_second as f64 - 1e-9).ceil() as usize);
        let period = ticks * (NERVE_RATE / ticks_per_second);
        let mut bins = fft::spectrum(&audio.frames, ticks * (audio.rate as usize / ticks_per_second));
        if let Some(level) = self.internal_noise {
            hiss::add(&mut bins, audio, self.band, level);
        }
        let fibres = self.fibres.map(|fibres| Fibres::new(fibres as f32 / self.channels as f32, audio));
        Spectrum { bins, bank: Bank::shared(self, period), kept, fibres }
    }
}

pub fn nerve_samples(seconds: f64) -> usize {
    (seconds * NERVE_RATE as f64).round() as usize
}
