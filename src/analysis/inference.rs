//! Effect sizes and two-tailed P values. Each is `None` if its values have no spread.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::statistics::{mean, pearson, sd};

/// The standard normal distribution function.
pub fn phi(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

pub fn z_score(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

/// Of a difference from zero whose distribution is Gaussian.
pub fn gaussian_test(difference: f64, error: f64) -> Option<f64> {
    (error > 0.0).then(|| 2.0 * phi(-(difference / error).abs()))
}

fn student(t: f64, freedom: f64) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| !t.is_nan())?;
    Some(2.0 * distribution.cdf(-t.abs()))
}

/// The variance of a sample's mean, and its degrees of freedom.
fn uncertainty(values: &[f64]) -> Option<(f64, f64)> {
    Some((sd(values)?.powi(2) / values.len() as f64, values.len() as f64 - 1.0))
}

/// Student's test that the mean is zero.
pub fn t_test(values: &[f64]) -> Option<f64> {
    let (variance, freedom) = uncertainty(values).filter(|found| found.0 > 0.0)?;
    student(mean(values) / variance.sqrt(), freedom)
}

/// Welch's test that two samples have one mean.
pub fn welch_test(first: &[f64], second: &[f64]) -> Option<f64> {
    let ((a, m), (b, n)) = uncertainty(first).zip(uncertainty(second))?;
    student((mean(first) - mean(second)) / (a + b).sqrt(), (a + b).powi(2) / (a * a / m + b * b / n))
}

/// The test that Pearson's correlation is zero.
pub fn correlation_test(first: &[f64], second: &[f64]) -> Option<f64> {
    let (r, freedom) = (pearson(first, second)?, first.len() as f64 - 2.0);
    student(r * (freedom / (1.0 - r * r)).sqrt(), freedom)
}

/// The difference of two means, over the root of the mean of their samples' variances.
pub fn cohens_d(first: &[f64], second: &[f64]) -> Option<f64> {
    let spread = ((sd(first)?.powi(2) + sd(second)?.powi(2)) / 2.0).sqrt();
    (spread > 0.0).then(|| (mean(first) - mean(second)) / spread)
}
