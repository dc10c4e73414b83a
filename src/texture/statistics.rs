//! The statistics of a sound's envelopes, and their slopes.

use std::f32::consts::{FRAC_PI_2, PI, SQRT_2};

use rayon::prelude::*;

use super::envelopes::{SUBBANDS, modulation_bins};
use crate::signal::{Frame, SILENT, fft};

/// The classes: a subband's power; its envelope's mean, spread, skewness and kurtosis; C; modulation power;
/// C1; C2.
const CLASSES: usize = 9;
const POWER: usize = 0;
const MEAN: usize = 1;
const SPREAD: usize = 2;
const SKEWNESS: usize = 3;
const KURTOSIS: usize = 4;
const C: usize = 5;
const MODULATION: usize = 6;
const C1: usize = 7;
const C2: usize = 8;

/// An envelope is heard whole, and through seven octave bands.
const VIEWS: usize = 8;

/// A subband below this share of the strongest's power is left out of a match, and has less weight in the
/// loss.
const WEAK: (f32, f64) = (1e-3, 0.1);

/// For each subband, its values in each class.
#[derive(Clone)]
pub(super) struct Statistics(Vec<Values>);

type Values = [Vec<f32>; CLASSES];

/// The filters of the envelopes of loops of one length. Each has its first bin and its gains.
pub(super) struct Modulation {
    narrow: Vec<(usize, Vec<f32>)>,
    views: Vec<(usize, Vec<f32>)>,
    samples: usize,
}

/// A filtered envelope's spectrum scaled to unit length, the length that it had, and its analytic signal.
struct View {
    spectrum: Vec<Frame>,
    length: f32,
    signal: Vec<Frame>,
}

pub(super) struct Analysis {
    pub statistics: Statistics,
    views: Vec<Vec<View>>,
}

/// The correlations that a subband has with higher ones: the class, the view and the other subband.
fn partners(subband: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let whole = [1, 2, 3, 5, 8, 11, 16, 21].map(|gap| (C, 0, subband + gap));
    let banded = (2..VIEWS).flat_map(move |view| [1, 2].map(|gap| (C1, view, subband + gap)));
    whole.into_iter().chain(banded).filter(|partner| partner.2 < SUBBANDS)
}

fn inner(first: &[Frame], second: &[Frame]) -> f32 {
    first.iter().zip(second).map(|(a, b)| a.re * b.re + a.im * b.im).sum()
}

/// The real part of a signal at twice its frequency, and the slope of that.
fn doubled(sample: Frame) -> (f32, Frame) {
    let shrink = (sample.norm_sqr() + 1e-12).sqrt().recip();
    let value = (sample.re * sample.re - sample.im * sample.im) * shrink;
    (value, (2.0 * sample.conj() - value * shrink * sample) * shrink)
}

impl Modulation {
    pub fn new(ticks: usize) -> Self {
        let (bins, step) = (modulation_bins(ticks), 100.0 / ticks as f32);
        let sampled = |from: f32, to: f32, gain: &dyn Fn(f32) -> f32| {
            let first = (from / step) as usize + 1;
            (
                first,
                (first..((to / step).ceil() as usize).min(bins)).map(|bin| gain(bin as f32 * step)).collect(),
            )
        };
        let narrow = (0..20u8).map(|index| 0.5 * 400f32.powf(f32::from(index) / 19.0));
        let narrow = narrow
            .map(|centre| sampled(centre / 2.0, 1.5 * centre, &|hertz| (PI * (hertz / centre - 1.0)).cos()));
        let octaves = (1..VIEWS as i32).map(|view| 100.0 * 2f32.powi(view - 7));
        let octaves = octaves.map(|centre| {
            sampled(centre / 2.0, 2.0 * centre, &|hertz| (FRAC_PI_2 * (hertz / centre).log2()).cos())
        });
        let views = std::iter::once(sampled(0.0, 200.0, &|_| 1.0)).chain(octaves).collect();
        Self { narrow: narrow.collect(), views, samples: fft::quick_length(2 * bins) }
    }

    fn view(&self, envelope: &[Frame], (first, gains): &(usize, Vec<f32>)) -> View {
        let mut spectrum: Vec<_> =
            envelope[*first..].iter().zip(gains).map(|(bin, gain)| bin * gain).collect();
        let length = inner(&spectrum, &spectrum).sqrt().max(1e-12);
        spectrum.iter_mut().for_each(|bin| *bin /= length);
        let mut signal = vec![SILENT; self.samples];
        signal[*first..][..spectrum.len()].copy_from_slice(&spectrum);
        fft::inverse(&mut signal);
        View { spectrum, length, signal }
    }

    /// From the spectra of the envelopes, all but the subbands' powers.
    pub fn analyse(&self, envelopes: &[Vec<Frame>]) -> Analysis {
        let views: Vec<Vec<_>> = envelopes
            .par_iter()
            .map(|own| self.views.iter().map(|filter| self.view(own, filter)).collect())
            .collect();
        let share = (self.samples as f32).recip();
        let of = |(subband, envelope): (usize, &Vec<Frame>)| {
            let (own, mean, mut values) = (&views[subband], envelope[0].re, Values::default());
            let moment = |power| {
                own[0].signal.iter().map(|sample| (SQRT_2 * sample.re).powi(power)).sum::<f32>() * share
            };
            let marginals = [mean, SQRT_2 * own[0].length / mean, moment(3), moment(4)];
            values[MEAN..].iter_mut().zip(marginals).for_each(|(class, value)| class.push(value));
            for (first, gains) in &self.narrow {
                let powers =
                    own[0].spectrum[first - 1..].iter().zip(gains).map(|(bin, gain)| (bin * gain).norm_sqr());
                values[MODULATION].push(powers.sum());
            }
            for (class, view, other) in partners(subband) {
                values[class].push(inner(&own[view].spectrum, &views[other][view].spectrum));
            }
            for pair in own[1..].windows(2) {
                let products =
                    pair[0].signal.iter().zip(&pair[1].signal).map(|(&low, high)| doubled(low).0 * high);
                let mean = products.sum::<Frame>() * 2.0 * share;
                values[C2].extend([mean.re, mean.im]);
            }
            values
        };
        Analysis { statistics: Statistics(envelopes.par_iter().enumerate().map(of).collect()), views }
    }

    /// A first guess at a subband's envelope: that of a noise, with as much of a `swell` that all subbands
    /// share as gives it about the target's modulation.
    pub fn swelling(
        &self,
        envelope: &[Frame],
        swell: &[Frame],
        target: &Statistics,
        subband: usize,
    ) -> Vec<Frame> {
        let (wanted, bins) = (&target.0[subband], envelope.len());
        let (mut shares, mut weights) = (vec![0.0; bins], vec![1e-9; bins]);
        for ((first, gains), power) in self.narrow.iter().zip(&wanted[MODULATION]) {
            let width = gains.iter().map(|gain| gain * gain).sum::<f32>();
            for (bin, gain) in (*first..).zip(gains) {
                shares[bin] += power / width * gain * gain;
                weights[bin] += gain * gain;
            }
        }
        shares.iter_mut().zip(weights).for_each(|(share, weight)| *share /= weight);
        // What the filters miss is slower than they are.
        shares[1] += (1.0 - shares.iter().sum::<f32>()).max(0.0);
        let variance = (wanted[SPREAD][0] * wanted[MEAN][0]).powi(2) / 2.0;
        let own = inner(&envelope[1..], &envelope[1..]) / bins as f32;
        let added = shares
            .iter()
            .zip(swell)
            .map(|(share, bin)| bin / bin.norm() * (variance * share - own).max(0.0).sqrt());
        let mut guess: Vec<_> = envelope.iter().zip(added).map(|(own, added)| own + added).collect();
        guess[0] = wanted[MEAN][0].into();
        guess
    }

    /// From the slopes along the statistics, those along the spectrum of each envelope.
    pub fn slopes(
        &self,
        Analysis { statistics, views }: &Analysis,
        Statistics(slopes): &Statistics,
    ) -> Vec<Vec<Frame>> {
        let mut links = vec![Vec::new(); SUBBANDS];
        for (subband, own) in slopes.iter().enumerate() {
            for ((_, view, other), &slope) in partners(subband).zip(own[C].iter().chain(&own[C1])) {
                links[subband].push((view, other, slope));
                links[other].push((view, subband, slope));
            }
        }
        let share = (self.samples as f32).recip();
        let of = |subband: usize| {
            let (own, values, slopes) = (&views[subband], &statistics.0[subband], &slopes[subband]);
            let mut along = vec![vec![SILENT; self.samples]; VIEWS];
            for (slope, sample) in along[0].iter_mut().zip(&own[0].signal) {
                let z = SQRT_2 * sample.re;
                slope.re =
                    SQRT_2 * share * z * z * (3.0 * slopes[SKEWNESS][0] + 4.0 * z * slopes[KURTOSIS][0]);
            }
            for (view, &[re, im]) in (1..).zip(slopes[C2].as_chunks().0) {
                let (slope, (lower, higher)) =
                    (Frame::new(re, im) * 2.0 * share, along.split_at_mut(view + 1));
                let signals = own[view].signal.iter().zip(&own[view + 1].signal);
                for ((&low, high), (lower, higher)) in signals.zip(lower[view].iter_mut().zip(&mut higher[0]))
                {
                    let (value, leverage) = doubled(low);
                    *lower += leverage * (slope.re * high.re + slope.im * high.im);
                    *higher += slope * value;
                }
            }
            along.iter_mut().for_each(|view| fft::forward(view));
            for ((first, gains), slope) in self.narrow.iter().zip(&slopes[MODULATION]) {
                let terms = own[0].spectrum[first - 1..]
                    .iter()
                    .zip(gains)
                    .map(|(bin, gain)| 2.0 * slope * gain * gain * bin);
                along[0][*first..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
            for &(view, other, slope) in &links[subband] {
                let sums = along[view][self.views[view].0..].iter_mut();
                sums.zip(&views[other][view].spectrum).for_each(|(sum, bin)| *sum += slope * bin);
            }
            let (mean, spread) = (values[MEAN][0], slopes[SPREAD][0] * values[SPREAD][0]);
            let mut envelope = vec![SILENT; self.views[0].1.len() + 1];
            envelope[0].re = slopes[MEAN][0] - spread / mean;
            for (index, (((first, gains), view), along)) in self.views.iter().zip(own).zip(&along).enumerate()
            {
                // Scaling to unit length hides any change of length, which only the spread sees.
                let radial = if index == 0 { spread } else { 0.0 } - inner(&view.spectrum, &along[*first..]);
                let terms = along[*first..].iter().zip(&view.spectrum).zip(gains);
                for (sum, ((slope, bin), gain)) in envelope[*first..].iter_mut().zip(terms) {
                    *sum += (slope + radial * bin) * (gain / view.length);
                }
            }
            envelope
        };
        (0..SUBBANDS).into_par_iter().map(of).collect()
    }
}

impl Statistics {
    pub fn with_powers(mut self, powers: impl Iterator<Item = f32>) -> Self {
        self.0.iter_mut().zip(powers).for_each(|(subband, power)| subband[POWER].push(power));
        self
    }

    pub fn powers(&self) -> Vec<f32> {
        self.0.iter().map(|subband| subband[POWER][0]).collect()
    }

    fn strong(&self) -> Vec<bool> {
        let strongest = self.powers().into_iter().fold(0.0, f32::max);
        self.powers().iter().map(|&power| power >= WEAK.0 * strongest).collect()
    }

    /// For each class, the sum of squares of `term` over the target's strong subbands.
    fn squares(&self, target: &Self, term: fn(f32, f32) -> f32) -> [f64; CLASSES] {
        let strong = target.strong();
        std::array::from_fn(|class| {
            let subbands = self.0.iter().zip(&target.0).zip(&strong).filter(|subband| *subband.1);
            let pairs = subbands.flat_map(|((own, wanted), _)| own[class].iter().zip(&wanted[class]));
            pairs.map(|(&own, &wanted)| f64::from(term(own, wanted)).powi(2)).sum::<f64>() + 1e-12
        })
    }

    /// The target's sum of squares over that of the error, in dB, in the class in which that is least.
    pub fn likeness(&self, target: &Self) -> f64 {
        let (sizes, errors) =
            (self.squares(target, |_, wanted| wanted), self.squares(target, |own, wanted| own - wanted));
        sizes
            .iter()
            .zip(errors)
            .map(|(size, error)| 10.0 * (size / error).log10())
            .fold(f64::INFINITY, f64::min)
    }

    /// Moves an aim by a share of what was missed in aiming for it.
    pub fn correct(&mut self, measured: &Self, target: &Self, share: f32) {
        for ((aim, measured), target) in self.0.iter_mut().zip(&measured.0).zip(&target.0) {
            for (class, aim) in aim.iter_mut().enumerate() {
                for ((aim, own), wanted) in aim.iter_mut().zip(&measured[class]).zip(&target[class]) {
                    *aim = match class {
                        POWER | MEAN => (*aim * (wanted / own).powf(share)).clamp(wanted / 2.0, wanted * 2.0),
                        _ => *aim + share * (wanted - own),
                    };
                }
            }
        }
    }

    /// The sum of the classes' relative errors, and the slope of that along each statistic.
    pub fn loss(&self, target: &Self) -> (f64, Self) {
        let (sizes, strong, mut loss) = (self.squares(target, |_, wanted| wanted), target.strong(), 0.0);
        let count = strong.iter().filter(|strong| **strong).count() as f64;
        let subband = |((own, wanted), strong): ((&Values, &Values), bool)| {
            std::array::from_fn(|class| {
                // A weak subband has less weight, however extreme its own statistics are.
                let squares = wanted[class].iter().map(|&value| f64::from(value).powi(2)).sum::<f64>();
                let weight = match (class, strong) {
                    (MEAN, _) => (count * squares).recip(),
                    (_, true) => sizes[class].recip(),
                    (_, false) => WEAK.1 / sizes[class].max(count * squares),
                };
                let slope = |(&own, &wanted): (&f32, &f32)| {
                    let error = f64::from(own - wanted);
                    loss += weight * error * error;
                    (2.0 * weight * error) as f32
                };
                own[class].iter().zip(&wanted[class]).map(slope).collect()
            })
        };
        let slopes = Self(self.0.iter().zip(&target.0).zip(strong).map(subband).collect());
        (loss, slopes)
    }
}
