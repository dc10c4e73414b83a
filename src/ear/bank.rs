//! Half-cosine filters, evenly spaced in ERB number (Glasberg & Moore 1990).

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use num_complex::Complex64;

use super::{Cochlea, NERVE_RATE};
use crate::signal::Frame;
use crate::signal::fft::Plan;

/// Banks are kept for reuse until their periods add up to this. Sounds of like length share one.
const KEPT: usize = 1 << 20;

pub struct Channel {
    pub first_bin: usize,
    pub gains: Vec<f32>,
    /// The rate at which the channel is rectified, as a multiple of the nerve rate.
    pub oversampling: usize,
    /// For each bin at that rate, the factor that advances it by one sample.
    pub turns: Arc<[Frame]>,
}

impl Channel {
    pub fn bins(&self) -> Range<usize> {
        self.first_bin..self.first_bin + self.gains.len()
    }
}

/// A cochlea's filters, sampled for one length of transform.
pub struct Bank {
    cochlea: Cochlea,
    /// Nerve samples in one transform.
    pub period: usize,
    pub channels: Vec<Channel>,
    /// How many bins, from 0 Hz upwards, lie below the limit of phase locking.
    pub locking_bins: usize,
    pub forward: Plan,
    pub inverse: Plan,
}

impl Bank {
    pub fn shared(cochlea: &Cochlea, period: usize) -> Arc<Self> {
        static BANKS: Mutex<Vec<Arc<Bank>>> = Mutex::new(Vec::new());
        let mut banks = BANKS.lock().expect("making a bank does not panic");
        if let Some(bank) = banks.iter().find(|bank| bank.cochlea == *cochlea && bank.period == period) {
            return bank.clone();
        }
        let bank = Arc::new(Self::new(cochlea, period));
        banks.insert(0, bank.clone());
        let mut total = 0;
        banks.retain(|bank| {
            total += bank.period;
            total <= KEPT
        });
        bank
    }

    fn new(cochlea: &Cochlea, period: usize) -> Self {
        let step = NERVE_RATE as f64 / period as f64;
        // With a lower limit, harmonics would alias below it as the fine timing that it removes.
        let full_locking = cochlea.phase_locking >= NERVE_RATE as f64 / 2.0;
        let mut tables: [Option<Arc<[Frame]>>; 7] = Default::default();
        let channel = |knots: &[f64]| {
            let (low, high) = (hertz(knots[0]), hertz(knots[2]));
            let first_bin = (low / step) as usize + 1;
            let gain = |bin: usize| {
                (FRAC_PI_2 * (erb_number(bin as f64 * step) - knots[1]) / (knots[1] - knots[0])).cos() as f32
            };
            // Rectifying makes harmonics. Those up to the sixth must not alias below 4 kHz,
            // unless they also do at the paper's 48 kHz.
            let oversampling = [2, 3, 4]
                .into_iter()
                .find(|&times| full_locking && (times * NERVE_RATE) as f64 >= 6.0 * high + 4000.0)
                .unwrap_or(6);
            Channel {
                first_bin,
                gains: (first_bin..(high / step).ceil() as usize).map(gain).collect(),
                oversampling,
                turns: tables[oversampling].get_or_insert_with(|| turns(oversampling * period)).clone(),
            }
        };
        let locking_bins = ((cochlea.phase_locking / step).round() as usize).clamp(1, period / 2);
        let [forward, inverse] = Plan::both(period);
        Self {
            cochlea: *cochlea,
            period,
            channels: knots(cochlea).windows(3).map(channel).collect(),
            locking_bins,
            forward,
            inverse,
        }
    }
}

fn turns(length: usize) -> Arc<[Frame]> {
    let step = Complex64::cis(TAU / length as f64);
    let powers = std::iter::successors(Some(Complex64::ONE), |turn| Some(turn * step));
    powers.take(length).map(|turn| Frame::new(turn.re as f32, turn.im as f32)).collect()
}

pub(super) fn centres(cochlea: &Cochlea) -> Vec<f64> {
    knots(cochlea)[1..=cochlea.channels].iter().map(|&knot| hertz(knot)).collect()
}

/// The lower limit, each filter's centre and the upper limit, in ERB number.
fn knots(cochlea: &Cochlea) -> Vec<f64> {
    let (low, high) = (erb_number(cochlea.band.0), erb_number(cochlea.band.1));
    (0..cochlea.channels + 2)
        .map(|knot| low + (high - low) * knot as f64 / (cochlea.channels + 1) as f64)
        .collect()
}

fn erb_number(hertz: f64) -> f64 {
    9.265 * (hertz / 228.8455).ln_1p()
}

fn hertz(erb_number: f64) -> f64 {
    228.8455 * (erb_number / 9.265).exp_m1()
}
