//! Delays that fall between samples.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use super::RATE;

/// A delay as a filter: `taps[i]` weighs the input from `first + i` samples ago.
pub struct Delay {
    pub first: i64,
    pub taps: Vec<f32>,
}

impl Delay {
    /// Taps on each side of a fractional delay. With 48, the error is below -90 dB up to 20 kHz.
    pub const REACH: i64 = 48;

    /// The least and most samples ago that the filter reads.
    pub fn reach(seconds: f64) -> RangeInclusive<i64> {
        let exact = seconds * f64::from(RATE);
        let side = if (exact - exact.round()).abs() < 1e-6 { 0 } else { Self::REACH };
        exact.round() as i64 - side..=exact.round() as i64 + side
    }

    pub fn new(seconds: f64) -> Self {
        let reach = Self::reach(seconds);
        let first = *reach.start();
        if first == *reach.end() {
            return Self { first, taps: vec![1.0] };
        }
        let offsets = reach.map(|ago| ago as f64 - seconds * f64::from(RATE));
        Self { first, taps: offsets.map(|x| (sinc(x) * window(x)) as f32).collect() }
    }
}

/// Nuttall's four-term window.
fn window(x: f64) -> f64 {
    let phase = PI * x / (Delay::REACH as f64 + 0.5);
    0.355_768 + 0.487_396 * phase.cos() + 0.144_232 * (2.0 * phase).cos() + 0.012_604 * (3.0 * phase).cos()
}

pub fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}
