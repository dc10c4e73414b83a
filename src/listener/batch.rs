//! Sounds as a network is given them.

use burn::tensor::Tensor;

use super::device::Device;
use crate::compute::{in_parts, peak, vectorised};
use crate::ear::Spectrum;

/// Cochleagrams of equal length, each divided by its own maximum.
#[derive(Clone)]
pub struct Batch(pub(super) Tensor<4>);

impl Batch {
    /// Takes sounds of one length through the rest of one ear, and to the device.
    pub fn new(sounds: &[Spectrum], device: &Device) -> Self {
        // A card has no fibres, so that their spikes are the same on every device.
        #[cfg(feature = "graphics")]
        if !device.is_cpu() && sounds[0].fibres.is_none() {
            let nerve = super::card::transduce(sounds, device);
            let peaks = nerve.clone().max_dim(1).max_dim(2).max_dim(3);
            return Self(nerve / peaks.clamp_min(f32::MIN_POSITIVE));
        }
        let [channels, samples, ears] = sounds[0].shape();
        let fill = |index: usize, out: &mut [f32]| {
            sounds[index].transduce(out);
            let scale = peak(out).max(f32::MIN_POSITIVE).recip();
            vectorised(
                #[inline(always)]
                || out.iter_mut().for_each(|value| *value *= scale),
            );
        };
        let (values, _) = in_parts(sounds.len() * channels * samples * ears, channels * samples * ears, fill);
        Self(device.tensor(values, [sounds.len(), channels, samples, ears]))
    }

    /// These sounds, and then the same with the ears exchanged.
    pub fn with_mirror_images(self, device: &Device) -> Self {
        if !device.is_cpu() {
            return Self(Tensor::cat(vec![self.0.clone(), self.0.flip([3])], 0));
        }
        let ([count, channels, samples, ears], data) = (self.0.dims(), self.0.into_data());
        let (own, each): (&[f32], _) =
            (data.as_slice().expect("tensors hold f32"), channels * samples * ears);
        let fill = |index: usize, out: &mut [f32]| {
            out.copy_from_slice(&own[index % count * each..][..each]);
            if index >= count {
                out.as_chunks_mut().0.iter_mut().for_each(|[left, right]| std::mem::swap(left, right));
            }
        };
        Self(device.tensor(in_parts(2 * own.len(), each, fill).0, [2 * count, channels, samples, ears]))
    }

    /// By `[example, channel, time, ear]`.
    pub fn values(&self) -> Vec<f32> {
        super::device::values(&self.0)
    }
}
