//! The ear's filters, rectifier, low-pass and compression on a graphics card.
//!
//! It takes the same transforms as `ear`. burn's must be a power of two long, so each is
//! computed as a convolution with a chirp (Bluestein 1970). The ears are real and imaginary parts.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use burn::signal::{irfft, rfft};
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use num_complex::Complex64;

use super::device::Device;
use crate::ear::{Bank, Channel, EXPONENT, Spectrum};
use crate::signal::{Frame, SILENT};

/// Numbers in the largest tensor, unless one channel of one sound needs more. Any card can bind it.
const LARGEST: usize = 1 << 24;

/// Banks whose transforms stay on the card.
const KEPT: usize = 8;

/// By `[example, channel, time or frequency]`.
#[derive(Clone)]
struct Complex([Tensor<3>; 2]);

impl Complex {
    fn new(values: &[Frame], shape: [usize; 3], device: &Device) -> Self {
        Self(
            [|value: &Frame| value.re, |value: &Frame| value.im]
                .map(|part| device.tensor(values.iter().map(part).collect(), shape)),
        )
    }

    fn map(self, change: impl Fn(Tensor<3>) -> Tensor<3>) -> Self {
        Self(self.0.map(change))
    }

    fn times(self, other: &Self) -> Self {
        let ([a, b], [c, d]) = (self.0, other.0.clone());
        Self([a.clone() * c.clone() - b.clone() * d.clone(), a * d + b * c])
    }

    /// The spectrum of each part.
    fn spectra(self, length: usize) -> [Self; 2] {
        self.0.map(|part| Self(rfft(part, 2, Some(length)).into()))
    }
}

/// `Σⱼ input[j] · exp(2πi · j · k / turn)`, for each `j` in one range and each `k` in another.
struct Transform {
    before: Complex,
    kernel: [Complex; 2],
    after: Complex,
    length: usize,
}

impl Transform {
    fn new(inputs: Range<i64>, outputs: Range<i64>, turn: i64, device: &Device) -> Self {
        let chirp = |indices: Range<i64>, sign: f64| {
            let phase = |index: i64| sign * PI * (index * index % (2 * turn)) as f64 / turn as f64;
            let values = indices.map(|index| Complex64::cis(phase(index)));
            let values: Vec<_> = values.map(|value| Frame::new(value.re as f32, value.im as f32)).collect();
            Complex::new(&values, [1, 1, values.len()], device)
        };
        let lags = outputs.start - (inputs.end - 1)..outputs.end - inputs.start;
        let length = ((lags.end - lags.start) as usize).next_power_of_two().max(4);
        Self {
            before: chirp(inputs, 1.0),
            kernel: chirp(lags, -1.0).spectra(length),
            after: chirp(outputs, 1.0),
            length,
        }
    }

    fn apply(&self, input: Complex) -> Complex {
        let [inputs, outputs] = [&self.before, &self.after].map(|chirp| chirp.0[0].dims()[2]);
        let [re, im] = input.times(&self.before).spectra(self.length);
        let back = |first: Complex, second: Complex, sign: f32| {
            let (Complex([a, b]), Complex([c, d])) = (first, second);
            irfft(a + c * sign, b + d * sign, 2, Some(self.length)).narrow(2, inputs - 1, outputs)
        };
        Complex([
            back(re.clone().times(&self.kernel[0]), im.clone().times(&self.kernel[1]), -1.0),
            back(re.times(&self.kernel[1]), im.times(&self.kernel[0]), 1.0),
        ])
        .times(&self.after)
    }
}

/// Neighbouring channels that are rectified at one rate.
struct Group {
    /// Over the bins from minus `reach` to `reach`.
    gains: Complex,
    reach: usize,
    oversampling: usize,
    to_samples: Transform,
    to_bins: Transform,
}

struct Plan {
    bank: Arc<Bank>,
    kept: Range<usize>,
    device: burn::tensor::Device,
    groups: Vec<Group>,
    to_nerve: Transform,
}

fn either_side(reach: usize) -> Range<i64> {
    -(reach as i64)..reach as i64 + 1
}

impl Plan {
    fn shared(sound: &Spectrum, device: &Device) -> Arc<Self> {
        static PLANS: Mutex<Vec<Arc<Plan>>> = Mutex::new(Vec::new());
        let mut plans = PLANS.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let fits = |plan: &&Arc<Self>| {
            Arc::ptr_eq(&plan.bank, &sound.bank) && plan.kept == sound.kept && plan.device == device.burn
        };
        if let Some(plan) = plans.iter().find(fits) {
            return plan.clone();
        }
        plans.insert(0, Arc::new(Self::new(sound, device)));
        plans.truncate(KEPT);
        plans[0].clone()
    }

    fn new(Spectrum { bank, kept, .. }: &Spectrum, device: &Device) -> Self {
        let locked = either_side(bank.locking_bins - 1);
        let group = |channels: &[Channel]| {
            let reach = channels.iter().map(|channel| channel.bins().end).max().unwrap_or(0);
            let mut gains = vec![SILENT; channels.len() * (2 * reach + 1)];
            for (row, channel) in gains.chunks_mut(2 * reach + 1).zip(channels) {
                for (bin, &gain) in channel.bins().zip(&channel.gains) {
                    (row[reach - bin], row[reach + bin]) = (gain.conj(), gain);
                }
            }
            let (oversampling, samples) =
                (channels[0].oversampling, (channels[0].oversampling * bank.period) as i64);
            Group {
                gains: Complex::new(&gains, [1, channels.len(), 2 * reach + 1], device),
                reach,
                oversampling,
                to_samples: Transform::new(either_side(reach), 0..samples, samples, device),
                to_bins: Transform::new(0..samples, locked.clone(), -samples, device),
            }
        };
        let rates = bank.channels.chunk_by(|low, high| low.oversampling == high.oversampling);
        let at_once = (LARGEST / (16 * bank.period)).max(1);
        let mut to_nerve =
            Transform::new(locked.clone(), kept.start as i64..kept.end as i64, bank.period as i64, device);
        if let Some(gains) = &bank.roll_off {
            let gains: Vec<_> = locked.clone().map(|bin| gains[bin.unsigned_abs() as usize]).collect();
            let shape = [1, 1, gains.len()];
            let gains = device.tensor(gains, shape);
            to_nerve.before = to_nerve.before.map(|part| part * gains.clone());
        }
        Self {
            bank: bank.clone(),
            kept: kept.clone(),
            device: device.burn.clone(),
            groups: rates.flat_map(|channels| channels.chunks(at_once)).map(group).collect(),
            to_nerve,
        }
    }
}

/// The cochleagrams of sounds of one length, by `[example, channel, time, ear]`.
pub(super) fn transduce(sounds: &[Spectrum], device: &Device) -> Tensor<4> {
    let plan = Plan::shared(&sounds[0], device);
    let reach = plan.groups.iter().map(|group| group.reach).max().unwrap_or(0);
    let mut bins = vec![SILENT; sounds.len() * (2 * reach + 1)];
    for (row, sound) in bins.chunks_mut(2 * reach + 1).zip(sounds) {
        let (length, scale) = (sound.bins.len(), (sound.bins.len() as f32).recip());
        for bin in 1..reach.min(length.div_ceil(2)) {
            (row[reach - bin], row[reach + bin]) =
                (sound.bins[length - bin] * scale, sound.bins[bin] * scale);
        }
    }
    let bins = Complex::new(&bins, [sounds.len(), 1, 2 * reach + 1], device);

    let through = |group: &Group| {
        let at_once = (LARGEST
            / (group.gains.0[0].dims()[1] * group.to_samples.length.max(group.to_bins.length)))
        .max(1);
        let lot = |first: usize| {
            let band = bins.clone().map(|part| {
                let part = part.narrow(0, first, at_once.min(sounds.len() - first));
                part.narrow(2, reach - group.reach, 2 * group.reach + 1)
            });
            let band = band.times(&group.gains);
            let smoothed = plan.to_nerve.apply(group.to_bins.apply(group.to_samples.apply(band).map(relu)));
            let samples = (group.oversampling * plan.bank.period) as f32;
            Tensor::stack::<4>(smoothed.map(|part| relu(part / samples).powf_scalar(EXPONENT)).0.into(), 3)
        };
        Tensor::cat((0..sounds.len()).step_by(at_once).map(lot).collect(), 0)
    };
    Tensor::cat(plan.groups.iter().map(through).collect(), 1)
}
