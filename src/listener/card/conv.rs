//! A convolution and its two gradients, each as one product.

use burn::tensor::Tensor;

use super::Buffer;
use super::derivative::derived;
use super::product::Patches;
use crate::listener::stage::Window;

/// As [`crate::listener::fused::conv`], but it does not pool.
pub(in crate::listener) fn conv(input: Tensor<4>, weights: &Tensor<2>, window: Window) -> Tensor<4> {
    let (shape @ [batch, height, width, depth], filters) = (input.dims(), weights.dims()[1]);
    let Window { kernel, stride, .. } = window;
    let positions @ [rows, columns] = Window { pool: [1, 1], ..window }.output([height, width]);
    let before = [window.padding().0, 0];
    let forwards = Patches { input: shape, kernel, stride, before, spread: [1, 1], positions };
    // The input's gradient is the slope, convolved with the kernel turned round.
    let backwards = Patches {
        input: [batch, rows, columns, filters],
        kernel,
        stride: [1, 1],
        before: [0, 1].map(|axis| kernel[axis] - 1 - before[axis]),
        spread: stride,
        positions: [height, width],
    };
    let (activity, matrix) = (Buffer::of(&input), Buffer::of(weights));
    let output = forwards.times(&activity, &matrix, filters);
    derived(output, input, [weights, weights], move |slope, [of_input, of_weights, _]| {
        let turned = || {
            let taps = matrix.clone().tensor::<2>().reshape([kernel[0] * kernel[1], depth, filters]);
            Buffer::of(&if kernel == [1, 1] { taps } else { taps.flip([0]) }.swap_dims(1, 2))
        };
        [
            of_input.then(|| backwards.times(&slope, &turned(), depth)),
            of_weights.then(|| forwards.transposed_times(&activity, &slope, filters)),
            None,
        ]
    })
}
