//! A source's first reflections, for drawing.

use super::{Placement, Room, SPEED_OF_SOUND};

/// The sound that one surface sends back.
#[derive(Debug, Clone, Copy)]
pub struct Echo {
    /// Its place among a room's surfaces.
    pub surface: usize,
    /// Where it bounces, in the room's axes.
    pub bounce: [f64; 3],
    /// Seconds after the direct sound.
    pub delay: f64,
    /// In dB relative to the direct sound, at 1 kHz.
    pub gain: f64,
}

impl Placement {
    /// Where the source is in a simulated room's axes, and its echoes, from the earliest on.
    pub fn first_echoes(&self) -> Option<([f64; 3], Vec<Echo>)> {
        let Room::Shoebox(room) = self.room() else { return None };
        let (direct, bearing) = (self.place().distance, room.bearing(self.place().direction));
        let source = [0, 1, 2].map(|axis| room.head[axis] + direct * bearing[axis]);
        let echo = |surface: usize| {
            let (axis, mut image) = (surface / 2, source);
            let wall = if surface.is_multiple_of(2) { 0.0 } else { room.size[axis] };
            image[axis] = 2.0 * wall - source[axis];
            let path = [0, 1, 2].map(|axis| image[axis] - room.head[axis]);
            let (length, share) =
                (super::direction::dot(path, path).sqrt(), (wall - room.head[axis]) / path[axis]);
            Echo {
                surface,
                bounce: [0, 1, 2].map(|axis| room.head[axis] + share * path[axis]),
                delay: (length - direct) / SPEED_OF_SOUND,
                gain: 10.0 * ((1.0 - room.surfaces[surface].0[3]) * (direct / length).powi(2)).log10(),
            }
        };
        let mut echoes: Vec<_> =
            (0..room.surfaces.len()).map(echo).filter(|echo| echo.gain.is_finite()).collect();
        echoes.sort_by(|a, b| a.delay.total_cmp(&b.delay));
        Some((source, echoes))
    }
}
