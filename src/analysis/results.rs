//! What an experiment finds: tables averaged over members, figures and claims.

use super::statistics::{bootstrap_error, mean};
use super::{Datum, Grid, MEMBER, Table};
use crate::error::Result;
use crate::quantity::{Dimension, Quantity};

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
    /// The standard error, bootstrapped over members. One member has none.
    pub error: Option<f64>,
    pub members: usize,
}

impl Summary {
    pub fn new(name: &str, table: &Table<Quantity>) -> Result<Self> {
        let grid = table.grid.keeping(|key| key != MEMBER);
        let row = |(cell, members): (usize, &Vec<&Quantity>)| {
            let values: Vec<f64> = members.iter().map(|member| member.value).collect();
            Row {
                levels: grid.levels(cell),
                position: grid.position(cell),
                mean: mean(&values),
                error: bootstrap_error(&values),
                members: values.len(),
            }
        };
        let rows = table.groups(&grid)?.rows().map(row).collect();
        let dimension = table.rows().next().map_or(Dimension::Plain, |(_, first)| first.dimension);
        Ok(Self { name: name.into(), grid, dimension, rows, tolerance: None })
    }

    /// Where a key comes in each row's levels.
    pub fn column(&self, key: &str) -> Option<usize> {
        self.grid.axes.iter().position(|axis| &*axis.name == key)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    Bars,
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub mark: Mark,
    pub summary: Summary,
    pub x: String,
    /// The key that has a series for each level.
    pub colour: Option<String>,
    pub title: Option<String>,
    /// What the vertical axis is called, in place of the table's name.
    pub label: Option<String>,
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
