//! One batch's way forwards and backwards through a network.

use burn::tensor::Tensor;
use rand::RngExt;

use super::batch::Batch;
use super::device::values;
use super::head::{Teacher, Truth};
use super::network::{Network, Part};
use super::pass::through;
use super::stage::{Normaliser, Role, Stage};
use crate::key::Key;

pub(super) struct Lesson<'a> {
    pub network: &'a Network,
    pub batch: &'a Batch,
    pub teacher: &'a Teacher,
    pub truths: &'a [Truth],
    /// How many stages, from the first, do not learn.
    pub fixed: usize,
    pub dropout: Key,
    /// Whether only the pools' outputs are kept, and the rest is computed again on the way back.
    pub checkpointing: bool,
}

impl Lesson<'_> {
    /// The loss, and what each matrix moves towards, if it moves: its gradient, or the batch's moments.
    pub fn study(&self) -> (f32, Vec<Option<Tensor<2>>>) {
        let parts = self.network.parts();
        let (fixed, learning) = parts.split_at(self.fixed);
        let segments: Vec<_> =
            learning.split_inclusive(|part| self.checkpointing && part.stage.window().pooled() > 1).collect();
        let (features, fixed_moments) = self.forward(fixed, self.batch.0.clone());
        let mut inputs = vec![features];
        for (index, segment) in segments[..segments.len() - 1].iter().enumerate() {
            inputs.push(self.forward(segment, inputs[index].clone()).0);
        }

        let (mut loss, mut slope, mut all) = (0.0, None::<Tensor<4>>, Vec::new());
        for segment in segments.into_iter().rev() {
            let input = inputs.pop().expect("each segment has an input");
            let input = if inputs.is_empty() { input } else { input.autodiff().require_grad() };
            let tracked: Vec<_> = segment.iter().map(track).collect();
            let (output, moments) = self.forward(&tracked, input.clone());
            let above = slope.take().unwrap_or_else(|| {
                let (judged, slopes) = self.teacher.judge(&values(&output), self.truths);
                loss = judged;
                self.network.device.tensor(slopes, output.dims())
            });
            let mut gradients = (output * above).sum().backward();
            if !inputs.is_empty() {
                slope = input.grad_remove(&mut gradients);
            }
            all.splice(..0, targets(&tracked, moments, |matrix| matrix.grad_remove(&mut gradients)));
        }
        all.splice(..0, targets(fixed, fixed_moments, |_| None));
        (loss, all)
    }

    /// The output of these parts, and the moments that each block measured.
    fn forward(&self, parts: &[Part], mut activity: Tensor<4>) -> (Tensor<4>, Vec<Tensor<2>>) {
        let (device, mut moments) = (&self.network.device, Vec::new());
        for Part { index, stage, matrices } in parts {
            let conv = |input| device.conv(input, &matrices[0], stage.window(), true);
            activity = through(*stage, activity, |input| match *stage {
                Stage::Block { .. } => {
                    let (output, measured) = device.normalise(conv(input), Normaliser::of(matrices));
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

fn targets(
    parts: &[Part],
    moments: Vec<Tensor<2>>,
    mut gradient: impl FnMut(&Tensor<2>) -> Option<Tensor<2>>,
) -> Vec<Option<Tensor<2>>> {
    let mut moments = moments.into_iter();
    let matrices = parts.iter().flat_map(|part| part.stage.slots(0).into_iter().zip(&part.matrices));
    matrices
        .map(|(slot, matrix)| if slot.role == Role::Moments { moments.next() } else { gradient(matrix) })
        .collect()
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
