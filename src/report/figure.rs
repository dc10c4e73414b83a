//! Figures, as SVG and for a terminal.

use kuva::backend::terminal::TerminalBackend;
use kuva::plot::scatter::MarkerShape;
use kuva::plot::{BarPlot, LinePlot, ScatterPlot};
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;
use kuva::render::render::render_multiple;

use super::table::{reading_unit, titled};
use crate::analysis::{Datum, Figure, Mark, Row};

/// The palette of Okabe & Ito (2008), which readers with colour blindness can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond];

/// One line or set of bars. Each point is a position, a mean and its standard error.
struct Series {
    name: Option<String>,
    points: Vec<(f64, f64, f64)>,
}

struct Drawing {
    series: Vec<Series>,
    /// The names along the horizontal axis, at 1, 2, 3 and so on, unless it is a scale.
    categories: Option<Vec<String>>,
    x_label: String,
    y_label: String,
}

impl Drawing {
    fn of(Figure { summary, mark, x, colour, label, .. }: &Figure) -> Self {
        let column = |key: &str| summary.column(key).expect("a figure's keys are its table's");
        let levels = &summary.grid.axes[column(x)].levels;
        let scale: Option<Vec<_>> = levels
            .iter()
            .map(|level| {
                if let (Datum::Quantity(quantity), Mark::Line) = (level, mark) {
                    Some(*quantity)
                } else {
                    None
                }
            })
            .collect();
        let x_unit = scale
            .as_ref()
            .map(|scale| reading_unit(scale[0].dimension, scale.iter().map(|level| level.value)));
        let y_unit = reading_unit(summary.dimension, summary.rows.iter().map(|row| row.mean));
        let point = |row: &Row| {
            let index = row.position[column(x)];
            let position = scale
                .as_ref()
                .zip(x_unit)
                .map_or((index + 1) as f64, |(scale, unit)| unit.number(scale[index].value));
            (position, y_unit.number(row.mean), y_unit.number(row.error.unwrap_or(0.0)))
        };
        let names: Vec<_> = colour.as_ref().map_or(vec![None], |key| {
            summary.grid.axes[column(key)].levels.iter().map(|level| Some(literal(level))).collect()
        });
        let mut series: Vec<_> = names.into_iter().map(|name| Series { name, points: Vec::new() }).collect();
        for row in &summary.rows {
            series[colour.as_ref().map_or(0, |key| row.position[column(key)])].points.push(point(row));
        }
        series.retain(|series| !series.points.is_empty());
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        Self {
            series,
            categories: scale.is_none().then(|| levels.iter().map(literal).collect()),
            x_label: titled(x, x_unit.unwrap_or(crate::quantity::Unit::PLAIN)),
            y_label: literal(titled(label.as_ref().unwrap_or(&summary.name), y_unit)),
        }
    }

    fn lines(&self, decorated: bool) -> Vec<Plot> {
        let mut plots = Vec::new();
        for (index, Series { name, points }) in self.series.iter().enumerate() {
            let (colour, means) =
                (COLOURS[index % COLOURS.len()], points.iter().map(|point| (point.0, point.1)));
            let line = LinePlot::new().with_data(means.clone()).with_color(colour).with_stroke_width(2.0);
            plots.push(Plot::Line(name.iter().fold(line, LinePlot::with_legend)));
            if decorated {
                let dots = ScatterPlot::new()
                    .with_data(means)
                    .with_color(colour)
                    .with_size(3.5)
                    .with_marker(MARKERS[index % MARKERS.len()]);
                plots.push(Plot::Scatter(if points.iter().any(|point| point.2 > 0.0) {
                    dots.with_y_err(points.iter().map(|point| point.2))
                } else {
                    dots
                }));
            }
        }
        plots
    }

    fn bars(&self, categories: &[String]) -> Vec<Plot> {
        let (mut bars, mut errors) = (BarPlot::new(), Vec::new());
        for (index, category) in categories.iter().enumerate() {
            let at = |series: &Series| {
                series
                    .points
                    .iter()
                    .find(|point| point.0 == (index + 1) as f64)
                    .map_or((0.0, 0.0), |point| (point.1, point.2))
            };
            bars = bars.with_group(
                category,
                self.series
                    .iter()
                    .zip(COLOURS.iter().cycle())
                    .map(|(series, &colour)| (at(series).0, colour)),
            );
            errors.extend(self.series.iter().map(|series| at(series).1));
        }
        let names: Vec<&str> = self.series.iter().filter_map(|series| series.name.as_deref()).collect();
        bars = if names.is_empty() { bars } else { bars.with_legend(names) };
        vec![Plot::Bar(if errors.iter().any(|&error| error > 0.0) { bars.with_error(errors) } else { bars })]
    }

    fn scene(&self, figure: &Figure, decorated: bool) -> (Vec<Plot>, Layout) {
        let plots = match (&self.categories, figure.mark) {
            (Some(categories), Mark::Bars) => self.bars(categories),
            _ => self.lines(decorated),
        };
        let mut layout =
            Layout::auto_from_plots(&plots).with_x_label(&self.x_label).with_y_label(&self.y_label);
        if let (Some(categories), Mark::Line) = (&self.categories, figure.mark) {
            layout = layout
                .with_x_categories(categories.clone())
                .with_x_axis_min(0.5)
                .with_x_axis_max(categories.len() as f64 + 0.5);
        }
        (plots, figure.title.iter().map(literal).fold(layout, Layout::with_title))
    }
}

/// kuva would set what lies between two dollar signs as mathematics.
fn literal(text: impl ToString) -> String {
    text.to_string().replace('$', "\\$")
}

pub fn svg(figure: &Figure) -> String {
    let (plots, layout) = Drawing::of(figure).scene(figure, true);
    kuva::render_to_svg(plots, layout)
}

pub fn terminal(figure: &Figure) -> String {
    const COLUMNS: usize = 78;
    const ROWS: usize = 22;
    let (plots, layout) = Drawing::of(figure).scene(figure, false);
    let picture = TerminalBackend::new(COLUMNS, ROWS)
        .render_scene(&render_multiple(plots, layout.with_term_rows(ROWS as u32).with_show_grid(false)));
    let picture =
        if console::colors_enabled() { picture } else { console::strip_ansi_codes(&picture).into() };
    picture.lines().map(str::trim_end).collect::<Vec<_>>().join("\n").trim_matches('\n').into()
}

/// What the error bars are.
pub fn caption(figure: &Figure) -> &'static str {
    match [true, false].map(|has| figure.summary.rows.iter().any(|row| row.error.is_some() == has)) {
        [true, false] => "Means over members. Error bars are standard errors, bootstrapped over members.",
        [true, true] => {
            "Means over members. Error bars are standard errors, bootstrapped over members; a listener with one member has none."
        }
        _ => "There are no error bars, since each point comes from a single member.",
    }
}
