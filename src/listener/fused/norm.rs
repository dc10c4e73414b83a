//! Batch normalisation with ReLU, over rows of filters.

use rayon::prelude::*;

use super::zeros;
use crate::product::vectorised;

const EPSILON: f32 = 1e-5;

/// Rows in one task. Fixed, so that sums do not depend on the number of threads.
const ROWS: usize = 256;

/// For each filter: `output = max(input · gain + offset, 0)`.
#[derive(Debug, Clone)]
pub(super) struct Norm {
    gain: Vec<f32>,
    offset: Vec<f32>,
    mean: Vec<f32>,
    /// The reciprocal of the standard deviation.
    precision: Vec<f32>,
}

/// Adds up, in order, the two rows of sums that `task` makes for each block of [`ROWS`].
fn totals(
    length: usize,
    filters: usize,
    task: impl Fn(std::ops::Range<usize>, &mut [f32], &mut [f32]) + Sync,
) -> [Vec<f64>; 2] {
    let block = ROWS * filters;
    let mut sums = vec![0.0; length.div_ceil(block) * 2 * filters];
    sums.par_chunks_mut(2 * filters).enumerate().for_each(|(index, sums)| {
        let (first, second) = sums.split_at_mut(filters);
        task(index * block..length.min((index + 1) * block), first, second);
    });
    let mut totals = vec![0.0; 2 * filters];
    sums.chunks(2 * filters)
        .for_each(|sums| totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += f64::from(sum)));
    let second = totals.split_off(filters);
    [totals, second]
}

/// Each filter's mean, then each filter's variance.
pub(super) fn moments(input: &[f32], filters: usize) -> Vec<f32> {
    // Measuring from the first row keeps a large mean from swamping the variance.
    let origin = &input[..filters];
    let [sums, squares] = totals(input.len(), filters, |span, sums, squares| {
        vectorised(
            #[inline(always)]
            || {
                for row in input[span].chunks_exact(filters) {
                    in_lanes!(sums, [row, origin], |sum, x, origin| *sum += x - origin);
                    in_lanes!(squares, [row, origin], |sum, x, origin| *sum += (x - origin) * (x - origin));
                }
            },
        );
    });
    let count = (input.len() / filters) as f64;
    let means = (0..filters).map(|filter| origin[filter] + (sums[filter] / count) as f32);
    means
        .chain(
            (0..filters)
                .map(|filter| (squares[filter] / count - (sums[filter] / count).powi(2)).max(0.0) as f32),
        )
        .collect()
}

impl Norm {
    pub fn new(scale: &[f32], shift: &[f32], moments: &[f32]) -> Self {
        let (mean, variance) = moments.split_at(scale.len());
        let precision: Vec<f32> =
            variance.iter().map(|variance| (variance + EPSILON).sqrt().recip()).collect();
        let gain: Vec<f32> =
            scale.iter().zip(&precision).map(|(scale, precision)| scale * precision).collect();
        let offset = (0..scale.len()).map(|filter| shift[filter] - mean[filter] * gain[filter]).collect();
        Self { gain, offset, mean: mean.to_vec(), precision }
    }

    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        let (gain, offset, filters) = (&self.gain[..], &self.offset[..], self.gain.len());
        let mut output = zeros(input.len());
        output.par_chunks_mut(ROWS * filters).zip(input.par_chunks(ROWS * filters)).for_each(
            |(output, input)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (out, row) in output.chunks_exact_mut(filters).zip(input.chunks_exact(filters)) {
                            in_lanes!(out, [row, gain, offset], |out, x, gain, offset| *out =
                                gate(x * gain + offset, x * gain + offset));
                        }
                    },
                );
            },
        );
        output
    }

    /// The gradients for the input, the scale and the shift.
    pub fn backward(&self, input: &[f32], slope: &[f32]) -> [Vec<f32>; 3] {
        let (gain, offset, mean, filters) =
            (&self.gain[..], &self.offset[..], &self.mean[..], self.gain.len());
        let [to_shift, centred] = totals(input.len(), filters, |span, sums, products| {
            vectorised(
                #[inline(always)]
                || {
                    for (row, slope) in
                        input[span.clone()].chunks_exact(filters).zip(slope[span].chunks_exact(filters))
                    {
                        in_lanes!(sums, [row, slope, gain, offset], |sum, x, slope, gain, offset| *sum +=
                            gate(x * gain + offset, slope));
                        in_lanes!(
                            products,
                            [row, slope, gain, offset, mean],
                            |sum, x, slope, gain, offset, mean| *sum +=
                                gate(x * gain + offset, slope) * (x - mean)
                        );
                    }
                },
            );
        });
        let to_shift: Vec<f32> = to_shift.into_iter().map(|sum| sum as f32).collect();
        let to_scale: Vec<f32> =
            centred.into_iter().zip(&self.precision).map(|(sum, precision)| sum as f32 * precision).collect();

        // What passes through the batch's mean and variance is linear in the input.
        let count = (input.len() / filters) as f32;
        let tilt: Vec<f32> =
            (0..filters).map(|f| gain[f] * self.precision[f] * to_scale[f] / count).collect();
        let lift: Vec<f32> =
            (0..filters).map(|f| mean[f] * tilt[f] - gain[f] * to_shift[f] / count).collect();
        let (tilt, lift, block) = (&tilt[..], &lift[..], ROWS * filters);
        let mut to_input = zeros(input.len());
        (to_input.par_chunks_mut(block), input.par_chunks(block), slope.par_chunks(block))
            .into_par_iter()
            .for_each(|(out, input, slope)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for ((out, row), slope) in out
                            .chunks_exact_mut(filters)
                            .zip(input.chunks_exact(filters))
                            .zip(slope.chunks_exact(filters))
                        {
                            in_lanes!(
                                out,
                                [row, slope, gain, offset, tilt, lift],
                                |out, x, slope, gain, offset, tilt, lift| *out =
                                    gate(x * gain + offset, slope) * gain - x * tilt + lift
                            );
                        }
                    },
                );
            });
        [to_input, to_scale, to_shift]
    }
}

#[inline(always)]
fn gate(activation: f32, value: f32) -> f32 {
    if activation > 0.0 { value } else { 0.0 }
}
