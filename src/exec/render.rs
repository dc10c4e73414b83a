//! From recipes to samples.
//!
//! A step is asked for a window of time, and asks its inputs only for what that window needs.
//! So 150 ms of a long recording in a room costs no more than 150 ms and the room's tail.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rand::RngExt;

use super::store::Store;
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::key::Key;
use crate::plan::cost::{KEPT_BACKGROUNDS, KEPT_PARTS, KEPT_RESPONSES, KEPT_TEXTURES};
use crate::plan::{Signal, Step, Training};
use crate::signal::delay::Delay;
use crate::signal::measure::Measurement;
use crate::signal::recording::BLOCK;
use crate::signal::{self, Audio, Frame, RATE, SILENT, amplitude, diotic, energy, fft, samples, synth};

/// Textures take seconds to make, so all renderers share them.
static TEXTURES: LazyLock<Store> = LazyLock::new(|| Store::new(KEPT_TEXTURES, usize::MAX));

/// Renders signals, keeping room responses and pooled sounds while its memory lasts.
pub struct Renderer {
    responses: Store,
    /// Apart from the responses, which would crowd out these far dearer sounds.
    pooled: Store,
    /// The targets and noises of mixtures, which trials often share. Training examples never do.
    parts: Option<Store>,
}

impl Default for Renderer {
    fn default() -> Self {
        Self {
            responses: Store::new(KEPT_RESPONSES, usize::MAX),
            pooled: Store::new(KEPT_BACKGROUNDS, usize::MAX),
            parts: Some(Store::new(KEPT_PARTS, usize::MAX)),
        }
    }
}

impl Renderer {
    /// One that keeps no more than the part of each pool that is in use.
    pub fn for_training(Training { responses, backgrounds, .. }: &Training) -> Self {
        Self {
            responses: Store::new(KEPT_RESPONSES, responses.kept()),
            pooled: Store::new(KEPT_BACKGROUNDS, backgrounds.kept()),
            parts: None,
        }
    }

    pub fn audio(&self, signal: &Signal, window: Range<i64>) -> Result<Audio> {
        let frames = self.render(signal, window)?;
        ensure!(
            energy(&frames) < 1e20,
            "the sound is too loud to compute with",
            hint = "check its levels and gains"
        );
        Ok(Audio { rate: RATE, frames })
    }

    /// `None` if the sound does not allow it.
    pub fn measure(&self, signal: &Signal, measurement: Measurement) -> Result<Option<f64>> {
        Ok(measurement.of(&self.audio(signal, signal.extent())?.frames))
    }

    /// From its onset to its offset.
    pub fn spanned(&self, signal: &Signal) -> Result<Vec<Frame>> {
        Ok(self.audio(signal, samples(signal.span().start)..samples(signal.span().end))?.frames)
    }

    fn part(&self, signal: &Signal) -> Result<Arc<Vec<Frame>>> {
        match &self.parts {
            Some(parts) => parts.keep(signal.digest(), || self.whole(signal)),
            None => self.whole(signal).map(Arc::new),
        }
    }

    fn render(&self, signal: &Signal, window: Range<i64>) -> Result<Vec<Frame>> {
        let mut frames = vec![SILENT; (window.end - window.start).max(0) as usize];
        self.add(signal, window.start, &mut frames)?;
        Ok(frames)
    }

    fn whole(&self, signal: &Signal) -> Result<Vec<Frame>> {
        self.render(signal, signal.extent())
    }

    /// Adds the signal, from sample `start` onwards, to `out`.
    fn add(&self, signal: &Signal, start: i64, out: &mut [Frame]) -> Result<()> {
        let extent = signal.extent();
        let window = start.max(extent.start)..(start + out.len() as i64).min(extent.end);
        if window.is_empty() {
            return Ok(());
        }
        let out = &mut out[(window.start - start) as usize..(window.end - start) as usize];
        let skip = (window.start - extent.start) as usize;
        // The part of an input that can still be heard in the window, if it rings for this long.
        let lasting = |input: &Signal, ringing: i64| (window.start - ringing).max(input.extent().start);
        match signal.step() {
            Step::Click { pressure } => out[0] += diotic(*pressure as f32),
            Step::Tone { tone, .. } => add(out, window.map(|sample| tone.at(sample))),
            Step::Noise(noise) => add(out, noise.frames().into_iter().skip(skip)),
            Step::Silence { .. } => {}
            Step::Recording(recording) => add(out, recording.frames_from(skip)),
            Step::Sum(parts) => parts.iter().try_for_each(|part| self.add(part, window.start, out))?,
            Step::Gain(input, gains) => {
                let [left, right] = gains.map(|gain| gain as f32);
                add(
                    out,
                    self.render(input, window)?
                        .into_iter()
                        .map(|frame| Frame::new(frame.re * left, frame.im * right)),
                );
            }
            Step::Ear { input, right } => add(
                out,
                self.render(input, window)?
                    .into_iter()
                    .map(|frame| diotic(if *right { frame.im } else { frame.re })),
            ),
            Step::Delay(input, delays) => self.add_delayed(input, *delays, window, out)?,
            Step::Filter(input, filter) => {
                let first = lasting(input, filter.ringing());
                let mut frames = self.render(input, first..window.end)?;
                filter.apply(&mut frames);
                add(out, frames.into_iter().skip((window.start - first) as usize));
            }
            Step::Phase { input, angle, band } => {
                add(out, fft::shifted(&self.whole(input)?, *angle, *band).into_iter().skip(skip))
            }
            Step::Modulate { input, rate, depth, phase } => {
                let turn = |sample: i64| phase + TAU * rate * (signal::seconds(sample) - input.span().start);
                let frames = self.render(input, window.clone())?.into_iter().zip(window);
                add(out, frames.map(|(frame, sample)| frame * (1.0 + depth * turn(sample).sin()) as f32));
            }
            Step::Reverse(input) => {
                let end = input.extent().end - skip as i64;
                let frames = self.render(input, end - out.len() as i64..end)?;
                add(out, frames.into_iter().rev());
            }
            Step::Ramp { input, rise, fall } => {
                let ramp = |depth: i64, time: f64| synth::ramp(depth as f64 + 0.5, time * f64::from(RATE));
                let gain = |sample: i64| {
                    ramp(sample - extent.start, *rise).min(ramp(extent.end - 1 - sample, *fall))
                };
                add(
                    out,
                    self.render(input, window.clone())?
                        .into_iter()
                        .zip(window)
                        .map(|(frame, sample)| frame * gain(sample)),
                );
            }
            Step::Level { input, pressure } => {
                let frames = self.whole(input)?;
                let scale = (pressure
                    / rms(input, &frames)
                        .ok_or_else(|| Error::new("a silent sound cannot be set to a level"))?)
                    as f32;
                add(out, frames[skip..].iter().map(|frame| frame * scale));
            }
            Step::Mix { target, noise, snr } => {
                let (wanted, unwanted) = (self.part(target)?, self.part(noise)?);
                let levels = rms(target, &wanted).zip(rms(noise, &unwanted));
                let (wanted_rms, unwanted_rms) = levels.ok_or_else(|| {
                    Error::new("a signal-to-noise ratio cannot be set when either sound is silent")
                })?;
                for (part, frames, scale) in
                    [(target, wanted, 1.0), (noise, unwanted, wanted_rms / unwanted_rms / amplitude(*snr))]
                {
                    let offset = part.extent().start - window.start;
                    let from = (offset.max(0) as usize).min(out.len());
                    add(
                        &mut out[from..],
                        frames.iter().skip((-offset).max(0) as usize).map(|frame| frame * scale as f32),
                    );
                }
            }
            Step::Excerpt { input, length, lead, key } => {
                self.add(input, self.excerpt_start(input, *length, *lead, *key)? + window.start, out)?
            }
            Step::Texture { input, length, key } => {
                let make = || crate::texture::synthesise(&self.spanned(input)?, *length, *key);
                add(out, TEXTURES.keep(signal.digest(), make)?[skip..].iter().copied());
            }
            Step::Spatialise(input, placement) => {
                let first = lasting(input, placement.length() as i64);
                let dry = self.render(input, first..window.end.min(input.extent().end))?;
                if !dry.is_empty() {
                    let response = self.responses.keep(Digest::of(placement), || Ok(placement.response()))?;
                    fft::convolve(&dry, &response, (window.start - first) as usize, out);
                }
            }
            Step::Pooled(input) => add(
                out,
                self.pooled.keep(input.digest(), || Self::default().whole(input))?[skip..].iter().copied(),
            ),
            Step::At(..) => return Err(Error::new("a scene must be rendered before it is heard")),
        }
        Ok(())
    }

    fn add_delayed(
        &self,
        input: &Signal,
        delays: [f64; 2],
        window: Range<i64>,
        out: &mut [Frame],
    ) -> Result<()> {
        let ears = if delays[0] == delays[1] {
            vec![(delays[0], diotic(1.0))]
        } else {
            vec![(delays[0], Frame::ONE), (delays[1], Frame::I)]
        };
        for (seconds, mask) in ears {
            let Delay { first, taps } = Delay::new(seconds);
            let earliest = taps.len() - 1;
            let frames = self.render(input, window.start - first - earliest as i64..window.end - first)?;
            for (ago, weight) in taps.into_iter().enumerate() {
                let weight = mask * weight;
                add(
                    out,
                    frames[earliest - ago..]
                        .iter()
                        .map(|frame| Frame::new(frame.re * weight.re, frame.im * weight.im)),
                );
            }
        }
        Ok(())
    }

    /// Draws a start, with each stretch weighted by its RMS. A short input falls anywhere inside.
    fn excerpt_start(&self, input: &Signal, length: usize, lead: usize, key: Key) -> Result<i64> {
        let (onset, offset) = (samples(input.span().start), samples(input.span().end));
        let last = offset - length as i64;
        let (earliest, latest) = (last.min(onset - lead as i64), last.max(onset - lead as i64));
        let mut generator = key.generator();
        let phase = generator.random_range(0..=(latest - earliest).min(BLOCK as i64 - 1));
        let starts = ((latest - earliest - phase) as usize) / BLOCK + 1;
        let blocks = length.div_ceil(BLOCK);
        let mut profile = vec![0.0; starts + blocks];
        self.add_profile(input, earliest + phase, 1.0, &mut profile)?;

        let mut running = vec![0.0];
        running.extend(
            profile.iter().scan(0.0, |sum, energy| Some(*sum + energy).inspect(|total| *sum = *total)),
        );
        let weights = (0..starts).map(|start| (running[start + blocks] - running[start]).sqrt());
        let start =
            rand_distr::weighted::WeightedIndex::new(weights).map_or(0, |weights| generator.sample(weights));
        Ok(earliest + phase + (start * BLOCK) as i64)
    }

    /// Adds roughly the energy in each block from sample `start` onwards, ignoring rooms and filters,
    /// which would cost more to render than the excerpt itself.
    fn add_profile(&self, signal: &Signal, start: i64, weight: f64, out: &mut [f64]) -> Result<()> {
        let mut add = |profile: &[f64]| {
            let first = (start - signal.extent().start + BLOCK as i64 / 2).div_euclid(BLOCK as i64);
            let blocks =
                out.iter_mut().skip((-first).max(0) as usize).zip(profile.iter().skip(first.max(0) as usize));
            blocks.for_each(|(sum, energy)| *sum += weight * energy);
            Ok(())
        };
        match signal.step() {
            Step::Recording(recording) => add(&recording.profile),
            Step::Sum(parts) => parts.iter().try_for_each(|part| self.add_profile(part, start, weight, out)),
            Step::Gain(input, [left, right]) => {
                self.add_profile(input, start, weight * (left * left + right * right) / 2.0, out)
            }
            Step::Filter(input, _) => self.add_profile(input, start, weight, out),
            Step::Spatialise(input, placement) => {
                self.add_profile(input, start - samples(placement.travel()), weight, out)
            }
            _ => add(&self.whole(signal)?.chunks(BLOCK).map(energy).collect::<Vec<_>>()),
        }
    }
}

fn add(out: &mut [Frame], frames: impl Iterator<Item = Frame>) {
    out.iter_mut().zip(frames).for_each(|(out, frame)| *out += frame);
}

/// All of a signal's energy, spread over its span. `None` if it is silent.
fn rms(signal: &Signal, frames: &[Frame]) -> Option<f64> {
    Some((energy(frames) / signal::samples(signal.duration()).max(1) as f64).sqrt()).filter(|&rms| rms > 0.0)
}
