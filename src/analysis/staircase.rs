//! The transformed up-down procedure (Levitt 1971), between bounds.

use super::statistics::{geomean, mean};

/// How a level moves.
#[derive(Debug, Clone, Copy)]
pub enum Stride {
    Step(f64),
    Factor(f64),
}

#[derive(Debug, Clone, Copy)]
pub struct Staircase {
    pub start: f64,
    pub bounds: (f64, f64),
    pub stride: Stride,
    /// How many right answers in a row lower the level, and how many wrong ones raise it.
    pub down: usize,
    pub up: usize,
    pub reversals: usize,
    pub max_trials: usize,
}

/// One run of a staircase.
#[derive(Debug, Clone)]
pub struct Track {
    pub level: f64,
    /// The level at each reversal so far.
    pub reversals: Vec<f64>,
    /// The latest answer, and how many like it have come since the level last moved.
    run: (bool, usize),
    falling: Option<bool>,
}

impl Staircase {
    pub fn begin(&self) -> Track {
        Track { level: self.start, reversals: Vec::new(), run: (true, 0), falling: None }
    }

    pub fn is_finished(&self, track: &Track) -> bool {
        track.reversals.len() >= self.reversals
    }

    pub fn answer(&self, track: &mut Track, correct: bool) {
        track.run = (correct, if track.run.0 == correct { track.run.1 + 1 } else { 1 });
        if track.run.1 < if correct { self.down } else { self.up } {
            return;
        }
        let sign = if correct { -1.0 } else { 1.0 };
        let next = match self.stride {
            Stride::Step(step) => track.level + sign * step,
            Stride::Factor(factor) => track.level * factor.powf(sign),
        };
        let next = next.clamp(self.bounds.0, self.bounds.1);
        // A track that is held at a bound would otherwise never end.
        if track.falling == Some(!correct) || next == track.level {
            track.reversals.push(track.level);
        }
        (track.level, track.run.1, track.falling) = (next, 0, Some(correct));
    }

    /// The mean of some reversals, on the scale on which the level moves.
    pub fn threshold(&self, reversals: &[f64]) -> f64 {
        let geometric = geomean(reversals).filter(|_| matches!(self.stride, Stride::Factor(_)));
        geometric.unwrap_or_else(|| mean(reversals))
    }
}
