//! Two points in the air, as a source at the reference distance reaches them.

use super::ears::Measured;
use super::{Direction, REFERENCE_DISTANCE, SPEED_OF_SOUND};
use crate::signal::delay::Delay;
use crate::signal::{Frame, SILENT, samples, seconds};

/// For microphones that are this many metres apart.
pub(super) fn responses(spacing: f64) -> Measured {
    // Every path is lengthened by this, so that the shortest one's delay filter starts after time zero.
    let lead = spacing / 2.0 / SPEED_OF_SOUND + seconds(Delay::REACH + 1);
    let ring = |elevation: i32| {
        (0..72).map(move |step| Direction::new(f64::from(5 * step), elevation.into()).vector())
    };
    let vectors: Vec<_> = (-80..=80).step_by(10).flat_map(ring).collect();
    let response = |&[x, y, z]: &[f64; 3]| {
        let mut frames = vec![SILENT; samples(2.0 * lead) as usize + 1];
        for (side, ear) in [(0.5, Frame::ONE), (-0.5, Frame::I)] {
            let across = y - side * spacing / REFERENCE_DISTANCE;
            let farther = (x * x + across * across + z * z).sqrt();
            let Delay { first, taps } =
                Delay::new(lead + (farther - 1.0) * REFERENCE_DISTANCE / SPEED_OF_SOUND);
            frames
                .iter_mut()
                .skip(first as usize)
                .zip(taps)
                .for_each(|(frame, tap)| *frame += ear * tap / farther as f32);
        }
        frames
    };
    Measured { responses: vectors.iter().map(response).collect(), vectors }
}
