//! A product, computed in tiles that fill the registers.

use pulp::Simd;

use super::{Product, Word};

/// Steps summed in one pass, so that the right-hand rows stay in cache.
pub(super) const DEPTH: usize = 128;

/// What the bits of a vector mean.
pub(super) trait Arithmetic<S: Simd>: Copy {
    fn multiply_add(self, left: S::f32s, right: S::f32s, sum: S::f32s) -> S::f32s;
    fn to_floats(self, sum: S::f32s) -> S::f32s;
}

/// A product of words of any kind, and where it goes.
pub struct Job<'a> {
    product: Product<'a>,
    out: &'a mut [f32],
    rows: &'a [usize],
    /// Whether what is in `out` counts.
    adds: bool,
}

#[inline(always)]
fn largest(offsets: &[usize]) -> usize {
    let mut largest = 0;
    for &offset in offsets {
        largest = largest.max(offset);
    }
    largest
}

impl<'a> Job<'a> {
    pub(super) fn new<W: Word>(
        Product { left, left_rows, left_steps, right, right_steps, width }: Product<'a, W>,
        out: &'a mut [f32],
        rows: &'a [usize],
        adds: bool,
    ) -> Self {
        assert!(left_rows.len() == rows.len() && left_steps.len() == right_steps.len());
        let [left, right] = [left, right].map(bytemuck::cast_slice);
        Self { product: Product { left, left_rows, left_steps, right, right_steps, width }, out, rows, adds }
    }

    #[inline(always)]
    pub(super) fn run<S: Simd>(mut self, simd: S, arithmetic: impl Arithmetic<S>) {
        let Product { left, left_rows, left_steps, right, right_steps, width } = self.product;
        if left_rows.is_empty() || left_steps.is_empty() {
            return;
        }
        // `pass` reads and writes without bounds checks, on the strength of these.
        assert!(largest(left_rows).saturating_add(largest(left_steps)) < left.len());
        assert!(largest(right_steps).saturating_add(width) <= right.len());
        assert!(largest(self.rows).saturating_add(width) <= self.out.len());

        let widest = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        let depth = left_steps.len().div_ceil(left_steps.len().div_ceil(DEPTH));
        for (left_steps, right_steps) in left_steps.chunks(depth).zip(right_steps.chunks(depth)) {
            let mut column = 0;
            while column < width {
                let whole = (width - column) / S::F32_LANES;
                // Six vectors go better as two threes than as a four and a two.
                let vectors = if whole == 6 { widest.min(3) } else { widest.min(whole) };
                let vectors = if left_rows.len() == 1 && whole >= 8 { 8 } else { vectors };
                let at = (left_steps, right_steps, column);
                match vectors {
                    8 => self.pass::<S, 1, 8, false>(simd, arithmetic, at),
                    4 if left_rows.len() == 5 => self.pass::<S, 5, 4, false>(simd, arithmetic, at),
                    4 if left_rows.len() == 1 => self.pass::<S, 1, 4, false>(simd, arithmetic, at),
                    4 => self.pass::<S, 6, 4, false>(simd, arithmetic, at),
                    3 => self.pass::<S, 8, 3, false>(simd, arithmetic, at),
                    2 if widest == 4 => self.pass::<S, 8, 2, false>(simd, arithmetic, at),
                    2 => self.pass::<S, 6, 2, false>(simd, arithmetic, at),
                    1 => self.pass::<S, 8, 1, false>(simd, arithmetic, at),
                    _ => self.pass::<S, 8, 1, true>(simd, arithmetic, at),
                }
                column += vectors.max(1) * S::F32_LANES;
            }
            self.adds = true;
        }
    }

    /// Some steps, over `VECTORS` vectors of columns, or over the last few columns if `PARTIAL`.
    #[inline(always)]
    fn pass<S: Simd, const ROWS: usize, const VECTORS: usize, const PARTIAL: bool>(
        &mut self,
        simd: S,
        arithmetic: impl Arithmetic<S>,
        (left_steps, right_steps, column): (&[usize], &[usize], usize),
    ) {
        let Product { left, left_rows, right, width, .. } = self.product;
        for (rows, out_rows) in left_rows.chunks(ROWS).zip(self.rows.chunks(ROWS)) {
            // A short tile repeats its last row and discards the result.
            let starts: [_; ROWS] =
                std::array::from_fn(|row| left.as_ptr().wrapping_add(rows[row.min(rows.len() - 1)]));
            let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            for (&step, &right_step) in left_steps.iter().zip(right_steps) {
                let start = right_step + column;
                let vectors: [S::f32s; VECTORS] = if PARTIAL {
                    [simd.partial_load_f32s(&right[start..right_step + width]); VECTORS]
                } else {
                    // SAFETY: these columns end within `width`, and every row was checked to be that wide.
                    unsafe { right.as_ptr().add(start).cast::<[S::f32s; VECTORS]>().read_unaligned() }
                };
                for row in 0..ROWS {
                    // SAFETY: the largest row plus the largest step was checked to lie inside `left`.
                    let factor = simd.splat_f32s(unsafe { *starts[row].add(step) });
                    for vector in 0..VECTORS {
                        sums[row][vector] =
                            arithmetic.multiply_add(factor, vectors[vector], sums[row][vector]);
                    }
                }
            }
            // A loop of fixed length is unrolled, which keeps the sums in registers.
            for (row, sums) in sums.into_iter().enumerate() {
                let Some(&out_row) = out_rows.get(row) else { continue };
                for (vector, sum) in sums.into_iter().enumerate() {
                    let (sum, start) = (arithmetic.to_floats(sum), out_row + column + vector * S::F32_LANES);
                    if PARTIAL {
                        let out = &mut self.out[start..out_row + width];
                        let before = simd.partial_load_f32s(out);
                        simd.partial_store_f32s(
                            out,
                            if self.adds { simd.add_f32s(sum, before) } else { sum },
                        );
                    } else {
                        // SAFETY: as for `right`.
                        unsafe {
                            let out = self.out.as_mut_ptr().add(start).cast::<S::f32s>();
                            out.write_unaligned(if self.adds {
                                simd.add_f32s(sum, out.read_unaligned())
                            } else {
                                sum
                            });
                        }
                    }
                }
            }
        }
    }
}
