//! A network's matrices, and the way from cochleagrams to maps.

use std::sync::Arc;

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor, TensorData};
use rand::RngExt;
use rayon::prelude::*;

use super::architecture::{Architecture, Role, Stage};
use super::fused::{self, Window};
use crate::ear::Cochleagram;
use crate::key::Key;
use crate::product::vectorised;

/// Cochleagrams of equal length, each divided by its own maximum.
#[derive(Clone)]
pub struct Batch(Tensor<4>);

impl Batch {
    pub fn new(cochleagrams: &[Cochleagram]) -> Self {
        let (channels, samples, ears) = cochleagrams[0].dim();
        let mut values = vec![0.0; cochleagrams.len() * channels * samples * ears];
        values.par_chunks_mut(channels * samples * ears).zip(cochleagrams).for_each(|(out, cochleagram)| {
            let activity = cochleagram.as_slice().expect("cochleagrams are contiguous");
            vectorised(
                #[inline(always)]
                || {
                    // Floats that are not negative are in the same order as their bits, which vectorise.
                    let peak =
                        f32::from_bits(activity.iter().fold(0, |peak, value| value.to_bits().max(peak)));
                    let scale = if peak > 0.0 { peak.recip() } else { 0.0 };
                    out.iter_mut().zip(activity).for_each(|(out, value)| *out = value * scale);
                },
            );
        });
        Self(tensor(values, [cochleagrams.len(), channels, samples, ears]))
    }
}

/// One member of a listener.
#[derive(Clone)]
pub struct Network {
    pub architecture: Arc<Architecture>,
    /// One for each of the architecture's slots.
    pub(super) matrices: Vec<Tensor<2>>,
}

/// What a training pass needs, and what it leaves behind.
pub(super) struct Learning {
    pub dropout: Key,
    /// The batch's own moments, block by block.
    pub moments: Vec<Tensor<2>>,
}

pub(super) fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), &Device::flex())
}

pub(super) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

impl Network {
    /// An untrained network. Its weights come from `key`, since burn's generator depends on threads.
    pub fn random(architecture: Arc<Architecture>, key: Key) -> Self {
        let matrices = architecture.slots().into_iter().map(|slot| {
            let [rows, columns] = slot.shape;
            let (mut generator, bound) = (key.child(&slot.name).generator(), (rows as f32).sqrt().recip());
            let start = |index: usize| match slot.role {
                Role::Weights | Role::Readout => generator.random_range(-bound..bound),
                Role::Scale => 1.0,
                Role::Shift => 0.0,
                Role::Moments => (index / columns) as f32,
            };
            tensor((0..rows * columns).map(start).collect(), slot.shape)
        });
        Self { matrices: matrices.collect(), architecture }
    }

    /// For each cochleagram in turn, the probability of each of the head's directions.
    pub fn hear(&self, batch: &Batch) -> Vec<f32> {
        values(softmax(logits(&self.architecture, &self.matrices, batch, None), 1))
    }
}

pub(super) fn logits(
    architecture: &Architecture,
    matrices: &[Tensor<2>],
    batch: &Batch,
    mut learning: Option<&mut Learning>,
) -> Tensor<2> {
    let mut matrices = matrices.iter().cloned();
    let mut next = || matrices.next().expect("each slot has a matrix");
    let mut activity = batch.0.clone();
    for (index, stage) in architecture.stages().into_iter().enumerate() {
        activity = match stage {
            Stage::Block { window, .. } => {
                let pooled = fused::conv(activity, next(), window);
                let (scale, shift, mut moments) = (next(), next(), next());
                if let Some(learning) = &mut learning {
                    moments = fused::moments(&pooled);
                    learning.moments.push(moments.clone());
                }
                fused::norm_relu(pooled, scale, shift, moments)
            }
            Stage::Attend { heads, .. } => {
                let frames = by_frame(activity);
                let [batch, _, time, features] = frames.dims();
                let attention = softmax(fused::conv(frames.clone(), next(), Window::DENSE), 2);
                let weighted = frames.reshape([batch, time, heads, features / heads])
                    * attention.reshape([batch, time, heads, 1]);
                weighted.sum_dim(1).reshape([batch, 1, 1, features])
            }
            Stage::Strongest => by_frame(activity).max_dim(2),
            Stage::Dropout { share } => match &learning {
                Some(learning) => {
                    let (mut generator, shape) = (learning.dropout.nth(index).generator(), activity.dims());
                    let kept = (0..shape.iter().product()).map(|_| {
                        if generator.random_bool(share) { 0.0 } else { (1.0 - share as f32).recip() }
                    });
                    activity * tensor(kept.collect(), shape)
                }
                None => activity,
            },
            Stage::Head { .. } => fused::conv(activity, next(), Window::DENSE) + next().unsqueeze(),
        };
    }
    activity.flatten(1, 3)
}

/// Gathers all channels' filters into one row of features for each moment.
fn by_frame(activity: Tensor<4>) -> Tensor<4> {
    let [batch, height, time, filters] = activity.dims();
    activity.swap_dims(1, 2).reshape([batch, 1, time, height * filters])
}
