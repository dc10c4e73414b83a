//! The fused layers as operations that burn can differentiate.

use std::sync::Arc;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Flex, TensorMetadata, backend_extension};
use burn::tensor::TensorData;
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};

use super::forward::Filters;
use super::geometry::Geometry;
use super::norm::{Norm, NormGradients};
use super::{Cpu, Dense, backward};
use crate::listener::stage::Window;

#[backend_extension(Flex, Autodiff)]
pub(super) trait Fused: Backend {
    fn conv_pool(
        input: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        window: Window,
        narrow: bool,
    ) -> FloatTensor<Self>;

    /// `norm` holds the values of the other operands, which are here to receive their gradients.
    fn normalise(
        input: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        norm: Norm,
    ) -> FloatTensor<Self>;
}

/// A convolution's operands, and which member of each pool won.
#[derive(Debug, Clone)]
struct ConvState {
    input: Dense,
    weights: Dense,
    window: Window,
    narrow: bool,
    winners: Arc<Vec<u8>>,
}

fn convolve(input: &Cpu, weights: &Cpu, window: Window, narrow: bool, learning: bool) -> (ConvState, Cpu) {
    let (input, weights) = (Dense::new(input), Dense::new(weights));
    let filters = Filters::new(weights.values(), weights.filters(), window, narrow);
    let pooled = filters.convolve(input.values(), input.0.shape().dims(), learning, &|_| {});
    let output = Cpu::from_data(TensorData::new(pooled.values, pooled.shape));
    (ConvState { input, weights, window, narrow, winners: pooled.winners.into() }, output)
}

impl Fused for Flex {
    fn conv_pool(input: Cpu, weights: Cpu, window: Window, narrow: bool) -> Cpu {
        convolve(&input, &weights, window, narrow, false).1
    }

    fn normalise(input: Cpu, _: Cpu, _: Cpu, _: Cpu, norm: Norm) -> Cpu {
        let input = Dense::new(&input);
        input.holding(norm.forward(input.values()))
    }
}

#[derive(Debug)]
struct ConvBackward;

impl Backward<Flex, 2> for ConvBackward {
    type State = ConvState;

    fn backward(self, ops: Ops<ConvState, 2>, grads: &mut Gradients, _: &mut Checkpointer) {
        let ConvState { input, weights, window, narrow, winners } = ops.state;
        let slope = Dense::new(&grads.consume::<Flex>(&ops.node));
        let geometry = Geometry::new(input.0.shape().dims(), weights.filters(), window);
        let backward = backward::Backward { geometry: &geometry, slope: slope.values(), winners: &winners };
        if let Some(node) = &ops.parents[1] {
            grads.register::<Flex>(node.id, weights.holding(backward.weight_gradient(input.values())));
        }
        if let Some(node) = &ops.parents[0] {
            // Freed first, so that its gradient can take its place.
            let shape = { input }.0.shape();
            let gradient = backward.input_gradient(weights.values(), narrow);
            grads.register::<Flex>(node.id, Cpu::from_data(TensorData::new(gradient, shape)));
        }
    }
}

#[derive(Debug)]
struct NormBackward;

impl Backward<Flex, 4> for NormBackward {
    type State = (Dense, Norm);

    fn backward(self, ops: Ops<Self::State, 4>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (input, norm) = ops.state;
        let mut slope = grads.consume::<Flex>(&ops.node).into_data();
        let values = slope.as_mut_slice().expect("tensors hold f32");
        let NormGradients { scale, shift, bias } = norm.backward(input.values(), values);
        let rows = [scale, shift, bias].map(|values| TensorData::new(values, [1, input.filters()]));
        for (parent, gradient) in ops.parents.into_iter().zip([slope].into_iter().chain(rows)) {
            if let Some(node) = parent {
                grads.register::<Flex>(node.id, Cpu::from_data(gradient));
            }
        }
    }
}

impl<C: CheckpointStrategy> Fused for Autodiff<Flex, C> {
    fn conv_pool(
        input: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        window: Window,
        narrow: bool,
    ) -> FloatTensor<Self> {
        let (state, output) = convolve(input.primitive(), weights.primitive(), window, narrow, true);
        match ConvBackward.prepare::<C>([input.node(), weights.node()]).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(state, output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }

    fn normalise(
        input: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        norm: Norm,
    ) -> FloatTensor<Self> {
        let dense = Dense::new(input.primitive());
        let output = dense.holding(norm.forward(dense.values()));
        let parents = [input.node(), scale.node(), shift.node(), bias.node()];
        match NormBackward.prepare::<C>(parents).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((dense, norm), output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}
