//! The indexed matrix product, on the widest vectors that this processor has.
//!
//! Convolutions, their gradients and the sum over a room's images are all products whose rows
//! overlap or lie scattered in memory. Reading them through tables of offsets saves the copy
//! that a BLAS routine would need.

use pulp::{Arch, Simd, WithSimd};

/// Steps summed per pass, so that the right-hand rows stay in cache.
const DEPTH: usize = 192;

/// `out[out_rows[i] + j] += Σₖ left[left_rows[i] + left_steps[k]] · right[right_steps[k] + j]`
/// for every `j` below `width`. Rows of `out` may overlap.
pub struct Product<'a> {
    pub left: &'a [f32],
    pub left_rows: &'a [usize],
    pub left_steps: &'a [usize],
    pub right: &'a [f32],
    pub right_steps: &'a [usize],
    pub out: &'a mut [f32],
    pub out_rows: &'a [usize],
    pub width: usize,
}

/// The offsets of `count` rows that lie `stride` apart.
pub fn strided(count: usize, stride: usize) -> Vec<usize> {
    (0..count).map(|row| row * stride).collect()
}

/// Runs `work` compiled for the widest vectors present. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

impl Product<'_> {
    pub fn accumulate(self) {
        self.accumulate_on(Arch::new());
    }

    fn accumulate_on(self, arch: Arch) {
        assert_eq!(self.left_rows.len(), self.out_rows.len());
        assert_eq!(self.left_steps.len(), self.right_steps.len());
        if self.left_rows.is_empty() || self.left_steps.is_empty() {
            return;
        }
        // `tile` reads without bounds checks, on the strength of these.
        let last = |offsets: &[usize]| offsets.iter().copied().fold(0, usize::max);
        assert!(last(self.left_rows).saturating_add(last(self.left_steps)) < self.left.len());
        assert!(last(self.right_steps).saturating_add(self.width) <= self.right.len());
        arch.dispatch(Checked(self));
    }
}

/// A product whose offsets all lie inside its operands.
struct Checked<'a>(Product<'a>);

impl WithSimd for Checked<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let widest = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for first in (0..self.0.left_steps.len()).step_by(DEPTH) {
            let mut column = 0;
            while column < self.0.width {
                let vectors = ((self.0.width - column) / S::F32_LANES).min(widest);
                // Each shape fills the registers with sums.
                match vectors {
                    4 => self.columns::<S, 6, 4, false>(simd, first, column),
                    3 => self.columns::<S, 8, 3, false>(simd, first, column),
                    2 if widest == 4 => self.columns::<S, 8, 2, false>(simd, first, column),
                    2 => self.columns::<S, 6, 2, false>(simd, first, column),
                    1 => self.columns::<S, 8, 1, false>(simd, first, column),
                    _ => self.columns::<S, 8, 1, true>(simd, first, column),
                }
                column += vectors.max(1) * S::F32_LANES;
            }
        }
    }
}

impl Checked<'_> {
    /// One pass over `VECTORS` vectors of columns, or over the last few columns if `PARTIAL`.
    #[inline(always)]
    fn columns<S: Simd, const ROWS: usize, const VECTORS: usize, const PARTIAL: bool>(
        &mut self,
        simd: S,
        first: usize,
        column: usize,
    ) {
        let lanes = if PARTIAL { self.0.width - column } else { S::F32_LANES };
        for (rows, out_rows) in self.0.left_rows.chunks(ROWS).zip(self.0.out_rows.chunks(ROWS)) {
            // A short tile repeats its last row and discards the result.
            let rows = std::array::from_fn(|i| rows[i.min(rows.len() - 1)]);
            let sums = self.tile::<S, ROWS, VECTORS, PARTIAL>(simd, rows, first, column);
            for (sums, &row) in sums.iter().zip(out_rows) {
                let out = &mut self.0.out[row + column..][..VECTORS * lanes];
                let sums: &[f32] = bytemuck::cast_slice(sums);
                out.iter_mut().zip(sums).for_each(|(out, sum)| *out += sum);
            }
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize, const PARTIAL: bool>(
        &self,
        simd: S,
        rows: [usize; ROWS],
        first: usize,
        column: usize,
    ) -> [[S::f32s; VECTORS]; ROWS] {
        let Product { left, left_steps, right, right_steps, width, .. } = self.0;
        let steps = first..(first + DEPTH).min(left_steps.len());
        let rows = rows.map(|row| left.as_ptr().wrapping_add(row));
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for (&step, &right_step) in left_steps[steps.clone()].iter().zip(&right_steps[steps]) {
            let start = right_step + column;
            let vectors: [S::f32s; VECTORS] = if PARTIAL {
                [simd.partial_load_f32s(&right[start..right_step + width]); VECTORS]
            } else {
                // SAFETY: these columns end within `width`, and every row was checked to be that wide.
                unsafe { right.as_ptr().add(start).cast::<[S::f32s; VECTORS]>().read_unaligned() }
            };
            for row in 0..ROWS {
                // SAFETY: the largest row plus the largest step was checked to lie inside `left`.
                let factor = simd.splat_f32s(unsafe { *rows[row].add(step) });
                for vector in 0..VECTORS {
                    sums[row][vector] = simd.mul_add_e_f32s(factor, vectors[vector], sums[row][vector]);
                }
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instruction_sets() -> Vec<Arch> {
        let mut sets = vec![Arch::new(), Arch::Scalar];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
        sets
    }

    #[test]
    fn every_instruction_set_gives_the_plain_sum() {
        // Small whole numbers keep every sum exact, whatever its order.
        let left: Vec<f32> = (0..1000).map(|i| (i * 7 % 11) as f32 - 5.0).collect();
        let right: Vec<f32> = (0..1000).map(|i| (i * 5 % 13) as f32 - 6.0).collect();
        let (left_rows, out_rows) = (strided(13, 5), strided(13, 20));
        let (left_steps, right_steps) = (strided(250, 2), strided(250, 3));
        for width in [1, 7, 16, 24, 32, 48, 64, 117] {
            let mut expected = vec![1.0; 400];
            for (row, out_row) in left_rows.iter().zip(&out_rows) {
                for (step, right_step) in left_steps.iter().zip(&right_steps) {
                    for j in 0..width {
                        expected[out_row + j] += left[row + step] * right[right_step + j];
                    }
                }
            }
            for arch in instruction_sets() {
                let mut out = vec![1.0; 400];
                Product {
                    left: &left,
                    left_rows: &left_rows,
                    left_steps: &left_steps,
                    right: &right,
                    right_steps: &right_steps,
                    out: &mut out,
                    out_rows: &out_rows,
                    width,
                }
                .accumulate_on(arch);
                assert_eq!(out, expected, "width {width} on {arch:?}");
            }
        }
    }
}
