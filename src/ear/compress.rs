//! Raising to the power 0.3, in a form that vectorises; `powf` would take longer than the filters.

use crate::product::vectorised;

/// Below this, activity counts as none.
const FLOOR: f32 = 1e-25;

/// Writes `max(input · scale, 0)^0.3` to `out`.
pub(super) fn compress(input: &[f32], scale: f32, out: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || out.iter_mut().zip(input).for_each(|(out, x)| *out = power(x * scale)),
    );
}

#[inline(always)]
fn power(x: f32) -> f32 {
    let clipped = if x > FLOOR { x } else { FLOOR };
    // A float's bits are nearly its logarithm, which gives a first guess at x^-0.1.
    let mut root = f32::from_bits(0x45D2_0000 - clipped.to_bits() / 10);
    for _ in 0..3 {
        let fifth = (root * root) * (root * root) * root;
        root *= 1.1 - 0.1 * (clipped * fifth) * fifth;
    }
    let cube = root * root * root;
    if x > FLOOR { clipped * cube * cube * root } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_powf_over_the_whole_range() {
        for step in -24_000..20_000 {
            let x = 10f32.powf(step as f32 / 1000.0);
            let error = (power(x) / x.powf(0.3) - 1.0).abs();
            assert!(error < 2e-5, "{x}: {error}");
        }
        assert_eq!([power(0.0), power(-1.0)], [0.0, 0.0]);
    }
}
