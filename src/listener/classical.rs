//! Classical ways to find one source with two microphones. They take the ears for bare microphones.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use num_complex::Complex64;
use serde::Serialize;

use super::{Chart, Meaning, Model};
use crate::acoustics::Direction;
use crate::digest::Digest;
use crate::error::{Result, ensure};
use crate::signal::{Audio, Frame, RATE, fft};

/// Samples in each window of the short-time spectrum.
const WINDOW: usize = 512;

/// In m/s, as Francl & McDermott (2022) set it for these methods.
const SPEED_OF_SOUND: f64 = 343.0;

/// Rounds of focusing, for CSSM and WAVES.
const ROUNDS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Algorithm {
    SrpPhat,
    Music,
    Cssm,
    Waves,
    Tops,
}

pub const ALGORITHMS: [(&str, Algorithm); 5] = [
    ("SRP-PHAT", Algorithm::SrpPhat),
    ("MUSIC", Algorithm::Music),
    ("CSSM", Algorithm::Cssm),
    ("WAVES", Algorithm::Waves),
    ("TOPS", Algorithm::Tops),
];

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Microphones {
    pub algorithm: Algorithm,
    /// In metres.
    pub spacing: f64,
    /// In Hz.
    pub band: (f64, f64),
}

#[derive(Debug, Serialize)]
pub struct Classical {
    method: Microphones,
    head: Arc<[Direction]>,
    #[serde(skip)]
    bins: Range<usize>,
    /// For each bin and direction, the phase at the left microphone. The right one has its conjugate.
    #[serde(skip)]
    phases: Vec<Vec<Complex64>>,
}

/// Left, then right.
type Pair = [Complex64; 2];

/// A Hermitian matrix of two by two.
#[derive(Clone, Copy, Default)]
struct Covariance {
    powers: [f64; 2],
    cross: Complex64,
}

/// What all the methods need of a sound, for each bin.
pub struct Covariances {
    plain: Vec<Covariance>,
    /// The sum of the phase differences, as unit vectors.
    whitened: Vec<Complex64>,
    magnitudes: Vec<f64>,
    windows: usize,
}

fn inner(a: Pair, b: Pair) -> Complex64 {
    a[0].conj() * b[0] + a[1].conj() * b[1]
}

fn strongest(scores: impl Iterator<Item = f64>) -> usize {
    scores.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

impl Covariance {
    fn add(&mut self, [left, right]: Pair, weight: f64) {
        self.powers = [self.powers[0] + weight * left.norm_sqr(), self.powers[1] + weight * right.norm_sqr()];
        self.cross += weight * left * right.conj();
    }

    /// The eigenvalues and unit eigenvectors: the signal's, then the noise's.
    fn subspaces(&self) -> [(f64, Pair); 2] {
        let ([left, right], cross) = (self.powers, self.cross);
        let (middle, radius) = ((left + right) / 2.0, ((left - right) / 2.0).hypot(cross.norm()));
        let excess = |power: f64| Complex64::from((middle + radius - power).max(f64::MIN_POSITIVE.sqrt()));
        let signal = if left >= right { [excess(right), cross.conj()] } else { [cross, excess(left)] };
        let [a, b] = signal.map(|part| part / inner(signal, signal).re.sqrt());
        [(middle + radius, [a, b]), ((middle - radius).max(0.0), [-b.conj(), a.conj()])]
    }
}

impl Covariances {
    pub fn of(frames: &[Frame]) -> Self {
        // Rounding in what is silent must not be whitened into a sound.
        let floor =
            1e-12 * f64::from(frames.iter().map(|frame| frame.norm_sqr()).fold(f32::MIN_POSITIVE, f32::max));
        let bins = WINDOW / 2 + 1;
        let mut sums = Self {
            plain: vec![Covariance::default(); bins],
            whitened: vec![Complex64::ZERO; bins],
            magnitudes: vec![0.0; bins],
            windows: 0,
        };
        for ears in fft::short_time(frames, WINDOW) {
            sums.windows += 1;
            for bin in 0..bins {
                let pair = ears.each_ref().map(|ear| Complex64::new(ear[bin].re.into(), ear[bin].im.into()));
                let [left, right] = pair.map(|part| part.norm_sqr().sqrt());
                sums.plain[bin].add(pair, 1.0);
                sums.whitened[bin] += pair[0] * pair[1].conj() / (left * right).max(floor);
                sums.magnitudes[bin] += left + right;
            }
        }
        sums
    }
}

impl Classical {
    pub fn new(method: Microphones, head: Arc<[Direction]>) -> Result<Self> {
        let step = f64::from(RATE) / WINDOW as f64;
        let bins = ((method.band.0 / step).round() as usize).max(1)..(method.band.1 / step).round() as usize;
        ensure!(bins.len() >= 2, "a method's band must be at least {:.0} Hz wide", 2.0 * step);

        let lead = |direction: &Direction| direction.vector()[1] * method.spacing / 2.0 / SPEED_OF_SOUND;
        let phases = |bin: usize| {
            head.iter().map(|direction| Complex64::cis(TAU * bin as f64 * step * lead(direction))).collect()
        };
        Ok(Self { method, phases: (0..bins.end).map(phases).collect(), bins, head })
    }

    fn steering(&self, bin: usize, direction: usize) -> Pair {
        [self.phases[bin][direction], self.phases[bin][direction].conj()]
    }

    /// For each direction, how well the phase difference in one bin agrees with `cross`.
    fn agreement(&self, bin: usize, cross: Complex64) -> impl Iterator<Item = f64> {
        self.phases[bin].iter().map(move |phase| (cross * (phase * phase).conj()).re)
    }

    /// MUSIC's spectrum in one bin.
    fn music(&self, bin: usize, covariance: &Covariance) -> impl Iterator<Item = f64> {
        let [_, (_, noise)] = covariance.subspaces();
        (0..self.head.len())
            .map(move |direction| inner(self.steering(bin, direction), noise).norm_sqr().max(1e-15).recip())
    }

    fn total<I: Iterator<Item = f64>>(&self, each: impl Fn(usize) -> I) -> Vec<f64> {
        let mut sums = vec![0.0; self.head.len()];
        self.bins
            .clone()
            .for_each(|bin| sums.iter_mut().zip(each(bin)).for_each(|(sum, score)| *sum += score));
        sums
    }

    /// Moves every bin to the reference one, as if the source were where it was last found, and
    /// applies MUSIC there.
    /// `weights` makes the weights of a bin's two eigenvectors from their eigenvalues.
    fn focused(
        &self,
        sound: &Covariances,
        reference: usize,
        weights: impl Fn(f64, f64) -> [f64; 2],
    ) -> Vec<f64> {
        let mut scores = Vec::<f64>::new();
        for round in 0..ROUNDS {
            let (mut sum, found) = (Covariance::default(), strongest(scores.iter().copied()));
            for bin in self.bins.clone() {
                let guess =
                    if round > 0 { found } else { strongest(self.agreement(bin, sound.plain[bin].cross)) };
                let (from, to, parts) = (
                    self.steering(bin, guess),
                    self.steering(reference, guess),
                    sound.plain[bin].subspaces(),
                );
                for ((_, [left, right]), weight) in parts.into_iter().zip(weights(parts[0].0, parts[1].0)) {
                    let amount = left / from[0];
                    sum.add([amount * to[0], right + amount * (to[1] - from[1])], weight);
                }
            }
            scores = self.music(reference, &sum).collect();
        }
        scores
    }

    /// A score for each direction of the head, of which the highest is 1.
    pub fn hear(&self, sound: &Covariances) -> Vec<f32> {
        let reference = self.bins.start + strongest(sound.magnitudes[self.bins.clone()].iter().copied());
        let scores = match self.method.algorithm {
            Algorithm::SrpPhat => {
                let own = (sound.windows * self.bins.len()) as f64;
                self.total(|bin| self.agreement(bin, sound.whitened[bin]))
                    .iter()
                    .map(|power| power + own)
                    .collect()
            }
            Algorithm::Music => self.total(|bin| self.music(bin, &sound.plain[bin])),
            Algorithm::Cssm => self.focused(sound, reference, |signal, noise| [signal, noise]),
            Algorithm::Waves => {
                let floor = (1e-12 * sound.plain[reference].powers.iter().sum::<f64>()).powi(2);
                self.focused(sound, reference, |signal, noise| {
                    [(signal - noise).powi(2) / (signal * noise + floor), 0.0]
                })
            }
            Algorithm::Tops => {
                let [(_, [left, right]), _] = sound.plain[reference].subspaces();
                let leaks = self.total(|bin| {
                    let [_, (_, noise)] = sound.plain[bin].subspaces();
                    let turns = self.phases[bin]
                        .iter()
                        .zip(&self.phases[reference])
                        .map(|(here, there)| here * there.conj());
                    turns.map(move |turn| inner([left * turn, right * turn.conj()], noise).norm_sqr())
                });
                leaks.iter().map(|leak| leak.max(1e-15).sqrt().recip()).collect()
            }
        };
        let highest = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        scores.iter().map(|score| (score / highest) as f32).collect()
    }
}

impl Model for Classical {
    fn chart(&self) -> Chart {
        Chart::new(&self.head, Meaning::Score)
    }

    fn maps(&self, sounds: &[Audio]) -> Result<Vec<f32>> {
        Ok(sounds.iter().flat_map(|sound| self.hear(&Covariances::of(&sound.frames))).collect())
    }

    fn digest(&self) -> Option<Digest> {
        Some(Digest::of(self))
    }

    fn describe(&self) -> String {
        let names =
            ALGORITHMS.into_iter().filter(|known| known.1 == self.method.algorithm).map(|known| known.0);
        format!(
            "{}, which took the ears for microphones {} m apart",
            names.collect::<String>(),
            self.method.spacing
        )
    }
}
