//! What the listeners said.

use super::{Design, Outcome, Turn};
use crate::analysis::{Axis, Grid, MEMBER, Table, Track};
use crate::lang::value::Value;

pub struct Answers {
    /// Listener, member, then the design's own keys.
    pub(super) grid: Grid,
    /// For each statement that is recorded, its place and its table's cells.
    pub(super) recorded: Vec<(usize, Vec<Option<Value>>)>,
    /// Where each seat starts in the cells.
    pub(super) starts: Vec<usize>,
    /// Each staircase that has ended, by the cell of its first trial.
    pub(super) tracks: Vec<(usize, Track)>,
}

impl Answers {
    pub fn new(design: &Design) -> Outcome<Self> {
        let most = design.seats.iter().map(|[_, member]| member + 1).max().unwrap_or(1);
        let participants = [design.audience.listeners.axis.clone(), Axis::counting(MEMBER, most)];
        let grid = Grid::new([&participants, &design.grid.axes[..]].concat())?;
        let starts =
            design.seats.iter().map(|[listener, member]| (listener * most + member) * design.grid.size());
        let recorded = design.recorded().into_iter().map(|index| (index, vec![None; grid.size()])).collect();
        Ok(Self { starts: starts.collect(), recorded, grid, tracks: Vec::new() })
    }

    /// Files what [`super::Interpreter::ask`] returned for these seats.
    pub fn record(&mut self, trial: usize, seats: &[usize], answers: Vec<Value>) {
        let each = self.recorded.len();
        for (index, answer) in answers.into_iter().enumerate() {
            self.recorded[index % each].1[self.starts[seats[index / each]] + trial] = Some(answer);
        }
    }

    /// Whether the answer that a staircase follows was right.
    pub fn was_right(&self, Turn { trial, seat, .. }: Turn) -> bool {
        self.recorded
            .last()
            .is_some_and(|(_, cells)| matches!(cells[self.starts[seat] + trial], Some(Value::Bool(true))))
    }

    pub fn end_track(&mut self, first: Turn, track: Track) {
        self.tracks.push((self.starts[first.seat] + first.trial, track));
    }

    pub(super) fn table(&self, statement: usize) -> Option<Table<Value>> {
        let (_, cells) = self.recorded.iter().find(|recorded| recorded.0 == statement)?;
        Some(Table { grid: self.grid.clone(), cells: cells.clone() })
    }

    /// The trial and seat of a cell, and the level that a staircase had there.
    pub(super) fn turn(&self, design: &Design, cell: usize) -> Turn {
        let levels = self.recorded.iter().find(|recorded| Some(recorded.0) == design.experiment.adaptation());
        Turn {
            trial: cell % design.grid.size(),
            seat: self.starts.partition_point(|&start| start <= cell) - 1,
            level: levels.and_then(|(_, cells)| cells[cell].as_ref()?.get().ok()),
        }
    }
}
