//! What is drawn inside a panel's axes.

use kuva::render::layout::ComputedLayout;
use kuva::render::render::TextAnchor;

use super::drawing::{COLOURS, Drawing, Panel, Point, Series, extent};
use super::pen::{INK, Pen, Rgb, SMALL, Spot, paler};
use crate::analysis::statistics::{mean, pearson, slope};
use crate::analysis::{LETTERS, Mark};
use crate::quantity::significant;

/// A line with more points than this has no markers.
const MOST_MARKERS: usize = 24;

pub(super) struct Canvas<'a> {
    pub pen: Pen<'a>,
    pub axes: &'a ComputedLayout,
    pub drawing: &'a Drawing,
}

/// The colour of a heat map's cell, which darkens with its share of the highest.
pub(super) fn heat(share: f64) -> Rgb {
    paler([8, 48, 107], 1.0 - share.clamp(0.0, 1.0).sqrt())
}

/// The width of a heat map's column: the least distance between two.
pub(super) fn spacing(drawing: &Drawing) -> f64 {
    let gaps = drawing.series().flat_map(|series| series.points.windows(2)).map(|pair| pair[1].x - pair[0].x);
    gaps.filter(|gap| *gap > 0.0).reduce(f64::min).unwrap_or(1.0)
}

/// The fill and outline of a bar. People's are hollow.
pub(super) fn bar_style(series: &Series) -> (Rgb, Option<Rgb>) {
    if series.is_human { (paler(series.rgb(), 0.85), Some(series.rgb())) } else { (series.rgb(), None) }
}

impl Canvas<'_> {
    fn spot(&self, x: f64, y: f64) -> Spot {
        (self.axes.map_x(x), self.axes.map_y(y.clamp(self.axes.y_range.0, self.axes.y_range.1)))
    }

    fn spots<'p>(&self, points: impl IntoIterator<Item = &'p Point>) -> Vec<Spot> {
        points.into_iter().map(|point| self.spot(point.x, point.y)).collect()
    }

    fn error_bar(&mut self, x: f64, point: &Point, colour: Rgb) {
        let ends = [-1.0, 1.0].map(|side| self.spot(x, point.y + side * point.error).1);
        self.pen.error_bar(self.axes.map_x(x), ends, colour);
    }

    fn markers(&mut self, series: &Series) {
        for spot in self.spots(&series.points) {
            self.pen.marker(spot, series.colour.unwrap_or(0), series.rgb(), series.is_human);
        }
    }

    pub fn draw(&mut self, mark: &Mark, Panel { series: all, .. }: &Panel) {
        let (kinds, mut notes) = (self.drawing.kinds(), 0.0);
        for series in all {
            match mark {
                Mark::Line if self.drawing.is_crowded() && !series.is_human => {
                    self.pen.line(self.spots(&series.points), paler(COLOURS[0], 0.45), 0.9, false)
                }
                Mark::Line => self.line(series),
                Mark::Bars => {
                    let place = kinds
                        .iter()
                        .position(|kind| (kind.is_human, kind.colour) == (series.is_human, series.colour));
                    self.bars(series, place.unwrap_or(0), kinds.len());
                }
                Mark::Points { fit, .. } => {
                    series
                        .points
                        .iter()
                        .for_each(|point| self.error_bar(point.x, point, paler(series.rgb(), 0.6)));
                    self.markers(series);
                    if *fit {
                        notes += 16.0;
                        self.fit(series, notes);
                    }
                }
                Mark::Lattice { .. } => self.lattice(series),
                Mark::Heatmap { step } => self.heatmap(series, self.drawing.y_unit.number(*step)),
                Mark::Letters => self.letters(series),
            }
        }
    }

    fn line(&mut self, series: &Series) {
        let points = &series.points;
        if series.is_human || points.len() == 1 {
            points.iter().for_each(|point| self.error_bar(point.x, point, series.rgb()));
        } else if points.iter().any(|point| point.error > 0.0) {
            let upper = points.iter().map(|point| self.spot(point.x, point.y + point.error));
            let band: Vec<_> = upper
                .chain(points.iter().rev().map(|point| self.spot(point.x, point.y - point.error)))
                .collect();
            self.pen.area(band, series.rgb(), None, Some(0.2));
        }
        self.pen.line(
            self.spots(points),
            series.rgb(),
            if series.is_human { 1.2 } else { 2.0 },
            series.is_human,
        );
        if points.len() <= MOST_MARKERS {
            self.markers(series);
        }
    }

    fn bars(&mut self, series: &Series, place: usize, places: usize) {
        let (width, (fill, outline)) = (0.8 / places as f64, bar_style(series));
        for point in &series.points {
            let middle = point.x - 0.4 + width * (place as f64 + 0.5);
            self.pen.rectangle(
                self.spot(middle - 0.45 * width, point.y),
                self.spot(middle + 0.45 * width, 0.0),
                fill,
                outline,
            );
            self.error_bar(middle, point, INK);
        }
    }

    /// The line that is straight on these axes, with its note so far down.
    fn fit(&mut self, series: &Series, depth: f64) {
        let (across, down): (Vec<_>, Vec<_>) = self.spots(&series.points).into_iter().unzip();
        let Some(drawn) = slope(&down, &across) else { return };
        let ((left, right), (top, bottom)) = (
            extent(across.iter().copied()),
            (self.axes.margin_top, self.axes.height - self.axes.margin_bottom),
        );
        let on_line = |step: i32| left + (right - left) * f64::from(step) / 50.0;
        let line = (0..=50).map(on_line).map(|x| (x, mean(&down) + drawn * (x - mean(&across))));
        self.pen.line(line.filter(|spot| (top..=bottom).contains(&spot.1)), series.rgb(), 1.5, false);
        let (x, y): (Vec<_>, Vec<_>) = series.points.iter().map(|point| (point.x, point.y)).unzip();
        let gain = slope(&y, &x)
            .filter(|_| !self.axes.log_x && !self.axes.log_y)
            .map(|slope| format!("slope {}", significant(slope, 2)));
        let words: Vec<_> =
            gain.into_iter().chain(pearson(&down, &across).map(|r| format!("r = {:.2}", -r))).collect();
        let (x, anchor) = if drawn < 0.0 {
            (self.axes.margin_left + 10.0, TextAnchor::Start)
        } else {
            (self.axes.width - self.axes.margin_right - 6.0, TextAnchor::End)
        };
        let name = series
            .name
            .as_ref()
            .filter(|_| self.drawing.kinds().len() > 1)
            .map_or(String::new(), |name| format!("{name}: "));
        self.pen.text((x, top + depth), &(name + &words.join(", ")), SMALL, anchor);
    }

    fn lattice(&mut self, series: &Series) {
        for (shared, other) in [(0, 1), (1, 0)] {
            let mut points = series.points.clone();
            points.sort_by(|a, b| {
                a.extra[shared].total_cmp(&b.extra[shared]).then(a.extra[other].total_cmp(&b.extra[other]))
            });
            for strand in points.chunk_by(|a, b| a.extra[shared] == b.extra[shared]) {
                let truth: Vec<_> =
                    strand.iter().map(|point| self.spot(point.extra[0], point.extra[1])).collect();
                self.pen.line(truth, paler(INK, 0.55), 1.0, true);
                self.pen.line(self.spots(strand), series.rgb(), 1.6, false);
            }
        }
        self.markers(series);
    }

    fn heatmap(&mut self, series: &Series, step: f64) {
        let (half, (_, highest)) =
            (spacing(self.drawing) / 2.0, extent(self.drawing.points().map(|point| point.extra[0])));
        for point in series.points.iter().filter(|point| point.extra[0] > 0.0) {
            let corners =
                [-1.0, 1.0].map(|side| self.spot(point.x + side * half, point.y + side * step / 2.0));
            self.pen.rectangle(corners[0], corners[1], heat(point.extra[0] / highest), None);
        }
    }

    fn letters(&mut self, series: &Series) {
        let middle = LETTERS.len() / 2;
        for spread in series.points.as_chunks::<{ LETTERS.len() }>().0 {
            let x = spread[0].x;
            for depth in 0..middle {
                let (half, ends) = (
                    0.38 / 2f64.powi((middle - 1 - depth) as i32),
                    [spread[depth].y, spread[2 * middle - depth].y],
                );
                let fill = paler(series.rgb(), 0.2 * (middle - 1 - depth) as f64);
                self.pen.rectangle(self.spot(x - half, ends[0]), self.spot(x + half, ends[1]), fill, None);
            }
            self.pen.line([-0.38, 0.38].map(|side| self.spot(x + side, spread[middle].y)), INK, 2.0, false);
        }
    }
}
