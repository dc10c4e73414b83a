//! What an experiment finds: tables averaged over members, scores and claims.

use super::statistics::{bootstrap_error, mean, pearson, rms};
use super::{Datum, Grid, MEMBER, Table};
use crate::error::Result;
use crate::quantity::{Dimension, Quantity};

/// A value, with its standard error if it has one of its own.
pub type Estimate = (Quantity, Option<f64>);

/// A table with its members averaged, as participants are.
#[derive(Debug, Clone)]
pub struct Summary {
    pub name: String,
    pub grid: Grid,
    pub dimension: Dimension,
    pub rows: Vec<Row>,
    /// How far a row may lie from its snapshot.
    pub tolerance: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Row {
    /// One for each key.
    pub levels: Vec<Datum>,
    /// Where each of them comes among its key's levels.
    pub position: Vec<usize>,
    pub mean: f64,
    /// The standard error: bootstrapped over members, or else the value's own, if it has one.
    pub error: Option<f64>,
    /// How many were averaged, unless the table has no row for each member.
    pub members: Option<usize>,
}

impl Summary {
    pub fn new(name: &str, table: &Table<Estimate>) -> Result<Self> {
        let grid = table.grid.keeping(|key| key != MEMBER);
        let row = |(cell, members): (usize, &Vec<&Estimate>)| {
            let values: Vec<f64> = members.iter().map(|member| member.0.value).collect();
            Row {
                levels: grid.levels(cell),
                position: grid.position(cell),
                mean: mean(&values),
                error: bootstrap_error(&values).or(members[0].1),
                members: table.grid.axis(MEMBER).map(|_| values.len()),
            }
        };
        let rows = table.groups(&grid)?.rows().map(row).collect();
        let dimension = table.rows().next().map_or(Dimension::Plain, |(_, first)| first.0.dimension);
        Ok(Self { name: name.into(), grid, dimension, rows, tolerance: None })
    }

    /// Where a key comes in each row's levels.
    pub fn column(&self, key: &str) -> Option<usize> {
        self.grid.axes.iter().position(|axis| &*axis.name == key)
    }
}

/// How like people's results a listener's are (Saddler & McDermott 2024).
#[derive(Debug, Clone, serde::Serialize)]
pub struct Score {
    pub listener: Option<String>,
    /// Pearson's correlation, or zero if there is none.
    pub r: f64,
    /// The RMS difference, over the range of the human values.
    pub nrmse: f64,
}

impl Score {
    /// `None` if the human values have no range.
    pub fn of(model: &[f64], human: &[f64]) -> Option<Self> {
        let range = human.iter().copied().reduce(f64::max)? - human.iter().copied().reduce(f64::min)?;
        let differences: Vec<_> = model.iter().zip(human).map(|(model, human)| model - human).collect();
        let (r, nrmse) = (pearson(model, human).unwrap_or(0.0), rms(&differences) / range);
        (range > 0.0).then_some(Self { listener: None, r, nrmse })
    }
}

/// The numbers that sum up a published figure, in words: ours, the paper's and people's.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Headline {
    pub name: String,
    pub ours: String,
    pub paper: Option<String>,
    pub people: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub name: String,
    pub holds: bool,
    /// A finding that is known not to replicate. It is shown as failing, and fails no run.
    pub known_miss: bool,
    /// The values that were compared, such as `44.2 deg > 25 deg`.
    pub evidence: String,
}

impl Claim {
    pub fn fails(&self) -> bool {
        !self.holds && !self.known_miss
    }

    pub fn verdict(&self) -> &'static str {
        match (self.holds, self.known_miss) {
            (true, false) => "holds",
            (true, true) => "holds, though marked as a known miss",
            (false, true) => "known miss",
            (false, false) => "FAILS",
        }
    }
}
