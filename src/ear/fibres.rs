//! The auditory nerve of Saddler & McDermott's (2024) simplified ear: fibres that saturate, and fire by chance.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use rand::RngExt;

use super::NERVE_RATE;
use super::compress::{LOT, inverse_tenth_roots};
use crate::compute::lanes::larger;
use crate::compute::vectorised;
use crate::key::Key;
use crate::signal::{Audio, amplitude, energy};

/// Listeners know no absolute level, so every sound is heard at this one, in dB SPL.
const LEVEL: f64 = 60.0;

/// In one channel. With fewer, spike counts are too far from normal.
pub const FEWEST_FIBRES: usize = 100;

/// Spikes a second from a saturated fibre.
const FASTEST: f32 = 250.0;

/// For fibres of high, medium and low spontaneous rate: their share, and the level in dB SPL at which they
/// are half driven. Their ranges are 20, 40 and 80 dB, from thresholds of 0, 12 and 28 dB SPL.
const KINDS: [(f32, f64); 3] = [(0.6, 10.0), (0.25, 32.0), (0.15, 68.0)];

/// The power of the pressure that makes a sigmoid go from 2.5 % to 97.5 % in 80 dB.
const GENTLEST: f64 = 0.8;

/// The nerve's state for one sound.
pub(crate) struct Fibres {
    /// Turns the mean of a rectified channel into its pressure, in units of 0 dB SPL.
    pressure: f32,
    /// Spikes in one sample of a saturated channel.
    spikes: f32,
    /// Decides the spikes.
    pub(super) key: Key,
}

impl Fibres {
    pub fn new(in_channel: f32, audio: &Audio) -> Self {
        let total = energy(&audio.frames);
        let gain =
            if total > 0.0 { amplitude(LEVEL) * (audio.frames.len() as f64 / total).sqrt() } else { 0.0 };
        Self {
            pressure: gain as f32 * PI * FRAC_1_SQRT_2,
            spikes: in_channel * FASTEST / NERVE_RATE as f32,
            key: Key::new(total.to_bits()).child("spikes"),
        }
    }

    /// Writes a channel's firing in each sample, as a share of the fastest: the mean over the three kinds.
    /// The `envelope` sets the rate, and `rectified` spreads it over each cycle. `scale` multiplies both.
    pub fn fire(&self, channel: usize, rectified: &[f32], envelope: &[f32], scale: f32, out: &mut [f32]) {
        let (mut generator, scale) = (self.key.nth(channel).generator(), scale * self.pressure);
        let halves = KINDS.map(|(_, level)| amplitude(level * GENTLEST) as f32);
        let whole = |part: &[f32]| std::array::from_fn(|index| scale * part.get(index).unwrap_or(&0.0));
        for ((out, rectified), envelope) in
            out.chunks_mut(LOT).zip(rectified.chunks(LOT)).zip(envelope.chunks(LOT))
        {
            let mut luck = [0; LOT];
            generator.fill(&mut luck);
            let spikes = vectorised(
                #[inline(always)]
                || self.count(whole(rectified), whole(envelope), halves, luck),
            );
            out.copy_from_slice(&spikes[..out.len()]);
        }
    }

    #[inline(always)]
    fn count(
        &self,
        mut fine: [f32; LOT],
        mut slow: [f32; LOT],
        halves: [f32; 3],
        luck: [u32; LOT],
    ) -> [f32; LOT] {
        for (fine, slow) in fine.iter_mut().zip(&mut slow) {
            // A rectified tone peaks at π times its mean. More than that is the envelope's ringing.
            *fine = larger(*fine, 0.0);
            *slow = larger(larger(*slow, *fine / PI), 1e-3);
        }
        let roots = inverse_tenth_roots(&slow);
        for index in 0..LOT {
            let gentle = slow[index] * roots[index] * roots[index];
            let drives = [(halves[0] / gentle).powi(4), (halves[1] / gentle).powi(2), halves[2] / gentle];
            let rates = drives.map(|lack| fine[index] / (slow[index] * (1.0 + lack)));
            let mean = rates.iter().sum::<f32>() / 3.0;
            // A count's variance is its mean.
            let variance: f32 =
                rates.iter().zip(KINDS).map(|(rate, (share, _))| rate * (9.0 * share).recip()).sum();
            // The sum of four random bytes is near enough to normal.
            let pairs = (luck[index] & 0x00FF_00FF) + (luck[index] >> 8 & 0x00FF_00FF);
            let deviate = (((pairs & 0xFFFF) + (pairs >> 16)) as i32 - 510) as f32 / 147.8;
            fine[index] = larger(mean + deviate * (variance / self.spikes).sqrt(), 0.0);
        }
        fine
    }
}
