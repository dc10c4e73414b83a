//! A mixture of von Mises densities, each the product of one in azimuth and one in elevation.

use std::f64::consts::TAU;

use super::head::log_sum;
use crate::acoustics::Direction;

/// For each component: its weight, two for its azimuth, one for its elevation, and two concentrations.
pub(super) const OUTPUTS: usize = 6;

/// The logarithm of the greatest concentration, at which a component is half a degree wide.
const SHARPEST: f64 = 9.5;

/// A map widens each component by this many degrees, so that none can hide between its directions.
const WIDENING: f64 = 2.5;

/// Below this squared length, the vector that gives an azimuth would make its slope erratic.
const SHORTEST: f64 = 1e-2;

struct VonMises {
    mean: f64,
    concentration: f64,
    /// The logarithm of the density at the mean.
    peak: f64,
    /// The mean cosine of a draw's angle from the mean.
    resultant: f64,
}

/// The Bessel functions I₀ and I₁, over the exponential that would make them overflow.
fn scaled_bessel(x: f64) -> [f64; 2] {
    [0.0, 1.0].map(|order: f64| {
        let sum = |terms: u32, ratio: &dyn Fn(f64) -> f64| {
            (1..terms).rev().fold(1.0, |rest, k| 1.0 + ratio(k.into()) * rest)
        };
        if x < 20.0 {
            (x / 2.0).powf(order) * (-x).exp() * sum(40, &|k| x * x / (4.0 * k * (k + order)))
        } else {
            sum(10, &|k| ((2.0 * k - 1.0).powi(2) - 4.0 * order) / (8.0 * k * x)) / (TAU * x).sqrt()
        }
    })
}

impl VonMises {
    fn new(mean: f64, concentration: f64) -> Self {
        let [zeroth, first] = scaled_bessel(concentration);
        Self { mean, concentration, peak: -(TAU * zeroth).ln(), resultant: first / zeroth }
    }

    fn log_density(&self, angle: f64) -> f64 {
        self.peak + self.concentration * ((angle - self.mean).cos() - 1.0)
    }

    /// The slopes of that along the mean, and along the logarithm of the concentration.
    fn slopes(&self, angle: f64) -> [f64; 2] {
        let (sine, cosine) = (angle - self.mean).sin_cos();
        [sine, cosine - self.resultant].map(|slope| self.concentration * slope)
    }
}

/// The logarithm of a weight, and the densities in azimuth and elevation.
type Component = (f64, [VonMises; 2]);

fn components(outputs: &[f64], widening: f64) -> Vec<Component> {
    let all = outputs.as_chunks::<OUTPUTS>().0;
    let total = log_sum(&all.iter().map(|own| own[0]).collect::<Vec<_>>());
    let part = |mean: f64, sharpness: f64| {
        let variance = (-SHARPEST * (sharpness / SHARPEST).tanh()).exp();
        VonMises::new(mean, (variance + widening * widening).recip())
    };
    let component = |&[weight, ahead, right, up, across, high]: &[f64; OUTPUTS]| {
        (weight - total, [part(right.atan2(ahead), across), part(up / 2.0, high)])
    };
    all.iter().map(component).collect()
}

fn angles(direction: &Direction) -> [f64; 2] {
    [direction.azimuth, direction.elevation].map(f64::to_radians)
}

fn log_term((weight, [across, high]): &Component, [azimuth, elevation]: [f64; 2]) -> f64 {
    weight + across.log_density(azimuth) + high.log_density(elevation)
}

/// At each direction, for each radian of azimuth and of elevation.
pub(super) fn density(outputs: &[f64], directions: &[Direction]) -> Vec<f64> {
    let components = components(outputs, WIDENING.to_radians());
    let at = |place| components.iter().map(|component| log_term(component, place).exp()).sum();
    directions.iter().map(angles).map(at).collect()
}

/// The negative log-likelihood, averaged over the sources. Its slopes are added to `slopes`. Each component
/// is widened by `blur` radians, or it would gain by collapsing on to the grid that the sources stand on.
pub(super) fn loss(outputs: &[f64], sources: &[Direction], blur: f64, slopes: &mut [f64]) -> f64 {
    let (components, mut loss, count) = (components(outputs, blur), 0.0, sources.len() as f64);
    for place in sources.iter().map(angles) {
        let terms: Vec<_> = components.iter().map(|component| log_term(component, place)).collect();
        let total = log_sum(&terms);
        loss -= total / count;
        let each = outputs.as_chunks::<OUTPUTS>().0.iter().zip(slopes.chunks_mut(OUTPUTS));
        for (((weight, parts), term), (&[_, ahead, right, _, across, high], slopes)) in
            components.iter().zip(&terms).zip(each)
        {
            let (share, length) = ((term - total).exp(), (ahead * ahead + right * right).max(SHORTEST));
            let ([turn, narrow], [lift, flatten]) = (parts[0].slopes(place[0]), parts[1].slopes(place[1]));
            let bend = |sharpness: f64, part: usize| {
                (1.0 - (sharpness / SHARPEST).tanh().powi(2))
                    * (1.0 - blur * blur * parts[part].concentration)
            };
            let own = [
                1.0,
                -turn * right / length,
                turn * ahead / length,
                lift / 2.0,
                narrow * bend(across, 0),
                flatten * bend(high, 1),
            ];
            slopes.iter_mut().zip(own).for_each(|(slope, own)| *slope -= share * own / count);
            slopes[0] += weight.exp() / count;
        }
    }
    loss
}
