//! Limited-memory BFGS (Nocedal 1980), with a line search that only backs off.

use std::collections::VecDeque;

use crate::compute::vectorised;

/// How many of the latest steps shape the next.
const MEMORY: usize = 8;

/// The share of the promised fall in loss that a step must deliver.
const SUFFICIENT: f64 = 1e-4;

fn dot(first: &[f32], second: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0f32; 32];
            for (first, second) in first.chunks(32).zip(second.chunks(32)) {
                sums.iter_mut().zip(first.iter().zip(second)).for_each(|(sum, (a, b))| *sum += a * b);
            }
            sums.iter().sum()
        },
    )
}

fn add(sum: &mut [f32], scale: f32, other: &[f32]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += scale * other);
}

/// A move, the change in slope that came with it, and their product.
type Lesson = (Vec<f32>, Vec<f32>, f32);

fn uphill(slope: &[f32], loss: f64, lessons: &VecDeque<Lesson>) -> Vec<f32> {
    let (mut direction, mut shares) = (slope.to_vec(), Vec::new());
    for (moved, changed, product) in lessons {
        shares.push(dot(moved, &direction) / product);
        add(&mut direction, -shares[shares.len() - 1], changed);
    }
    let scale = match lessons.front() {
        Some((_, changed, product)) => product / dot(changed, changed),
        None => loss as f32 / dot(slope, slope),
    };
    direction.iter_mut().for_each(|value| *value *= scale);
    for ((moved, changed, product), share) in lessons.iter().zip(shares).rev() {
        let correction = share - dot(changed, &direction) / product;
        add(&mut direction, correction, moved);
    }
    direction
}

/// Where so many evaluations lead. `judge` gives a place's loss and slope.
pub(super) fn descend(
    mut place: Vec<f32>,
    evaluations: usize,
    mut judge: impl FnMut(&[f32]) -> (f64, Vec<f32>),
) -> Vec<f32> {
    let (mut loss, mut slope) = judge(&place);
    let mut lessons = VecDeque::new();
    let (mut direction, mut stride) = (uphill(&slope, loss, &lessons), 1.0);
    for _ in 1..evaluations {
        let mut next = place.clone();
        add(&mut next, -stride, &direction);
        let (next_loss, next_slope) = judge(&next);
        if next_loss <= loss - SUFFICIENT * f64::from(stride * dot(&slope, &direction)) {
            direction.iter_mut().for_each(|value| *value *= -stride);
            slope.iter_mut().zip(&next_slope).for_each(|(before, after)| *before = after - *before);
            let product = dot(&direction, &slope);
            if product > 0.0 {
                lessons.push_front((direction, slope, product));
                lessons.truncate(MEMORY);
            }
            (place, loss, slope, stride) = (next, next_loss, next_slope, 1.0);
            direction = uphill(&slope, loss, &lessons);
        } else {
            // To the least of the parabola through what is known.
            let promised = f64::from(stride * dot(&slope, &direction));
            stride *= (promised / (2.0 * (next_loss - loss + promised))).clamp(0.02, 0.5) as f32;
        }
    }
    place
}
