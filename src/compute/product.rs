//! The indexed matrix product.
//!
//! Convolutions, their gradients and the sum over a room's images are all products whose rows
//! overlap or lie scattered in memory. Reading them through tables of offsets saves the copy
//! that a BLAS routine would need.

use bytemuck::Pod;
use pulp::{Arch, Simd, WithSimd};

use super::tiles::{Arithmetic, Job};

/// The matrix whose row `i` is `Σₖ left[left_rows[i] + left_steps[k]] · right[right_steps[k] + j]`,
/// for every `j` below `width`.
#[derive(Clone, Copy)]
pub struct Product<'a, W = f32> {
    pub left: &'a [W],
    pub left_rows: &'a [usize],
    pub left_steps: &'a [usize],
    pub right: &'a [W],
    pub right_steps: &'a [usize],
    pub width: usize,
}

/// Four bytes of an operand: one number, or two whose products are added.
pub trait Word: Pod + Send + Sync {
    const NUMBERS: usize;

    /// The word that holds these numbers. If it holds one, they are the same.
    fn holding(first: f32, last: f32) -> Self;

    fn multiply(job: Job);
}

/// The offsets of `count` rows that lie `stride` apart.
pub fn strided(count: usize, stride: usize) -> Vec<usize> {
    (0..count).map(|row| row * stride).collect()
}

impl<W: Word> Product<'_, W> {
    /// Adds each row to `out`, at its offset in `rows`. They may overlap.
    pub fn add_to(self, out: &mut [f32], rows: &[usize]) {
        W::multiply(Job::new(self, out, rows, true));
    }

    /// Puts each row in `out`, at its offset in `rows`.
    pub fn write_to(self, out: &mut [f32], rows: &[usize]) {
        W::multiply(Job::new(self, out, rows, false));
    }
}

impl Word for f32 {
    const NUMBERS: usize = 1;

    #[inline(always)]
    fn holding(first: f32, _: f32) -> Self {
        first
    }

    fn multiply(job: Job) {
        Arch::new().dispatch(job);
    }
}

#[derive(Clone, Copy)]
struct Floats<S>(S);

impl<S: Simd> Arithmetic<S> for Floats<S> {
    #[inline(always)]
    fn multiply_add(self, left: S::f32s, right: S::f32s, sum: S::f32s) -> S::f32s {
        self.0.mul_add_e_f32s(left, right, sum)
    }

    #[inline(always)]
    fn to_floats(self, sum: S::f32s) -> S::f32s {
        sum
    }
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.run(simd, Floats(simd));
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Holds `multiply` to plain sums of small whole numbers, which are exact in any order.
    pub fn gives_the_plain_sums<W: Word>(multiply: impl Fn(Job)) {
        let numbers = |step, range: usize| -> Vec<f32> {
            (0..1000 * W::NUMBERS).map(|i| (i * step % range) as f32 - (range / 2) as f32).collect()
        };
        let words = |numbers: &[f32]| -> Vec<W> {
            numbers.chunks(W::NUMBERS).map(|word| W::holding(word[0], word[W::NUMBERS - 1])).collect()
        };
        let (left, right) = (numbers(7, 11), numbers(5, 13));
        let (left_steps, right_steps) = (strided(250, 2), strided(250, 3));
        for (count, adds, apart) in [(1, true, 20), (15, true, 20), (26, false, 120)] {
            for width in [1, 7, 16, 24, 32, 48, 64, 117] {
                let (left_rows, rows) = (strided(count, 5), strided(count, apart));
                let (mut expected, mut out) = (vec![1.0; 3200], vec![1.0; 3200]);
                for (i, j) in (0..count * width).map(|n| (n / width, n % width)) {
                    let term = |(k, part)| {
                        left[(left_rows[i] + left_steps[k]) * W::NUMBERS + part]
                            * right[(right_steps[k] + j) * W::NUMBERS + part]
                    };
                    let terms = (0..250 * W::NUMBERS).map(|n| term((n / W::NUMBERS, n % W::NUMBERS)));
                    expected[rows[i] + j] += terms.sum::<f32>() - f32::from(!adds);
                }
                let product = Product {
                    left: &words(&left),
                    left_rows: &left_rows,
                    left_steps: &left_steps,
                    right: &words(&right),
                    right_steps: &right_steps,
                    width,
                };
                multiply(Job::new(product, &mut out, &rows, adds));
                assert_eq!(out, expected, "{count} rows of width {width}");
            }
        }
    }

    #[test]
    fn every_instruction_set_multiplies_floats() {
        gives_the_plain_sums::<f32>(f32::multiply);
        gives_the_plain_sums::<f32>(|job| Arch::Scalar.dispatch(job));
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            gives_the_plain_sums::<f32>(|job| Arch::V3(avx2).dispatch(job));
        }
    }
}
