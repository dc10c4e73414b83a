//! Learning from head motion: InfoNCE (van den Oord, Li & Vinyals 2018) on views of scenes.

use super::head::{Truth, log_sum};
use crate::acoustics::wrap;

/// Cosine similarities are divided by this.
const TEMPERATURE: f64 = 0.1;

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}

/// Each view must pick out, from the whole batch, those of its own scene within `near` degrees of its
/// heading.
/// This is the sum of their losses, whose slopes are written to `slopes`.
pub(super) fn loss(outputs: &[f64], truths: &[Truth], near: f64, slopes: &mut [f64]) -> f64 {
    let size = outputs.len() / truths.len();
    let lengths: Vec<_> = outputs.chunks(size).map(|output| dot(output, output).sqrt().max(1e-9)).collect();
    let unit = |(output, length): (&[f64], &f64)| output.iter().map(|value| value / length).collect();
    let units: Vec<Vec<f64>> = outputs.chunks(size).zip(&lengths).map(unit).collect();
    let mut loss = 0.0;
    for (view, truth) in truths.iter().enumerate() {
        let others: Vec<_> = (0..truths.len()).filter(|&other| other != view).collect();
        let is_near = |other: usize| match (truth, &truths[other]) {
            (Truth::View { scene, heading }, Truth::View { scene: theirs, heading: turned }) => {
                scene == theirs && wrap(heading - turned).abs() <= near + 1e-9
            }
            _ => false,
        };
        let nearby @ 1.. = others.iter().filter(|&&other| is_near(other)).count() else { continue };
        let likeness: Vec<_> =
            others.iter().map(|&other| dot(&units[view], &units[other]) / TEMPERATURE).collect();
        let total = log_sum(&likeness);
        for (&other, likeness) in others.iter().zip(likeness) {
            let label = f64::from(is_near(other)) / nearby as f64;
            loss += label * (total - likeness);
            let slope = ((likeness - total).exp() - label) / TEMPERATURE;
            for (moved, towards) in [(view, other), (other, view)] {
                let slopes = slopes[moved * size..].iter_mut().zip(&units[towards]);
                slopes.for_each(|(sum, unit)| *sum += slope * unit);
            }
        }
    }
    for ((slopes, unit), length) in slopes.chunks_mut(size).zip(&units).zip(lengths) {
        let along = dot(slopes, unit);
        slopes.iter_mut().zip(unit).for_each(|(slope, unit)| *slope = (*slope - along * unit) / length);
    }
    loss
}
