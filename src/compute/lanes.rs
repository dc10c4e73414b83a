//! Sixteen numbers at a time. Loops over such arrays vectorise, however short a row is.

use pulp::{Arch, Simd, WithSimd};

pub const LANES: usize = 16;

/// Asks for memory that will soon be read out of order, which the processor could not foresee.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in values.chunks(64 / size_of::<T>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, and it changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
    }
}

/// Runs `body` for each strip of `columns`: of [`LANES`] while they last, and then of 8, 4 and 1.
macro_rules! in_strips {
    ($columns:expr, |$column:ident, $lanes:ident| $body:block) => {
        in_strips!([$crate::compute::lanes::LANES, 8, 4, 1], $columns, |$column, $lanes| $body)
    };
    ([$($width:expr),*], $columns:expr, |$column:ident, $lanes:ident| $body:block) => {{
        let std::ops::Range { start: mut $column, end } = $columns;
        $(while end - $column >= $width {
            const $lanes: usize = $width;
            $body
            $column += $lanes;
        })*
    }};
}
pub(crate) use in_strips;

#[inline(always)]
pub fn take<T: Copy, const N: usize>(row: &[T], column: usize) -> [T; N] {
    *row[column..].first_chunk().expect("the strip lies in the row")
}

#[inline(always)]
pub fn put<T, const N: usize>(lanes: [T; N], row: &mut [T], column: usize) {
    *row[column..].first_chunk_mut().expect("the strip lies in the row") = lanes;
}

/// Leaves in the first `length` values the largest of those that lie `length` apart. If there are
/// `winners`, they get which one it was; the first wins a tie. `length` is a multiple of [`LANES`].
pub fn keep_largest(values: &mut [f32], length: usize, winners: &mut [u32]) {
    struct Contest<'a>(&'a mut [f32], &'a [f32], &'a mut [u32]);

    impl WithSimd for Contest<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let (firsts, rivals) = (S::as_mut_simd_f32s(self.0).0, S::as_simd_f32s(self.1).0);
            let (length, winners) = (firsts.len(), S::as_mut_simd_u32s(self.2).0);
            for (index, first) in firsts.iter_mut().enumerate() {
                let (mut best, mut rival) = (*first, index);
                if let Some(out) = winners.get_mut(index) {
                    let (mut winner, mut member) = (simd.splat_u32s(0), simd.splat_u32s(0));
                    while let Some(&value) = rivals.get(rival) {
                        member = simd.add_u32s(member, simd.splat_u32s(1));
                        winner = simd.select_u32s(simd.greater_than_f32s(value, best), member, winner);
                        (best, rival) = (simd.max_f32s(value, best), rival + length);
                    }
                    *out = winner;
                }
                while let Some(&value) = rivals.get(rival) {
                    (best, rival) = (simd.max_f32s(value, best), rival + length);
                }
                *first = best;
            }
        }
    }

    let (firsts, rivals) = values.split_at_mut(length);
    Arch::new().dispatch(Contest(firsts, rivals, winners));
}

/// Unlike `f32::max`, this is one instruction.
#[inline(always)]
pub fn larger(value: f32, bound: f32) -> f32 {
    if value > bound { value } else { bound }
}
