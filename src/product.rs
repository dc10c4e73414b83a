//! The indexed matrix product, on the widest vectors that this processor has.
//!
//! Convolutions, their gradients and the sum over a room's images are all products whose rows
//! overlap or lie scattered in memory. Reading them through tables of offsets saves the copy
//! that a BLAS routine would need.

use pulp::{Arch, Simd, WithSimd};

/// Steps summed per pass, so that the right-hand rows stay in cache.
const DEPTH: usize = 192;

/// The matrix whose row `i` is `Σₖ left[left_rows[i] + left_steps[k]] · right[right_steps[k] + j]`,
/// for every `j` below `width`.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub left: &'a [f32],
    pub left_rows: &'a [usize],
    pub left_steps: &'a [usize],
    pub right: &'a [f32],
    pub right_steps: &'a [usize],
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
    /// Adds each row to `out`, at its offset in `rows`. They may overlap.
    pub fn add_to(self, out: &mut [f32], rows: &[usize]) {
        assert_eq!(self.left_rows.len(), rows.len());
        Arch::new().dispatch(Job { product: self, depth: DEPTH, sink: Sum { out, rows } });
    }

    /// Keeps the largest of each `pooled` consecutive rows, column by column, and notes in
    /// `winners` which of them it was. The first wins a tie.
    pub fn pool_into(self, pooled: usize, out: &mut [f32], winners: &mut [u32]) {
        let sink = Largest { out, winners, pooled, width: self.width };
        Arch::new().dispatch(Job { product: self, depth: self.left_steps.len(), sink });
    }
}

/// Receives a product piece by piece, while it is still in registers.
trait Sink {
    /// `lanes` columns of each vector count; that is all of them, except in a row's last few.
    fn take<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        rows: &[[S::f32s; VECTORS]],
        first_row: usize,
        column: usize,
        lanes: usize,
    );
}

struct Sum<'a> {
    out: &'a mut [f32],
    rows: &'a [usize],
}

impl Sink for Sum<'_> {
    #[inline(always)]
    fn take<S: Simd, const VECTORS: usize>(
        &mut self,
        _: S,
        rows: &[[S::f32s; VECTORS]],
        first_row: usize,
        column: usize,
        lanes: usize,
    ) {
        for (sums, &row) in rows.iter().zip(&self.rows[first_row..]) {
            let out = &mut self.out[row + column..][..VECTORS * lanes];
            out.iter_mut().zip(bytemuck::cast_slice::<_, f32>(sums)).for_each(|(out, sum)| *out += sum);
        }
    }
}

struct Largest<'a> {
    out: &'a mut [f32],
    winners: &'a mut [u32],
    pooled: usize,
    width: usize,
}

impl Sink for Largest<'_> {
    #[inline(always)]
    fn take<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut rows: &[[S::f32s; VECTORS]],
        first_row: usize,
        column: usize,
        lanes: usize,
    ) {
        let (mut cell, mut member) = (first_row / self.pooled, first_row % self.pooled);
        while !rows.is_empty() {
            let (members, later) = rows.split_at(rows.len().min(self.pooled - member));
            let out = &mut self.out[cell * self.width + column..][..VECTORS * lanes];
            let winners = &mut self.winners[cell * self.width + column..][..VECTORS * lanes];
            let (mut best, mut best_members) = (members[0], [simd.splat_u32s(0); VECTORS]);
            if member > 0 {
                bytemuck::cast_slice_mut(&mut best)[..out.len()].copy_from_slice(out);
                bytemuck::cast_slice_mut(&mut best_members)[..out.len()].copy_from_slice(winners);
            }
            for (row, member) in members.iter().zip(member as u32..) {
                for vector in 0..VECTORS {
                    let better = simd.greater_than_f32s(row[vector], best[vector]);
                    best[vector] = simd.select_f32s(better, row[vector], best[vector]);
                    best_members[vector] =
                        simd.select_u32s(better, simd.splat_u32s(member), best_members[vector]);
                }
            }
            winners.copy_from_slice(&bytemuck::cast_slice(&best_members)[..VECTORS * lanes]);
            out.copy_from_slice(&bytemuck::cast_slice(&best)[..VECTORS * lanes]);
            (rows, cell, member) = (later, cell + 1, 0);
        }
    }
}

struct Job<'a, K> {
    product: Product<'a>,
    /// Steps in one pass.
    depth: usize,
    sink: K,
}

impl<K: Sink> WithSimd for Job<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let Product { left, left_rows, left_steps, right, right_steps, width } = self.product;
        assert_eq!(left_steps.len(), right_steps.len());
        if left_rows.is_empty() || left_steps.is_empty() {
            return;
        }
        // `tile` reads without bounds checks, on the strength of these.
        assert!(largest(left_rows).saturating_add(largest(left_steps)) < left.len());
        assert!(largest(right_steps).saturating_add(width) <= right.len());

        let widest = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for first in (0..left_steps.len()).step_by(self.depth) {
            let mut column = 0;
            while column < width {
                let vectors = ((width - column) / S::F32_LANES).min(widest);
                // Each shape fills the registers with sums, unless there is only one row.
                match (vectors, left_rows.len()) {
                    (4, 1) => self.columns::<S, 1, 4, false>(simd, first, column),
                    (3, 1) => self.columns::<S, 1, 3, false>(simd, first, column),
                    (2, 1) => self.columns::<S, 1, 2, false>(simd, first, column),
                    (1, 1) => self.columns::<S, 1, 1, false>(simd, first, column),
                    (4, _) => self.columns::<S, 6, 4, false>(simd, first, column),
                    (3, _) => self.columns::<S, 8, 3, false>(simd, first, column),
                    (2, _) if widest == 4 => self.columns::<S, 8, 2, false>(simd, first, column),
                    (2, _) => self.columns::<S, 6, 2, false>(simd, first, column),
                    (1, _) => self.columns::<S, 8, 1, false>(simd, first, column),
                    _ => self.columns::<S, 8, 1, true>(simd, first, column),
                }
                column += vectors.max(1) * S::F32_LANES;
            }
        }
    }
}

#[inline(always)]
fn largest(offsets: &[usize]) -> usize {
    let mut largest = 0;
    for &offset in offsets {
        largest = largest.max(offset);
    }
    largest
}

impl<K: Sink> Job<'_, K> {
    /// One pass over `VECTORS` vectors of columns, or over the last few columns if `PARTIAL`.
    #[inline(always)]
    fn columns<S: Simd, const ROWS: usize, const VECTORS: usize, const PARTIAL: bool>(
        &mut self,
        simd: S,
        first: usize,
        column: usize,
    ) {
        let lanes = if PARTIAL { self.product.width - column } else { S::F32_LANES };
        for (index, rows) in self.product.left_rows.chunks(ROWS).enumerate() {
            // A short tile repeats its last row and discards the result.
            let padded = std::array::from_fn(|i| rows[i.min(rows.len() - 1)]);
            let sums = self.tile::<S, ROWS, VECTORS, PARTIAL>(simd, padded, first, column);
            self.sink.take(simd, &sums[..rows.len()], index * ROWS, column, lanes);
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
        let Product { left, left_steps, right, right_steps, width, .. } = self.product;
        let steps = first..(first + self.depth).min(left_steps.len());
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
    fn every_instruction_set_gives_the_plain_sums_and_maxima() {
        // Small whole numbers keep every sum exact, whatever its order.
        let left: Vec<f32> = (0..1000).map(|i| (i * 7 % 11) as f32 - 5.0).collect();
        let right: Vec<f32> = (0..1000).map(|i| (i * 5 % 13) as f32 - 6.0).collect();
        let (left_steps, right_steps) = (strided(250, 2), strided(250, 3));
        for (count, pooled) in [(1, 1), (15, 5), (26, 13)] {
            for width in [1, 7, 16, 24, 32, 48, 64, 117] {
                let (left_rows, rows) = (strided(count, 5), strided(count, 20));
                let product = Product {
                    left: &left,
                    left_rows: &left_rows,
                    left_steps: &left_steps,
                    right: &right,
                    right_steps: &right_steps,
                    width,
                };
                let (mut sums, mut maxima) = (vec![1.0; 700], vec![(f32::MIN, 0); count / pooled * width]);
                for (i, j) in (0..count * width).map(|n| (n / width, n % width)) {
                    let sum: f32 = (0..250)
                        .map(|k| left[left_rows[i] + left_steps[k]] * right[right_steps[k] + j])
                        .sum();
                    sums[rows[i] + j] += sum;
                    let best = &mut maxima[i / pooled * width + j];
                    *best = if sum > best.0 { (sum, (i % pooled) as u32) } else { *best };
                }
                for arch in instruction_sets() {
                    let mut out = vec![1.0; 700];
                    arch.dispatch(Job { product, depth: DEPTH, sink: Sum { out: &mut out, rows: &rows } });
                    assert_eq!(out, sums, "width {width} on {arch:?}");
                    let (mut out, mut winners) = (vec![9e9; maxima.len()], vec![99; maxima.len()]);
                    arch.dispatch(Job {
                        product,
                        depth: 250,
                        sink: Largest { out: &mut out, winners: &mut winners, pooled, width },
                    });
                    assert_eq!(
                        out.into_iter().zip(winners).collect::<Vec<_>>(),
                        maxima,
                        "width {width} on {arch:?}"
                    );
                }
            }
        }
    }
}
