//! Convolution and pooling by burn's own operations. Activity is channels last.

use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{FloatDType, Tensor};

use super::stage::Window;

/// As [`super::fused::conv`]. If `half`, a kernel that slides works in bfloat16.
pub(super) fn conv(input: Tensor<4>, weights: Tensor<2>, window: Window, half: bool) -> Tensor<4> {
    let ([batch, height, width, depth], filters) = (input.dims(), weights.dims()[1]);
    if [window.kernel, window.stride, window.pool] == [[1, 1]; 3] {
        return input.flatten(0, 2).matmul(weights).reshape([batch, height, width, filters]);
    }
    let kernel = weights.reshape([window.kernel[0], window.kernel[1], depth, filters]);
    let precision = if half { FloatDType::BF16 } else { FloatDType::F32 };
    let convolved = conv2d(
        input.cast(precision).permute([0, 3, 1, 2]),
        kernel.cast(precision).permute([3, 2, 0, 1]),
        None,
        ConvOptions::new_with_padding(window.stride, [window.padding(), (0, 0)], [1, 1], 1),
    );
    pool(convolved.permute([0, 2, 3, 1]), window).cast(FloatDType::F32)
}

pub(super) fn pool(input: Tensor<4>, window: Window) -> Tensor<4> {
    if window.pooled() == 1 {
        return input;
    }
    max_pool2d(input.permute([0, 3, 1, 2]), MaxPoolOptions::new(window.pool)).permute([0, 2, 3, 1])
}
