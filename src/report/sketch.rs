//! Figures for a terminal.

use console::{Alignment, style};
use textplots::{Chart, ColorPlot, LabelBuilder, LabelFormat, Plot, Shape};

use super::drawing::{Drawing, Panel, Point, Series, extent};
use super::table::aligned;
use crate::analysis::{Figure, Mark};
use crate::quantity::significant;

/// In Braille dots, of which a character has two across and four down.
const WIDTH: u32 = 128;
const HEIGHT: u32 = 48;

/// In characters.
const LONGEST_BAR: f64 = 40.0;

/// The most panels or bars that are drawn. The SVG has everything.
const MOST_PANELS: usize = 4;
const MOST_BARS: usize = 60;

/// Nothing, for the kinds of figure that a terminal cannot show.
pub(super) fn text(figure: &Figure) -> Option<String> {
    let (drawing, is_joined) = (Drawing::of(figure), matches!(figure.mark, Mark::Line));
    let sketch = |Panel { title, series }: &Panel| {
        let title = title.as_ref().map_or(String::new(), |title| format!(", {title}"));
        let heading = format!("{} against {}{title}", drawing.y_label, drawing.x_label);
        let chart = |shown: &[Series]| {
            let names = shown
                .iter()
                .filter_map(|series| Some(format!("  {}", coloured(series.name.as_ref()?, series))));
            let names: String = names.filter(|_| !drawing.is_crowded()).collect();
            format!("{heading}{names}\n{}", lines(&drawing, shown, is_joined))
        };
        if drawing.categories.is_some() || range(&drawing, |point| point.x).is_none() {
            format!("{heading}\n{}", bars(&drawing, series))
        } else if console::colors_enabled() || series.len() > MOST_PANELS {
            chart(series)
        } else {
            // Without colours to tell lines apart, each has a chart of its own, on the same axes.
            series.chunks(1).map(chart).collect::<Vec<_>>().join("\n\n")
        }
    };
    matches!(figure.mark, Mark::Line | Mark::Bars | Mark::Points { .. })
        .then(|| drawing.panels.iter().take(MOST_PANELS).map(sketch).collect::<Vec<_>>().join("\n\n"))
}

/// People's marks are black on paper, and here take the terminal's own colour.
fn coloured(text: &str, series: &Series) -> String {
    let [red, green, blue] = series.rgb();
    if series.is_human { text.into() } else { style(text).true_color(red, green, blue).to_string() }
}

/// The least and greatest of one coordinate, if they differ.
fn range(drawing: &Drawing, coordinate: fn(&Point) -> f64) -> Option<(f32, f32)> {
    let (least, most) = extent(drawing.points().map(coordinate));
    Some((least as f32, most as f32)).filter(|(least, most)| least < most && (most - least).is_finite())
}

fn lines(drawing: &Drawing, shown: &[Series], is_joined: bool) -> String {
    let level = shown[0].points[0].y as f32;
    let (left, right) = range(drawing, |point| point.x).unwrap_or((0.0, 1.0));
    let (bottom, top) = range(drawing, |point| point.y)
        .unwrap_or((level.clamp(-1e30, 1.0) - 1.0, level.clamp(-1.0, 1e30) + 1.0));
    let points: Vec<Vec<_>> = shown
        .iter()
        .map(|series| series.points.iter().map(|point| (point.x as f32, point.y as f32)).collect())
        .collect();
    let shapes: Vec<_> = points
        .iter()
        .map(
            |points| if is_joined && points.len() > 1 { Shape::Lines(points) } else { Shape::Points(points) },
        )
        .collect();
    let label = || LabelFormat::Custom(Box::new(|value| significant(value.into(), 3).to_string()));
    let mut chart = Chart::new_with_y_range(WIDTH, HEIGHT, left, right, bottom, top);
    let mut chart = chart.x_label_format(label()).y_label_format(label());
    for (shape, series) in shapes.iter().zip(shown) {
        chart = if console::colors_enabled() && !series.is_human {
            chart.linecolorplot(shape, series.rgb().into())
        } else {
            chart.lineplot(shape)
        };
    }
    chart.axis();
    chart.figures();
    chart
        .to_string()
        .replace('\u{2800}', " ")
        .lines()
        .map(|line| format!("  {}", line.trim_end()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A bar for each point. Those that are below zero are drawn lighter.
fn bars(drawing: &Drawing, shown: &[Series]) -> String {
    let mut points: Vec<_> =
        shown.iter().flat_map(|series| series.points.iter().map(move |point| (point, series))).collect();
    points.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let largest = drawing.points().map(|point| point.y.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let row = |&(&Point { x, y, .. }, series): &(&Point, &Series)| {
        let category =
            drawing.categories.as_ref().map_or(x.to_string(), |names| names[x as usize - 1].clone());
        let bar = if y < 0.0 { "░" } else { "█" }.repeat((LONGEST_BAR * y.abs() / largest).round() as usize);
        let name =
            shown.iter().any(|series| series.name.is_some()).then(|| series.name.clone().unwrap_or_default());
        [category]
            .into_iter()
            .chain(name)
            .chain([format!("{} {}", coloured(&bar, series), significant(y, 3))])
            .collect()
    };
    let mut lines = aligned(&points.iter().take(MOST_BARS).map(row).collect::<Vec<_>>(), Alignment::Left);
    lines.extend((points.len() > MOST_BARS).then(|| format!("  and {} more", points.len() - MOST_BARS)));
    lines.join("\n")
}
