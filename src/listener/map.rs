//! A listener's answer, and the ways to read it.

use std::collections::HashMap;

use crate::acoustics::{Direction, wrap};
use crate::error::{Error, Result, ensure};

/// The furthest that a choice may lie from a direction that the listener can answer with, in degrees.
const WIDEST_GAP: f64 = 5.0;

/// The directions that a listener's maps cover, and what their values mean.
#[derive(Debug)]
pub struct Chart {
    pub directions: Vec<Direction>,
    places: HashMap<[i32; 2], usize>,
    /// Otherwise they are scores, of which only the order counts.
    is_probability: bool,
}

/// A value for each direction of a chart.
#[derive(Debug, Clone, Copy)]
pub struct Map<'a> {
    pub chart: &'a Chart,
    pub values: &'a [f32],
}

fn rounded(direction: Direction) -> [i32; 2] {
    [direction.azimuth, direction.elevation].map(|angle| (100.0 * angle).round() as i32)
}

impl Chart {
    pub fn new(directions: &[Direction], is_probability: bool) -> Self {
        Self {
            directions: directions.into(),
            places: directions.iter().copied().map(rounded).zip(0..).collect(),
            is_probability,
        }
    }

    fn place(&self, choice: Direction) -> Result<usize> {
        let gaps = || self.directions.iter().map(|own| own.angle_to(choice)).enumerate();
        let nearest = || {
            gaps()
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|found| found.1 <= WIDEST_GAP)
                .map(|found| found.0)
        };
        self.places.get(&rounded(choice)).copied().or_else(nearest).ok_or_else(|| {
            Error::new(format!(
                "the listener cannot answer with azimuth {} deg, elevation {} deg: its head has no direction within {WIDEST_GAP} deg",
                choice.azimuth, choice.elevation
            ))
        })
    }
}

impl Map<'_> {
    /// The directions that may be chosen, each with its value.
    fn entries(&self, among: Option<&[Direction]>) -> Result<Vec<(Direction, f64)>> {
        let Some(choices) = among else {
            return Ok(self
                .chart
                .directions
                .iter()
                .copied()
                .zip(self.values.iter().copied().map(f64::from))
                .collect());
        };
        ensure!(!choices.is_empty(), "there is nothing to choose `among`: the list is empty");
        choices.iter().map(|&choice| Ok((choice, self.values[self.chart.place(choice)?].into()))).collect()
    }

    /// The direction with the highest value.
    pub fn peak(&self, among: Option<&[Direction]>) -> Result<Direction> {
        let best =
            self.entries(among)?.into_iter().reduce(|best, next| if next.1 > best.1 { next } else { best });
        Ok(best.expect("a head has directions").0)
    }

    /// The mean azimuth, weighted by probability. The circle is cut opposite the circular mean.
    pub fn mean_azimuth(&self, among: Option<&[Direction]>) -> Result<f64> {
        ensure!(
            self.chart.is_probability,
            "this listener gives scores and not probabilities, so its map has no mean",
            hint = "read its peak with `azimuth`"
        );
        let entries = self.entries(among)?;
        let mean = |of: &dyn Fn(f64) -> f64| {
            let floored = entries.iter().map(|&(direction, weight)| (direction.azimuth, weight.max(1e-45)));
            floored.clone().map(|(azimuth, weight)| of(azimuth) * weight).sum::<f64>()
                / floored.map(|entry| entry.1).sum::<f64>()
        };
        let centre = mean(&|azimuth| azimuth.to_radians().sin())
            .atan2(mean(&|azimuth| azimuth.to_radians().cos()))
            .to_degrees();
        Ok(wrap(centre + mean(&|azimuth| wrap(azimuth - centre))))
    }

    /// The share of the map that lies behind.
    pub fn behind(&self) -> f64 {
        let share = |direction: &Direction| {
            if direction.azimuth.abs() == 90.0 {
                0.5
            } else {
                f32::from(u8::from(direction.azimuth.abs() > 90.0))
            }
        };
        let behind: f32 = self
            .chart
            .directions
            .iter()
            .zip(self.values)
            .map(|(direction, value)| share(direction) * value)
            .sum();
        f64::from(behind / self.values.iter().sum::<f32>())
    }
}
