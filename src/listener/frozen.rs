//! A network that has stopped learning, and the way from cochleagrams to maps.

use std::sync::Arc;

use burn::tensor::Tensor;
use ndarray::Array3;
use rayon::prelude::*;

use super::architecture::{Architecture, Attention};
use super::batch::Batch;
use super::device::{Device, Layers, values};
use super::fused::Ready;
use super::network::{Network, Part};
use super::pass::through;
use super::stage::{Normaliser, Stage};

/// Seconds of sound that keep a graphics card, or a large dense layer, busy.
const COMPANY: f64 = 16.0;

pub struct Frozen {
    pub architecture: Arc<Architecture>,
    device: Device,
    /// On the CPU, what is ready takes the place of the weights.
    steps: Vec<(Part, Option<Ready>)>,
}

impl Network {
    pub fn freeze(self) -> Frozen {
        let step = |mut part: Part| match self.device.layers {
            Layers::Fused { narrow } if !part.matrices.is_empty() => {
                let normaliser =
                    matches!(part.stage, Stage::Block { .. }).then(|| Normaliser::of(&part.matrices));
                let ready = Ready::new(&part.matrices[0], part.stage.window(), normaliser, narrow);
                part.matrices.remove(0);
                (part, Some(ready))
            }
            _ => (part, None),
        };
        let steps = self.parts().into_iter().map(step).collect();
        Frozen { architecture: self.architecture, device: self.device, steps }
    }
}

impl Frozen {
    /// How many sounds of this duration it hears best together. No answer depends on it.
    pub fn company(&self, seconds: f64) -> usize {
        let alone = self.device.is_cpu() && matches!(self.architecture.attention(), Attention::AtLeast(_));
        if alone { 1 } else { (COMPANY / seconds).max(1.0) as usize }
    }

    /// For each cochleagram in turn, its map over the head's directions.
    pub fn hear(&self, Batch(batch): &Batch) -> Vec<f32> {
        let trunk = self.steps.iter().position(|(part, _)| part.stage.ends_time()).map_or(0, |last| last + 1);
        let (trunk, rest) = self.steps.split_at(trunk);
        let features = if self.device.is_cpu() && batch.dims()[0] > 1 {
            // One example's activity stays in cache, where a batch's would not.
            let one = |example: usize| self.pass(trunk, batch.clone().narrow(0, example, 1));
            Tensor::cat((0..batch.dims()[0]).into_par_iter().map(one).collect(), 0)
        } else {
            self.pass(trunk, batch.clone())
        };
        let Architecture { head, output, .. } = &*self.architecture;
        let outputs = values(&self.pass(rest, features));
        outputs.chunks(output.width(head.len())).flat_map(|outputs| output.map(outputs, head)).collect()
    }

    /// For one sound, its input and then the output of each layer, by `[channel, time, filter]`.
    pub fn activations(&self, Batch(batch): &Batch) -> Vec<(String, Array3<f32>)> {
        let mut layers = vec![("input".to_string(), batch.clone())];
        for step in self.steps.iter().filter(|step| !matches!(step.0.stage, Stage::Dropout { .. })) {
            let activity = self.pass(std::slice::from_ref(step), layers[layers.len() - 1].1.clone());
            layers.push((format!("{}_{}", layers.len(), step.0.stage.name()), activity));
        }
        let array = |activity: Tensor<4>| {
            let [_, channels, time, filters] = activity.dims();
            Array3::from_shape_vec([channels, time, filters], values(&activity)).expect("there is one sound")
        };
        layers.into_iter().map(|(name, activity)| (name, array(activity))).collect()
    }

    fn pass(&self, steps: &[(Part, Option<Ready>)], activity: Tensor<4>) -> Tensor<4> {
        steps.iter().fold(activity, |activity, (Part { stage, matrices, .. }, ready)| {
            through(*stage, activity, |input| {
                let output = match (ready, matrices.first()) {
                    (Some(ready), _) => ready.apply(input),
                    (None, Some(weights)) => self.device.conv(input, weights, stage.window(), false),
                    (None, None) => input,
                };
                match (stage, matrices.last()) {
                    #[cfg(feature = "graphics")]
                    (Stage::Block { .. }, _) if ready.is_none() => {
                        super::card::normalise(output, Normaliser::of(matrices), false).0
                    }
                    (Stage::Head { .. }, Some(shift)) => output + shift.clone().unsqueeze(),
                    _ => output,
                }
            })
        })
    }
}
