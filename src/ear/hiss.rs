//! Internal noise. It is added before the filters, with the same power in each.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::filters::CORNER;
use crate::key::Key;
use crate::signal::{Audio, Frame, amplitude, energy};

/// Adds a noise to each ear, `level` dB above the sound, whose spectrum is `bins`. Equal sounds get equal
/// noises.
pub(super) fn add(bins: &mut [Frame], audio: &Audio, (low, high): (f64, f64), level: f64) {
    let (length, total) = (bins.len(), energy(bins));
    let step = f64::from(audio.rate) / length as f64;
    let inside = ((low / step) as usize).max(1)..((high / step) as usize).min(length.div_ceil(2));
    let share = |bin: usize| (bin as f64 * step + CORNER).recip();
    // The noise lasts as long as the transform, which is longer than the sound.
    let wanted = total * amplitude(level).powi(2) * length as f64 / audio.frames.len() as f64;
    let scale = wanted / (2.0 * inside.clone().map(share).sum::<f64>());
    let mut generator = Key::new(total.to_bits()).generator();
    for bin in inside {
        let size = (scale * share(bin)).sqrt() as f32;
        for side in [bin, length - bin] {
            bins[side] +=
                size * Frame::new(generator.sample(StandardNormal), generator.sample(StandardNormal));
        }
    }
}
