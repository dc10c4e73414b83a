//! Rough time and memory for a job, from its size. The rates are those of one core of the
//! machine in docs/performance.md.

use std::collections::{BTreeMap, HashSet};

use super::world::BACKGROUND_SLACK;
use super::{Listener, Signal, Step};
use crate::digest::Digest;
use crate::signal::{Frame, RATE};

/// Seconds for each image source, and for the rest of a room response.
const IMAGE: f64 = 0.12e-6;
const RESPONSE: f64 = 0.8e-3;
/// Seconds for each second of sound that is convolved, and for each in one channel of the ear.
const CONVOLUTION: f64 = 0.8e-3;
const CHANNEL: f64 = 0.2e-3;
/// Floating-point operations per second.
const NETWORK: f64 = 130e9;
/// Seconds to update one weight.
const UPDATE: f64 = 40e-9;

/// Bytes of room responses, and of pooled backgrounds, that the renderer keeps.
pub const KEPT_RESPONSES: usize = 256 << 20;
pub const KEPT_BACKGROUNDS: usize = 1 << 30;

/// The most memory that a training may need.
pub const MOST_BYTES: f64 = 16e9;

/// Bytes for the program, KEMAR and the allocator's spare pages.
const BASE: f64 = 100e6;

/// The rendering that some signals need, with shared responses counted once.
#[derive(Default)]
pub struct Workload {
    /// How often each kind of step occurs.
    pub steps: BTreeMap<&'static str, usize>,
    responses: HashSet<Digest>,
    response_seconds: f64,
    response_bytes: f64,
    convolution_seconds: f64,
}

impl Workload {
    /// Adds a signal of which `seconds` are rendered. Pooled parts are left to [`Self::add`] themselves.
    pub fn add(&mut self, signal: &Signal, seconds: f64) {
        *self.steps.entry(signal.step().name()).or_default() += 1;
        if let Step::Spatialise(_, placement) = signal.step() {
            let tail = placement.length() as f64 / f64::from(RATE);
            self.convolution_seconds += CONVOLUTION * (seconds.min(signal.duration()) + tail);
            // Past this many, each is taken to be new, so that planning needs bounded memory.
            if self.responses.len() > 100_000 || self.responses.insert(Digest::of(placement)) {
                self.response_seconds += RESPONSE + IMAGE * placement.room().images();
                self.response_bytes += (placement.length() * size_of::<Frame>()) as f64;
            }
        }
        if !matches!(signal.step(), Step::Pooled(_)) {
            signal.step().inputs().into_iter().for_each(|input| self.add(input, seconds));
        }
    }

    pub fn responses(&self) -> usize {
        self.responses.len()
    }

    fn seconds(&self) -> f64 {
        self.response_seconds + self.convolution_seconds
    }
}

#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct Cost {
    pub seconds: f64,
    pub bytes: f64,
}

fn threads() -> f64 {
    rayon::current_num_threads() as f64
}

fn operations(listener: &Listener, seconds: f64) -> f64 {
    listener.architecture.sizes(seconds).iter().map(|size| size.operations).sum()
}

/// Bytes that one second of sound takes on its way through the ear and a network.
fn activity(listener: &Listener) -> f64 {
    listener.architecture.ear.channels as f64 * 0.3e6
}

/// Of hearing stimuli that last `total` seconds, the longest of them `longest`, and giving `answers`.
pub fn hearing(
    workload: &Workload,
    listeners: &[&Listener],
    total: f64,
    longest: f64,
    answers: usize,
) -> Cost {
    let ear = listeners.first().map_or(0.0, |listener| CHANNEL * listener.architecture.ear.channels as f64);
    let networks: f64 = listeners
        .iter()
        .map(|listener| listener.members as f64 * operations(listener, 1.0) / NETWORK)
        .sum();
    let weights: f64 = listeners
        .iter()
        .map(|listener| 4.0 * (listener.members * listener.architecture.weights()) as f64)
        .sum();
    let in_flight =
        threads() * longest * listeners.iter().map(|listener| activity(listener)).fold(0.0, f64::max);
    Cost {
        seconds: (workload.seconds() + total * (ear + networks)) / threads(),
        bytes: BASE
            + weights
            + in_flight
            + workload.response_bytes.min(KEPT_RESPONSES as f64)
            + 100.0 * answers as f64,
    }
}

/// Of training `members` of a listener, judged from a few of its examples.
pub fn training(listener: &Listener, members: usize, samples: &[Signal]) -> Cost {
    let (training, architecture) = (&listener.training, &listener.architecture);
    let (examples, heard) = (training.schedule.examples as f64, training.duration + 2.0 * crate::ear::MARGIN);
    let (mut sources, mut backgrounds) = (Workload::default(), Workload::default());
    for sample in samples {
        sources.add(sample, heard);
        sample.walk(&mut |part| {
            if let Step::Pooled(background) = part.step() {
                backgrounds.add(background, heard + BACKGROUND_SLACK)
            }
        });
    }
    let each = |total: f64| total / samples.len().max(1) as f64;
    let pooled = examples.min(training.responses as f64) * each(sources.response_bytes);
    let reused = (KEPT_RESPONSES as f64 / pooled.max(1.0)).min(1.0)
        * (1.0 - training.responses as f64 / examples).max(0.0);
    let rendering = examples * each(sources.convolution_seconds + (1.0 - reused) * sources.response_seconds)
        + examples.min(training.backgrounds as f64) * each(backgrounds.seconds());
    let ear = examples * heard * CHANNEL * architecture.ear.channels as f64;
    let weights = architecture.weights() as f64;
    let learning = examples * 3.0 * operations(listener, training.duration) / NETWORK
        + training.schedule.steps() as f64 * weights * UPDATE;
    let batch = training.schedule.batch as f64 * heard * activity(listener);
    let background_bytes = (heard + BACKGROUND_SLACK) * f64::from(RATE) * size_of::<Frame>() as f64;
    let kept = pooled.min(KEPT_RESPONSES as f64)
        + (training.backgrounds as f64 * background_bytes).min(KEPT_BACKGROUNDS as f64);
    Cost {
        seconds: (rendering + ear + members as f64 * learning) / threads(),
        bytes: BASE + kept + batch * (1.0 + threads().min(members as f64)) + members as f64 * 16.0 * weights,
    }
}

/// Such as `40 s` or `12 min`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.95 => "under 1 s".into(),
        ..90.0 => format!("about {seconds:.0} s"),
        ..5400.0 => format!("about {:.0} min", seconds / 60.0),
        _ => format!("about {:.1} h", seconds / 3600.0),
    }
}
