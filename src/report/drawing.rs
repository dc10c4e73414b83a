//! A figure's table as series of points, in the units of its axes.

use super::table::{reading_unit, titled};
use crate::analysis::{Datum, Figure, Mark, Row};
use crate::quantity::Unit;

/// From the palette of Okabe & Ito (2008), which readers with colour blindness can tell apart.
const COLOURS: [[u8; 3]; 7] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [119, 119, 119],
];

/// One line or set of bars. Each point is a position, a mean and its standard error.
pub(super) struct Series {
    pub name: Option<String>,
    pub points: Vec<(f64, f64, f64)>,
}

pub(super) struct Drawing {
    pub series: Vec<Series>,
    /// The names along the horizontal axis, at 1, 2, 3 and so on, unless it is a scale.
    pub categories: Option<Vec<String>>,
    pub x_label: String,
    pub y_label: String,
}

pub(super) fn colour(series: usize) -> [u8; 3] {
    COLOURS[series % COLOURS.len()]
}

impl Series {
    pub fn means(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().map(|point| (point.0, point.1))
    }
}

impl Drawing {
    pub fn of(Figure { summary, mark, x, colour, label, .. }: &Figure) -> Self {
        let column = |key: &str| summary.column(key).expect("a figure's keys are its table's");
        // A level with no rows is left out, so that it is not taken for a zero.
        let used: std::collections::BTreeMap<_, _> =
            summary.rows.iter().map(|row| (row.position[column(x)], &row.levels[column(x)])).collect();
        let (indices, levels): (Vec<_>, Vec<_>) = used.into_iter().unzip();
        let measure = |level: &&Datum| {
            if let (Datum::Quantity(quantity), Mark::Line) = (level, mark) { Some(*quantity) } else { None }
        };
        let scale: Option<Vec<_>> = levels.iter().map(measure).collect();
        let x_unit = scale.as_ref().map_or(Unit::PLAIN, |scale| {
            reading_unit(scale[0].dimension, scale.iter().map(|level| level.value))
        });
        let y_unit = reading_unit(summary.dimension, summary.rows.iter().map(|row| row.mean));
        let point = |row: &Row| {
            let index = indices.partition_point(|&index| index < row.position[column(x)]);
            let position =
                scale.as_ref().map_or((index + 1) as f64, |scale| x_unit.number(scale[index].value));
            (position, y_unit.number(row.mean), y_unit.number(row.error.unwrap_or(0.0)))
        };
        let names = colour.as_ref().map_or(vec![None], |key| {
            summary.grid.axes[column(key)].levels.iter().map(|level| Some(level.to_string())).collect()
        });
        let mut series: Vec<_> = names.into_iter().map(|name| Series { name, points: Vec::new() }).collect();
        for row in &summary.rows {
            series[colour.as_ref().map_or(0, |key| row.position[column(key)])].points.push(point(row));
        }
        series.retain(|series| !series.points.is_empty());
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        Self {
            series,
            categories: scale.is_none().then(|| levels.iter().map(ToString::to_string).collect()),
            x_label: titled(x, x_unit),
            y_label: titled(label.as_ref().unwrap_or(&summary.name), y_unit),
        }
    }
}
