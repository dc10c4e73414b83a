//! A listener's answer, and the ways to read it.

use std::collections::HashMap;

use crate::acoustics::{Direction, wrap};
use crate::error::{Error, Result, ensure};

/// The furthest that a choice may lie from a direction that the listener can answer with, in degrees.
const WIDEST_GAP: f64 = 5.0;

/// A peak is the highest value within this many degrees.
const NEIGHBOURHOOD: f64 = 16.0;

/// What the values of a map are.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    /// That the one source is there.
    Probability,
    /// The probability that a source is there, whatever others there are.
    Presence,
    /// Of all the sources.
    Density,
    /// Only their order counts.
    Score,
    /// One over what is left once the sound from there is cancelled.
    Cancellation,
}

/// A peak of a map, with the values that lie nearer to it than to another.
#[derive(Debug, Clone, Copy)]
pub struct Source {
    pub direction: Direction,
    /// Their share of the map.
    pub share: f64,
    /// The angle in degrees within which half of that share lies.
    pub spread: f64,
}

/// The directions that a listener's maps cover, and what their values mean.
#[derive(Debug)]
pub struct Chart {
    pub directions: Vec<Direction>,
    places: HashMap<[i32; 2], usize>,
    pub meaning: Meaning,
    /// The lowest and the highest.
    elevations: (f64, f64),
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
    pub fn new(directions: &[Direction], meaning: Meaning) -> Self {
        Self {
            directions: directions.into(),
            places: directions.iter().copied().map(rounded).zip(0..).collect(),
            elevations: directions
                .iter()
                .fold((90.0, -90.0), |(low, high), own| (own.elevation.min(low), own.elevation.max(high))),
            meaning,
        }
    }

    /// Refuses sources that all lie too high or too low for an answer to be right.
    pub fn admit_elevations(&self, sources: &[f64]) -> Result<()> {
        let (low, high) = self.elevations;
        ensure!(
            sources.is_empty()
                || sources.iter().any(|source| (low - WIDEST_GAP..=high + WIDEST_GAP).contains(source)),
            "this listener can only answer with elevations from {low} to {high} deg, and the source is at \
             {} deg",
            sources[0],
            hint = "keep the source in that range, or ask for `azimuth()` alone"
        );
        Ok(())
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
                "the listener cannot answer with azimuth {} deg, elevation {} deg: \
                 its head has no direction within {WIDEST_GAP} deg",
                choice.azimuth, choice.elevation
            ))
            .hint(format!("its elevations run from {} to {} deg", self.elevations.0, self.elevations.1))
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
            ![Meaning::Score, Meaning::Cancellation].contains(&self.chart.meaning),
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

    /// What is left of a sound after the best cancellation.
    pub fn residue(&self) -> Result<f64> {
        ensure!(
            self.chart.meaning == Meaning::Cancellation,
            "this listener says where a sound is, and not whether there is one",
            hint = "add `use std.classical`, and `vary listener in [canceller]`"
        );
        Ok(self.value_at(self.peak(None)?)?.recip())
    }

    pub fn value_at(&self, direction: Direction) -> Result<f64> {
        Ok(self.values[self.chart.place(direction)?].into())
    }

    /// The directions whose value is at least `ratio` times the highest, from the strongest down.
    pub fn active(&self, ratio: f64, among: Option<&[Direction]>) -> Result<Vec<Direction>> {
        ensure!(
            matches!(self.chart.meaning, Meaning::Presence | Meaning::Density),
            "this listener hears one source at a time",
            hint = "for several, its head must be `sigmoids` or `von_mises`, \
                as those of `counter` and `mixture` are"
        );
        let mut entries = self.entries(among)?;
        entries.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = ratio * entries[0].1;
        Ok(entries.into_iter().take_while(|entry| entry.1 >= least).map(|entry| entry.0).collect())
    }

    /// The peaks among the [`Self::active`] directions, from the highest down.
    pub fn sources(&self, ratio: f64) -> Result<Vec<Source>> {
        let active = self.active(ratio, None)?;
        let is_peak = |index: &usize| {
            active[..*index].iter().all(|higher| higher.angle_to(active[*index]) > NEIGHBOURHOOD)
        };
        let peaks: Vec<_> = (0..active.len()).filter(is_peak).map(|index| active[index]).collect();
        let (entries, mut nearby) = (self.entries(None)?, vec![Vec::new(); peaks.len()]);
        for &(direction, value) in &entries {
            let gaps = peaks.iter().map(|peak| peak.angle_to(direction)).enumerate();
            let nearest = gaps.min_by(|a, b| a.1.total_cmp(&b.1));
            nearest.into_iter().for_each(|(peak, gap)| nearby[peak].push((gap, value)));
        }
        let total: f64 = entries.iter().map(|entry| entry.1).sum();
        let source = |(direction, mut nearby): (Direction, Vec<(f64, f64)>)| {
            nearby.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (own, mut within) = (nearby.iter().map(|entry| entry.1).sum::<f64>(), 0.0);
            let half = nearby.iter().find(|entry| {
                within += entry.1;
                within >= own / 2.0
            });
            Source { direction, share: own / total, spread: half.map_or(0.0, |entry| entry.0) }
        };
        Ok(peaks.into_iter().zip(nearby).map(source).collect())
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
