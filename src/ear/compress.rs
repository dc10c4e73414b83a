//! Raising to the power 0.3, in a form that vectorises; `powf` would take longer than the filters.

use crate::compute::lanes::larger;
use crate::compute::vectorised;

/// The power that the function below is built for.
pub const EXPONENT: f32 = 0.3;

/// Below this, activity counts as none.
const FLOOR: f32 = 1e-25;

/// Numbers that take each step together. One vector alone would wait on each step's result.
pub(super) const LOT: usize = 64;

/// Writes `max(input · scale, 0)^0.3` to `out`.
pub fn compress(input: &[f32], scale: f32, out: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let ((lots, rest), (out_lots, out_rest)) = (input.as_chunks::<LOT>(), out.as_chunks_mut());
            for (out, lot) in out_lots.iter_mut().zip(lots) {
                *out = power(*lot, scale);
            }
            out_rest.iter_mut().zip(rest).for_each(|(out, &x)| [*out] = power([x], scale));
        },
    );
}

/// Positive numbers to the power -0.1.
#[inline(always)]
pub(super) fn inverse_tenth_roots<const N: usize>(x: &[f32; N]) -> [f32; N] {
    let mut roots = [0.0; N];
    for (root, x) in roots.iter_mut().zip(x) {
        // A float's bits are nearly its logarithm, which gives a first guess at x^-0.1.
        *root = f32::from_bits(0x45D2_0000 - x.to_bits() / 10);
    }
    for _ in 0..3 {
        for (root, x) in roots.iter_mut().zip(x) {
            let fifth = (*root * *root) * (*root * *root) * *root;
            *root *= 1.1 - (0.1 * x * fifth) * fifth;
        }
    }
    roots
}

#[inline(always)]
fn power<const N: usize>(mut x: [f32; N], scale: f32) -> [f32; N] {
    x.iter_mut().for_each(|x| *x = larger(*x * scale, FLOOR));
    for (root, x) in inverse_tenth_roots(&x).iter().zip(&mut x) {
        let cube = root * root * root;
        *x = if *x > FLOOR { (*x * cube) * (cube * root) } else { 0.0 };
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_powf_over_the_whole_range() {
        for step in -24_000..20_000 {
            let x = 10f32.powf(step as f32 / 1000.0);
            let error = (power([x], 1.0)[0] / x.powf(EXPONENT) - 1.0).abs();
            assert!(error < 2e-5, "{x}: {error}");
        }
        assert_eq!(power([0.0, -1.0], 1.0), [0.0, 0.0]);
    }
}
