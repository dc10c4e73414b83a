//! A cochlea, sampled for one length of transform.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use num_complex::Complex64;

use super::filters::{self, Filter};
use super::{Cochlea, NERVE_RATE};
use crate::signal::Frame;
use crate::signal::fft::Plan;

/// Banks are kept for reuse until their periods add up to this. Sounds of like length share one.
const KEPT: usize = 1 << 20;

pub struct Channel {
    /// In bins.
    pub centre: f32,
    pub first_bin: usize,
    pub gains: Vec<Frame>,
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

pub struct Bank {
    cochlea: Cochlea,
    /// Nerve samples in one transform.
    pub period: usize,
    pub channels: Vec<Channel>,
    /// How many bins, from 0 Hz upwards, lie below the limit of phase locking.
    pub locking_bins: usize,
    /// The gain of each of those, if the limit is not sharp.
    pub roll_off: Option<Vec<f32>>,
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
        // Rectifying makes harmonics. So many must not alias below 4 kHz, unless they also do at the paper's
        // 48 kHz. With a lower limit, they would bring back the fine timing that it removes.
        let is_whole = cochlea.phase_locking >= NERVE_RATE as f64 / 2.0 && cochlea.roll_off.is_none();
        let harmonics = if is_whole { 6.0 } else { 20.0 };
        let mut tables: [Option<Arc<[Frame]>>; 7] = Default::default();
        let channel = |filter: &Filter| {
            let [strong, all] = filter.bands();
            let is_enough = |times: &usize| (times * NERVE_RATE) as f64 >= harmonics * strong.end + 4000.0;
            let oversampling = [2, 3, 4].into_iter().find(is_enough).unwrap_or(6);
            let first_bin = (all.start / step) as usize + 1;
            let bins = first_bin..((all.end / step).ceil() as usize).min(oversampling * period / 2);
            Channel {
                centre: (filter.centre / step) as f32,
                first_bin,
                gains: bins.map(|bin| single(filter.gain(bin as f64 * step))).collect(),
                oversampling,
                turns: tables[oversampling].get_or_insert_with(|| turns(oversampling * period)).clone(),
            }
        };
        let corner = cochlea.phase_locking / step;
        let locking_bins = if cochlea.roll_off.is_some() {
            period / 2
        } else {
            (corner.round() as usize).clamp(1, period / 2)
        };
        let roll_off = cochlea.roll_off.map(|order| {
            let gain = |bin: usize| (bin as f64 / corner).hypot(1.0).powi(-(order as i32)) as f32;
            (0..locking_bins).map(gain).collect()
        });
        let [forward, inverse] = Plan::both(period);
        Self {
            cochlea: *cochlea,
            period,
            channels: filters::of(cochlea).iter().map(channel).collect(),
            locking_bins,
            roll_off,
            forward,
            inverse,
        }
    }
}

fn turns(length: usize) -> Arc<[Frame]> {
    let step = Complex64::cis(TAU / length as f64);
    let powers = std::iter::successors(Some(Complex64::ONE), |turn| Some(turn * step));
    powers.take(length).map(single).collect()
}

fn single(number: Complex64) -> Frame {
    Frame::new(number.re as f32, number.im as f32)
}
