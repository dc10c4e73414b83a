//! Figures of a listener itself: how it learned, and its map of one sound.

use super::{Folder, figure, sketch};
use crate::analysis::{Axis, Datum, Figure, Grid, MEMBER, Mark, Summary, Table};
use crate::error::Result;
use crate::listener::{Map, Schedule};
use crate::quantity::Dimension;

fn axis(name: &str, dimension: Dimension, levels: impl Iterator<Item = f64>) -> std::sync::Arc<Axis> {
    Axis::new(name, levels.map(|level| Datum::Quantity(dimension.of(level))).collect())
}

/// `value` gives each cell from its places along the two axes.
fn view(
    name: &str,
    title: &str,
    mark: Mark,
    grid: Grid,
    value: impl Fn(&[usize]) -> Option<f64>,
) -> Result<Figure> {
    let cell = |cell| value(&grid.position(cell)).map(|value| (Dimension::Plain.of(value), None));
    let (x, cells) = (grid.axes[0].name.to_string(), (0..grid.size()).map(cell).collect());
    let summary = Summary::new(name, &Table { grid, cells })?;
    let (title, panels) = (Some(title.into()), Vec::new());
    Ok(Figure { mark, summary, human: None, x, colour: None, panels, log: [false; 2], title, label: None })
}

/// From the losses of each member.
pub fn learning_curve(listener: &str, schedule: &Schedule, members: &[Vec<f32>]) -> Result<Figure> {
    let points = 1..=members.iter().map(Vec::len).max().unwrap_or(0);
    let heard =
        |point: usize| ((point * schedule.steps_in_point()).min(schedule.steps()) * schedule.batch) as f64;
    let axes =
        vec![axis("examples", Dimension::Plain, points.map(heard)), Axis::counting(MEMBER, members.len())];
    view("loss", listener, Mark::Line, Grid::new(axes)?, |at| {
        members[at[1]].get(at[0]).copied().map(f64::from)
    })
}

/// A map as shares of its sum, in cells of azimuth and elevation.
pub fn map(title: &str, Map { chart, values }: Map) -> Result<Figure> {
    const STEPS: [f64; 2] = [5.0, 10.0];
    let mut shares = std::collections::HashMap::<_, f64>::new();
    let total: f32 = values.iter().sum();
    for (direction, value) in chart.directions.iter().zip(values) {
        let cell =
            [direction.azimuth / STEPS[0], direction.elevation / STEPS[1]].map(|steps| steps.round() as i64);
        *shares.entry(cell).or_default() += f64::from(value / total);
    }
    let [across, up] = [0, 1].map(|side| {
        let cells = shares.keys().map(|cell| cell[side]);
        cells.clone().min().unwrap_or(0)..=cells.max().unwrap_or(0)
    });
    let angles = |name, side: usize, cells: &std::ops::RangeInclusive<i64>| {
        axis(name, Dimension::Angle, cells.clone().map(|cell| cell as f64 * STEPS[side]))
    };
    let grid = Grid::new(vec![angles("azimuth", 0, &across), angles("elevation", 1, &up)])?;
    view("elevation", title, Mark::Heatmap { step: STEPS[1] }, grid, |at| {
        Some(shares.get(&[across.start() + at[0] as i64, up.start() + at[1] as i64]).copied().unwrap_or(0.0))
    })
}

/// Writes a figure in each format, and returns its sketch for a terminal, if it has one.
pub fn write(out: &std::path::Path, stem: &str, figure: &Figure) -> Result<Option<String>> {
    let names = figure::FORMATS.map(|extension| format!("{stem}.{extension}"));
    let folder = Folder::claim(out, &names)?;
    names.iter().zip(figure::files(figure)?).try_for_each(|(name, contents)| folder.write(name, contents))?;
    Ok(sketch::text(figure))
}
