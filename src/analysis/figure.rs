//! What a figure shows. How it looks is the report's concern.

use super::statistics::quantile;
use super::{Axis, Datum, Grid, Summary, Table};
use crate::error::{Result, ensure};
use crate::quantity::{Dimension, Quantity};

/// The shares of a letter-value plot: the sixteenths, eighths and fourths, about the median.
pub const LETTERS: [f64; 9] = [0.0, 0.0625, 0.125, 0.25, 0.5, 0.75, 0.875, 0.9375, 1.0];

/// The most bins along a heat map.
const MOST_BINS: f64 = 500.0;

#[derive(Debug, Clone)]
pub enum Mark {
    Line,
    Bars,
    /// A point for each row. `across` has the same rows, and places them from left to right.
    Points {
        across: Summary,
        fit: bool,
    },
    /// Like points, joined along the keys `x` and `y`, and drawn over those keys' own grid.
    Lattice {
        across: Summary,
        y: String,
    },
    /// The last key is the middle of a bin that is `step` wide, and the table is each bin's share.
    Heatmap {
        step: f64,
    },
    /// The last key is one of the [`LETTERS`], and the table is that quantile.
    Letters,
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub mark: Mark,
    pub summary: Summary,
    /// People's results, on the same axes.
    pub human: Option<Summary>,
    pub x: String,
    /// The key that has a series for each level.
    pub colour: Option<String>,
    /// The keys that have a panel for each combination of their levels.
    pub panels: Vec<String>,
    /// Whether the horizontal and the vertical axis are logarithmic.
    pub log: [bool; 2],
    pub title: Option<String>,
    /// What the vertical axis is called, in place of the table's name.
    pub label: Option<String>,
}

impl Figure {
    /// Refuses what its axes cannot show.
    pub fn admit(&self) -> Result<()> {
        let tables = || [&self.summary].into_iter().chain(&self.human);
        let levels = |key: &str| -> Vec<_> {
            let of = |table: &Summary| {
                table
                    .column(key)
                    .map(|column| table.rows.iter().map(|row| row.levels[column].clone()).collect::<Vec<_>>())
            };
            let number = |level| if let Datum::Quantity(quantity) = level { Some(quantity) } else { None };
            tables().filter_map(of).flatten().map(number).collect()
        };
        let across = match &self.mark {
            Mark::Points { across, .. } => {
                across.rows.iter().map(|row| Some(across.dimension.of(row.mean))).collect()
            }
            _ => levels(&self.x),
        };
        let unit = |level: &Option<Quantity>| level.map(|level| level.dimension);
        ensure!(
            across.iter().all(|level| unit(level) == unit(&across[0])),
            "the human data's levels of `{}` are of another kind than the table's",
            self.x
        );
        let is_scale = |levels: &[Option<Quantity>]| levels.iter().all(Option::is_some);
        let measured = match &self.mark {
            Mark::Lattice { y, .. } => is_scale(&across) && is_scale(&levels(y)),
            _ => true,
        };
        ensure!(measured, "a lattice needs numbers as the levels of `x` and `y`");
        let positive = [
            across.iter().all(|level| level.is_some_and(|level| level.value > 0.0)),
            tables().flat_map(|table| &table.rows).all(|row| row.mean > 0.0),
        ];
        ensure!(
            self.log.iter().zip(positive).all(|(log, positive)| !log || positive),
            "a logarithmic axis needs numbers above zero",
            hint = "leave the other rows out with `where`"
        );
        Ok(())
    }
}

impl Table<Quantity> {
    /// For each cell of `kept`, a number for each level of `last`, made from the values in that cell.
    fn spread(
        &self,
        kept: &Grid,
        last: std::sync::Arc<Axis>,
        make: impl Fn(&[f64]) -> Vec<Quantity>,
    ) -> Result<Self> {
        let values = |group: &Vec<&Quantity>| group.iter().map(|value| value.value).collect::<Vec<_>>();
        self.groups(kept)?.map(|group| Table::along(last.clone(), make(&values(group)))).flatten()
    }

    /// The share of the values in each bin, with the bins' middles as the levels of a key `name`.
    pub fn histograms(&self, kept: &Grid, name: &str, step: Quantity) -> Result<Self> {
        let bin = |value: f64| (value / step.value).round();
        let bins = self.rows().map(|(_, value)| bin(value.value));
        let (first, last) =
            bins.fold((f64::MAX, f64::MIN), |(first, last), bin| (first.min(bin), last.max(bin)));
        ensure!(last - first < MOST_BINS, "a step of {step} makes more than {MOST_BINS} bins");
        let middles = (first as i64..=last as i64).map(|bin| step.dimension.of(bin as f64 * step.value));
        self.spread(kept, Axis::new(name, middles.map(Datum::Quantity).collect()), |values| {
            let mut shares = vec![Dimension::Plain.of(0.0); (last - first) as usize + 1];
            values
                .iter()
                .for_each(|&value| shares[(bin(value) - first) as usize].value += 1.0 / values.len() as f64);
            shares
        })
    }

    pub fn letter_values(&self, kept: &Grid) -> Result<Self> {
        let dimension = self.rows().next().map_or(Dimension::Plain, |(_, first)| first.dimension);
        let shares = LETTERS.map(|share| Datum::Quantity(Dimension::Plain.of(share)));
        self.spread(kept, Axis::new("share below", shares.into()), |values| {
            LETTERS.map(|share| dimension.of(quantile(values, share))).into()
        })
    }
}
