//! Shapes on a page, in pixels.

use kuva::render::color::Color;
use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

pub(super) type Rgb = [u8; 3];
pub(super) type Spot = (f64, f64);

pub(super) const INK: Rgb = [34, 34, 34];
pub(super) const WHITE: Rgb = [255; 3];

/// The size of small text.
pub(super) const SMALL: u32 = 12;

fn paint([red, green, blue]: Rgb) -> Color {
    Color::from(format!("#{red:02x}{green:02x}{blue:02x}"))
}

/// A colour with this share of white in it.
pub(super) fn paler(colour: Rgb, share: f64) -> Rgb {
    colour.map(|part| part + (f64::from(255 - part) * share) as u8)
}

/// kuva would set what lies between two dollar signs as mathematics.
pub(super) fn literal(text: impl ToString) -> String {
    text.to_string().replace('$', "\\$")
}

pub(super) struct Pen<'a>(pub &'a mut Scene);

impl Pen<'_> {
    pub fn line(
        &mut self,
        points: impl IntoIterator<Item = Spot>,
        colour: Rgb,
        stroke_width: f64,
        dashed: bool,
    ) {
        let (points, stroke_dasharray) = (points.into_iter().collect(), dashed.then(|| "5 3".into()));
        self.0.add(Primitive::PolyLine { points, stroke: paint(colour), stroke_width, stroke_dasharray });
    }

    pub fn area(
        &mut self,
        corners: impl IntoIterator<Item = Spot>,
        fill: Rgb,
        outline: Option<Rgb>,
        opacity: Option<f64>,
    ) {
        let corners: Vec<_> = corners.into_iter().map(|(x, y)| format!("{x:.2} {y:.2}")).collect();
        self.0.add(Primitive::Path(Box::new(PathData {
            d: format!("M {} Z", corners.join(" L ")),
            fill: Some(paint(fill)),
            stroke: outline.map_or(Color::from("none"), paint),
            stroke_width: if outline.is_some() { 1.2 } else { 0.0 },
            opacity,
            stroke_dasharray: None,
        })));
    }

    pub fn rectangle(&mut self, (left, top): Spot, (right, bottom): Spot, fill: Rgb, outline: Option<Rgb>) {
        self.area([(left, top), (right, top), (right, bottom), (left, bottom)], fill, outline, None);
    }

    /// Each colour has a shape of its own, so that a figure survives printing in grey.
    pub fn marker(&mut self, (x, y): Spot, shape: usize, colour: Rgb, hollow: bool) {
        let (corners, first, radius) =
            [(16, 0.0, 3.4), (4, 0.5, 4.3), (3, 0.0, 4.8), (4, 0.0, 4.5), (3, 0.5, 4.8)][shape % 5];
        let turn = |corner: i32| std::f64::consts::TAU * (f64::from(corner) + first) / f64::from(corners);
        let corners =
            (0..corners).map(|corner| (x + radius * turn(corner).sin(), y - radius * turn(corner).cos()));
        self.area(corners, if hollow { WHITE } else { colour }, hollow.then_some(colour), None);
    }

    /// From `low` to `high`, with a cap at each end.
    pub fn error_bar(&mut self, x: f64, [low, high]: [f64; 2], colour: Rgb) {
        if low != high {
            let corners =
                [(x - 2.5, low), (x + 2.5, low), (x, low), (x, high), (x - 2.5, high), (x + 2.5, high)];
            self.line(corners, colour, 1.0, false);
        }
    }

    pub fn text(&mut self, (x, y): Spot, text: &str, size: u32, anchor: TextAnchor) {
        self.0.add(Primitive::Text {
            x,
            y,
            content: literal(text),
            size,
            anchor,
            rotate: None,
            bold: false,
            color: None,
        });
    }
}
