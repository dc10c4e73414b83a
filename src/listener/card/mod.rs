//! The ear, the layers and the optimiser's step as kernels for graphics cards.
//!
//! Our networks are small, so these do in a few launches what takes burn many operations.
//! burn's own convolutions are matrix products only on tensor cores, which `gpu` does not reach.

mod adam;
mod conv;
mod derivative;
mod ear;
mod fourier;
mod norm;
mod product;
mod totals;

use burn::backend::Cube;
use burn::tensor::{DType, Tensor};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

pub(super) use adam::adam;
pub(super) use conv::conv;
pub(super) use ear::transduce;
pub(super) use norm::normalise;
pub(super) use product::product;

/// The threads of one group. Any card allows so many.
const THREADS: usize = 256;

/// A tensor whose values lie in order.
#[derive(Clone)]
struct Buffer(CubeTensor);

impl Buffer {
    fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        let tensor = tensor.clone().without_autodiff().try_into_primitive::<Cube>();
        Self(into_contiguous(tensor.expect("it is on a card")))
    }

    /// Room on the same card, for a kernel to fill.
    fn blank<const D: usize>(&self, shape: [usize; D]) -> Self {
        let CubeTensor { client, device, .. } = &self.0;
        Self(empty_device_contiguous_dtype(client.clone(), device.clone(), shape.into(), DType::F32))
    }

    fn len(&self) -> usize {
        self.0.meta.num_elements()
    }

    fn argument(&self) -> BufferArg {
        self.0.clone().into_buffer_arg()
    }

    fn tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Cube>(self.0)
    }

    /// How a kernel is launched on this card with at least so many threads.
    fn grid(&self, threads: usize) -> (&Client, CubeCount, CubeDim) {
        let (client, group) = (&self.0.client, CubeDim::new_1d(THREADS as u32));
        (client, cubecl::calculate_cube_count_elemwise(client, threads, group), group)
    }
}
