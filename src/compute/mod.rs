//! Arithmetic on the widest vectors that this processor has. All of locx's `unsafe` is here.

pub mod lanes;
mod pairs;
mod parts;
mod picks;
mod product;
mod tiles;

pub use pairs::Pair;
pub use parts::in_parts;
pub use picks::Picked;
pub use product::{Product, Word, strided};

/// Runs `work` compiled for the widest vectors present. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Whether the processor has AVX-512.
pub fn has_wide_vectors() -> bool {
    struct Lanes;
    impl pulp::WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    pulp::Arch::new().dispatch(Lanes) >= 16
}

/// The largest magnitude.
pub fn peak(values: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        // Magnitudes are in the same order as their bits, which vectorise.
        || f32::from_bits(values.iter().fold(0, |peak, value| value.abs().to_bits().max(peak))),
    )
}
