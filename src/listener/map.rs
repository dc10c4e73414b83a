//! A listener's answer, and the ways to read it.

use crate::acoustics::Direction;

/// The probability that the sound came from each direction.
#[derive(Debug, Clone, Copy)]
pub struct Map<'a> {
    pub directions: &'a [Direction],
    pub probabilities: &'a [f32],
}

impl Map<'_> {
    fn entries(&self) -> impl Iterator<Item = (Direction, f64)> {
        self.directions
            .iter()
            .copied()
            .zip(self.probabilities.iter().map(|&probability| f64::from(probability)))
    }

    /// The most probable direction.
    pub fn peak(&self) -> Direction {
        self.entries()
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .expect("a head has directions")
            .0
    }

    /// The probability that the sound came from behind.
    pub fn behind(&self) -> f64 {
        let share = |direction: Direction| {
            if direction.azimuth.abs() == 90.0 {
                0.5
            } else {
                f64::from(u8::from(direction.azimuth.abs() > 90.0))
            }
        };
        self.entries().map(|(direction, probability)| share(direction) * probability).sum()
    }
}
