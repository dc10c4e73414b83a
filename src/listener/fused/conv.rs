//! Convolution with max-pooling, as indexed products that read the input in place.
//!
//! Work is cut up by shape alone, so no sum depends on the number of threads.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::zeros;
use crate::product::{Product, strided, vectorised};

/// Kernel positions in one product: enough to amortise it, and few enough to stay in cache.
const BLOCK: usize = 192;

/// A convolution and the pool after it. Pairs are `[height, width]`.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    /// Of at most 256 members.
    pub pool: [usize; 2],
}

impl Window {
    pub const DENSE: Self = Self { kernel: [1, 1], stride: [1, 1], pool: [1, 1] };

    /// The size along `axis` of what an input of that size becomes.
    pub fn output(&self, axis: usize, input: usize) -> usize {
        input
            .checked_sub(self.kernel[axis])
            .map_or(0, |room| (room / self.stride[axis] + 1) / self.pool[axis])
    }

    pub fn pooled(&self) -> usize {
        self.pool[0] * self.pool[1]
    }
}

/// The geometry of one call. A cell is one output position, with all its filters.
#[derive(Debug)]
pub(super) struct Convolution {
    input: [usize; 4],
    pub output: [usize; 4],
    window: Window,
    /// Where each weight's input lies, from the kernel's corner.
    patch: Vec<usize>,
    /// Where each kernel position in a pool lies, from the first.
    members: Vec<usize>,
}

impl Convolution {
    pub fn new(input: [usize; 4], filters: usize, window: Window) -> Self {
        let [batch, height, width, depth] = input;
        let grid = |[rows, columns]: [usize; 2], down: usize, across: usize| {
            (0..rows * columns).map(|i| i / columns * down + i % columns * across).collect()
        };
        Self {
            input,
            output: [batch, window.output(0, height), window.output(1, width), filters],
            window,
            patch: grid([window.kernel[0], window.kernel[1] * depth], width * depth, 1),
            members: grid(window.pool, window.stride[0] * width * depth, window.stride[1] * depth),
        }
    }

    fn filters(&self) -> usize {
        self.output[3]
    }

    fn cells(&self) -> usize {
        self.output[..3].iter().product()
    }

    fn blocks(&self, cells: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let size = BLOCK.div_ceil(self.members.len());
        cells.clone().step_by(size).map(move |first| first..(first + size).min(cells.end))
    }

    /// The kernel's corner in the input, for each member of each of these cells' pools.
    fn corners(&self, cells: Range<usize>) -> Vec<usize> {
        let ([_, height, width, depth], [_, rows, columns, _]) = (self.input, self.output);
        let [down, across] = [0, 1].map(|axis| self.window.stride[axis] * self.window.pool[axis]);
        let mut corners = Vec::with_capacity(cells.len() * self.members.len());
        for line in cells.start / columns..cells.end.div_ceil(columns) {
            let start = (line / rows * height + line % rows * down) * width;
            for column in cells.start.saturating_sub(line * columns)..columns.min(cells.end - line * columns)
            {
                corners.extend(self.members.iter().map(|member| (start + column * across) * depth + member));
            }
        }
        corners
    }

    /// The pooled output and, if `training`, which member of each pool gave it.
    pub fn forward(&self, input: &[f32], weights: &[f32], training: bool) -> (Vec<f32>, Vec<u8>) {
        let (filters, pooled) = (self.filters(), self.members.len());
        let mut output = zeros(self.cells() * filters);
        let mut winners = vec![0; if training && pooled > 1 { output.len() } else { 0 }];
        // Long kernels take smaller blocks, so that there are still enough to share out.
        let cells = if self.patch.len() * pooled > 512 { BLOCK / 4 } else { BLOCK };
        let (weight_rows, out_rows) = (strided(self.patch.len(), filters), strided(cells, filters));
        let mut winner_blocks = winners.chunks_mut(cells * filters);
        let blocks: Vec<_> =
            output.chunks_mut(cells * filters).map(|block| (block, winner_blocks.next())).collect();
        blocks.into_par_iter().enumerate().for_each_init(
            Vec::new,
            |wide_winners, (index, (block, winners))| {
                let corners = self.corners(index * cells..index * cells + block.len() / filters);
                let product = Product {
                    left: input,
                    left_rows: &corners,
                    left_steps: &self.patch,
                    right: weights,
                    right_steps: &weight_rows,
                    width: filters,
                };
                if pooled == 1 {
                    return product.add_to(block, &out_rows[..corners.len()]);
                }
                wide_winners.resize(block.len(), 0);
                product.pool_into(pooled, block, wide_winners);
                if let Some(winners) = winners {
                    vectorised(
                        #[inline(always)]
                        || in_lanes!(winners, [wide_winners], |narrow, wide| *narrow = wide as u8),
                    );
                }
            },
        );
        (output, winners)
    }

    /// The slope of the loss at each kernel position of these cells: zero for those that lost their pool.
    fn unpool<'a>(&self, slope: &'a [f32], winners: &[u8], cells: Range<usize>) -> Cow<'a, [f32]> {
        let (filters, pooled) = (self.filters(), self.members.len());
        let span = cells.start * filters..cells.end * filters;
        if pooled == 1 {
            return Cow::Borrowed(&slope[span]);
        }
        let mut spread = vec![0.0; span.len() * pooled];
        let sources = slope[span.clone()].chunks_exact(filters).zip(winners[span].chunks_exact(filters));
        vectorised(
            #[inline(always)]
            || {
                for (cell, (slope, winners)) in spread.chunks_exact_mut(pooled * filters).zip(sources) {
                    for (member, row) in cell.chunks_exact_mut(filters).enumerate() {
                        in_lanes!(row, [slope, winners], |out, slope, winner| *out =
                            if winner == member as u8 { slope } else { 0.0 });
                    }
                }
            },
        );
        Cow::Owned(spread)
    }

    pub fn weight_gradient(&self, input: &[f32], slope: &[f32], winners: &[u8]) -> Vec<f32> {
        let (cells, size) = (self.cells(), self.patch.len() * self.filters());
        let group = cells.div_ceil((cells / 1024).clamp(1, 16));
        let mut partial = vec![0.0; cells.div_ceil(group) * size];
        partial.par_chunks_mut(size).enumerate().for_each(|(index, gradient)| {
            let cells = index * group..cells.min((index + 1) * group);
            if winners.is_empty() {
                self.dense_gradient(input, slope, cells, gradient);
            } else {
                self.winners_gradient(input, slope, winners, cells, gradient);
            }
        });
        let (total, rest) = partial.split_at_mut(size);
        rest.chunks(size)
            .for_each(|part| total.iter_mut().zip(part).for_each(|(total, part)| *total += part));
        partial.truncate(size);
        if winners.is_empty() { partial } else { transpose(&partial, self.patch.len()) }
    }

    /// These cells' share of the weights' gradient, without pooling.
    fn dense_gradient(&self, input: &[f32], slope: &[f32], cells: Range<usize>, gradient: &mut [f32]) {
        let filters = self.filters();
        let (corners, rows) = (self.corners(cells.clone()), strided(cells.len().max(2 * BLOCK), filters));
        gradient.par_chunks_mut(2 * BLOCK * filters).zip(self.patch.par_chunks(2 * BLOCK)).for_each(
            |(out, patch)| {
                Product {
                    left: input,
                    left_rows: patch,
                    left_steps: &corners,
                    right: &slope[cells.start * filters..],
                    right_steps: &rows[..cells.len()],
                    width: filters,
                }
                .add_to(out, &rows[..patch.len()]);
            },
        );
    }

    /// The same with pooling, transposed. For each filter, only the position that won has a gradient.
    fn winners_gradient(
        &self,
        input: &[f32],
        slope: &[f32],
        winners: &[u8],
        cells: Range<usize>,
        gradient: &mut [f32],
    ) {
        let (filters, pooled, inputs) = (self.filters(), self.members.len(), self.patch.len());
        let (line, slope_rows, mut won) =
            (inputs / self.window.kernel[0], strided(BLOCK, filters), Vec::new());
        for first in cells.clone().step_by(BLOCK / 2) {
            let corners = self.corners(first..cells.end.min(first + BLOCK / 2));
            for (filter, out) in gradient.chunks_exact_mut(inputs).enumerate() {
                won.clear();
                won.extend(
                    corners
                        .chunks_exact(pooled)
                        .zip(winners[first * filters..].chunks_exact(filters))
                        .map(|(members, winners)| members[usize::from(winners[filter])]),
                );
                for start in (0..inputs).step_by(line) {
                    Product {
                        left: slope,
                        left_rows: &[first * filters + filter],
                        left_steps: &slope_rows[..won.len()],
                        right: &input[self.patch[start]..],
                        right_steps: &won,
                        width: line,
                    }
                    .add_to(out, &[start]);
                }
            }
        }
    }

    pub fn input_gradient(&self, weights: &[f32], slope: &[f32], winners: &[u8]) -> Vec<f32> {
        let (filters, inputs) = (self.filters(), self.patch.len());
        let transposed = transpose(weights, filters);
        let (example, cells) = (self.input[1..].iter().product::<usize>(), self.output[1] * self.output[2]);
        let examples = (BLOCK / 4).div_ceil(cells);
        let line = inputs / self.window.kernel[0];
        let (filter_steps, filter_rows) = (strided(filters, 1), strided(filters, inputs));
        let slope_rows = strided(BLOCK + self.members.len(), filters);
        let mut gradient = zeros(self.input[0] * example);
        gradient.par_chunks_mut(examples * example).enumerate().for_each(|(index, out)| {
            let first = index * examples;
            for block in self.blocks(first * cells..(first + out.len() / example) * cells) {
                let slope = self.unpool(slope, winners, block.clone());
                let mut corners = self.corners(block);
                corners.iter_mut().for_each(|corner| *corner -= first * example);
                // Each line of the kernel lies in one piece in the input.
                for start in (0..inputs).step_by(line) {
                    Product {
                        left: &slope,
                        left_rows: &slope_rows[..corners.len()],
                        left_steps: &filter_steps,
                        right: &transposed[start..],
                        right_steps: &filter_rows,
                        width: line,
                    }
                    .add_to(&mut out[self.patch[start]..], &corners);
                }
            }
        });
        gradient
    }
}

fn transpose(matrix: &[f32], columns: usize) -> Vec<f32> {
    const STRIP: usize = 16;
    let rows = matrix.len() / columns;
    let mut transposed = vec![0.0; matrix.len()];
    transposed.par_chunks_mut(STRIP * rows).enumerate().for_each(|(strip, out)| {
        for (row, values) in matrix.chunks_exact(columns).enumerate() {
            out[row..]
                .iter_mut()
                .step_by(rows)
                .zip(&values[strip * STRIP..])
                .for_each(|(out, &value)| *out = value);
        }
    });
    transposed
}
