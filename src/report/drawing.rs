//! A figure's tables as panels of series of points, in the units of its axes.

use std::collections::BTreeMap;

use super::table::{reading_unit, titled};
use crate::analysis::{Datum, Figure, Grid, Mark, Row, Summary};
use crate::quantity::{Dimension, Unit};

/// From the palette of Okabe & Ito (2008), which readers with colour blindness can tell apart.
pub(super) const COLOURS: [[u8; 3]; 7] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [119, 119, 119],
];

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub error: f64,
    /// In a lattice, the true position. In a heat map, the first is the share.
    pub extra: [f64; 2],
}

/// One line, or set of bars or dots.
pub(super) struct Series {
    pub name: Option<String>,
    /// Its place among the colours. People who have no level of `colour` have none.
    pub colour: Option<usize>,
    pub is_human: bool,
    pub points: Vec<Point>,
}

pub(super) struct Panel {
    pub title: Option<String>,
    pub series: Vec<Series>,
}

pub(super) struct Drawing {
    pub panels: Vec<Panel>,
    /// The names along the horizontal axis, at 1, 2, 3 and so on, unless it is a scale.
    pub categories: Option<Vec<String>>,
    pub x_label: String,
    pub y_label: String,
    pub y_unit: Unit,
}

impl Series {
    pub fn rgb(&self) -> [u8; 3] {
        self.colour.map_or([0; 3], |colour| COLOURS[colour % COLOURS.len()])
    }
}

fn level<'a>(table: &Summary, row: &'a Row, key: &str) -> Option<&'a Datum> {
    table.column(key).map(|column| &row.levels[column])
}

fn number(level: Option<&Datum>) -> Option<(f64, Dimension)> {
    if let Some(Datum::Quantity(quantity)) = level {
        Some((quantity.value, quantity.dimension))
    } else {
        None
    }
}

fn unit_of(values: impl Iterator<Item = Option<(f64, Dimension)>>) -> Option<Unit> {
    let values: Vec<_> = values.collect::<Option<_>>()?;
    Some(reading_unit(values.first()?.1, values.iter().map(|value| value.0)))
}

/// The levels of a key that have rows, so that an absent one is not taken for a zero. People's own come last.
fn used_levels(figure: &Figure, key: &str) -> Vec<Datum> {
    let mut levels = Vec::new();
    for table in [&figure.summary].into_iter().chain(&figure.human) {
        let Some(column) = table.column(key) else { continue };
        let used: BTreeMap<_, _> =
            table.rows.iter().map(|row| (row.position[column], &row.levels[column])).collect();
        let new: Vec<_> = used.into_values().filter(|level| !levels.contains(*level)).cloned().collect();
        levels.extend(new);
    }
    levels
}

/// The categories along the horizontal axis. Named spreads go in order of their medians.
fn categories(figure: &Figure) -> Option<Vec<Datum>> {
    let (mut levels, table) = (used_levels(figure, &figure.x), &figure.summary);
    let is_scale = levels.iter().all(|level| number(Some(level)).is_some());
    if matches!(figure.mark, Mark::Letters) && !is_scale {
        let middles =
            table.rows.iter().filter(|row| number(row.levels.last()).is_some_and(|share| share.0 == 0.5));
        let medians: BTreeMap<_, _> =
            middles.filter_map(|row| Some((level(table, row, &figure.x)?.to_string(), row.mean))).collect();
        levels.sort_by(|a, b| medians[&a.to_string()].total_cmp(&medians[&b.to_string()]));
    }
    (!is_scale || matches!(figure.mark, Mark::Bars | Mark::Letters)).then_some(levels)
}

impl Drawing {
    pub fn of(figure @ Figure { summary, mark, x, colour, .. }: &Figure) -> Self {
        let (categories, tables) = (categories(figure), || [summary].into_iter().chain(&figure.human));
        let across = if let Mark::Points { across, .. } | Mark::Lattice { across, .. } = mark {
            Some(across)
        } else {
            None
        };
        let position = |table: &Summary, index: usize| {
            let row = &table.rows[index];
            let x = across.map_or(number(level(table, row, x)), |across| {
                Some((across.rows[index].mean, across.dimension))
            });
            let y = if let Mark::Heatmap { .. } = mark {
                number(row.levels.last())
            } else {
                Some((row.mean, table.dimension))
            };
            [x, y]
        };
        let [x_unit, y_unit] = [0, 1].map(|axis| {
            let values = tables()
                .flat_map(|table| (0..table.rows.len()).map(move |index| position(table, index)[axis]));
            unit_of(values).filter(|_| axis == 1 || categories.is_none()).unwrap_or(Unit::PLAIN)
        });
        let point = |table: &Summary, index: usize| {
            let (row, [along, up]) =
                (&table.rows[index], position(table, index).map(|value| value.map_or(0.0, |value| value.0)));
            let place =
                categories.iter().flatten().position(|category| Some(category) == level(table, row, x));
            let true_level = |key: &str, unit: Unit| {
                number(level(table, row, key)).map_or(0.0, |level| unit.number(level.0))
            };
            Point {
                x: place.map_or(x_unit.number(along), |place| place as f64 + 1.0),
                y: y_unit.number(up),
                error: y_unit.number(row.error.unwrap_or(0.0)),
                extra: if let Mark::Lattice { y, .. } = mark {
                    [true_level(x, x_unit), true_level(y, y_unit)]
                } else {
                    [row.mean, 0.0]
                },
            }
        };
        let colours = colour.as_ref().map_or(Vec::new(), |key| used_levels(figure, key));
        let grid =
            Grid { axes: figure.panels.iter().filter_map(|key| summary.grid.axis(key)).cloned().collect() };
        let panel = |cell: usize| {
            let (levels, mut series) = (grid.levels(cell), BTreeMap::<_, Vec<Point>>::new());
            for (table, is_human) in tables().zip([false, true]) {
                for (index, row) in table.rows.iter().enumerate() {
                    let own = |key: &String| level(table, row, key);
                    if figure
                        .panels
                        .iter()
                        .zip(&levels)
                        .all(|(key, wanted)| own(key).is_none_or(|own| own == wanted))
                    {
                        let shade = colour
                            .as_ref()
                            .and_then(own)
                            .and_then(|own| colours.iter().position(|level| level == own));
                        series.entry((is_human, shade)).or_default().push(point(table, index));
                    }
                }
            }
            let series = series.into_iter().map(|((is_human, shade), mut points)| {
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                let name = shade.map(|shade| format!("{:.4}", colours[shade]));
                let name = if is_human {
                    Some(name.map_or("people".into(), |name| format!("people, {name}")))
                } else {
                    name
                };
                Series { name, colour: shade.or((!is_human).then_some(0)), is_human, points }
            });
            let title = figure
                .panels
                .iter()
                .zip(&levels)
                .map(|(key, level)| format!("{}: {level:.4}", key.replace('_', " ")));
            Panel {
                title: (!levels.is_empty()).then(|| title.collect::<Vec<_>>().join(", ")),
                series: series.collect(),
            }
        };
        Self {
            panels: (0..grid.size())
                .map(panel)
                .filter(|panel| panel.series.iter().any(|series| !series.is_human))
                .collect(),
            x_label: titled(across.map_or(x, |across| &across.name), x_unit),
            y_label: titled(figure.label.as_ref().unwrap_or(&summary.name), y_unit),
            categories: categories.map(|levels| levels.iter().map(|level| format!("{level:.4}")).collect()),
            y_unit,
        }
    }

    pub fn series(&self) -> impl Iterator<Item = &Series> + Clone {
        self.panels.iter().flat_map(|panel| &panel.series)
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series().flat_map(|series| &series.points)
    }

    /// Whether there are more series than colours to tell them apart.
    pub fn is_crowded(&self) -> bool {
        self.series().any(|series| series.colour >= Some(COLOURS.len()))
    }

    /// One series for each colour and kind, the listeners' first.
    pub fn kinds(&self) -> Vec<&Series> {
        self.series()
            .map(|series| ((series.is_human, series.colour), series))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }
}

/// The least and the greatest.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}
