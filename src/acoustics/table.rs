//! Head responses laid out so that reading from an offset delays them.
//!
//! The five lower bands hold nothing above 4 kHz, so they are summed at a quarter of the rate.

use std::f64::consts::PI;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{BANDS, Ears};
use crate::compute::{Product, strided};
use crate::signal::delay::sinc;
use crate::signal::{Frame, SILENT};

/// Taps on each side of an image's fractional delay.
pub(super) const REACH: usize = 10;

/// Jittered images that arrive within this many samples share one product.
pub(super) const SLOT: usize = 32;

/// The lower bands keep one sample in this many.
pub(super) const SLOWER: usize = 4;

/// Taps on each side of the filter before that. It is flat to 4 kHz, and stops what would alias there.
const GUARD: usize = 9 * SLOWER;

/// Peterson's (1986) low-passed impulse, centred `fraction` of a sample after its middle tap.
pub(super) fn delay_filter(fraction: f64) -> [f32; 2 * REACH + 1] {
    std::array::from_fn(|tap| {
        let x = tap as f64 - REACH as f64 - fraction;
        (0.45 * (1.0 + (PI * x / REACH as f64).cos()) * sinc(0.9 * x)) as f32
    })
}

/// Its gain makes up for the samples that are dropped. The window is close to Kaiser's.
fn guard_filter() -> [f32; 2 * GUARD + 1] {
    std::array::from_fn(|tap| {
        let x = tap as f64 - GUARD as f64;
        (sinc(x / SLOWER as f64) * (7.8 * ((1.0 - (x / GUARD as f64).powi(2)).sqrt() - 1.0)).exp()) as f32
    })
}

fn filtered(frames: &[Frame], taps: &[f32]) -> Vec<Frame> {
    let (silence, mut out) = (vec![SILENT; taps.len() - 1], vec![SILENT; frames.len() + taps.len() - 1]);
    let padded = [&silence, frames, &silence].concat();
    Product {
        left: taps,
        left_rows: &[0],
        left_steps: &strided(taps.len(), 1),
        right: cast_slice(&padded),
        right_steps: &strided(taps.len(), 2).into_iter().rev().collect::<Vec<_>>(),
        width: 2 * out.len(),
    }
    .write_to(cast_slice_mut(&mut out), &[0]);
    out
}

/// Each direction's response, and then that through the whole-sample delay filter. Each has a row
/// for every phase of the table's rate, and silence lies between the rows.
#[derive(Debug)]
pub(super) struct Table {
    pub bands: Range<usize>,
    /// Samples from one frame to the next.
    pub spacing: usize,
    /// Frames by which the responses are late.
    pub latency: usize,
    /// Frames that one slot's images can reach.
    pub width: usize,
    pub frames: Vec<Frame>,
    directions: usize,
}

impl Table {
    const LEAD: usize = 2 * SLOT;

    /// For the lower bands, and for the highest.
    pub fn both(ears: &Ears) -> [Self; 2] {
        let top = BANDS.len() - 1;
        [Self::new(ears, 0..top, SLOWER, &guard_filter()), Self::new(ears, top..top + 1, 1, &[1.0])]
    }

    fn new(ears: &Ears, bands: Range<usize>, spacing: usize, guard: &[f32]) -> Self {
        let reach = ears.taps() + 2 * REACH + guard.len() + SLOT - 2;
        let (width, directions) = (reach.div_ceil(spacing).next_multiple_of(32), ears.directions());
        let mut frames = vec![SILENT; Self::LEAD + 2 * directions * spacing * width];
        for direction in 0..directions {
            let plain = filtered(&ears.response(direction), guard);
            for (kind, response) in [&plain, &filtered(&plain, &delay_filter(0.0))].into_iter().enumerate() {
                let rows = frames[Self::LEAD + (kind * directions + direction) * spacing * width..]
                    .chunks_mut(width);
                for (phase, row) in rows.take(spacing).enumerate() {
                    let skipped = phase.div_ceil(spacing);
                    let kept = response[skipped * spacing - phase..].iter().step_by(spacing);
                    row[skipped..].iter_mut().zip(kept).for_each(|(out, frame)| *out = *frame);
                }
            }
        }
        Self { bands, spacing, latency: guard.len() / 2 / spacing, width, frames, directions }
    }

    /// Where, among the table's floats, a response starts that is delayed so many samples.
    #[inline(always)]
    pub fn row(&self, direction: usize, through_filter: bool, delay: usize) -> usize {
        let row = (usize::from(through_filter) * self.directions + direction) * self.spacing;
        // The spacing is a power of two.
        let (whole, phase) = (delay >> self.spacing.trailing_zeros(), delay & (self.spacing - 1));
        2 * (Self::LEAD + (row + phase) * self.width - whole)
    }
}
