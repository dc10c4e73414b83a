//! Batch normalisation, with ReLU after it or a bias and ReLU before it.
//!
//! `max(x + bias, 0)` is `max(x, -bias) + bias`, and normalising removes the constant. So both
//! orders are `max(max(x, floor) · gain + offset, least)`, with one bound at minus infinity.

use rayon::prelude::*;

use crate::compute::lanes::{in_strips, larger, prefetch, put, take};
use crate::compute::{in_parts, vectorised};
use crate::listener::stage::Normaliser;

/// About how many numbers one task has. Fixed, so that sums do not depend on the number of threads.
const TASK: usize = 8192;

/// Each vector has one coefficient for each filter.
#[derive(Debug, Clone)]
pub(super) struct Norm {
    floor: Vec<f32>,
    gain: Vec<f32>,
    offset: Vec<f32>,
    least: f32,
    /// Of `max(x, floor)`.
    mean: Vec<f32>,
    /// The reciprocal of the standard deviation.
    precision: Vec<f32>,
}

pub(super) struct NormGradients {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub bias: Vec<f32>,
}

fn each(filters: usize, coefficient: impl Fn(usize) -> f32) -> Vec<f32> {
    (0..filters).map(coefficient).collect()
}

fn floors(filters: usize, bias: Option<&[f32]>) -> Vec<f32> {
    each(filters, |filter| bias.map_or(f32::NEG_INFINITY, |bias| -bias[filter]))
}

/// For each filter, the totals of the two rows of sums that `sum` writes for each task.
fn totals<T>(
    filters: usize,
    tasks: impl IndexedParallelIterator<Item = T>,
    sum: impl Fn(T, &mut [f32], &mut [f32]) + Sync,
) -> [Vec<f64>; 2] {
    let mut sums = vec![0.0; tasks.len() * 2 * filters];
    tasks.zip(sums.par_chunks_mut(2 * filters)).with_min_len(4).for_each(|(task, sums)| {
        let (first, second) = sums.split_at_mut(filters);
        vectorised(
            #[inline(always)]
            || sum(task, first, second),
        );
    });
    let mut totals = vec![0.0; 2 * filters];
    for sums in sums.chunks(2 * filters) {
        totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += f64::from(sum));
    }
    [totals[..filters].into(), totals[filters..].into()]
}

/// Each filter's mean, then each filter's variance: after ReLU, if there is a `bias`.
pub(super) fn moments(input: &[f32], filters: usize, bias: Option<&[f32]>) -> Vec<f32> {
    let floor = floors(filters, bias);
    // Measuring from the first row keeps a large mean from swamping the variance.
    let origin = each(filters, |filter| larger(input[filter], floor[filter]));
    let [sums, squares] = totals(
        filters,
        input.par_chunks(TASK.next_multiple_of(filters)),
        #[inline(always)]
        |rows, all_sums, all_squares| {
            prefetch(rows);
            in_strips!(0..filters, |column, N| {
                let (floor, origin): ([f32; N], [f32; N]) = (take(&floor, column), take(&origin, column));
                let [mut sums, mut squares] = [[0.0; N]; 2];
                for row in rows.chunks_exact(filters) {
                    let x: [f32; N] = take(row, column);
                    for i in 0..N {
                        let deviation = larger(x[i], floor[i]) - origin[i];
                        sums[i] += deviation;
                        squares[i] += deviation * deviation;
                    }
                }
                put(sums, all_sums, column);
                put(squares, all_squares, column);
            });
        },
    );
    let count = (input.len() / filters) as f64;
    let mean = |filter: usize| {
        origin[filter] + (sums[filter] / count) as f32 + bias.map_or(0.0, |bias| bias[filter])
    };
    let variance = |filter: usize| (squares[filter] / count - (sums[filter] / count).powi(2)).max(0.0) as f32;
    [each(filters, mean), each(filters, variance)].concat()
}

impl Norm {
    pub fn new(Normaliser { scale, shift, moments, bias }: Normaliser<Vec<f32>>) -> Self {
        let (filters, bias) = (scale.len(), bias.map(Vec::as_slice));
        let mean = each(filters, |filter| moments[filter] - bias.map_or(0.0, |bias| bias[filter]));
        let precision =
            each(filters, |filter| (moments[filters + filter] + Normaliser::<()>::EPSILON).sqrt().recip());
        let gain = each(filters, |filter| scale[filter] * precision[filter]);
        let offset = each(filters, |filter| shift[filter] - mean[filter] * gain[filter]);
        let least = if bias.is_some() { f32::NEG_INFINITY } else { 0.0 };
        Self { floor: floors(filters, bias), gain, offset, least, mean, precision }
    }

    /// The floor, gain and offset of the filters from `column` on.
    #[inline(always)]
    fn strip<const N: usize>(&self, column: usize) -> [[f32; N]; 3] {
        [take(&self.floor, column), take(&self.gain, column), take(&self.offset, column)]
    }

    /// Normalises whole rows of filters in place.
    pub fn apply(&self, rows: &mut [f32]) {
        let (filters, least) = (self.gain.len(), self.least);
        vectorised(
            #[inline(always)]
            || {
                in_strips!(0..filters, |column, N| {
                    let [floor, gain, offset] = self.strip::<N>(column);
                    for row in rows.chunks_exact_mut(filters) {
                        let mut x: [f32; N] = take(row, column);
                        for i in 0..N {
                            x[i] = larger(larger(x[i], floor[i]) * gain[i] + offset[i], least);
                        }
                        put(x, row, column);
                    }
                });
            },
        );
    }

    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        let part = TASK.next_multiple_of(self.gain.len());
        let fill = |index: usize, out: &mut [f32]| {
            out.copy_from_slice(&input[index * part..][..out.len()]);
            self.apply(out);
        };
        in_parts(input.len(), part, fill).0
    }

    /// Turns the `slope` at the output into that at the input, whose moments this norm must have.
    pub fn backward(&self, input: &[f32], slope: &mut [f32]) -> NormGradients {
        let (filters, part, least) = (self.gain.len(), TASK.next_multiple_of(self.gain.len()), self.least);
        let [to_shift, centred] = totals(
            filters,
            input.par_chunks(part).zip(slope.par_chunks(part)),
            #[inline(always)]
            |(rows, slopes), all_sums, all_products| {
                prefetch(rows);
                prefetch(slopes);
                in_strips!(0..filters, |column, N| {
                    let ([floor, gain, offset], mean) =
                        (self.strip::<N>(column), take::<_, N>(&self.mean, column));
                    let [mut sums, mut products] = [[0.0; N]; 2];
                    for (row, slope) in rows.chunks_exact(filters).zip(slopes.chunks_exact(filters)) {
                        let (x, slope): ([f32; N], [f32; N]) = (take(row, column), take(slope, column));
                        for i in 0..N {
                            let (x, slope) = (larger(x[i], floor[i]), slope[i]);
                            let passed = if x * gain[i] + offset[i] > least { slope } else { 0.0 };
                            sums[i] += passed;
                            products[i] += passed * (x - mean[i]);
                        }
                    }
                    put(sums, all_sums, column);
                    put(products, all_products, column);
                });
            },
        );
        let shift = each(filters, |filter| to_shift[filter] as f32);
        let scale = each(filters, |filter| centred[filter] as f32 * self.precision[filter]);

        // What passes through the batch's mean and variance is linear in the input.
        let count = (input.len() / filters) as f32;
        let tilt = each(filters, |f| self.gain[f] * self.precision[f] * scale[f] / count);
        let lift = each(filters, |f| self.mean[f] * tilt[f] - self.gain[f] * shift[f] / count);
        let [to_bias, _] = totals(
            filters,
            input.par_chunks(part).zip(slope.par_chunks_mut(part)),
            #[inline(always)]
            |(rows, slopes), all_sums, _| {
                prefetch(rows);
                prefetch(slopes);
                in_strips!(0..filters, |column, N| {
                    let ([floor, gain, offset], mut sums) = (self.strip::<N>(column), [0.0; N]);
                    let (tilt, lift): ([f32; N], [f32; N]) = (take(&tilt, column), take(&lift, column));
                    for (row, out) in rows.chunks_exact(filters).zip(slopes.chunks_exact_mut(filters)) {
                        let (x, mut slope): ([f32; N], [f32; N]) = (take(row, column), take(out, column));
                        for i in 0..N {
                            let (floored, above) = (larger(x[i], floor[i]), slope[i]);
                            let passed = if floored * gain[i] + offset[i] > least { above } else { 0.0 };
                            let below = passed * gain[i] - floored * tilt[i] + lift[i];
                            slope[i] = if x[i] > floor[i] { below } else { 0.0 };
                            sums[i] += slope[i];
                        }
                        put(slope, out, column);
                    }
                    put(sums, all_sums, column);
                });
            },
        );
        NormGradients { scale, shift, bias: each(filters, |filter| to_bias[filter] as f32) }
    }
}
