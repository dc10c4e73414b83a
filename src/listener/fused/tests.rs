use burn::tensor::activation::relu;
use burn::tensor::module::{conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, Tolerance};
use rand::RngExt;

use super::*;
use crate::key::Key;

fn random<const D: usize>(name: &str, shape: [usize; D]) -> Tensor<D> {
    let mut generator = Key::new(1).child(name).generator();
    let values: Vec<f32> = (0..shape.iter().product()).map(|_| generator.random_range(-1.0..1.0)).collect();
    Tensor::from_data(TensorData::new(values, shape), &Device::flex().autodiff())
}

fn stock(
    input: Tensor<4>,
    weights: Tensor<2>,
    scale: Tensor<2>,
    shift: Tensor<2>,
    window: Window,
) -> Tensor<4> {
    let kernel =
        weights.clone().reshape([window.kernel[0], window.kernel[1], input.dims()[3], weights.dims()[1]]);
    let convolved = conv2d(
        input.permute([0, 3, 1, 2]),
        kernel.permute([3, 2, 0, 1]),
        None,
        ConvOptions::new(window.stride, [0, 0], [1, 1], 1),
    );
    let pooled = max_pool2d(convolved, MaxPoolOptions::new(window.pool)).permute([0, 2, 3, 1]);
    let rows = pooled.clone().flatten::<2>(0, 2);
    let centred = rows.clone() - rows.mean_dim(0);
    let deviation = (centred.clone().square().mean_dim(0) + 1e-5).sqrt();
    relu(centred / deviation * scale + shift).reshape(pooled.dims())
}

fn fused(
    input: Tensor<4>,
    weights: Tensor<2>,
    scale: Tensor<2>,
    shift: Tensor<2>,
    window: Window,
) -> Tensor<4> {
    let pooled = conv(input, weights, window);
    let moments = moments(&pooled);
    norm_relu(pooled, scale, shift, moments)
}

#[test]
fn outputs_and_gradients_match_the_stock_layers() {
    let cases = [
        ([3, 9, 700, 2], 32, Window { kernel: [1, 24], stride: [1, 2], pool: [1, 4] }),
        ([4, 19, 35, 16], 21, Window { kernel: [3, 4], stride: [2, 2], pool: [1, 1] }),
        ([2, 12, 30, 5], 48, Window { kernel: [2, 3], stride: [1, 1], pool: [2, 3] }),
        ([9, 9, 16, 48], 80, Window { kernel: [9, 3], stride: [1, 2], pool: [1, 1] }),
        ([70, 1, 1, 40], 7, Window::DENSE),
    ];
    for (shape, filters, window) in cases {
        let [ours, theirs] = [fused, stock].map(|block| {
            let input = random("input", shape).require_grad();
            let weights =
                random("weights", [window.kernel[0] * window.kernel[1] * shape[3], filters]).require_grad();
            let [scale, shift] = ["scale", "shift"].map(|name| random(name, [1, filters]).require_grad());
            let output = block(input.clone(), weights.clone(), scale.clone(), shift.clone(), window);
            let grads = (output.clone() * random("slope", output.dims())).sum().backward();
            let mut results = vec![output.into_data(), input.grad(&grads).unwrap().into_data()];
            results.extend([weights, scale, shift].map(|tensor| tensor.grad(&grads).unwrap().into_data()));
            results
        });
        for (ours, theirs) in ours.iter().zip(&theirs) {
            // Sums of thousands of single-precision terms, taken in different orders.
            ours.assert_approx_eq::<f32>(theirs, Tolerance::rel_abs(1e-3, 1e-3));
        }
    }
}
