//! Summaries of numbers. Each needs at least one.

use crate::quantity::same;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The value that this share of them lie below, on a straight line between neighbours.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * (sorted.len() - 1) as f64;
    sorted[place as usize] * (1.0 - place.fract()) + sorted[place.ceil() as usize] * place.fract()
}

/// `None` unless every value is above zero.
pub fn geomean(values: &[f64]) -> Option<f64> {
    let logarithms: Vec<_> = values.iter().map(|value| value.ln()).collect();
    Some(mean(&logarithms).exp()).filter(|mean| *mean > 0.0)
}

pub fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

fn squared_deviations(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// The sample standard deviation. `None` for a single value.
pub fn sd(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| (squared_deviations(values) / (values.len() - 1) as f64).sqrt())
}

/// The bootstrap standard error of the mean, over all possible resamples; for a mean this has a
/// closed form. `None` for a single value.
pub fn bootstrap_error(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| squared_deviations(values).sqrt() / values.len() as f64)
}

/// Whether the values differ by more than rounding.
fn vary(values: &[f64]) -> bool {
    values.iter().any(|&value| !same(value, values[0]))
}

fn products(first: &[f64], second: &[f64]) -> f64 {
    let (a, b) = (mean(first), mean(second));
    first.iter().zip(second).map(|(first, second)| (first - a) * (second - b)).sum()
}

/// The slope of the least-squares line. `None` if `x` does not vary.
pub fn slope(y: &[f64], x: &[f64]) -> Option<f64> {
    vary(x).then(|| products(y, x) / squared_deviations(x))
}

/// `None` if either does not vary.
pub fn pearson(first: &[f64], second: &[f64]) -> Option<f64> {
    let spread = (squared_deviations(first) * squared_deviations(second)).sqrt();
    (vary(first) && vary(second)).then(|| (products(first, second) / spread).clamp(-1.0, 1.0))
}

pub fn spearman(first: &[f64], second: &[f64]) -> Option<f64> {
    pearson(&ranks(first), &ranks(second))
}

/// Values that tie share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0.0);
    for tied in order.chunk_by(|&a, &b| same(values[a], values[b])) {
        tied.iter().for_each(|&index| ranks[index] = below + (tied.len() + 1) as f64 / 2.0);
        below += tied.len() as f64;
    }
    ranks
}

/// Each distinct value of `x` in order, with the values of `y` that go with it.
pub fn by_level(y: &[f64], x: &[f64]) -> Vec<(f64, Vec<f64>)> {
    let mut pairs: Vec<_> = x.iter().zip(y).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(b.0));
    let levels = pairs.chunk_by(|a, b| same(*a.0, *b.0));
    levels.map(|level| (*level[0].0, level.iter().map(|pair| *pair.1).collect())).collect()
}

/// The value at `x` on straight lines through points that are in order. Beyond the ends it is flat.
pub fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let above = points.partition_point(|point| point.0 < x);
    match (points[above.saturating_sub(1)], points.get(above)) {
        ((left, low), Some(&(right, high))) if above > 0 => low + (high - low) * (x - left) / (right - left),
        ((_, end), _) => end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bootstrap_error_is_the_spread_of_every_resample() {
        let values = [1.0, 4.0, 10.0];
        let means: Vec<f64> =
            (0..27).map(|n| mean(&[values[n % 3], values[n / 3 % 3], values[n / 9]])).collect();
        let spread = (squared_deviations(&means) / 27.0).sqrt();
        assert!((bootstrap_error(&values).unwrap() - spread).abs() < 1e-12);
        assert_eq!(bootstrap_error(&[3.0]), None);
    }
}
