//! Figures as SVG.

use kuva::plot::scatter::MarkerShape;
use kuva::plot::{BarPlot, LinePlot, ScatterPlot};
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;

use super::drawing::{Drawing, Series, colour};
use crate::analysis::{Figure, Mark};

const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond];

impl Drawing {
    fn lines(&self) -> Vec<Plot> {
        let line = |(index, series): (usize, &Series)| {
            let line =
                LinePlot::new().with_data(series.means()).with_color(hex(index)).with_stroke_width(2.0);
            Plot::Line(series.name.iter().map(literal).fold(line, LinePlot::with_legend))
        };
        self.series.iter().enumerate().map(line).collect()
    }

    fn markers(&self) -> Vec<Plot> {
        let markers = |(index, series): (usize, &Series)| {
            let dots = ScatterPlot::new().with_data(series.means()).with_color(hex(index));
            let dots = dots.with_size(3.5).with_marker(MARKERS[index % MARKERS.len()]);
            let errors = series.points.iter().map(|point| point.2);
            Plot::Scatter(if errors.clone().any(|error| error > 0.0) {
                dots.with_y_err(errors)
            } else {
                dots
            })
        };
        self.series.iter().enumerate().map(markers).collect()
    }

    fn bars(&self, categories: &[String]) -> Vec<Plot> {
        let (mut bars, mut errors) = (BarPlot::new(), Vec::new());
        for (position, category) in (1..).zip(categories) {
            let at = |series: &Series| {
                series
                    .points
                    .iter()
                    .find(|point| point.0 == f64::from(position))
                    .map_or((0.0, 0.0), |point| (point.1, point.2))
            };
            bars = bars.with_group(
                literal(category),
                self.series.iter().enumerate().map(|(index, series)| (at(series).0, hex(index))),
            );
            errors.extend(self.series.iter().map(|series| at(series).1));
        }
        let names: Vec<_> =
            self.series.iter().filter_map(|series| series.name.as_ref().map(literal)).collect();
        bars = if names.is_empty() {
            bars
        } else {
            bars.with_legend(names.iter().map(String::as_str).collect())
        };
        vec![Plot::Bar(if errors.iter().any(|&error| error > 0.0) { bars.with_error(errors) } else { bars })]
    }
}

fn hex(series: usize) -> String {
    let [red, green, blue] = colour(series);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// kuva would set what lies between two dollar signs as mathematics.
fn literal(text: impl ToString) -> String {
    text.to_string().replace('$', "\\$")
}

pub fn svg(figure: &Figure) -> String {
    let drawing = Drawing::of(figure);
    let plots = match (&drawing.categories, figure.mark) {
        (Some(categories), Mark::Bars) => drawing.bars(categories),
        _ => drawing.lines().into_iter().chain(drawing.markers()).collect(),
    };
    let mut layout = Layout::auto_from_plots(&plots)
        .with_x_label(&drawing.x_label)
        .with_y_label(literal(&drawing.y_label))
        .with_legend_box(false);
    if let (Some(categories), Mark::Line) = (&drawing.categories, figure.mark) {
        layout = layout
            .with_x_categories(categories.iter().map(literal).collect())
            .with_x_axis_min(0.5)
            .with_x_axis_max(categories.len() as f64 + 0.5);
    }
    kuva::render_to_svg(plots, figure.title.iter().map(literal).fold(layout, Layout::with_title))
}

/// What the error bars are.
pub fn caption(figure: &Figure) -> &'static str {
    match [true, false].map(|has| figure.summary.rows.iter().any(|row| row.error.is_some() == has)) {
        [true, false] => "Means over members. Error bars are standard errors, bootstrapped over members.",
        [true, true] => {
            "Means over members. Error bars are standard errors, bootstrapped \
             over members; a listener with one member has none."
        }
        _ => "There are no error bars, since each point comes from a single member.",
    }
}
