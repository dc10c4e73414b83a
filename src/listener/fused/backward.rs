//! The gradients of a convolution with max-pooling.
//!
//! Work is cut up by shape alone, so no sum depends on the number of threads.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::forward::{FAINTEST, fill_words};
use super::geometry::Geometry;
use crate::compute::{Pair, Picked, Product, Word, in_parts, peak, strided, vectorised};

/// Kernel positions in one product.
const BLOCK: usize = 192;

/// In smaller pools, skipping the members that lost saves less than it costs.
const SPARSE: usize = 4;

pub(super) struct Backward<'a> {
    pub geometry: &'a Geometry,
    /// Of the loss, at each cell.
    pub slope: &'a [f32],
    pub winners: &'a [u8],
}

impl Backward<'_> {
    fn blocks(&self, cells: Range<usize>, positions: usize) -> impl Iterator<Item = Range<usize>> {
        let size = positions.div_ceil(self.geometry.members.len());
        cells.clone().step_by(size).map(move |first| first..(first + size).min(cells.end))
    }

    /// The slope at each kernel position of these cells: zero for those that lost their pool.
    fn unpool(&self, cells: Range<usize>) -> Cow<'_, [f32]> {
        let (filters, pooled) = (self.geometry.filters(), self.geometry.members.len());
        let span = cells.start * filters..cells.end * filters;
        if pooled == 1 {
            return Cow::Borrowed(&self.slope[span]);
        }
        let mut spread = vec![0.0; span.len() * pooled];
        let (slopes, winners) = (&self.slope[span.clone()], &self.winners[span]);
        vectorised(
            #[inline(always)]
            || {
                for (member, out) in spread.chunks_exact_mut(slopes.len()).enumerate() {
                    for ((out, &slope), &winner) in out.iter_mut().zip(slopes).zip(winners) {
                        *out = if winner == member as u8 { slope } else { 0.0 };
                    }
                }
            },
        );
        Cow::Owned(spread)
    }

    pub fn weight_gradient(&self, input: &[f32]) -> Vec<f32> {
        let ((length, sounding), patch) = (self.geometry.example(), self.geometry.patch());
        let pad = |index: usize, padded: &mut [f32]| {
            padded[sounding.clone()].copy_from_slice(&input[index * sounding.len()..][..sounding.len()]);
        };
        let padded =
            (length > sounding.len()).then(|| in_parts(self.geometry.input[0] * length, length, pad).0);
        let (input, sparse) = (padded.as_deref().unwrap_or(input), self.geometry.members.len() >= SPARSE);

        let (cells, size) = (self.geometry.cells(), patch.len() * self.geometry.filters());
        let group = cells.div_ceil((cells / 1024).clamp(1, 16));
        let (mut partial, _) = in_parts(cells.div_ceil(group) * size, size, |index, gradient| {
            let cells = index * group..cells.min((index + 1) * group);
            if sparse {
                self.sparse_gradient(input, &patch, cells, gradient);
            } else {
                self.dense_gradient(input, &patch, cells, gradient);
            }
        });
        let (total, rest) = partial.split_at_mut(size);
        rest.chunks(size)
            .for_each(|part| total.iter_mut().zip(part).for_each(|(total, part)| *total += part));
        partial.truncate(size);
        if sparse { transpose(&partial, patch.len()) } else { partial }
    }

    /// These cells' share of the weights' gradient.
    fn dense_gradient(&self, input: &[f32], patch: &[usize], cells: Range<usize>, gradient: &mut [f32]) {
        let filters = self.geometry.filters();
        let rows = strided(4 * BLOCK + SPARSE, filters);
        for block in self.blocks(cells, 4 * BLOCK) {
            let (slope, corners) = (self.unpool(block.clone()), self.geometry.corners(block));
            gradient.par_chunks_mut(BLOCK * filters).zip(patch.par_chunks(BLOCK)).for_each(|(out, patch)| {
                Product {
                    left: input,
                    left_rows: patch,
                    left_steps: &corners,
                    right: &slope,
                    right_steps: &rows[..corners.len()],
                    width: filters,
                }
                .add_to(out, &rows[..patch.len()]);
            });
        }
    }

    /// The same, transposed. For each filter it visits only the position that won.
    fn sparse_gradient(&self, input: &[f32], patch: &[usize], cells: Range<usize>, gradient: &mut [f32]) {
        let (filters, members) = (self.geometry.filters(), &self.geometry.members);
        let line = patch.len() / self.geometry.window.kernel[0];
        for block in self.blocks(cells, BLOCK / 2 * members.len()) {
            let (span, steps) = (block.start * filters..block.end * filters, self.geometry.pools(block));
            let (left, picks) = (&self.slope[span.clone()], &self.winners[span]);
            for start in (0..patch.len()).step_by(line) {
                Picked {
                    left,
                    picks,
                    choices: members,
                    right: &input[patch[start]..],
                    steps: &steps,
                    width: line,
                }
                .add_to(&mut gradient[start..], patch.len());
            }
        }
    }

    /// Its products are of integers if `narrow` and the filters pair up.
    pub fn input_gradient(&self, weights: &[f32], narrow: bool) -> Vec<f32> {
        if narrow && self.geometry.filters().is_multiple_of(2) {
            self.spread::<Pair>(weights)
        } else {
            self.spread::<f32>(weights)
        }
    }

    fn spread<W: Word>(&self, weights: &[f32]) -> Vec<f32> {
        let (geometry, patch, filters) = (self.geometry, self.geometry.patch(), self.geometry.filters());
        let ((length, sounding), cells) = (geometry.example(), geometry.example_cells());
        let (weight_scale, steps) = (Pair::RIGHT / (peak(weights) + FAINTEST), filters / W::NUMBERS);
        let fill = |row: usize, words: &mut [W]| {
            fill_words(&weights[row * filters..][..filters], weight_scale, words)
        };
        let transposed = transpose(&in_parts(patch.len() * steps, steps, fill).0, steps);
        let (filter_steps, filter_rows) = (strided(steps, 1), strided(steps, patch.len()));
        let slope_rows = strided(BLOCK + geometry.members.len(), steps);
        let (examples, line) = ((BLOCK / 4).div_ceil(cells), patch.len() / geometry.window.kernel[0]);
        let (padded, _) =
            in_parts(geometry.input[0] * length, examples * length, |index, out: &mut [f32]| {
                let (first, mut words) = (index * examples, Vec::new());
                let cells = first * cells..(first + out.len() / length) * cells;
                let scale =
                    Pair::LEFT / (peak(&self.slope[cells.start * filters..cells.end * filters]) + FAINTEST);
                for block in self.blocks(cells, BLOCK) {
                    let (slope, mut corners) = (self.unpool(block.clone()), geometry.corners(block));
                    corners.iter_mut().for_each(|corner| *corner -= first * length);
                    words.resize(slope.len() / W::NUMBERS, W::zeroed());
                    fill_words(&slope, scale, &mut words);
                    // Each line of the kernel lies in one piece in the input.
                    for start in (0..patch.len()).step_by(line) {
                        Product {
                            left: &words,
                            left_rows: &slope_rows[..corners.len()],
                            left_steps: &filter_steps,
                            right: &transposed[start..],
                            right_steps: &filter_rows,
                            width: line,
                        }
                        .add_to(&mut out[patch[start]..], &corners);
                    }
                }
                let unit = scale.recip() / weight_scale;
                vectorised(
                    #[inline(always)]
                    || out.iter_mut().for_each(|value| *value *= unit),
                );
            });
        if length == sounding.len() {
            return padded;
        }
        let crop =
            |index: usize, out: &mut [f32]| out.copy_from_slice(&padded[index * length..][sounding.clone()]);
        in_parts(geometry.input[0] * sounding.len(), sounding.len(), crop).0
    }
}

fn transpose<W: Word>(matrix: &[W], columns: usize) -> Vec<W> {
    const STRIP: usize = 16;
    let rows = matrix.len() / columns;
    let fill = |strip: usize, out: &mut [W]| {
        vectorised(
            #[inline(always)]
            || {
                for first in (0..rows).step_by(STRIP) {
                    for (column, out) in out.chunks_exact_mut(rows).enumerate() {
                        let sources = matrix[first * columns..].chunks_exact(columns).take(STRIP);
                        out[first..]
                            .iter_mut()
                            .zip(sources)
                            .for_each(|(out, row)| *out = row[strip * STRIP + column]);
                    }
                }
            },
        );
    };
    in_parts(matrix.len(), STRIP * rows, fill).0
}
