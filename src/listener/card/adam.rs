//! A step of Adam in one kernel, where burn's takes sixteen.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::Buffer;
use crate::listener::optimiser::{ADAM_EPSILON, ADAM_MOMENTA, Update};

/// From a matrix and its two running averages, the next three.
pub(in crate::listener) fn adam(
    update: &Update,
    state: [Tensor<2>; 3],
    gradient: &Tensor<2>,
) -> [Tensor<2>; 3] {
    let before = state.each_ref().map(Buffer::of);
    let after = before.each_ref().map(|buffer| buffer.blank(gradient.dims()));
    let [old, new] = [&before, &after].map(|state| {
        let [matrix, mean, square] = state.each_ref().map(Buffer::argument);
        StateLaunch::new(matrix, mean, square)
    });
    let [first, second] = ADAM_MOMENTA.map(|momentum| 1.0 - momentum.powi(update.step as i32 + 1));
    let (client, groups, group) = before[0].grid(before[0].len());
    step::launch(
        client,
        groups,
        group,
        Buffer::of(gradient).argument(),
        old,
        new,
        update.rate as f32 / first,
        second,
    );
    after.map(Buffer::tensor)
}

#[derive(CubeLaunch, CubeType)]
struct State {
    matrix: Box<[f32]>,
    mean: Box<[f32]>,
    square: Box<[f32]>,
}

/// `filled` is the share of the squares' average that the steps so far make up.
#[cube(launch)]
fn step(gradient: &[f32], old: State, mut new: State, rate: f32, filled: f32) {
    let (index, first, second) = (ABSOLUTE_POS, comptime![ADAM_MOMENTA[0]], comptime![ADAM_MOMENTA[1]]);
    if index < gradient.len() {
        let slope = gradient[index];
        let mean = old.mean[index] * first + slope * comptime![1.0 - first];
        let square = old.square[index] * second + slope * slope * comptime![1.0 - second];
        new.matrix[index] = old.matrix[index] - rate * mean / ((square / filled).sqrt() + ADAM_EPSILON);
        new.mean[index] = mean;
        new.square[index] = square;
    }
}
