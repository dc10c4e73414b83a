//! Sound textures, made from the statistics of a recording (McDermott & Simoncelli 2011).
//!
//! Starting from noise, each round moves the subbands' envelopes towards the statistics and puts the
//! subbands together again. Every sound is taken as a loop.

mod descent;
mod envelopes;
mod statistics;

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::{Result, ensure};
use crate::key::Key;
use crate::signal::{Frame, RATE, diotic, energy, fft};
use envelopes::{Subband, Subbands};
use statistics::{Modulation, Statistics};

/// A loop lasts a whole number of these, in samples, so that its envelopes do too.
const TICK: usize = RATE as usize / 100;

/// The shortest and the longest sound whose statistics are taken, in ticks.
const ANALYSED: (usize, usize) = (50, 700);

/// Ticks over which a recording's end is faded into its start.
const SEAM: usize = 5;

/// The least match of each class of statistic that is aimed for, in dB.
const GOAL: f64 = 30.5;

const MOST_ROUNDS: usize = 90;

/// Evaluations of the envelopes in each round.
const STEPS: usize = 16;

/// Putting subbands together undoes part of each change. This share of what is left wrong is added to the
/// aim.
const CORRECTION: f32 = 0.1;

/// The analysis of loops of one length.
struct Listening {
    subbands: Subbands,
    modulation: Modulation,
}

impl Listening {
    fn new(ticks: usize) -> Self {
        Self { subbands: Subbands::new(ticks), modulation: Modulation::new(ticks) }
    }

    fn statistics_of(frames: &[Frame]) -> Result<Statistics> {
        let ticks = frames.len() / TICK;
        ensure!(ticks >= ANALYSED.0, "a texture's statistics need at least 0.6 s of sound");
        ensure!(energy(frames) > 0.0, "a silent sound has no texture");
        let (this, length) = (Self::new(ticks), ticks * TICK);
        let scale = (energy(frames) * length as f64).sqrt().recip() as f32;
        let bins: Vec<_> = fft::halves(&frames[..length], length)[0].iter().map(|bin| bin * scale).collect();
        Ok(this.measure(&this.subbands.split(&bins)))
    }

    fn measure(&self, subbands: &[Subband]) -> Statistics {
        let envelopes: Vec<_> = subbands.iter().map(|subband| subband.envelope.clone()).collect();
        self.modulation
            .analyse(&envelopes)
            .statistics
            .with_powers(subbands.iter().map(|subband| subband.power))
    }

    /// Envelopes that lie near the subbands' own, and nearer to the statistics.
    fn improved(&self, subbands: &[Subband], aim: &Statistics) -> Vec<Vec<Frame>> {
        // The descent is quick if all bins are about as sensitive, so each is scaled by the size of its
        // octave.
        let bins = subbands[0].envelope.len();
        let scales: Vec<_> = subbands.iter().flat_map(|subband| octave_sizes(&subband.envelope)).collect();
        let scaled = |all: &[Frame]| -> Vec<Frame> {
            all.iter().zip(&scales).map(|(bin, scale)| bin * scale).collect()
        };
        let envelopes = |place: &[f32]| -> Vec<_> {
            scaled(bytemuck::cast_slice(place)).chunks(bins).map(Vec::from).collect()
        };
        let start =
            subbands.iter().flat_map(|own| &own.envelope).zip(&scales).map(|(bin, scale)| bin / scale);
        let end = descent::descend(bytemuck::cast_vec(start.collect()), STEPS, |place| {
            let analysis = self.modulation.analyse(&envelopes(place));
            let (loss, slopes) = analysis.statistics.loss(aim);
            (loss, bytemuck::cast_vec(scaled(&self.modulation.slopes(&analysis, &slopes).concat())))
        });
        envelopes(&end)
    }
}

/// An envelope's mean, and then for each bin the length of the spectrum within an octave of it.
fn octave_sizes(envelope: &[Frame]) -> Vec<f32> {
    let mut sums = vec![0.0f64; 2];
    sums.extend(
        envelope[1..]
            .iter()
            .scan(0.0, |sum, bin| Some(*sum + f64::from(bin.norm_sqr())).inspect(|total| *sum = *total)),
    );
    let floor = 1e-3 * sums[envelope.len()] + 1e-18;
    let size = |bin: usize| (sums[(2 * bin + 2).min(envelope.len())] - sums[bin / 2] + floor).sqrt() as f32;
    std::iter::once(envelope[0].re).chain((1..envelope.len()).map(size)).collect()
}

/// The statistics of the start of a recording, once it has been made into a loop.
fn target(recording: &[Frame]) -> Result<Statistics> {
    let length = (recording.len() / TICK).saturating_sub(SEAM).min(ANALYSED.1) * TICK;
    let mut looped = recording[..length].to_vec();
    for (index, (start, end)) in looped.iter_mut().zip(&recording[length..]).take(SEAM * TICK).enumerate() {
        let (rising, falling) = (FRAC_PI_2 * index as f32 / (SEAM * TICK) as f32).sin_cos();
        *start = *start * rising + end * falling;
    }
    Listening::statistics_of(&looped)
}

/// In dB, how well a loop has a recording's statistics, in the class in which it does worst.
pub fn likeness(sound: &[Frame], recording: &[Frame]) -> Result<f64> {
    Ok(Listening::statistics_of(sound)?.likeness(&target(recording)?))
}

/// A new sound with the statistics and the level of a mono recording.
pub fn synthesise(recording: &[Frame], length: usize, key: Key) -> Result<Vec<Frame>> {
    let (target, ticks) = (target(recording)?, length.div_ceil(TICK).max(ANALYSED.0));
    let (listening, mut generator, mut aim) = (Listening::new(ticks), key.generator(), target.clone());
    let mut gaussian = || generator.sample::<f32, _>(StandardNormal) * FRAC_1_SQRT_2;
    let shape = listening.subbands.shape(&target.powers());
    let mut bins: Vec<_> = shape.iter().map(|size| size * Frame::new(gaussian(), gaussian())).collect();
    let (subbands, swell): (_, Vec<_>) = (
        listening.subbands.split(&bins),
        (0..2 * ticks).map(|_| Frame::new(gaussian(), gaussian())).collect(),
    );
    let swelling = |(index, own): (usize, &Subband)| {
        listening.modulation.swelling(&own.envelope, &swell, &target, index)
    };
    let envelopes: Vec<_> = subbands.iter().enumerate().map(swelling).collect();
    bins = listening.subbands.join(subbands, &envelopes, &target.powers());
    let mut best = (f64::NEG_INFINITY, Vec::new());
    for round in 0..MOST_ROUNDS {
        let subbands = listening.subbands.split(&bins);
        let measured = listening.measure(&subbands);
        let worst = measured.likeness(&target);
        if worst > best.0 {
            best = (worst, bins);
        }
        if worst >= GOAL {
            break;
        }
        if round >= 5 {
            aim.correct(&measured, &target, CORRECTION);
        }
        let envelopes = listening.improved(&subbands, &aim);
        bins = listening.subbands.join(subbands, &envelopes, &aim.powers());
    }
    let samples = fft::real_samples(&best.1, ticks * TICK);
    let frames: Vec<_> = samples.into_iter().take(length).map(diotic).collect();
    let scale =
        (energy(recording) / recording.len() as f64 / (energy(&frames) / length as f64)).sqrt() as f32;
    Ok(frames.iter().map(|frame| frame * scale).collect())
}
