//! Batch normalisation, with ReLU after it or a bias and ReLU before it.

use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use cubecl::prelude::*;

use super::Buffer;
use super::derivative::derived;
use super::totals::totals;
use crate::listener::stage::Normaliser;

const EPSILON: f32 = Normaliser::<()>::EPSILON;

/// The most threads that share a sum over the batch, and the fewest cells that each takes.
const SUMMERS: usize = 1 << 17;
const CELLS: usize = 8;

/// Normalises by the running moments, or by the batch's own if `learning`. It returns those that it used.
pub(in crate::listener) fn normalise(
    input: Tensor<4>,
    Normaliser { scale, shift, moments, bias }: Normaliser<Tensor<2>>,
    learning: bool,
) -> (Tensor<4>, Tensor<2>) {
    let input = match bias {
        Some(bias) => relu(input + bias.clone().unsqueeze()),
        None => input,
    };
    let (shape, activity) = (input.dims(), Buffer::of(&input));
    let (filters, least) = (shape[3], if bias.is_some() { f32::MIN } else { 0.0 });
    let stripes = (activity.len() / filters / CELLS).min(SUMMERS / filters).max(1);

    let moments = if learning { measure(&activity, stripes, filters) } else { Buffer::of(moments) };
    let (output, rows) = (activity.blank(shape), [Buffer::of(scale), Buffer::of(shift), moments.clone()]);
    let norm = move || {
        let [scale, shift, moments] = rows.each_ref().map(Buffer::argument);
        NormLaunch::new(scale, shift, moments, least)
    };
    let (client, groups, group) = output.grid(output.len());
    forwards::launch(client, groups, group, activity.argument(), norm(), output.argument());

    let output = derived(output, input, [scale, shift], move |slope, _| {
        let (parts, gradient) = (slope.blank([stripes, 2, filters]), slope.blank(shape));
        let (client, groups, group) = slope.grid(stripes * filters);
        sum_slopes::launch(
            client,
            groups,
            group,
            activity.argument(),
            slope.argument(),
            norm(),
            parts.argument(),
        );
        let sums = totals(&parts, [2, filters]);
        let (client, groups, group) = slope.grid(slope.len());
        let [input, slope, all, out] = [&activity, &slope, &sums, &gradient].map(Buffer::argument);
        backwards::launch(client, groups, group, input, slope, norm(), all, out);
        let row = |index: usize| Buffer::of(&sums.clone().tensor::<2>().narrow(0, index, 1));
        [gradient, row(0), row(1)].map(Some)
    });
    (output, moments.tensor())
}

/// Each filter's mean, then each filter's variance.
fn measure(input: &Buffer, stripes: usize, filters: usize) -> Buffer {
    let (parts, moments) = (input.blank([stripes, 2, filters]), input.blank([2, filters]));
    let (client, groups, group) = input.grid(stripes * filters);
    sum_deviations::launch(client, groups, group, input.argument(), parts.argument(), filters);
    let (sums, (client, groups, group)) = (totals(&parts, [2, filters]), input.grid(filters));
    to_moments::launch(client, groups, group, input.argument(), sums.argument(), moments.argument());
    moments
}

/// Measuring from the first cell keeps a large mean from swamping the variance.
#[cube(launch)]
fn sum_deviations(input: &[f32], parts: &mut [f32], filters: usize) {
    let (filter, threads) = (ABSOLUTE_POS % filters, parts.len() / 2);
    if ABSOLUTE_POS < threads {
        let origin = input[filter];
        let mut sum = 0.0f32;
        let mut squares = 0.0f32;
        for index in range_stepped(ABSOLUTE_POS, input.len(), threads) {
            let deviation = input[index] - origin;
            sum += deviation;
            squares += deviation * deviation;
        }
        parts[2 * ABSOLUTE_POS - filter] = sum;
        parts[2 * ABSOLUTE_POS - filter + filters] = squares;
    }
}

#[cube(launch)]
fn to_moments(input: &[f32], sums: &[f32], moments: &mut [f32]) {
    let (filter, filters) = (ABSOLUTE_POS, moments.len() / 2);
    if filter < filters {
        let count = f32::cast_from(input.len() / filters);
        let mean = sums[filter] / count;
        moments[filter] = input[filter] + mean;
        moments[filters + filter] = (sums[filters + filter] / count - mean * mean).max(0.0);
    }
}

#[derive(CubeLaunch, CubeType)]
struct Norm {
    scale: Box<[f32]>,
    shift: Box<[f32]>,
    moments: Box<[f32]>,
    /// The output's lower bound.
    least: f32,
}

#[cube]
impl Norm {
    fn precision(&self, filter: usize) -> f32 {
        (self.moments[self.scale.len() + filter] + EPSILON).sqrt().recip()
    }

    fn standardise(&self, value: f32, filter: usize) -> f32 {
        (value - self.moments[filter]) * self.precision(filter)
    }

    fn output(&self, standard: f32, filter: usize) -> f32 {
        standard * self.scale[filter] + self.shift[filter]
    }

    /// The slope before the lower bound.
    fn passed(&self, slope: f32, standard: f32, filter: usize) -> f32 {
        select(self.output(standard, filter) > self.least, slope, 0.0)
    }
}

#[cube(launch)]
fn forwards(input: &[f32], norm: Norm, out: &mut [f32]) {
    let (index, filter) = (ABSOLUTE_POS, ABSOLUTE_POS % norm.scale.len());
    if index < out.len() {
        out[index] = norm.output(norm.standardise(input[index], filter), filter).max(norm.least);
    }
}

/// Parts of the gradients of the scale, and then of the shift.
#[cube(launch)]
fn sum_slopes(input: &[f32], slope: &[f32], norm: Norm, parts: &mut [f32]) {
    let (filters, threads) = (norm.scale.len(), parts.len() / 2);
    let filter = ABSOLUTE_POS % filters;
    if ABSOLUTE_POS < threads {
        let mut of_scale = 0.0f32;
        let mut of_shift = 0.0f32;
        for index in range_stepped(ABSOLUTE_POS, input.len(), threads) {
            let standard = norm.standardise(input[index], filter);
            let passed = norm.passed(slope[index], standard, filter);
            of_scale += passed * standard;
            of_shift += passed;
        }
        parts[2 * ABSOLUTE_POS - filter] = of_scale;
        parts[2 * ABSOLUTE_POS - filter + filters] = of_shift;
    }
}

#[cube(launch)]
fn backwards(input: &[f32], slope: &[f32], norm: Norm, sums: &[f32], out: &mut [f32]) {
    let (index, filters) = (ABSOLUTE_POS, norm.scale.len());
    let filter = index % filters;
    if index < out.len() {
        let standard = norm.standardise(input[index], filter);
        let shared = (standard * sums[filter] + sums[filters + filter]) / f32::cast_from(out.len() / filters);
        let own = norm.passed(slope[index], standard, filter);
        out[index] = (own - shared) * norm.scale[filter] * norm.precision(filter);
    }
}
