//! Tables laid out for reading, with a column for each listener.

use console::{Alignment, measure_text_width, pad_str};
use serde::Serialize;

use crate::analysis::{Datum, LISTENER, Row, Summary};
use crate::quantity::{Dimension, Quantity, Unit};

/// Rows shown in a terminal or a page. The CSV file has them all.
const MOST_ROWS: usize = 60;

#[derive(Serialize)]
pub struct Sheet {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub omitted: usize,
}

/// The unit in which values of about this size are best read.
pub(super) fn reading_unit(dimension: Dimension, values: impl Iterator<Item = f64>) -> Unit {
    Quantity { value: values.fold(0.0, |largest, value| value.abs().max(largest)), dimension }.unit()
}

/// Such as `bias (deg)`.
pub(super) fn titled(name: &str, unit: Unit) -> String {
    let name = name.replace('_', " ");
    if unit == Unit::PLAIN { name } else { format!("{name} ({})", unit.symbol) }
}

impl Sheet {
    pub fn of(summary: &Summary) -> Self {
        let unit = reading_unit(summary.dimension, summary.rows.iter().map(|row| row.mean));
        let largest = summary.rows.iter().map(|row| unit.number(row.mean).abs()).fold(0.0, f64::max);
        let decimals =
            if largest == 0.0 { 1 } else { (2.0 - largest.log10().floor()).clamp(0.0, 12.0) as usize };
        let number = |value: f64| {
            format!(
                "{:.decimals$}",
                (unit.number(value) * 10f64.powi(decimals as i32)).round() / 10f64.powi(decimals as i32)
                    + 0.0
            )
        };
        let cell = |row: &Row| {
            row.error.map_or(number(row.mean), |error| format!("{} ± {}", number(row.mean), number(error)))
        };

        let across = summary.column(LISTENER);
        let series = across.map_or(vec![Datum::Label(summary.name.as_str().into())], |column| {
            summary.grid.axes[column].levels.clone()
        });
        let keys = summary.grid.keeping(|key| key != LISTENER);
        let mut rows = std::collections::BTreeMap::new();
        for row in &summary.rows {
            let mut levels = row.levels.clone();
            let mut position = row.position.clone();
            let column = across.map_or(0, |column| {
                levels.remove(column);
                position.remove(column)
            });
            let blank = || {
                levels
                    .iter()
                    .map(|level| format!("{level:.5}"))
                    .chain(series.iter().map(|_| String::new()))
                    .collect::<Vec<_>>()
            };
            rows.entry(position).or_insert_with(blank)[levels.len() + column] = cell(row);
        }
        let header = keys
            .axes
            .iter()
            .map(|axis| axis.name.to_string())
            .chain(series.iter().map(Datum::to_string))
            .collect();
        Self {
            title: titled(&summary.name, unit),
            header,
            omitted: rows.len().saturating_sub(MOST_ROWS),
            rows: rows.into_values().take(MOST_ROWS).collect(),
        }
    }

    pub fn text(&self) -> String {
        let mut lines = vec![self.title.clone()];
        lines.extend(aligned(
            &[std::slice::from_ref(&self.header), &self.rows[..]].concat(),
            Alignment::Right,
        ));
        lines.extend((self.omitted > 0).then(|| format!("  and {} more rows", self.omitted)));
        lines.join("\n")
    }
}

/// Rows as lines, indented, with their columns lined up.
pub fn aligned(rows: &[Vec<String>], alignment: Alignment) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("  {}", pad_str(cell, width, alignment, None)))
            .collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().into()).collect()
}
