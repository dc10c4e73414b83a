use burn::tensor::Tolerance;
use burn::tensor::activation::relu;
use rand::RngExt;

use super::*;
use crate::key::Key;
use crate::listener::{Device, stock};

fn random<const D: usize>(name: &str, shape: [usize; D]) -> Tensor<D> {
    let mut generator = Key::new(1).child(name).generator();
    let values = (0..shape.iter().product()).map(|_| generator.random_range(-1.0..1.0));
    Device::cpu().tensor(values.collect(), shape)
}

/// [`normalise`], by burn's own operations.
fn stock_normalise(input: Tensor<4>, normaliser: Normaliser<Tensor<2>>) -> (Tensor<4>, Tensor<2>) {
    let Normaliser { scale, shift, bias, .. } = normaliser;
    let row = |matrix: &Tensor<2>| matrix.clone().unsqueeze::<4>();
    let input = match bias {
        Some(bias) => relu(input + row(bias)),
        None => input,
    };
    let average = |values: Tensor<4>| values.mean_dim(0).mean_dim(1).mean_dim(2);
    let mean = average(input.clone());
    let centred = input - mean.clone();
    let variance = average(centred.clone().square());
    let output = centred * (row(scale) / (variance.clone() + Normaliser::<()>::EPSILON).sqrt()) + row(shift);
    let moments =
        Tensor::cat([mean, variance].map(|moment| moment.without_autodiff().flatten(0, 2)).into(), 0);
    (if bias.is_some() { output } else { relu(output) }, moments)
}

/// The shape of an input, the weights and how they slide.
fn cases() -> impl Iterator<Item = ([usize; 4], Tensor<2>, Window)> {
    let window = |kernel, stride, pool, padded| Window { kernel, stride, pool, padded };
    [
        ([3, 9, 700, 2], 32, window([1, 24], [1, 2], [1, 4], false)),
        ([4, 19, 35, 16], 29, window([3, 4], [2, 2], [1, 1], false)),
        ([2, 12, 30, 5], 48, window([2, 3], [1, 1], [2, 3], false)),
        ([9, 9, 16, 48], 80, window([9, 3], [1, 2], [1, 1], false)),
        ([3, 7, 40, 6], 130, window([2, 5], [1, 1], [1, 2], true)),
        ([3, 6, 21, 4], 16, window([3, 2], [1, 1], [2, 4], true)),
        ([70, 1, 1, 40], 7, Window::DENSE),
    ]
    .into_iter()
    .map(|(shape, filters, window)| {
        (shape, random("weights", [window.kernel[0] * window.kernel[1] * shape[3], filters]), window)
    })
}

#[test]
fn outputs_and_gradients_match_the_stock_layers() {
    for ((shape, weights, window), relu_first) in
        cases().flat_map(|case| [(case.clone(), false), (case, true)])
    {
        let [ours, theirs] = [true, false].map(|fused| {
            let input = random("input", shape).autodiff().require_grad();
            let [scale, shift, bias] =
                ["scale", "shift", "bias"].map(|name| random(name, [1, weights.dims()[1]]));
            let learned =
                [weights.clone(), scale, shift, bias].map(|matrix| matrix.autodiff().require_grad());
            let [weights, scale, shift, bias] = &learned;
            let normaliser = Normaliser { scale, shift, moments: shift, bias: relu_first.then_some(bias) };
            let (output, moments) = if fused {
                normalise(conv(input.clone(), weights.clone(), window, false), normaliser)
            } else {
                stock_normalise(stock::conv(input.clone(), weights.clone(), window, false), normaliser)
            };
            let grads = (output.clone() * random("slope", output.dims())).sum().backward();
            let mut results =
                vec![output.into_data(), moments.into_data(), input.grad(&grads).unwrap().into_data()];
            let learned = learned.iter().take(3 + usize::from(relu_first));
            results.extend(learned.map(|matrix| matrix.grad(&grads).unwrap().into_data()));
            results
        });
        for (ours, theirs) in ours.iter().zip(&theirs) {
            // Sums of thousands of single-precision terms, taken in different orders.
            ours.assert_approx_eq::<f32>(theirs, Tolerance::rel_abs(1e-3, 1e-3));
        }
    }
}

#[test]
fn narrow_products_are_within_a_thousandth_and_bfloat16_within_a_fiftieth() {
    for (shape, weights, window) in cases() {
        // Without a pool, no winner can change.
        let window = Window { pool: [1, 1], ..window };
        let results = |layer: fn(Tensor<4>, Tensor<2>, Window, bool) -> Tensor<4>, rounded: bool| {
            let input = random("input", shape).autodiff().require_grad();
            let output = layer(input.clone(), weights.clone(), window, rounded);
            let gradients = (output.clone() * random("slope", output.dims())).sum().backward();
            [output.without_autodiff(), input.grad(&gradients).unwrap()]
        };
        let norm = |tensor: Tensor<4>| values(&tensor.square().sum().sqrt())[0];
        for (rounded, bound) in [(results(conv, true), 1e-3), (results(stock::conv, true), 0.02)] {
            for (rounded, exact) in rounded.into_iter().zip(results(stock::conv, false)) {
                assert!(norm(rounded - exact.clone()) < bound * norm(exact), "{window:?}");
            }
        }
    }
}

#[test]
fn an_example_is_heard_alike_in_any_company() {
    for (shape, weights, window) in cases() {
        let (layer, loud) = (Ready::new(&weights, window, None, true), random("input", shape));
        let faint = loud.clone().narrow(0, 0, 1) * 1e-4;
        let together = layer.apply(Tensor::cat(vec![loud, faint.clone()], 0));
        assert_eq!(values(&together.narrow(0, shape[0], 1)), values(&layer.apply(faint)));
    }
}

#[test]
fn long_kernels_go_through_spectra_and_match_the_stock_layers() {
    for (shape, kernel, pool) in [
        ([2, 5, 700, 32], [1, 64], [1, 8]),
        ([1, 7, 131, 40], [2, 33], [2, 3]),
        ([2, 40, 32, 32], [3, 32], [1, 1]),
    ] {
        let window = Window { kernel, stride: [1, 1], pool, padded: true };
        let (input, weights) =
            (random("input", shape), random("weights", [kernel[0] * kernel[1] * shape[3], 48]));
        let layer = Ready::new(&weights, window, None, true);
        assert!(matches!(layer.method, Method::Spectral(_)));
        let (ours, theirs) = (layer.apply(input.clone()), stock::conv(input, weights, window, false));
        ours.into_data().assert_approx_eq::<f32>(&theirs.into_data(), Tolerance::rel_abs(1e-3, 1e-3));
    }
}
