//! A product in which each row picks, at each step, which stretch of the right operand it takes.

use pulp::{Arch, Simd, WithSimd};

/// The matrix whose row `i` is `Σₖ left[k, i] · right[steps[k] + choices[picks[k, i]] + j]`,
/// for every `j` below `width`. `left` and `picks` have a column for each row.
#[derive(Clone, Copy)]
pub struct Picked<'a> {
    pub left: &'a [f32],
    pub picks: &'a [u8],
    pub choices: &'a [usize],
    pub right: &'a [f32],
    pub steps: &'a [usize],
    pub width: usize,
}

struct Job<'a> {
    picked: Picked<'a>,
    /// With an entry for any byte.
    choices: [usize; 256],
    out: &'a mut [f32],
    stride: usize,
}

impl Picked<'_> {
    /// Adds the rows to `out`, where they lie `stride` apart.
    pub fn add_to(self, out: &mut [f32], stride: usize) {
        let mut choices = [0; 256];
        choices[..self.choices.len()].copy_from_slice(self.choices);
        let furthest = [self.steps, self.choices].map(|offsets| offsets.iter().copied().max().unwrap_or(0));
        // `tile` reads without bounds checks, on the strength of this.
        assert!(furthest[0].saturating_add(furthest[1]).saturating_add(self.width) <= self.right.len());
        Arch::new().dispatch(Job { picked: self, choices, out, stride });
    }
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, width) = (self.picked.left.len() / self.picked.steps.len(), self.picked.width);
        let mut column = 0;
        while column < width {
            let vectors = [3, 1].into_iter().find(|vectors| column + vectors * S::F32_LANES <= width);
            let mut row = 0;
            while row < rows {
                row += match (vectors, rows - row) {
                    (Some(3), 4..) => self.tile::<S, 4, 3>(simd, row, column),
                    (Some(3), _) => self.tile::<S, 1, 3>(simd, row, column),
                    (Some(_), 8..) => self.tile::<S, 8, 1>(simd, row, column),
                    (Some(_), _) => self.tile::<S, 1, 1>(simd, row, column),
                    (None, 8..) => self.tile::<_, 8, 1>(pulp::Scalar, row, column),
                    (None, _) => self.tile::<_, 1, 1>(pulp::Scalar, row, column),
                };
            }
            column += vectors.map_or(1, |vectors| vectors * S::F32_LANES);
        }
    }
}

impl Job<'_> {
    /// Returns the number of rows that it did.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        first: usize,
        column: usize,
    ) -> usize {
        let Picked { left, picks, right, steps, .. } = self.picked;
        let rows = left.len() / steps.len();
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for ((left, picks), step) in left.chunks_exact(rows).zip(picks.chunks_exact(rows)).zip(steps) {
            let (left, picks) = (&left[first..][..ROWS], &picks[first..][..ROWS]);
            for row in 0..ROWS {
                let start = step + column + self.choices[usize::from(picks[row])];
                // SAFETY: these columns end within `width`, which was checked to fit after any start.
                let vectors =
                    unsafe { right.as_ptr().add(start).cast::<[S::f32s; VECTORS]>().read_unaligned() };
                for (sum, vector) in sums[row].iter_mut().zip(vectors) {
                    *sum = simd.mul_add_e_f32s(simd.splat_f32s(left[row]), vector, *sum);
                }
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            let out = &mut self.out[(first + row) * self.stride + column..][..VECTORS * S::F32_LANES];
            for (out, sum) in S::as_mut_simd_f32s(out).0.iter_mut().zip(sums) {
                *out = simd.add_f32s(*out, sum);
            }
        }
        ROWS
    }
}
