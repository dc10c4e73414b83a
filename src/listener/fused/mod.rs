//! Fused, channels-last operations for burn's CPU backend, with their gradients.
//!
//! burn's stock layers make a pass over memory for each step and take several times as long.
//! The tests hold these to the stock layers' results.

/// Updates each element of a row from the same elements of others, sixteen at a time.
/// Rows are as short as a layer's filters, and a plain loop only vectorises long ones.
macro_rules! in_lanes {
    ($row:expr, [$($source:expr),*], |$out:ident $(, $value:ident)*| $update:expr) => {{
        let (vectors, rest) = $row.as_chunks_mut::<16>();
        let done = 16 * vectors.len();
        for (index, vector) in vectors.iter_mut().enumerate() {
            let ($($value,)*) = ($($source.as_chunks::<16>().0[index],)*);
            let mut lanes = *vector;
            for (lane, $out) in lanes.iter_mut().enumerate() {
                $(let $value = $value[lane];)*
                $update;
            }
            *vector = lanes;
        }
        for (lane, $out) in rest.iter_mut().enumerate() {
            let ($($value,)*) = ($($source[done + lane],)*);
            $update;
        }
    }};
}

mod conv;
mod norm;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Tensor, TensorData};
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};
use rayon::prelude::*;

use conv::Convolution;
pub use conv::Window;
use norm::Norm;

/// Convolves `[batch, height, width, depth]` with `[kernel height × width × depth, filters]`,
/// without padding, and max-pools the result.
pub fn conv(input: Tensor<4>, weights: Tensor<2>, window: Window) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::conv_pool(input.into_dispatch(), weights.into_dispatch(), window))
}

/// The mean and variance of each filter, as two rows. No gradient flows through them.
pub fn moments(input: &Tensor<4>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::filter_moments(input.clone().without_autodiff().into_dispatch()))
}

/// Batch normalisation, then ReLU. The gradient takes `moments` to be those of `input`.
pub fn norm_relu(input: Tensor<4>, scale: Tensor<2>, shift: Tensor<2>, moments: Tensor<2>) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::norm_relu(
        input.into_dispatch(),
        scale.into_dispatch(),
        shift.into_dispatch(),
        moments.into_dispatch(),
    ))
}

#[backend_extension(Flex, Autodiff)]
trait Fused: Backend {
    fn conv_pool(input: FloatTensor<Self>, weights: FloatTensor<Self>, window: Window) -> FloatTensor<Self>;
    fn filter_moments(input: FloatTensor<Self>) -> FloatTensor<Self>;
    fn norm_relu(
        input: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        moments: FloatTensor<Self>,
    ) -> FloatTensor<Self>;
}

/// A buffer that all cores help to clear, since a batch's activity runs to many megabytes.
fn zeros(length: usize) -> Vec<f32> {
    (0..length).into_par_iter().with_min_len(1 << 17).map(|_| 0.0).collect()
}

type Cpu = FloatTensor<Flex>;

/// A tensor whose values lie in order.
#[derive(Debug, Clone)]
struct Dense(Cpu);

impl Dense {
    fn new(tensor: &Cpu) -> Self {
        Self(tensor.to_contiguous())
    }

    fn values(&self) -> &[f32] {
        self.0.as_slice().expect("it was made contiguous")
    }

    fn filters(&self) -> usize {
        self.0.shape()[self.0.rank() - 1]
    }

    /// A tensor of the same shape.
    fn holding(&self, values: Vec<f32>) -> Cpu {
        Cpu::from_data(TensorData::new(values, self.0.shape()))
    }
}

/// A convolution's operands, and which member of each pool won.
#[derive(Debug, Clone)]
struct ConvState {
    input: Dense,
    weights: Dense,
    convolution: Arc<Convolution>,
    winners: Arc<Vec<u8>>,
}

fn convolve(input: &Cpu, weights: &Cpu, window: Window, training: bool) -> (ConvState, Cpu) {
    let (input, weights) = (Dense::new(input), Dense::new(weights));
    let convolution = Convolution::new(input.0.shape().dims(), weights.filters(), window);
    let (values, winners) = convolution.forward(input.values(), weights.values(), training);
    let output = Cpu::from_data(TensorData::new(values, convolution.output));
    (ConvState { input, weights, convolution: convolution.into(), winners: winners.into() }, output)
}

fn norm_of(scale: &Cpu, shift: &Cpu, moments: &Cpu) -> Norm {
    Norm::new(Dense::new(scale).values(), Dense::new(shift).values(), Dense::new(moments).values())
}

impl Fused for Flex {
    fn conv_pool(input: Cpu, weights: Cpu, window: Window) -> Cpu {
        convolve(&input, &weights, window, false).1
    }

    fn filter_moments(input: Cpu) -> Cpu {
        let input = Dense::new(&input);
        Cpu::from_data(TensorData::new(norm::moments(input.values(), input.filters()), [2, input.filters()]))
    }

    fn norm_relu(input: Cpu, scale: Cpu, shift: Cpu, moments: Cpu) -> Cpu {
        let input = Dense::new(&input);
        input.holding(norm_of(&scale, &shift, &moments).forward(input.values()))
    }
}

#[derive(Debug)]
struct ConvBackward;

impl Backward<Flex, 2> for ConvBackward {
    type State = ConvState;

    fn backward(self, ops: Ops<ConvState, 2>, grads: &mut Gradients, _: &mut Checkpointer) {
        let ConvState { input, weights, convolution, winners } = ops.state;
        let slope = Dense::new(&grads.consume::<Flex>(&ops.node));
        if let Some(node) = &ops.parents[0] {
            grads.register::<Flex>(
                node.id,
                input.holding(convolution.input_gradient(weights.values(), slope.values(), &winners)),
            );
        }
        if let Some(node) = &ops.parents[1] {
            grads.register::<Flex>(
                node.id,
                weights.holding(convolution.weight_gradient(input.values(), slope.values(), &winners)),
            );
        }
    }
}

#[derive(Debug)]
struct NormBackward;

impl Backward<Flex, 3> for NormBackward {
    type State = (Dense, Norm);

    fn backward(self, ops: Ops<Self::State, 3>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (input, norm) = ops.state;
        let slope = Dense::new(&grads.consume::<Flex>(&ops.node));
        let [to_input, to_scale, to_shift] = norm.backward(input.values(), slope.values());
        let row = |values| Cpu::from_data(TensorData::new(values, [1, input.filters()]));
        for (parent, gradient) in
            ops.parents.into_iter().zip([input.holding(to_input), row(to_scale), row(to_shift)])
        {
            if let Some(node) = parent {
                grads.register::<Flex>(node.id, gradient);
            }
        }
    }
}

impl<C: CheckpointStrategy> Fused for Autodiff<Flex, C> {
    fn conv_pool(input: FloatTensor<Self>, weights: FloatTensor<Self>, window: Window) -> FloatTensor<Self> {
        let (state, output) = convolve(input.primitive(), weights.primitive(), window, true);
        match ConvBackward.prepare::<C>([input.node(), weights.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(state, output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }

    fn filter_moments(input: FloatTensor<Self>) -> FloatTensor<Self> {
        FloatTensor::<Self>::new(Flex::filter_moments(input.into_primitive()))
    }

    fn norm_relu(
        input: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        moments: FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        let dense = Dense::new(input.primitive());
        let norm = norm_of(scale.primitive(), shift.primitive(), moments.primitive());
        let output = dense.holding(norm.forward(dense.values()));
        match NormBackward.prepare::<C>([input.node(), scale.node(), shift.node()]).compute_bound().stateful()
        {
            OpsKind::Tracked(step) => step.finish((dense, norm), output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}
