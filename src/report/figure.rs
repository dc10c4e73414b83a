//! Figures as SVG, PNG and PDF: panels with shared axes, under one legend.

use kuva::backend::pdf::PdfBackend;
use kuva::backend::png::PngBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::axis::{add_axes_and_grid, add_labels_and_title};
use kuva::render::layout::{ComputedLayout, Layout, TickFormat};
use kuva::render::render::{Primitive, Scene, TextAnchor};

use super::drawing::{Drawing, Panel, extent};
use super::marks::{Canvas, bar_style, heat, spacing};
use super::pen::{INK, Pen, SMALL, literal};
use crate::analysis::{Figure, Mark};
use crate::error::{Error, Result};
use crate::quantity::significant;

/// Pixels of a PNG file for each of the page: about 300 to the inch.
const DENSITY: f32 = 3.0;

/// About how wide a small letter is, and how high a line.
const LETTER: f64 = 7.0;
const LINE: f64 = 20.0;

/// The ranges of the two axes, with room for errors and markers.
fn ranges(figure: &Figure, drawing: &Drawing) -> [(f64, f64); 2] {
    let padded = |values: &mut dyn Iterator<Item = f64>, log: bool| {
        let (low, high) = extent(
            values.filter(|value| !log || *value > 0.0).map(|value| if log { value.ln() } else { value }),
        );
        let margin = if high > low { 0.05 * (high - low) } else { low.abs().max(1.0) / 2.0 };
        // A scale that starts near zero shows it.
        let floor = if !log && low >= 0.0 && low < 0.4 * high { 0.0 } else { low - margin };
        if log { (floor.exp(), (high + margin).exp()) } else { (floor, high + margin) }
    };
    let (points, is_lattice) = (drawing.points(), matches!(figure.mark, Mark::Lattice { .. }));
    let truths = |axis: usize| points.clone().filter(move |_| is_lattice).map(move |point| point.extra[axis]);
    let base = matches!(figure.mark, Mark::Bars).then_some(0.0);
    let heights = points.clone().flat_map(|point| [point.y - point.error, point.y + point.error]);
    let (x, y) = (
        extent(points.clone().map(|point| point.x).chain(truths(0))),
        padded(&mut heights.chain(base).chain(truths(1)), figure.log[1]),
    );
    let around = |(low, high): (f64, f64), margin: f64| (low - margin, high + margin);
    match (&figure.mark, &drawing.categories) {
        (Mark::Heatmap { step }, _) => [
            around(x, spacing(drawing) / 2.0),
            around(extent(points.map(|point| point.y)), drawing.y_unit.number(*step) / 2.0),
        ],
        (_, Some(names)) => [(0.5, names.len() as f64 + 0.5), y],
        _ if figure.log[0] => [padded(&mut [x.0, x.1].into_iter(), true), y],
        _ => [
            around(x, if x.1 > x.0 { 0.04 * (x.1 - x.0) } else { 1.0 }),
            if is_lattice { around(y, 0.04 * (y.1 - y.0)) } else { y },
        ],
    }
}

fn axes(figure: &Figure, drawing: &Drawing, panel: &Panel) -> Layout {
    let ([x, y], names) = (ranges(figure, drawing), drawing.categories.as_deref().unwrap_or_default());
    let (width, height) = if drawing.panels.len() > 1 { (390.0, 320.0) } else { (560.0, 390.0) };
    let width = (120.0 + 18.0 * names.len() as f64).clamp(width, 2400.0);
    let longest = LETTER * names.iter().map(|name| name.chars().count()).max().unwrap_or(0) as f64;
    let is_slanted = longest * names.len() as f64 > width - 110.0;
    let mut layout = Layout::new(x, y)
        .with_width(width)
        .with_height(height + if is_slanted { 0.7 * longest } else { 0.0 })
        .with_x_axis_min(x.0)
        .with_x_axis_max(x.1)
        .with_y_axis_min(y.0)
        .with_y_axis_max(y.1)
        .with_x_label(literal(&drawing.x_label))
        .with_y_label(literal(&drawing.y_label))
        .with_tick_format(TickFormat::Custom(std::sync::Arc::new(|tick| significant(tick, 6).to_string())))
        .with_show_grid(false)
        .with_title_size(14)
        .with_ticks(6);
    (layout.log_x, layout.log_y, layout.title) =
        (figure.log[0], figure.log[1], panel.title.as_ref().map(literal));
    layout.x_categories = drawing.categories.as_ref().map(|names| names.iter().map(literal).collect());
    layout.x_tick_rotate = is_slanted.then_some(-45.0);
    layout
}

/// Draws the legend from `top` downwards, and says where it ends.
fn legend(pen: &mut Pen, figure: &Figure, drawing: &Drawing, top: f64, width: f64) -> f64 {
    let (mut x, mut y) = (70.0, top + LINE * 0.75);
    if let Mark::Heatmap { .. } = figure.mark {
        let (_, highest) = extent(drawing.points().map(|point| point.extra[0]));
        pen.text((x, y + 4.0), "share: 0", SMALL, TextAnchor::Start);
        for step in (0..20).map(f64::from) {
            pen.rectangle(
                (x + 56.0 + 5.0 * step, y - 5.0),
                (x + 61.5 + 5.0 * step, y + 5.0),
                heat(step / 19.0),
                None,
            );
        }
        pen.text((x + 162.0, y + 4.0), &significant(highest, 2).to_string(), SMALL, TextAnchor::Start);
        return y + LINE / 2.0;
    }
    let mut kinds = drawing.kinds();
    kinds.retain(|series| {
        series.name.is_some()
            && (series.is_human || !drawing.is_crowded() || !matches!(figure.mark, Mark::Line))
    });
    for series in &kinds {
        let name = series.name.as_deref().unwrap_or_default();
        let length = 44.0 + LETTER * name.chars().count() as f64;
        if x > 70.0 && x + length > width {
            (x, y) = (70.0, y + LINE);
        }
        if let Mark::Bars = figure.mark {
            let (fill, outline) = bar_style(series);
            pen.rectangle((x + 10.0, y - 6.0), (x + 24.0, y + 6.0), fill, outline);
        } else {
            if !matches!(figure.mark, Mark::Points { .. }) {
                pen.line([(x, y), (x + 24.0, y)], series.rgb(), 1.5, series.is_human);
            }
            pen.marker((x + 12.0, y), series.colour.unwrap_or(0), series.rgb(), series.is_human);
        }
        pen.text((x + 30.0, y + 4.0), name, SMALL, TextAnchor::Start);
        x += length;
    }
    if kinds.is_empty() { top } else { y + LINE / 2.0 }
}

fn scene(figure: &Figure) -> Scene {
    let drawing = Drawing::of(figure);
    let layouts: Vec<_> = drawing.panels.iter().map(|panel| axes(figure, &drawing, panel)).collect();
    let first = ComputedLayout::from_layout(&layouts[0]);
    let columns = match layouts.len() {
        4 => 2,
        count => count.min(3).max(count.isqrt()),
    };
    let mut scene = Scene::new(first.width * columns as f64, 0.0);
    (scene.font_family, scene.text_color) =
        (first.font_family.clone(), Some(format!("rgb({}, {}, {})", INK[0], INK[1], INK[2])));
    let (width, mut pen) = (scene.width, Pen(&mut scene));
    figure.title.iter().for_each(|title| pen.text((width / 2.0, 22.0), title, 16, TextAnchor::Middle));
    let top = legend(&mut pen, figure, &drawing, if figure.title.is_some() { 30.0 } else { 0.0 }, width);
    scene.height = (top + first.height * layouts.len().div_ceil(columns) as f64).ceil();
    for (index, (layout, panel)) in layouts.iter().zip(&drawing.panels).enumerate() {
        let (axes, x, y) = (
            ComputedLayout::from_layout(layout),
            (index % columns) as f64 * first.width,
            top + (index / columns) as f64 * first.height,
        );
        scene.add(Primitive::GroupStart {
            transform: Some(format!("translate({x},{y})")),
            title: None,
            extra_attrs: None,
        });
        Canvas { pen: Pen(&mut scene), axes: &axes, drawing: &drawing }.draw(&figure.mark, panel);
        add_axes_and_grid(&mut scene, &axes, layout);
        add_labels_and_title(&mut scene, &axes, layout);
        scene.add(Primitive::GroupEnd);
    }
    scene
}

pub fn svg(figure: &Figure) -> String {
    SvgBackend::default().render_scene(&scene(figure))
}

/// The extensions of the files that [`files`] makes.
pub const FORMATS: [&str; 3] = ["svg", "png", "pdf"];

pub fn files(figure: &Figure) -> Result<[Vec<u8>; 3]> {
    let scene = scene(figure);
    // A very large page is drawn less densely.
    let density = DENSITY.min(6000.0 / scene.width.max(scene.height) as f32);
    let (png, pdf) = rayon::join(
        || PngBackend::new().with_scale(density).render_scene(&scene),
        || PdfBackend::new().render_scene(&scene),
    );
    let failed =
        |cause| Error::new(format!("the figure of `{}` cannot be drawn: {cause}", figure.summary.name));
    Ok([SvgBackend::default().render_scene(&scene).into_bytes(), png.map_err(failed)?, pdf.map_err(failed)?])
}

/// What the marks and their errors are.
pub fn caption(figure: &Figure) -> String {
    let has_errors = |several: bool| {
        figure.summary.rows.iter().any(|row| row.error.is_some() && (row.members > Some(1)) == several)
    };
    let errors = if let Mark::Line = figure.mark { "Bands" } else { "Error bars" };
    let mut caption = match figure.mark {
        Mark::Heatmap { .. } => "The responses of all members. Each column adds up to 1.".into(),
        Mark::Letters => {
            "Means over members: the median, and boxes out to the fourths, eighths, sixteenths and extremes."
                .into()
        }
        Mark::Lattice { .. } => {
            "Judged positions, averaged over members, on the dashed grid of the true ones.".into()
        }
        Mark::Line if Drawing::of(figure).is_crowded() => {
            format!("A line for each level of {}.", figure.colour.as_deref().unwrap_or_default())
        }
        _ if has_errors(true) => {
            format!("Means over members. {errors} are standard errors, bootstrapped over members.")
        }
        _ if has_errors(false) => format!("{errors} are standard errors."),
        _ => "There are no error bars.".to_string(),
    };
    if let Some(human) = &figure.human {
        let errors =
            if human.rows.iter().any(|row| row.error.is_some()) { ", with their error bars" } else { "" };
        caption += &format!(" Hollow marks are people's means{errors}.");
    }
    caption
}
