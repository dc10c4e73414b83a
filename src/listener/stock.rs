//! Layers made of burn's own operations, for graphics cards. Activity is channels last.

use burn::tensor::activation::relu;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{FloatDType, Tensor};

use super::stage::{Normaliser, Window};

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
    let pooled =
        if window.pooled() > 1 { max_pool2d(convolved, MaxPoolOptions::new(window.pool)) } else { convolved };
    pooled.permute([0, 2, 3, 1]).cast(FloatDType::F32)
}

/// Normalises by the running moments, or by the batch's own if `learning`. It returns those that it used.
pub(super) fn normalise(
    input: Tensor<4>,
    normaliser: Normaliser<Tensor<2>>,
    learning: bool,
) -> (Tensor<4>, Tensor<2>) {
    let Normaliser { scale, shift, moments, bias } = normaliser;
    let row = |matrix: &Tensor<2>| matrix.clone().unsqueeze::<4>();
    let input = match bias {
        Some(bias) => relu(input + row(bias)),
        None => input,
    };
    // One axis at a time leaves many sums to compute side by side.
    let average = |values: Tensor<4>| values.mean_dim(0).mean_dim(1).mean_dim(2);
    let running = |index: usize| row(&moments.clone().narrow(0, index, 1));
    let mean = if learning { average(input.clone()) } else { running(0) };
    let centred = input - mean.clone();
    let variance = if learning { average(centred.clone().square()) } else { running(1) };
    let output = centred * (row(scale) / (variance.clone() + Normaliser::<()>::EPSILON).sqrt()) + row(shift);
    let used = Tensor::cat([mean, variance].map(|moment| moment.without_autodiff().flatten(0, 2)).into(), 0);
    (if bias.is_some() { output } else { relu(output) }, used)
}
