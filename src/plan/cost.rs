//! Rough time and memory for a job, from its size. The rates are those of one core of the
//! Zen 5 in docs/performance.md.

use std::collections::{BTreeMap, HashSet};

use super::world::BACKGROUND_SLACK;
use super::{Listener, Signal, Step, Subject};
use crate::digest::Digest;
use crate::listener::Attention;
use crate::signal::{Frame, RATE};

/// Seconds for each image source, and for the rest of a room response.
const IMAGE: f64 = 0.12e-6;
const RESPONSE: f64 = 0.6e-3;
/// Seconds for each second of sound that is convolved, and for each in one channel of the ear.
const CONVOLUTION: f64 = 0.9e-3;
const CHANNEL: f64 = 0.16e-3;
/// Seconds to synthesise a second of texture.
const TEXTURE: f64 = 1.0;
/// Seconds for a classical method to hear a second of sound.
const CLASSICAL: f64 = 0.6e-3;
/// Seconds to evaluate one trial, each time that a run needs it, and to record one answer.
const TRIAL: f64 = 30e-6;
const ANSWER: f64 = 4e-6;
/// Floating-point operations per second: forwards, and backwards.
const HEARING: f64 = 260e9;
const LEARNING: f64 = 130e9;
/// Seconds for each number that a layer gives in training, beside its products.
const ACTIVITY: f64 = 3e-9;
/// Seconds to update one weight, to load one, and to make, checkpoint and save one.
const UPDATE: f64 = 30e-9;
const LOADING: f64 = 8e-9;
const STORING: f64 = 40e-9;
/// How many times as long all of that takes without AVX-512, as on the Zen 3.
const NARROW: f64 = 2.5;
/// Seconds that any job takes.
const START: f64 = 0.1;

/// Bytes of room responses, of pooled backgrounds and of textures that the renderer keeps.
pub const KEPT_RESPONSES: usize = 256 << 20;
pub const KEPT_BACKGROUNDS: usize = 1 << 30;
pub const KEPT_TEXTURES: usize = 512 << 20;

/// Bytes of the targets and noises that an experiment's mixtures may share.
pub const KEPT_PARTS: usize = 64 << 20;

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
    /// The parts of mixtures, which are rendered once if they come close together.
    parts: HashSet<Digest>,
    textures: HashSet<Digest>,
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
                self.response_seconds += RESPONSE + IMAGE * placement.room().effort();
                self.response_bytes += (placement.length() * size_of::<Frame>()) as f64;
            }
        }
        if matches!(signal.step(), Step::Texture { .. }) && self.textures.insert(signal.digest()) {
            self.convolution_seconds += TEXTURE * signal.duration();
        }
        for input in signal.step().inputs() {
            let is_kept = match signal.step() {
                Step::Mix { .. } => self.parts.len() <= 100_000 && !self.parts.insert(input.digest()),
                step => matches!(step, Step::Pooled(_)),
            };
            if !is_kept {
                self.add(input, seconds);
            }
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

/// How many of the Zen 5's cores this processor is worth.
fn cores() -> f64 {
    threads() / if crate::compute::has_wide_vectors() { 1.0 } else { NARROW }
}

/// What one network does with one sound.
struct Pass {
    operations: f64,
    /// Numbers in the cochleagram, in all the layers' outputs, and in the largest of those.
    heard: f64,
    activity: f64,
    largest: f64,
}

impl Pass {
    /// The mean over its networks.
    fn of(listener: &Listener, seconds: f64) -> Self {
        let sizes: Vec<_> =
            listener.architectures.iter().flat_map(|network| network.sizes(seconds)).collect();
        let networks = listener.architectures.len() as f64;
        let maps = sizes.iter().map(|size| size.map.iter().product::<usize>() as f64);
        Self {
            operations: sizes.iter().map(|size| size.operations).sum::<f64>() / networks,
            heard: (2 * listener.ear().channels * crate::ear::nerve_samples(seconds)) as f64,
            activity: maps.clone().sum::<f64>() / networks,
            largest: maps.fold(0.0, f64::max),
        }
    }
}

/// The size of an experiment.
pub struct Trials {
    pub count: usize,
    /// The distinct ones, how long they last in all, and the longest.
    pub stimuli: usize,
    pub seconds: f64,
    pub longest: f64,
    /// The most trials of a staircase, of which the others here count only the first. Otherwise 1.
    pub steps: usize,
    /// How many times they are rendered: once, unless members are played different things.
    pub sittings: usize,
    /// The share of their maps that are not in the cache.
    pub fresh: f64,
}

pub fn hearing(workload: &Workload, subjects: &[Subject], trials: &Trials) -> Cost {
    let (mut ear, mut networks, mut weights, mut in_flight) = (0.0f64, 0.0, 0.0, 0.0f64);
    for subject in subjects {
        let Subject::Network(listener) = subject else {
            networks += CLASSICAL * trials.seconds / trials.stimuli.max(1) as f64;
            continue;
        };
        let (usual, company) = match listener.attention {
            Attention::AtLeast(_) => (trials.seconds / trials.stimuli.max(1) as f64, 1.0),
            Attention::Exactly(only) => (only, 16.0),
        };
        let (members, longest) = (listener.members as f64, Pass::of(listener, trials.longest.max(usual)));
        ear = ear.max(usual * CHANNEL * listener.ear().channels as f64);
        networks += members * Pass::of(listener, usual).operations / HEARING;
        weights += members * listener.weights() as f64;
        in_flight = in_flight.max(4.0 * (2.0 * company * longest.heard + 3.0 * longest.largest));
    }
    let answers = (trials.count * subjects.iter().map(Subject::members).sum::<usize>()) as f64;
    let hearing = trials.fresh
        * (trials.sittings as f64 * (workload.seconds() + trials.stimuli as f64 * ear)
            + trials.stimuli as f64 * networks);
    Cost {
        seconds: START
            + LOADING * weights
            + trials.steps as f64 * (hearing + TRIAL * trials.count as f64 + ANSWER * answers) / cores(),
        bytes: BASE
            + 7.0 * weights
            + threads() * in_flight
            + workload.response_bytes.min(KEPT_RESPONSES as f64)
            + 100.0 * trials.steps as f64 * answers,
    }
}

/// Of training `members` of a listener, judged from a few of its examples.
pub fn training(listener: &Listener, members: usize, samples: &[Signal]) -> Cost {
    let (training, members) = (&listener.training, members as f64);
    let (schedule, heard) = (training.schedule, training.duration + 2.0 * crate::ear::MARGIN);
    let (mut sources, mut backgrounds) = (Workload::default(), Workload::default());
    for sample in samples {
        sources.add(sample, heard);
        sample.walk(&mut |part| {
            if let Step::Pooled(background) = part.step() {
                backgrounds.add(background, heard + BACKGROUND_SLACK)
            }
        });
    }
    let (examples, each) =
        (schedule.steps() * schedule.batch, |total: f64| total / samples.len().max(1) as f64);
    let per_response = |total: f64| total / sources.responses().max(1) as f64;
    let drawn = schedule.steps() * schedule.rendered();
    let rendering = drawn as f64
        * (each(sources.convolution_seconds) + heard * CHANNEL * listener.ear().channels as f64)
        + training.responses.rendered(drawn)
            * per_response(sources.response_seconds).max(each(sources.response_seconds))
        + training.backgrounds.rendered(drawn) * each(backgrounds.seconds());

    let (pass, weights) = (Pass::of(listener, training.duration), listener.weights() as f64);
    let forwards = if schedule.gradient_checkpointing { 2.0 } else { 1.0 };
    let learning = examples as f64
        * (pass.operations * (forwards / HEARING + 1.2 / LEARNING) + pass.activity * ACTIVITY)
        + schedule.steps() as f64 * weights * UPDATE;
    let stored = if schedule.gradient_checkpointing {
        5.0 * pass.largest
    } else {
        2.0 * (pass.activity + pass.largest)
    };
    let background_bytes = (heard + BACKGROUND_SLACK) * f64::from(RATE) * size_of::<Frame>() as f64;
    let kept = (training.responses.kept() as f64 * per_response(sources.response_bytes))
        .min(KEPT_RESPONSES as f64)
        + (training.backgrounds.kept() as f64 * background_bytes).min(KEPT_BACKGROUNDS as f64);
    let batch = 4.0
        * schedule.batch as f64
        * (2.0 * pass.heard + members.min(threads() + 1.0) * (pass.heard + stored));
    Cost {
        seconds: START + members * STORING * weights + (rendering + members * learning) / cores(),
        bytes: 2.0 * BASE + kept + batch + weights * (8.0 * members + 20.0 * members.min(threads())),
    }
}

/// Such as `40 s` or `12 min`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.95 => "under 1 s".into(),
        ..90.0 => format!("about {seconds:.0} s"),
        ..5400.0 => format!("about {:.0} min", seconds / 60.0),
        ..172_800.0 => format!("about {:.1} h", seconds / 3600.0),
        _ => format!("about {:.0} days", seconds / 86_400.0),
    }
}
