//! The transformed up-down procedure (Levitt 1971), between bounds.

use std::collections::HashMap;

use super::statistics::{geomean, mean};
use crate::quantity::same;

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
    /// Strides up from the start. The levels are one ladder, whose ends are the bounds.
    rung: i32,
    /// The level at each reversal so far.
    pub reversals: Vec<f64>,
    /// The latest answer, and how many like it have come since the level last moved.
    run: (bool, usize),
    falling: Option<bool>,
}

/// One place in a staircase's course, for a page that follows it without knowing its rule.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct State {
    #[serde(skip)]
    pub level: f64,
    pub rung: i32,
    /// The state after a wrong answer and after a right one, unless the track ends.
    pub next: [Option<usize>; 2],
}

impl Staircase {
    pub fn begin(&self) -> Track {
        Track { level: self.start, rung: 0, reversals: Vec::new(), run: (true, 0), falling: None }
    }

    pub fn is_finished(&self, track: &Track) -> bool {
        track.reversals.len() >= self.reversals
    }

    pub fn answer(&self, track: &mut Track, correct: bool) {
        track.run = (correct, if track.run.0 == correct { track.run.1 + 1 } else { 1 });
        if track.run.1 < if correct { self.down } else { self.up } {
            return;
        }
        let rung = track.rung + if correct { -1 } else { 1 };
        let next = match self.stride {
            Stride::Step(step) => self.start + f64::from(rung) * step,
            Stride::Factor(factor) => self.start * factor.powi(rung),
        };
        let next = next.clamp(self.bounds.0, self.bounds.1);
        // A track that is held at a bound would otherwise never end.
        let is_held = same(next, track.level);
        if track.falling == Some(!correct) || is_held {
            track.reversals.push(track.level);
        }
        if !is_held {
            (track.level, track.rung) = (next, rung);
        }
        (track.run.1, track.falling) = (0, Some(correct));
    }

    /// Every state that a track can be in, the first being its start. `None` if there are more than `most`.
    pub fn states(&self, most: usize) -> Option<Vec<State>> {
        let (mut tracks, mut places, mut states) = (vec![(self.begin(), 0)], HashMap::new(), Vec::new());
        while let Some((track, trials)) = tracks.get(states.len()).cloned() {
            let next = [false, true].map(|correct| {
                let mut track = track.clone();
                self.answer(&mut track, correct);
                let state = (track.rung, track.reversals.len(), track.run, track.falling);
                (!self.is_finished(&track) && trials + 1 < self.max_trials).then(|| {
                    *places.entry(state).or_insert_with(|| {
                        tracks.push((track, trials + 1));
                        tracks.len() - 1
                    })
                })
            });
            states.push(State { level: track.level, rung: track.rung, next });
            if tracks.len() > most {
                return None;
            }
        }
        Some(states)
    }

    /// About how many trials a track takes.
    pub fn usual_length(&self) -> usize {
        self.max_trials.min(5 * (self.down + self.up) * self.reversals / 4)
    }

    /// The mean of some reversals, on the scale on which the level moves.
    pub fn threshold(&self, reversals: &[f64]) -> f64 {
        let geometric = geomean(reversals).filter(|_| matches!(self.stride, Stride::Factor(_)));
        geometric.unwrap_or_else(|| mean(reversals))
    }
}
