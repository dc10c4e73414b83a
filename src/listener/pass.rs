//! What each stage does to activity, which is `[example, channel, time, filter]`.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use super::device::{Device, Layers};
use super::stage::{Stage, Window};
use super::{fused, stock};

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
    pub(super) fn conv(
        &self,
        input: Tensor<4>,
        weights: &Tensor<2>,
        window: Window,
        learning: bool,
    ) -> Tensor<4> {
        match self.layers {
            Layers::Fused { narrow } => fused::conv(input, weights.clone(), window, narrow),
            Layers::Stock { half } => stock::conv(input, weights.clone(), window, half && learning),
        }
    }
}
