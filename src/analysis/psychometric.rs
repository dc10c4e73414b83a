//! From answers to sensitivities and thresholds.

use super::inference::{phi, z_score};
use super::statistics::{by_level, mean};
use crate::quantity::same;

/// Where a function of one number is least: the best of a coarse scan, refined by golden sections.
fn minimise(from: f64, to: f64, cost: impl Fn(f64) -> f64) -> (f64, f64) {
    const SCAN: usize = 48;
    let step = (to - from) / SCAN as f64;
    let scan = (0..=SCAN).map(|index| from + step * index as f64).map(|x| (x, cost(x)));
    let best = scan.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(from, |best| best.0);
    let (mut low, mut high) = ((best - step).max(from), (best + step).min(to));
    for _ in 0..32 {
        let inset = 0.382 * (high - low);
        if cost(low + inset) <= cost(high - inset) { high -= inset } else { low += inset }
    }
    (low, cost(low))
}

/// d' from answers and truths that are 1 or 0. Each count has half a trial added (Hautus 1995),
/// so that a perfect score is finite. `None` unless there are trials of both kinds.
pub fn dprime(yes: &[f64], truth: &[f64]) -> Option<f64> {
    let z = |answers: &[f64]| z_score((answers.iter().sum::<f64>() + 0.5) / (answers.len() + 1) as f64);
    match &by_level(yes, truth)[..] {
        [(_, absent), (_, present)] => Some(z(present) - z(absent)),
        _ => None,
    }
}

/// Where the mean of `y` first passes through `target` as `x` rises, on straight lines.
pub fn crossing(y: &[f64], x: &[f64], target: f64) -> Option<f64> {
    let points: Vec<_> =
        by_level(y, x).iter().map(|(level, values)| (*level, mean(values) - target)).collect();
    points.windows(2).find(|pair| pair[0].1 * pair[1].1 <= 0.0).map(|pair| {
        let [(left, before), (right, after)] = [pair[0], pair[1]];
        if before == 0.0 { left } else { left + (right - left) * before / (before - after) }
    })
}

/// A cumulative Gaussian that rises from the guessing rate to one less the lapse rate.
pub struct Curve {
    pub guess: f64,
    pub lapse: f64,
}

impl Curve {
    /// The level at which the likeliest curve reaches `target`, if that is among the levels tried.
    pub fn threshold(&self, correct: &[f64], levels: &[f64], target: f64) -> Option<f64> {
        let counts: Vec<_> =
            by_level(correct, levels).iter().map(|(x, all)| (*x, mean(all), all.len() as f64)).collect();
        let (low, high) = (counts[0].0, counts[counts.len() - 1].0);
        let (span, rise) = (Some(high - low).filter(|span| *span > 0.0)?, 1.0 - self.guess - self.lapse);
        let offset = z_score((target - self.guess) / rise);
        let surprise = |threshold: f64, width: f64| -> f64 {
            let at = |&(x, share, trials): &(f64, f64, f64)| {
                let p = (self.guess + rise * phi((x - threshold) / width + offset)).clamp(1e-12, 1.0 - 1e-12);
                -trials * (share * p.ln() + (1.0 - share) * (1.0 - p).ln())
            };
            counts.iter().map(at).sum()
        };
        let likeliest = |threshold| minimise(-6.0, 4.0, |width| surprise(threshold, span * width.exp())).1;
        Some(minimise(low - span, high + span, likeliest).0).filter(|found| (low..=high).contains(found))
    }
}

/// The change of `x` at which a two-interval comparison of `judged` is right `target` of the time
/// (Saddler & McDermott 2024). Every pair of trials is compared, with a tie as half, and a cumulative
/// Gaussian is fitted by least squares with weights of one over the squared change.
/// It is `None` if `x` does not vary, and endless if the judgements do not follow it.
pub fn discrimination(judged: &[f64], x: &[f64], target: f64) -> Option<f64> {
    let mut levels = by_level(judged, x);
    levels.iter_mut().for_each(|level| level.1.sort_by(f64::total_cmp));
    let mut pairs = Vec::new();
    for (index, (low, firsts)) in levels.iter().enumerate() {
        for (high, seconds) in &levels[index + 1..] {
            let wins = |second: &f64| {
                firsts.partition_point(|first| first < second)
                    + firsts.partition_point(|first| first <= second)
            };
            let comparisons = firsts.len() * seconds.len();
            pairs.push((
                high - low,
                seconds.iter().map(wins).sum::<usize>() as f64 / 2.0,
                comparisons as f64,
            ));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let share = |alike: &[(f64, f64, f64)]| {
        let (wins, all) = alike.iter().fold((0.0, 0.0), |(wins, all), pair| (wins + pair.1, all + pair.2));
        (alike[0].0, wins / all)
    };
    let shares: Vec<_> = pairs.chunk_by(|a, b| same(a.0, b.0)).map(share).collect();
    let misfit = |width: f64| -> f64 {
        shares.iter().map(|(change, share)| ((phi(change / width.exp()) - share) / change).powi(2)).sum()
    };
    let (narrowest, widest) = ((shares.first()?.0 / 4.0).ln(), (shares.last()?.0 * 100.0).ln());
    let (width, _) = minimise(narrowest, widest, misfit);
    Some(if width > widest - 0.01 { f64::INFINITY } else { z_score(target) * width.exp() })
}
