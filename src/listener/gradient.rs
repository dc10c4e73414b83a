//! One batch's way forwards and backwards through a network.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use rand::RngExt;

use super::batch::Batch;
use super::network::{Network, Part};
use super::pass::through;
use super::stage::{Normaliser, Role, Stage};
use super::{fused, stock};
use crate::key::Key;

pub(super) struct Lesson<'a> {
    pub network: &'a Network,
    pub batch: &'a Batch,
    /// For each example, the probability that each class should have.
    pub labels: Tensor<2>,
    pub dropout: Key,
    /// Whether only the pools' outputs are kept, and the rest is computed again on the way back.
    pub checkpointing: bool,
}

impl Lesson<'_> {
    /// The cross-entropy, and what each matrix moves towards: its gradient, or the batch's moments.
    pub fn study(&self) -> (Tensor<1>, Vec<Tensor<2>>) {
        let parts = self.network.parts();
        let segments: Vec<_> =
            parts.split_inclusive(|part| self.checkpointing && part.stage.window().pooled() > 1).collect();
        let mut inputs = vec![self.batch.0.clone()];
        for (index, segment) in segments[..segments.len() - 1].iter().enumerate() {
            inputs.push(self.forward(segment, inputs[index].clone()).0);
        }

        let (mut loss, mut slope, mut targets) = (None, None::<Tensor<4>>, Vec::new());
        for segment in segments.into_iter().rev() {
            let input = inputs.pop().expect("each segment has an input");
            let input = if inputs.is_empty() { input } else { input.autodiff().require_grad() };
            let tracked: Vec<_> = segment.iter().map(track).collect();
            let (output, moments) = self.forward(&tracked, input.clone());
            let objective = match slope.take() {
                Some(slope) => (output * slope).sum(),
                None => loss.insert(self.cross_entropy(output)).clone(),
            };
            let (mut gradients, mut moments) = (objective.backward(), moments.into_iter());
            if !inputs.is_empty() {
                slope = input.grad_remove(&mut gradients);
            }
            let matrices =
                tracked.iter().flat_map(|part| part.stage.slots(0).into_iter().zip(&part.matrices));
            let own = matrices.map(|(slot, matrix)| match slot.role {
                Role::Moments => moments.next().expect("each block measured its batch"),
                _ => matrix.grad_remove(&mut gradients).expect("each matrix bears on the loss"),
            });
            targets.splice(..0, own);
        }
        (loss.expect("there is a last segment"), targets)
    }

    fn cross_entropy(&self, logits: Tensor<4>) -> Tensor<1> {
        (log_softmax(logits.flatten(1, 3), 1) * self.labels.clone()).sum() / -(self.labels.dims()[0] as f32)
    }

    /// The output of these parts, and the moments that each block measured.
    fn forward(&self, parts: &[Part], mut activity: Tensor<4>) -> (Tensor<4>, Vec<Tensor<2>>) {
        let (device, mut moments) = (&self.network.device, Vec::new());
        for Part { index, stage, matrices } in parts {
            let conv = |input| device.conv(input, &matrices[0], stage.window(), true);
            activity = through(*stage, activity, |input| match *stage {
                Stage::Block { .. } => {
                    let (pooled, normaliser) = (conv(input), Normaliser::of(matrices));
                    let (output, measured) = if device.is_cpu() {
                        fused::normalise(pooled, normaliser)
                    } else {
                        stock::normalise(pooled, normaliser, true)
                    };
                    moments.push(measured);
                    output
                }
                Stage::Dropout { share } => {
                    let (mut generator, shape) = (self.dropout.nth(*index).generator(), input.dims());
                    let keep =
                        |_| if generator.random_bool(share) { 0.0 } else { (1.0 - share as f32).recip() };
                    input * device.tensor((0..shape.iter().product()).map(keep).collect(), shape)
                }
                Stage::Head { .. } => conv(input) + matrices[1].clone().unsqueeze(),
                _ => conv(input),
            });
        }
        (activity, moments)
    }
}

fn track(part: &Part) -> Part {
    let matrices = part.stage.slots(0).into_iter().zip(part.matrices.iter().cloned());
    let tracked =
        matrices.map(
            |(slot, matrix)| {
                if slot.role == Role::Moments { matrix } else { matrix.autodiff().require_grad() }
            },
        );
    Part { matrices: tracked.collect(), ..*part }
}
