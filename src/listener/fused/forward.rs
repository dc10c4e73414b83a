//! Convolution with max-pooling, as indexed products.
//!
//! Each example and each filter has a scale of its own, so no result depends on the rest of its batch.

use std::cell::RefCell;

use super::geometry::Geometry;
use crate::compute::lanes::{LANES, in_strips, keep_largest, put, take};
use crate::compute::{Pair, Product, Word, in_parts, peak, strided, vectorised};
use crate::listener::stage::Window;

/// Kernel positions in one product: enough to amortise it, and few enough to stay in cache.
const BLOCK: usize = 384;

/// Filters are padded to whole vectors, and kept in panels of at most four vectors.
const PANEL: usize = 4 * LANES;

/// A smaller peak counts as this, so that every scale is finite.
pub(super) const FAINTEST: f32 = 1e-15;

thread_local! {
    /// One block's products, before they are pooled.
    static SUMS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// A layer's weights, laid out for the products.
pub(super) enum Filters {
    Floats(Panels<f32>),
    Pairs(Panels<Pair>),
}

pub(super) struct Panels<W> {
    words: Vec<W>,
    window: Window,
    /// Filters in each panel.
    width: usize,
    /// What one unit of each filter stands for, panel by panel.
    units: Vec<Vec<f32>>,
    filters: usize,
}

/// The pooled output, and which member of each pool gave it if that was asked for.
pub(super) struct Pooled {
    pub values: Vec<f32>,
    pub shape: [usize; 4],
    pub winners: Vec<u8>,
}

impl Filters {
    /// From `[kernel height × width × depth, filters]`. They are integers if `narrow` and the depth is even.
    pub fn new(weights: &[f32], filters: usize, window: Window, narrow: bool) -> Self {
        let depth = weights.len() / (filters * window.kernel[0] * window.kernel[1]);
        if narrow && depth.is_multiple_of(2) {
            Self::Pairs(Panels::new(weights, filters, window))
        } else {
            Self::Floats(Panels::new(weights, filters, window))
        }
    }

    /// `finish` gets whole cells of the output, while they are in cache.
    pub fn convolve(
        &self,
        input: &[f32],
        shape: [usize; 4],
        winners: bool,
        finish: &(dyn Fn(&mut [f32]) + Sync),
    ) -> Pooled {
        match self {
            Self::Floats(panels) => panels.convolve(input, shape, winners, finish),
            Self::Pairs(panels) => panels.convolve(input, shape, winners, finish),
        }
    }
}

impl<W: Word> Panels<W> {
    fn new(weights: &[f32], filters: usize, window: Window) -> Self {
        let width = filters.div_ceil(filters.div_ceil(PANEL)).next_multiple_of(LANES);
        let panel = weights.len() / (filters * W::NUMBERS) * width;
        let (words, units) = in_parts(filters.div_ceil(width) * panel, panel, |index, words: &mut [W]| {
            let columns = index * width..filters.min((index + 1) * width);
            vectorised(
                #[inline(always)]
                || {
                    let mut peaks = vec![FAINTEST.to_bits(); width];
                    for row in weights.chunks_exact(filters) {
                        for (peak, weight) in peaks.iter_mut().zip(&row[columns.clone()]) {
                            *peak = weight.abs().to_bits().max(*peak);
                        }
                    }
                    let scales: Vec<_> =
                        peaks.iter().map(|&peak| Pair::RIGHT / f32::from_bits(peak)).collect();
                    for (words, rows) in words.chunks_mut(width).zip(weights.chunks(W::NUMBERS * filters)) {
                        let [firsts, lasts] =
                            [rows, &rows[rows.len() - filters..]].map(|row| &row[columns.clone()]);
                        for (((word, first), last), scale) in
                            words.iter_mut().zip(firsts).zip(lasts).zip(&scales)
                        {
                            *word = W::holding(first * scale, last * scale);
                        }
                    }
                    scales.into_iter().map(f32::recip).collect()
                },
            )
        });
        Self { words, window, width, units, filters }
    }

    fn convolve(
        &self,
        input: &[f32],
        [batch, height, width, depth]: [usize; 4],
        keep_winners: bool,
        finish: &(dyn Fn(&mut [f32]) + Sync),
    ) -> Pooled {
        // Lines that never meet can count as examples, and each is then converted while it is in cache.
        let Window { kernel, stride, pool, .. } = self.window;
        let apart = if [kernel[0], stride[0], pool[0]] == [1; 3] { height } else { 1 };
        let geometry = Geometry::new(
            [batch * apart, height / apart, width, depth / W::NUMBERS],
            self.filters,
            self.window,
        );
        let (words, example_units) = as_words::<W>(input, &geometry);
        let (patch, pooled, filters) = (geometry.patch(), geometry.members.len(), self.filters);
        // A small layer takes smaller blocks, so that there are still enough to share out.
        let block =
            (geometry.cells() * pooled / 8).clamp(BLOCK / 8, BLOCK).next_multiple_of(24).div_ceil(pooled);
        let (panel_rows, sum_rows) = (strided(patch.len(), self.width), strided(block * pooled, self.width));
        let (values, winners) =
            in_parts(geometry.cells() * filters, block * filters, |index, out: &mut [f32]| {
                let cells = index * block..index * block + out.len() / filters;
                let corners = geometry.corners(cells.clone());
                let cell_units = geometry.by_cell(&example_units, cells);
                let mut sums = SUMS.take();
                sums.resize(sums.len().max(corners.len() * self.width), 0.0);
                let mut winners = vec![0; if keep_winners && pooled > 1 { out.len() } else { 0 }];
                for (panel, right) in self.words.chunks(patch.len() * self.width).enumerate() {
                    let product = Product {
                        left: &words,
                        left_rows: &corners,
                        left_steps: &patch,
                        right,
                        right_steps: &panel_rows,
                        width: self.width,
                    };
                    product.write_to(&mut sums, &sum_rows[..corners.len()]);
                    vectorised(
                        #[inline(always)]
                        || {
                            self.pool(
                                panel,
                                &mut sums[..corners.len() * self.width],
                                &cell_units,
                                out,
                                &mut winners,
                            )
                        },
                    );
                }
                SUMS.set(sums);
                finish(out);
                winners
            });
        let [_, rows, columns, _] = geometry.output;
        Pooled { values, shape: [batch, rows * apart, columns, filters], winners: winners.concat() }
    }

    /// Writes the largest sum of each cell's pool to one panel's columns. The first wins a tie.
    #[inline(always)]
    fn pool(&self, panel: usize, sums: &mut [f32], cell_units: &[f32], out: &mut [f32], winners: &mut [u8]) {
        let length = cell_units.len() * self.width;
        let mut members = vec![0; if winners.is_empty() { 0 } else { length }];
        if sums.len() > length {
            keep_largest(sums, length, &mut members);
        }
        let (filters, width, first) = (self.filters, self.width, panel * self.width);
        in_strips!(0..width.min(filters - first), |column, N| {
            let units: [f32; N] = take(&self.units[panel], column);
            for (cell, &cell_unit) in cell_units.iter().enumerate() {
                let mut values: [f32; N] = take(sums, cell * width + column);
                for i in 0..N {
                    values[i] *= units[i] * cell_unit;
                }
                put(values, out, cell * filters + first + column);
            }
            for cell in 0..members.len() / width {
                let members: [u32; N] = take(&members, cell * width + column);
                put(members.map(|member| member as u8), winners, cell * filters + first + column);
            }
        });
    }
}

pub(super) fn fill_words<W: Word>(numbers: &[f32], scale: f32, words: &mut [W]) {
    vectorised(
        #[inline(always)]
        || {
            for (word, numbers) in words.iter_mut().zip(numbers.chunks_exact(W::NUMBERS)) {
                *word = W::holding(numbers[0] * scale, numbers[W::NUMBERS - 1] * scale);
            }
        },
    );
}

/// The padded input, and what one unit of each example stands for.
fn as_words<W: Word>(input: &[f32], geometry: &Geometry) -> (Vec<W>, Vec<f32>) {
    let (length, sounding) = geometry.example();
    in_parts(geometry.input[0] * length, length, |index, words: &mut [W]| {
        let example = &input[index * sounding.len() * W::NUMBERS..][..sounding.len() * W::NUMBERS];
        let scale = Pair::LEFT / (peak(example) + FAINTEST);
        fill_words(example, scale, &mut words[sounding.clone()]);
        scale.recip()
    })
}
