//! Summaries of numbers. Each needs at least one.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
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
