//! Tones, noises and ramps.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::{Frame, RATE, SILENT, diotic, energy, fft};
use crate::key::Key;

/// A sine of RMS `pressure` that starts at `phase` radians.
#[derive(Debug, Clone, Serialize)]
pub struct Tone {
    pub frequency: f64,
    pub phase: f64,
    pub pressure: f64,
}

impl Tone {
    pub fn at(&self, sample: i64) -> Frame {
        let phase = self.phase + TAU * self.frequency * super::seconds(sample);
        diotic((self.pressure * 2f64.sqrt() * phase.sin()) as f32)
    }
}

/// One token of Gaussian noise, with no energy outside `band` (Hz).
#[derive(Debug, Clone, Serialize)]
pub struct Noise {
    pub length: usize,
    pub band: (f64, f64),
    /// Change in spectrum level, in dB per octave.
    pub slope: f64,
    pub pressure: f64,
    pub key: Key,
}

impl Noise {
    /// The token is cut from a periodic noise that is long enough to resolve its band.
    pub fn period(&self) -> usize {
        let resolving = 8.0 * f64::from(RATE) / (self.band.1 - self.band.0);
        fft::quick_length(self.length.max(resolving as usize))
    }

    pub fn frames(&self) -> Vec<Frame> {
        let mut generator = self.key.generator();
        let mut bins = vec![SILENT; self.period()];
        let step = f64::from(RATE) / bins.len() as f64;
        let first = ((self.band.0 / step).ceil() as usize).max(1);
        let exponent = self.slope / (20.0 * 2f64.log10());
        for (index, bin) in bins.iter_mut().enumerate().take((self.band.1 / step) as usize + 1).skip(first) {
            let gain = (index as f64 / first as f64).powf(exponent) as f32;
            *bin = Frame::new(generator.sample(StandardNormal), generator.sample(StandardNormal)) * gain;
        }
        fft::inverse(&mut bins);
        bins.truncate(self.length);
        bins.iter_mut().for_each(|frame| *frame = diotic(frame.re));
        let scale = (self.pressure / (energy(&bins) / self.length as f64).sqrt()) as f32;
        bins.iter_mut().for_each(|frame| *frame *= scale);
        bins
    }
}

/// The gain of a cos² ramp that lasts `rise`, at `depth` into the sound from its nearer end.
pub fn ramp(depth: f64, rise: f64) -> f32 {
    if depth >= rise { 1.0 } else { (PI / 2.0 * depth.max(0.0) / rise).sin().powi(2) as f32 }
}
