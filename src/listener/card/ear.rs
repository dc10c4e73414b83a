//! The ear's filters, rectifier, low-pass and compression. The ears are real and imaginary parts.

use std::sync::{Arc, Mutex};

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::Buffer;
use super::fourier::transform;
use crate::ear::{Bank, Channel, EXPONENT, Spectrum};
use crate::listener::Device;
use crate::signal::{Frame, SILENT};

/// Numbers in the largest tensor, unless one channel of one sound needs more. Any card can bind it.
const LARGEST: usize = 1 << 25;

/// Banks that stay on the card.
const KEPT: usize = 8;

fn upload(values: &[Frame], device: &Device) -> Buffer {
    Buffer::of(&device.tensor(bytemuck::cast_slice(values).to_vec(), [values.len(), 2]))
}

/// Neighbouring channels that are rectified at one rate.
struct Group {
    channels: usize,
    /// By channel and bin, up to the plan's reach.
    gains: Buffer,
    /// One for each sample at that rate.
    turns: Buffer,
}

struct Plan {
    bank: Arc<Bank>,
    device: burn::tensor::Device,
    /// How many bins the filters cover.
    reach: usize,
    groups: Vec<Group>,
    /// The gain of each bin below the limit of phase locking.
    locking: Buffer,
}

impl Plan {
    fn shared(bank: &Arc<Bank>, device: &Device) -> Arc<Self> {
        static PLANS: Mutex<Vec<Arc<Plan>>> = Mutex::new(Vec::new());
        let mut plans = PLANS.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(plan) =
            plans.iter().find(|plan| Arc::ptr_eq(&plan.bank, bank) && plan.device == device.burn)
        {
            return plan.clone();
        }
        plans.insert(0, Arc::new(Self::new(bank, device)));
        plans.truncate(KEPT);
        plans[0].clone()
    }

    fn new(bank: &Arc<Bank>, device: &Device) -> Self {
        let reach = bank.channels.iter().map(|channel| channel.bins().end).fold(1, usize::max);
        let group = |channels: &[Channel]| {
            let mut gains = vec![SILENT; channels.len() * reach];
            for (row, channel) in gains.chunks_mut(reach).zip(channels) {
                row[channel.bins()].copy_from_slice(&channel.gains);
            }
            Group {
                channels: channels.len(),
                gains: upload(&gains, device),
                turns: upload(&channels[0].turns, device),
            }
        };
        let rates = bank.channels.chunk_by(|low, high| low.oversampling == high.oversampling);
        let groups =
            rates.flat_map(|channels| channels.chunks((LARGEST / (2 * channels[0].turns.len())).max(1)));
        let locking = bank.roll_off.clone().unwrap_or_else(|| vec![1.0; bank.locking_bins]);
        Self {
            bank: bank.clone(),
            device: device.burn.clone(),
            reach,
            groups: groups.map(group).collect(),
            locking: Buffer::of(&device.tensor(locking, [bank.locking_bins])),
        }
    }

    /// The spectra of one group's rectified channels at the nerve's rate, from `[example, bin, side, part]`.
    fn rectified(&self, Group { channels, gains, turns }: &Group, bins: Tensor<4>) -> Tensor<4> {
        let (examples, length, period) = (bins.dims()[0], turns.len() / 2, self.bank.period);
        let bands = gains.blank([examples, *channels, length, 2]);
        let (client, groups, group) = gains.grid(bands.len() / 2);
        let [bins, all, out] = [&Buffer::of(&bins), gains, &bands].map(Buffer::argument);
        filter::launch(client, groups, group, bins, all, out, *channels, length);

        let spectra = transform(transform(bands, length, turns, 1.0, 0.0), length, turns, -1.0, f32::MIN);
        let locked = gains.blank([examples, *channels, period, 2]);
        let (client, groups, group) = gains.grid(locked.len() / 2);
        let [spectra, locking, out] = [&spectra, &self.locking, &locked].map(Buffer::argument);
        low_pass::launch(client, groups, group, spectra, locking, out, length, period);
        locked.tensor()
    }
}

/// The cochleagrams of sounds of one length, by `[example, channel, time, ear]`.
pub(in crate::listener) fn transduce(sounds: &[Spectrum], device: &Device) -> Tensor<4> {
    let (plan, kept) = (Plan::shared(&sounds[0].bank, device), &sounds[0].kept);
    let mut bins = vec![[0.0; 4]; sounds.len() * plan.reach];
    for (row, Spectrum { bins, .. }) in bins.chunks_mut(plan.reach).zip(sounds) {
        let scale = (bins.len() as f32).recip();
        let sides = bins[1..bins.len().div_ceil(2)].iter().zip(bins.iter().rev());
        for (both, (positive, negative)) in row[1..].iter_mut().zip(sides) {
            *both = bytemuck::cast([positive * scale, negative * scale]);
        }
    }
    let bins = device.tensor(bins.into_flattened(), [sounds.len(), plan.reach, 2, 2]);

    let through = |group: &Group| {
        let at_once = (LARGEST / (group.channels * group.turns.len())).max(1);
        let lot = |first: usize| {
            plan.rectified(group, bins.clone().narrow(0, first, at_once.min(sounds.len() - first)))
        };
        Tensor::cat((0..sounds.len()).step_by(at_once).map(lot).collect(), 0)
    };
    let spectra = Tensor::cat(plan.groups.iter().map(through).collect(), 1);
    let nerve = transform(Buffer::of(&spectra), plan.bank.period, &plan.groups[0].turns, 1.0, 0.0);
    nerve.tensor::<1>().reshape(spectra.dims()).narrow(2, kept.start, kept.len()).powf_scalar(EXPONENT)
}

/// Writes the spectrum of each example in each channel.
#[cube(launch)]
fn filter(bins: &[f32], gains: &[f32], out: &mut [f32], channels: usize, length: usize) {
    if 2 * ABSOLUTE_POS < out.len() {
        let (row, place, reach) = (ABSOLUTE_POS / length, ABSOLUTE_POS % length, gains.len() / 2 / channels);
        let (is_negative, bin) = (2 * place > length, place.min(length - place));
        let mut re = 0.0f32;
        let mut im = 0.0f32;
        if bin < reach {
            let own = 4 * (row / channels * reach + bin) + select(is_negative, 2usize, 0usize);
            let gain = 2 * (row % channels * reach + bin);
            let (cos, sin) = (gains[gain], select(is_negative, -gains[gain + 1], gains[gain + 1]));
            re = bins[own] * cos - bins[own + 1] * sin;
            im = bins[own] * sin + bins[own + 1] * cos;
        }
        out[2 * ABSOLUTE_POS] = re;
        out[2 * ABSOLUTE_POS + 1] = im;
    }
}

/// Cuts spectra of `length` bins down to `period`.
#[cube(launch)]
fn low_pass(spectra: &[f32], locking: &[f32], out: &mut [f32], length: usize, period: usize) {
    if 2 * ABSOLUTE_POS < out.len() {
        let (row, place) = (ABSOLUTE_POS / period, ABSOLUTE_POS % period);
        let bin = place.min(period - place);
        let own = 2 * (row * length + select(bin == place, bin, length - bin));
        let gain =
            select(bin < locking.len(), locking[bin.min(locking.len() - 1)], 0.0) / f32::cast_from(length);
        out[2 * ABSOLUTE_POS] = spectra[own] * gain;
        out[2 * ABSOLUTE_POS + 1] = spectra[own + 1] * gain;
    }
}
