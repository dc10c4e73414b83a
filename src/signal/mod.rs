//! Samples and what is done to them. Nothing here knows the language or the networks.

pub mod corpus;
pub mod delay;
pub mod fft;
pub mod file;
pub mod filter;
pub mod measure;
pub mod recording;
pub mod synth;

use num_complex::Complex32;

/// The rate at which stimuli are rendered, in Hz: that of the KEMAR measurements.
pub const RATE: u32 = 44_100;

/// The highest frequency that a stimulus can hold, in Hz.
pub const NYQUIST: f64 = RATE as f64 / 2.0;

/// The pressure at both ears at one instant, in pascals: left in `re`, right in `im`.
///
/// A real filter treats the two parts alike, so one complex FFT serves both ears.
/// A mono sound has the same value in both.
pub type Frame = Complex32;

pub const SILENT: Frame = Frame::new(0.0, 0.0);

/// Two channels of samples, with their rate.
#[derive(Debug, Clone, PartialEq)]
pub struct Audio {
    pub rate: u32,
    pub frames: Vec<Frame>,
}

impl Audio {
    pub fn seconds(&self) -> f64 {
        self.frames.len() as f64 / f64::from(self.rate)
    }

    /// The largest magnitude in either channel.
    pub fn peak(&self) -> f32 {
        self.frames.iter().fold(0.0, |peak, frame| peak.max(frame.re.abs()).max(frame.im.abs()))
    }
}

/// The whole number of samples nearest to a duration.
pub fn samples(seconds: f64) -> i64 {
    (seconds * f64::from(RATE)).round() as i64
}

pub fn seconds(samples: i64) -> f64 {
    samples as f64 / f64::from(RATE)
}

/// The RMS pressure of a level in dB SPL.
pub fn pascals(level: f64) -> f64 {
    20e-6 * amplitude(level)
}

/// The level of an RMS pressure, in dB SPL.
pub fn spl(pressure: f64) -> f64 {
    20.0 * (pressure / pascals(0.0)).log10()
}

/// The amplitude ratio of a gain in dB.
pub fn amplitude(gain: f64) -> f64 {
    10f64.powf(gain / 20.0)
}

/// The sum of squares, averaged over the two ears.
pub fn energy(frames: &[Frame]) -> f64 {
    frames.iter().map(|frame| f64::from(frame.re).powi(2) + f64::from(frame.im).powi(2)).sum::<f64>() / 2.0
}

pub fn diotic(sample: f32) -> Frame {
    Frame::new(sample, sample)
}
