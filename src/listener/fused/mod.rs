//! Fused, channels-last layers for burn's CPU backend.
//!
//! burn's stock layers make a pass over memory for each step and take several times as long.
//! The tests hold these to the stock layers' results.

mod backward;
mod forward;
mod geometry;
mod norm;
mod operations;
mod spectral;
#[cfg(test)]
mod tests;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Dispatch, Flex, TensorMetadata};
use burn::tensor::{Tensor, TensorData};

use super::device::values;
use super::stage::{Normaliser, Window};
use forward::Filters;
use norm::Norm;
use operations::Fused;
use spectral::Spectral;

type Cpu = FloatTensor<Flex>;

/// A tensor whose values lie in order.
#[derive(Debug, Clone)]
struct Dense(Cpu);

impl Dense {
    fn new(tensor: &Cpu) -> Self {
        Self(tensor.to_contiguous())
    }

    fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        Self::new(&tensor.clone().without_autodiff().try_into_primitive::<Flex>().expect("it is on the CPU"))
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

/// Convolves `[batch, height, width, depth]` with `[kernel height × width × depth, filters]`, and
/// max-pools the result. If `narrow`, it and its input's gradient are products of 16-bit integers.
pub(super) fn conv(input: Tensor<4>, weights: Tensor<2>, window: Window, narrow: bool) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::conv_pool(input.into_dispatch(), weights.into_dispatch(), window, narrow))
}

fn norm(Normaliser { scale, shift, moments, bias }: &Normaliser<Tensor<2>>) -> Norm {
    let [scale, shift, moments] = &[*scale, *shift, *moments].map(values);
    Norm::new(Normaliser { scale, shift, moments, bias: bias.map(values).as_ref() })
}

/// Normalises by the batch's own moments, and returns those too.
pub(super) fn normalise(input: Tensor<4>, normaliser: Normaliser<Tensor<2>>) -> (Tensor<4>, Tensor<2>) {
    let (filters, Normaliser { scale, shift, bias, .. }) = (input.dims()[3], normaliser);
    let measured = norm::moments(Dense::of(&input).values(), filters, bias.map(values).as_deref());
    let moments = Tensor::from_primitive::<Flex>(Cpu::from_data(TensorData::new(measured, [2, filters])));
    let norm = norm(&Normaliser { scale, shift, moments: &moments, bias });
    let bias = bias.cloned().unwrap_or_else(|| shift.zeros_like());
    let [scale, shift, bias] = [scale.clone(), shift.clone(), bias].map(Tensor::into_dispatch);
    (Tensor::from_dispatch(Dispatch::normalise(input.into_dispatch(), scale, shift, bias, norm)), moments)
}

/// A trained layer, laid out once for all that it will hear.
pub(super) struct Ready {
    method: Method,
    norm: Option<Norm>,
}

enum Method {
    Direct(Filters),
    Spectral(Spectral),
}

impl Ready {
    pub fn new(
        weights: &Tensor<2>,
        window: Window,
        normaliser: Option<Normaliser<Tensor<2>>>,
        narrow: bool,
    ) -> Self {
        let weights = Dense::of(weights);
        let (values, filters) = (weights.values(), weights.filters());
        let method = match Spectral::new(values, filters, window, if narrow { 2.0 } else { 1.0 }) {
            Some(spectral) => Method::Spectral(spectral),
            None => Method::Direct(Filters::new(values, filters, window, narrow)),
        };
        Self { method, norm: normaliser.as_ref().map(norm) }
    }

    pub fn apply(&self, input: Tensor<4>) -> Tensor<4> {
        let finish = |cells: &mut [f32]| self.norm.iter().for_each(|norm| norm.apply(cells));
        let (shape, input) = (input.dims(), Dense::of(&input));
        let (values, shape) = match &self.method {
            Method::Spectral(spectral) => spectral.convolve(input.values(), shape, &finish),
            Method::Direct(filters) => {
                let pooled = filters.convolve(input.values(), shape, false, &finish);
                (pooled.values, pooled.shape)
            }
        };
        Tensor::from_primitive::<Flex>(Cpu::from_data(TensorData::new(values, shape)))
    }
}
