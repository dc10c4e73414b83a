//! Where a listener hears a recording.

use num_complex::Complex64;

use super::{Panel, try_map};
use crate::digest::Digest;
use crate::error::{Result, ensure};
use crate::listener::Attention;
use crate::signal::{Audio, Frame, SILENT, energy};

/// A recording is heard in stretches of at most this many seconds, which bounds memory.
const STRETCH: f64 = 4.0;

/// Seconds of silence put on each side of a stretch, if the network can hear any duration.
const SILENCE: f64 = 0.025;

impl Panel {
    /// The map of a recording that the members of one listener make together.
    /// Their maps are averaged, and those of a long recording's stretches are weighted by level.
    pub fn localize(&self, mut audio: Audio) -> Result<Vec<f32>> {
        let first = &self.members[0];
        // An offset would be heard as a click at each end, and any scale must survive single precision.
        let total: Complex64 =
            audio.frames.iter().map(|frame| Complex64::new(frame.re.into(), frame.im.into())).sum();
        let (offset, peak) = (total / audio.frames.len() as f64, audio.peak());
        let offset = Frame::new(offset.re as f32, offset.im as f32) / peak;
        audio.frames.iter_mut().for_each(|frame| *frame = *frame / peak - offset);
        ensure!(audio.peak() > 1e-6, "the recording is silent: it holds only a constant offset");

        let (attention, frames) =
            (first.attention(), |seconds: f64| (seconds * f64::from(audio.rate)).round() as usize);
        let longest = frames(if let Attention::Exactly(only) = attention { only } else { STRETCH });
        let stretch = audio.frames.len().div_ceil(audio.frames.len().div_ceil(longest));
        let members: Vec<_> = (0..self.members.len()).collect();
        let weighted = try_map(audio.frames.chunks(stretch).collect::<Vec<_>>(), |stretch| {
            let length = match attention {
                Attention::AtLeast(shortest) => {
                    (stretch.len() + 2 * frames(SILENCE)).max(frames(shortest) + 1)
                }
                Attention::Exactly(_) => longest,
            };
            let mut padded = Audio { rate: audio.rate, frames: vec![SILENT; length] };
            padded.frames[(length - stretch.len()) / 2..][..stretch.len()].copy_from_slice(stretch);
            let total = energy(stretch);
            let maps = self.listen(&members, &[padded], &[Digest::of(&total)]);
            maps.map(|maps| (total.sqrt() as f32, maps))
        })?;
        let mut probabilities = vec![0.0; first.chart.directions.len()];
        let total: f32 = weighted.iter().map(|(weight, maps)| weight * maps.len() as f32).sum();
        for (weight, maps) in &weighted {
            for map in maps {
                probabilities
                    .iter_mut()
                    .zip(map)
                    .for_each(|(sum, probability)| *sum += weight / total * probability);
            }
        }
        Ok(probabilities)
    }
}
