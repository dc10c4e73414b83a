//! Figures for a terminal.

use console::{Alignment, style};
use textplots::{Chart, ColorPlot, LabelBuilder, LabelFormat, Plot, Shape};

use super::drawing::{Drawing, Series, colour};
use super::table::aligned;
use crate::analysis::Figure;
use crate::quantity::significant;

/// In Braille dots, of which a character has two across and four down.
const WIDTH: u32 = 128;
const HEIGHT: u32 = 48;

/// In characters.
const LONGEST_BAR: f64 = 40.0;

/// The most panels or bars that are drawn. The SVG has everything.
const MOST_PANELS: usize = 4;
const MOST_BARS: usize = 60;

pub(super) fn text(figure: &Figure) -> String {
    let drawing = Drawing::of(figure);
    let heading = format!("{} against {}", drawing.y_label, drawing.x_label);
    let all: Vec<_> = drawing.series.iter().enumerate().collect();
    let panel = |shown: &[(usize, &Series)]| {
        let names: Vec<_> = shown
            .iter()
            .filter_map(|(index, series)| Some(format!("  {}", coloured(series.name.as_ref()?, *index))))
            .collect();
        format!("{heading}{}\n{}", names.concat(), lines(&drawing, shown))
    };
    if drawing.categories.is_some() || range(&drawing, |point| point.0).is_none() {
        format!("{heading}\n{}", bars(&drawing))
    } else if console::colors_enabled() || all.len() > MOST_PANELS {
        panel(&all)
    } else {
        // Without colours to tell lines apart, each has a panel of its own, on the same axes.
        all.chunks(1).map(panel).collect::<Vec<_>>().join("\n\n")
    }
}

fn coloured(text: &str, series: usize) -> String {
    let [red, green, blue] = colour(series);
    style(text).true_color(red, green, blue).to_string()
}

/// The least and greatest of one coordinate, if they differ.
fn range(drawing: &Drawing, coordinate: fn(&(f64, f64, f64)) -> f64) -> Option<(f32, f32)> {
    let values =
        drawing.series.iter().flat_map(|series| &series.points).map(|point| coordinate(point) as f32);
    Some(values.fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(value), most.max(value))))
        .filter(|(least, most)| least < most && (most - least).is_finite())
}

fn lines(drawing: &Drawing, shown: &[(usize, &Series)]) -> String {
    let level = drawing.series[0].points[0].1 as f32;
    let (left, right) = range(drawing, |point| point.0).unwrap_or((0.0, 1.0));
    let (bottom, top) = range(drawing, |point| point.1)
        .unwrap_or((level.clamp(-1e30, 1.0) - 1.0, level.clamp(-1.0, 1e30) + 1.0));
    let points: Vec<Vec<_>> =
        shown.iter().map(|(_, series)| series.means().map(|(x, y)| (x as f32, y as f32)).collect()).collect();
    let shapes: Vec<_> = points
        .iter()
        .map(|points| if points.len() > 1 { Shape::Lines(points) } else { Shape::Points(points) })
        .collect();
    let label = || LabelFormat::Custom(Box::new(|value| significant(value.into(), 3).to_string()));
    let mut chart = Chart::new_with_y_range(WIDTH, HEIGHT, left, right, bottom, top);
    let mut chart = chart.x_label_format(label()).y_label_format(label());
    for (shape, (index, _)) in shapes.iter().zip(shown) {
        chart = if console::colors_enabled() {
            chart.linecolorplot(shape, colour(*index).into())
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
fn bars(drawing: &Drawing) -> String {
    let mut points: Vec<_> = drawing
        .series
        .iter()
        .enumerate()
        .flat_map(|(index, series)| series.means().map(move |point| (point, index)))
        .collect();
    points.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let largest = points.iter().map(|((_, mean), _)| mean.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let row = |&((position, mean), index): &((f64, f64), usize)| {
        let category = drawing
            .categories
            .as_ref()
            .map_or(position.to_string(), |names| names[position as usize - 1].clone());
        let bar =
            if mean < 0.0 { "░" } else { "█" }.repeat((LONGEST_BAR * mean.abs() / largest).round() as usize);
        [category]
            .into_iter()
            .chain(drawing.series[index].name.clone())
            .chain([format!("{} {}", coloured(&bar, index), significant(mean, 3))])
            .collect()
    };
    let mut lines = aligned(&points.iter().take(MOST_BARS).map(row).collect::<Vec<_>>(), Alignment::Left);
    lines.extend((points.len() > MOST_BARS).then(|| format!("  and {} more", points.len() - MOST_BARS)));
    lines.join("\n")
}
