//! A script's tables as they were last accepted, and how a run differs from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::analysis::{Mark, Summary};
use crate::error::Result;
use crate::quantity::significant;
use crate::study::Outcome;

const FORMAT: u32 = 1;

/// The tolerance of a table that declares none, as a share of its largest value.
const ROUNDING: f64 = 1e-5;

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    format: u32,
    tables: BTreeMap<String, Stored>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    unit: String,
    /// Each row's mean, by its levels.
    rows: Map<String, serde_json::Value>,
    #[serde(skip)]
    tolerance: f64,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub table: String,
    pub row: String,
    pub unit: String,
    pub snapshot: Option<f64>,
    pub now: Option<f64>,
    pub tolerance: f64,
}

impl Stored {
    fn of(summary: &Summary) -> Self {
        let unit = summary.dimension.unit();
        let row = |row: &crate::analysis::Row| {
            let levels: Vec<_> = summary
                .grid
                .axes
                .iter()
                .zip(&row.levels)
                .map(|(axis, level)| format!("{}: {level}", axis.name))
                .collect();
            (levels.join(", "), json!(significant(unit.number(row.mean), 7)))
        };
        let largest = summary.rows.iter().map(|row| row.mean.abs()).fold(0.0, f64::max);
        Self {
            unit: unit.symbol.into(),
            rows: summary.rows.iter().map(row).collect(),
            tolerance: unit.number(summary.tolerance.unwrap_or(0.0).max(ROUNDING * largest)),
        }
    }
}

impl Snapshot {
    /// Every table, and the table behind any line or bar figure that has no named one.
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut tables = BTreeMap::new();
        for Outcome { name, findings, .. } in outcomes {
            tables.extend(
                findings.tables.iter().map(|table| (format!("{name}.{}", table.name), Stored::of(table))),
            );
            let unnamed = findings.figures.iter().enumerate().filter(|(_, figure)| {
                matches!(figure.mark, Mark::Line | Mark::Bars)
                    && !findings.tables.iter().any(|table| table.name == figure.summary.name)
            });
            tables.extend(unnamed.map(|(index, figure)| {
                (format!("{name} figure {}", index + 1), Stored::of(&figure.summary))
            }));
        }
        Self { format: FORMAT, tables }
    }

    pub fn parse(text: &str) -> Result<Self> {
        super::versioned(text, FORMAT)
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a snapshot has a JSON form") + "\n"
    }

    /// The rows of this run that are new, gone, or further from `accepted` than their table allows.
    pub fn differences(&self, accepted: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        let gone = accepted.tables.iter().filter(|(name, _)| !self.tables.contains_key(*name));
        for (name, table) in self.tables.iter().chain(gone) {
            let [now, then] = [self, accepted]
                .map(|snapshot| snapshot.tables.get(name).filter(|found| found.unit == table.unit));
            let value = |side: Option<&Stored>, row: &str| side?.rows.get(row)?.as_f64();
            let old_rows =
                then.iter().flat_map(|then| then.rows.keys()).filter(|row| !table.rows.contains_key(*row));
            for row in table.rows.keys().chain(old_rows) {
                let (now, snapshot) = (value(now, row), value(then, row));
                if !now.zip(snapshot).is_some_and(|(now, then)| (now - then).abs() <= table.tolerance) {
                    differences.push(Difference {
                        table: name.clone(),
                        row: row.clone(),
                        unit: table.unit.clone(),
                        snapshot,
                        now,
                        tolerance: table.tolerance,
                    });
                }
            }
        }
        differences
    }
}

/// The differences, as the lines of a table.
pub fn lines(differences: &[Difference]) -> Vec<String> {
    const MOST: usize = 40;
    let header = ["table", "row", "snapshot", "now", "allowed"].map(String::from).to_vec();
    let rows = differences.iter().take(MOST).map(|difference| {
        let show = |value: Option<f64>| {
            value.map_or("absent".into(), |value| format!("{} {}", significant(value, 4), difference.unit))
        };
        vec![
            difference.table.clone(),
            difference.row.clone(),
            show(difference.snapshot),
            show(difference.now),
            format!("± {}", show(Some(difference.tolerance))),
        ]
    });
    let mut lines = super::table::aligned(
        &std::iter::once(header).chain(rows).collect::<Vec<_>>(),
        console::Alignment::Left,
    );
    lines.extend((differences.len() > MOST).then(|| format!("  and {} more", differences.len() - MOST)));
    lines
}
