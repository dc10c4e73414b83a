//! Convolution with a long kernel, as a product of spectra (overlap-save).
//!
//! The transforms are short, and work on all of a layer's filters at once, so they are matrix
//! products too. A spectrum has two rows for each bin. The first two hold the bins that are real.

use std::f64::consts::TAU;

use rayon::prelude::*;

use crate::compute::lanes::{LANES, keep_largest};
use crate::compute::{Product, in_parts, strided};
use crate::listener::stage::Window;

/// By how much spectra must cut the arithmetic, to make up for the memory that they take.
const GAIN: f64 = 1.5;

/// The most numbers in a kernel's spectra.
const LARGEST: usize = 1 << 24;

/// Spectra that meet each bin's weights while those are in cache.
const ROWS: usize = 36;

pub(super) struct Spectral {
    window: Window,
    depth: usize,
    filters: usize,
    /// Samples that one transform takes, and samples of output that it gives.
    length: usize,
    hop: usize,
    /// `[length, length]` and `[hop, length]`.
    forward: Vec<f32>,
    inverse: Vec<f32>,
    /// For each pair of rows, `[kernel height × 2 × depth, 2 × filters]`.
    weights: Vec<f32>,
}

/// What one sample adds to one row of a spectrum.
fn basis(length: usize, row: usize, sample: usize) -> f32 {
    let bin = if row == 1 { length / 2 } else { row / 2 };
    let phase = TAU * (bin * sample % length) as f64 / length as f64;
    (if row > 1 && row % 2 == 1 { -phase.sin() } else { phase.cos() }) as f32
}

impl Spectral {
    /// `None` unless it beats a direct convolution that has this `speed`, where floats have 1.
    pub fn new(weights: &[f32], filters: usize, window: Window, speed: f64) -> Option<Self> {
        let [high, wide] = window.kernel;
        let depth = weights.len() / (high * wide * filters);
        let cost = |&(length, hop): &(usize, usize)| {
            (length * depth * (length + 2 * high * filters)) / hop + length * filters
        };
        let hops = (1..=2 * wide).map(|pools| pools * window.pool[1]);
        let (length, hop) = hops.map(|hop| ((hop + wide - 1).next_multiple_of(2), hop)).min_by_key(cost)?;
        let size = 4 * high * depth * filters;
        let suits = window.stride == [1, 1] && filters.is_multiple_of(LANES) && length / 2 * size <= LARGEST;
        if !suits || cost(&(length, hop)) as f64 * GAIN * speed > weights.len() as f64 {
            return None;
        }

        let forward: Vec<_> = (0..length * length).map(|i| basis(length, i / length, i % length)).collect();
        let back =
            |row: usize, sample: usize| if row < 2 { 1.0 } else { 2.0 } * forward[row * length + sample];
        let inverse = (0..hop * length).map(|i| back(i % length, i / length) / length as f32).collect();
        let pair = |pair: usize, out: &mut [f32]| {
            for (kernel, out) in
                weights.chunks(wide * depth * filters).zip(out.chunks_mut(4 * depth * filters))
            {
                let mut rows = vec![0.0; 2 * depth * filters];
                let product = Product {
                    left: &forward,
                    left_rows: &[2 * pair * length, (2 * pair + 1) * length],
                    left_steps: &strided(wide, 1),
                    right: kernel,
                    right_steps: &strided(wide, depth * filters),
                    width: depth * filters,
                };
                product.write_to(&mut rows, &[0, depth * filters]);
                for index in 0..depth * filters {
                    // The kernel is not flipped, so the input meets its conjugate.
                    let (re, im) = (rows[index], rows[depth * filters + index]);
                    let mix = if pair == 0 { [[re, 0.0], [0.0, im]] } else { [[re, -im], [im, re]] };
                    for (from, to) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                        out[((from * depth + index / filters) * 2 + to) * filters + index % filters] =
                            mix[from][to];
                    }
                }
            }
        };
        let (weights, _) = in_parts(length / 2 * size, size, pair);
        Some(Self { window, depth, filters, length, hop, forward, inverse, weights })
    }

    /// The pooled output and its shape. `finish` gets whole cells of it, while they are in cache.
    pub fn convolve(
        &self,
        input: &[f32],
        [batch, height, width, _]: [usize; 4],
        finish: &(dyn Fn(&mut [f32]) + Sync),
    ) -> (Vec<f32>, [usize; 4]) {
        let ([rows, columns], blocks) = (self.window.output([height, width]), ROWS.div_ceil(height));
        let (line, cells) = (columns * self.filters, blocks * self.hop / self.window.pool[1]);
        let (mut output, _) = in_parts(batch * rows * line, line, |_, _| ());
        // A task has a stretch of time in every line of one example.
        let stretches = columns.div_ceil(cells);
        let mut tasks: Vec<Vec<&mut [f32]>> = (0..batch * stretches).map(|_| Vec::new()).collect();
        for (index, line) in output.chunks_mut(line).enumerate() {
            let tasks = &mut tasks[index / rows * stretches..];
            tasks
                .iter_mut()
                .zip(line.chunks_mut(cells * self.filters))
                .for_each(|(task, part)| task.push(part));
        }
        tasks.into_par_iter().enumerate().for_each_init(
            <[Vec<f32>; 3]>::default,
            |[heard, mixed, pools], (task, lines)| {
                let example =
                    &input[task / stretches * height * width * self.depth..][..height * width * self.depth];
                let needed = (lines[0].len() / self.filters * self.window.pool[1]).div_ceil(self.hop);
                self.transform(example, width, task % stretches * blocks * self.hop, needed, heard);
                self.mix(heard, rows * self.window.pool[0] * needed, needed, mixed);
                for (row, line) in lines.into_iter().enumerate() {
                    self.restore(mixed, row, needed, pools, line);
                    finish(line);
                }
            },
        );
        (output, [batch, rows, columns, self.filters])
    }

    /// From one spectrum to the next. The gap keeps them from competing for the same lines of cache.
    fn apart(&self, depth: usize) -> usize {
        self.length * depth + 4 * LANES
    }

    /// The spectra of so many `blocks` from sample `first` on, in each line and each of the padding.
    fn transform(&self, example: &[f32], width: usize, first: usize, blocks: usize, out: &mut Vec<f32>) {
        let ((below, above), apart) = (self.window.padding(), self.apart(self.depth));
        let height = example.len() / (width * self.depth);
        out.resize((below + height + above) * blocks * apart, 0.0);
        out[..below * blocks * apart].fill(0.0);
        out[(below + height) * blocks * apart..].fill(0.0);
        let [left_rows, left_steps, rows] =
            [self.length, 1, self.depth].map(|stride| strided(self.length, stride));
        for (index, out) in out.chunks_mut(apart).skip(below * blocks).take(height * blocks).enumerate() {
            let start = first + index % blocks * self.hop;
            let samples = self.length.min(width - start);
            let product = Product {
                left: &self.forward,
                left_rows: &left_rows,
                left_steps: &left_steps[..samples],
                right: &example[(index / blocks * width + start) * self.depth..],
                right_steps: &rows[..samples],
                width: self.depth,
            };
            product.write_to(out, &rows);
        }
    }

    /// The first `count` spectra of the output, of which each line has `blocks`.
    fn mix(&self, heard: &[f32], count: usize, blocks: usize, out: &mut Vec<f32>) {
        let (inputs, outputs, apart) = (2 * self.depth, 2 * self.filters, self.apart(self.depth));
        let steps: Vec<_> =
            (0..self.window.kernel[0] * inputs).map(|i| i / inputs * blocks * apart + i % inputs).collect();
        let (left_rows, right_steps) = (strided(count, apart), strided(steps.len(), outputs));
        let rows = strided(count, self.apart(self.filters));
        out.resize(count * self.apart(self.filters), 0.0);
        for (pair, weights) in self.weights.chunks(steps.len() * outputs).enumerate() {
            let product = Product {
                left: &heard[pair * inputs..],
                left_rows: &left_rows,
                left_steps: &steps,
                right: weights,
                right_steps: &right_steps,
                width: outputs,
            };
            product.write_to(&mut out[pair * outputs..], &rows);
        }
    }

    /// Brings one `row` of pools back to time, and writes their largest members to `line`.
    fn restore(&self, mixed: &[f32], row: usize, blocks: usize, pools: &mut Vec<f32>, line: &mut [f32]) {
        let [high, wide] = self.window.pool;
        let (left_steps, right_steps) = (strided(self.length, 1), strided(self.length, self.filters));
        for (block, out) in line.chunks_mut(self.hop / wide * self.filters).enumerate() {
            let (cells, rows) =
                (out.len() / self.filters, strided(out.len() / self.filters * wide, self.filters));
            // All the cells' first members come first.
            let left_rows: Vec<_> = (0..wide)
                .flat_map(|member| (0..cells).map(move |cell| (cell * wide + member) * self.length))
                .collect();
            pools.resize(high * wide * out.len(), 0.0);
            for (down, pools) in pools.chunks_mut(wide * out.len()).enumerate() {
                let product = Product {
                    left: &self.inverse,
                    left_rows: &left_rows,
                    left_steps: &left_steps,
                    right: &mixed[((row * high + down) * blocks + block) * self.apart(self.filters)..],
                    right_steps: &right_steps,
                    width: self.filters,
                };
                product.write_to(pools, &rows);
            }
            keep_largest(pools, out.len(), &mut []);
            out.copy_from_slice(&pools[..out.len()]);
        }
    }
}
