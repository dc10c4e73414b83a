//! Products of 16-bit integers, of which x86 multiplies two in the time of one float.

use bytemuck::{Pod, Zeroable};
use pulp::Scalar;

use super::Word;
use super::tiles::{Arithmetic, DEPTH, Job};

/// Two whole numbers. Their sums are exact, so every processor gives the same.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pair(u32);

impl Pair {
    /// The largest magnitude in the right operand. It is a multiple of 127, so weights that were
    /// stored in eight bits lose nothing.
    pub const RIGHT: f32 = 1016.0;

    /// The largest magnitude in the left operand, with which no pass can overflow.
    pub const LEFT: f32 = (i32::MAX as usize / (2 * DEPTH * Self::RIGHT as usize)) as f32;

    /// Whether this processor multiplies pairs faster than floats.
    pub fn is_quick() -> bool {
        #[cfg(target_arch = "x86_64")]
        return pulp::x86::V3::is_available();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}

impl Word for Pair {
    const NUMBERS: usize = 2;

    #[inline(always)]
    fn holding(first: f32, last: f32) -> Self {
        // Adding this leaves the nearest whole number in a float's low bits.
        const ROUNDER: f32 = 12_582_912.0;
        Self((first + ROUNDER).to_bits() & 0xFFFF | (last + ROUNDER).to_bits() << 16)
    }

    fn multiply(job: Job) {
        #[cfg(target_arch = "x86_64")]
        let Some(job) = x86::with_vnni(job).and_then(x86::with_avx2) else { return };
        job.run(Scalar, OneByOne);
    }
}

#[derive(Clone, Copy)]
struct OneByOne;

impl Arithmetic<Scalar> for OneByOne {
    fn multiply_add(self, left: f32, right: f32, sum: f32) -> f32 {
        let [[a, b], [c, d]] = [left, right].map(|word| bytemuck::cast::<_, [i16; 2]>(word).map(i32::from));
        bytemuck::cast(bytemuck::cast::<_, i32>(sum) + a * c + b * d)
    }

    fn to_floats(self, sum: f32) -> f32 {
        bytemuck::cast::<_, i32>(sum) as f32
    }
}

/// Each function hands the job back if the processor lacks its instructions.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use bytemuck::cast;
    use pulp::core_arch::x86::Avx512vnni;
    use pulp::x86::{V3, V4};
    use pulp::{f32x8, f32x16};

    use super::{Arithmetic, Job};

    pub fn with_vnni(job: Job) -> Option<Job> {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
        fn run(job: Job, simd: V4, vnni: Avx512vnni) {
            job.run(simd, (simd, vnni));
        }
        let Some((simd, vnni)) = V4::try_new().zip(Avx512vnni::try_new()) else { return Some(job) };
        // SAFETY: the two tokens prove that the processor has these instructions.
        unsafe { run(job, simd, vnni) };
        None
    }

    impl Arithmetic<V4> for (V4, Avx512vnni) {
        #[inline(always)]
        fn multiply_add(self, left: f32x16, right: f32x16, sum: f32x16) -> f32x16 {
            // SAFETY: as above.
            cast(unsafe { std::arch::x86_64::_mm512_dpwssd_epi32(cast(sum), cast(left), cast(right)) })
        }

        #[inline(always)]
        fn to_floats(self, sum: f32x16) -> f32x16 {
            self.0.convert_i32x16_to_f32x16(cast(sum))
        }
    }

    pub fn with_avx2(job: Job) -> Option<Job> {
        let Some(simd) = V3::try_new() else { return Some(job) };
        simd.vectorize(
            #[inline(always)]
            || job.run(simd, simd),
        );
        None
    }

    impl Arithmetic<V3> for V3 {
        #[inline(always)]
        fn multiply_add(self, left: f32x8, right: f32x8, sum: f32x8) -> f32x8 {
            cast(self.avx2._mm256_add_epi32(cast(sum), self.avx2._mm256_madd_epi16(cast(left), cast(right))))
        }

        #[inline(always)]
        fn to_floats(self, sum: f32x8) -> f32x8 {
            self.convert_i32x8_to_f32x8(cast(sum))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::product::tests::gives_the_plain_sums;
    use super::super::{Product, strided};
    use super::*;

    #[test]
    fn every_instruction_set_multiplies_pairs() {
        gives_the_plain_sums::<Pair>(Pair::multiply);
        gives_the_plain_sums::<Pair>(|job| job.run(Scalar, OneByOne));
        #[cfg(target_arch = "x86_64")]
        if Pair::is_quick() {
            gives_the_plain_sums::<Pair>(|job| _ = x86::with_avx2(job));
        }
    }

    #[test]
    fn the_largest_operands_do_not_overflow() {
        let (steps, mut out) = (strided(8 * DEPTH, 0), [0.0; 16]);
        let product = Product {
            left: &[Pair::holding(Pair::LEFT, -Pair::LEFT)],
            left_rows: &[0],
            left_steps: &steps,
            right: &[Pair::holding(Pair::RIGHT, -Pair::RIGHT); 16],
            right_steps: &steps,
            width: 16,
        };
        product.write_to(&mut out, &[0]);
        assert_eq!(out, [Pair::LEFT * Pair::RIGHT * 16.0 * DEPTH as f32; 16]);
    }
}
