//! A listener's answer, and the ways to read it.

use crate::acoustics::{Direction, fold};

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

    /// The direction with the least expected error in folded azimuth and in elevation:
    /// the median of each, on the likelier side of the ears' axis.
    pub fn median(&self) -> Direction {
        let folded = self.median_of(|direction| fold(direction.azimuth));
        Direction::new(
            if self.behind() > 0.5 { 180.0 - folded } else { folded },
            self.median_of(|direction| direction.elevation),
        )
    }

    fn median_of(&self, angle: impl Fn(Direction) -> f64) -> f64 {
        let mut entries: Vec<_> =
            self.entries().map(|(direction, probability)| (angle(direction), probability)).collect();
        entries.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut remaining = entries.iter().map(|entry| entry.1).sum::<f64>() / 2.0;
        let middle = entries.iter().find(|entry| {
            remaining -= entry.1;
            remaining <= 0.0
        });
        middle.unwrap_or(&entries[0]).0
    }
}
