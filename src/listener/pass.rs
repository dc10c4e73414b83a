//! What each stage does to activity, which is `[example, channel, time, filter]`.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use super::device::{Device, Layers};
use super::fused;
use super::stage::{Normaliser, Stage, Window};
#[cfg(feature = "graphics")]
use super::{card, stock};

/// Passes activity through a stage. `weigh` applies the stage's matrices, or its dropout.
pub(super) fn through(
    stage: Stage,
    activity: Tensor<4>,
    weigh: impl FnOnce(Tensor<4>) -> Tensor<4>,
) -> Tensor<4> {
    let [batch, height, time, filters] = activity.dims();
    let features = height * filters;
    let by_frame = |activity: Tensor<4>| activity.swap_dims(1, 2).reshape([batch, 1, time, features]);
    match stage {
        Stage::Block { .. } | Stage::Dropout { .. } | Stage::Head { .. } => weigh(activity),
        Stage::Attend { heads, .. } => {
            let frames = by_frame(activity);
            let attention = softmax(weigh(frames.clone()), 2).reshape([batch, time, heads, 1]);
            let weighted = frames.reshape([batch, time, heads, features / heads]) * attention;
            weighted.sum_dim(1).reshape([batch, 1, 1, features])
        }
        Stage::Strongest => by_frame(activity).max_dim(2),
        Stage::Unroll => activity.reshape([batch, 1, 1, time * features]),
    }
}

impl Device {
    #[cfg_attr(not(feature = "graphics"), expect(unused_variables))]
    pub(super) fn conv(
        &self,
        input: Tensor<4>,
        weights: &Tensor<2>,
        window: Window,
        learning: bool,
    ) -> Tensor<4> {
        match self.layers {
            Layers::Fused { narrow } => fused::conv(input, weights.clone(), window, narrow),
            #[cfg(feature = "graphics")]
            Layers::Card { half: true } if learning => stock::conv(input, weights.clone(), window, true),
            #[cfg(feature = "graphics")]
            Layers::Card { .. } => stock::pool(card::conv(input, weights, window), window),
        }
    }

    /// Normalises by the batch's own moments, and returns those too.
    pub(super) fn normalise(
        &self,
        input: Tensor<4>,
        normaliser: Normaliser<Tensor<2>>,
    ) -> (Tensor<4>, Tensor<2>) {
        match self.layers {
            Layers::Fused { .. } => fused::normalise(input, normaliser),
            #[cfg(feature = "graphics")]
            Layers::Card { .. } => card::normalise(input, normaliser, true),
        }
    }

    /// The product of each pair of matrices.
    pub(super) fn product(&self, left: &Tensor<3>, right: &Tensor<3>) -> Tensor<3> {
        match self.layers {
            Layers::Fused { .. } => left.clone().matmul(right.clone()),
            #[cfg(feature = "graphics")]
            Layers::Card { .. } => card::product(left, right),
        }
    }
}
