//! Gradient descent on one network.

use std::f64::consts::PI;

use burn::tensor::Tensor;
use rayon::prelude::*;
use serde::Serialize;

use super::batch::Batch;
use super::device::values;
use super::gradient::Lesson;
use super::head::{Teacher, Truth};
use super::network::Network;
use super::optimiser::{self, Learner, Update};
use super::stage::{Role, Stage};
use super::weights::{Archive, Label};
use crate::error::Result;
use crate::key::Key;

/// The matrix of a checkpoint that repeats its number of steps.
const STEP: &str = "step";

/// The share of all steps over which the learning rate rises to its peak.
const WARM_UP: f64 = 0.1;

/// The weight of each batch in the running moments, once there have been enough batches.
const MOMENTUM: f64 = 0.02;

/// The most points on a learning curve.
const POINTS: usize = 100;

/// Which layers learn.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Learning {
    All,
    /// Those after the convolutions.
    Dense,
    Head,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Schedule {
    pub examples: usize,
    pub batch: usize,
    /// The peak learning rate.
    pub rate: f64,
    pub decay: f64,
    /// The width in degrees of the Gaussian that spreads each label over its neighbours.
    pub blur: f64,
    pub learning: Learning,
    /// Whether half of each batch is the other half with left and right exchanged.
    pub mirror: bool,
    /// Whether activity is computed twice, to save memory. The weights come out the same.
    pub gradient_checkpointing: bool,
}

impl Schedule {
    pub fn steps(&self) -> usize {
        self.examples.div_ceil(self.batch)
    }

    /// How many of a batch's examples are rendered.
    pub fn rendered(&self) -> usize {
        if self.mirror { self.batch / 2 } else { self.batch }
    }

    /// How many steps each point of a learning curve averages.
    pub fn steps_in_point(&self) -> usize {
        self.steps().div_ceil(POINTS)
    }

    /// One cycle: a straight rise, then half a cosine down.
    fn rate_at(&self, step: usize) -> f64 {
        let progress = (step as f64 + 0.5) / self.steps() as f64;
        self.rate
            * if progress < WARM_UP {
                progress / WARM_UP
            } else {
                0.5 + 0.5 * (PI * (progress - WARM_UP) / (1.0 - WARM_UP)).cos()
            }
    }
}

pub struct Trainer {
    pub network: Network,
    /// Steps taken so far.
    pub step: usize,
    schedule: Schedule,
    key: Key,
    /// The optimiser's state for each matrix.
    averages: Vec<Vec<Tensor<2>>>,
    teacher: Teacher,
    /// The learning curve so far.
    losses: Vec<f32>,
}

impl Trainer {
    pub fn new(network: Network, schedule: Schedule, key: Key) -> Self {
        let teacher = Teacher::new(network.architecture.output, &network.architecture.head, schedule.blur);
        let slots = network.architecture.slots();
        let averages = slots
            .iter()
            .zip(&network.matrices)
            .map(|(slot, matrix)| vec![matrix.zeros_like(); optimiser::averages(slot.role)])
            .collect();
        Self { network, step: 0, schedule, key, averages, teacher, losses: Vec::new() }
    }

    /// Takes one step towards the truth, and returns the loss before it.
    pub fn learn(&mut self, batch: &Batch, truths: &[Truth]) -> f32 {
        // Inside the pool, this thread takes a share of each layer's work instead of sleeping through it.
        if self.network.device.is_cpu() {
            rayon::scope(|_| self.descend(batch, truths))
        } else {
            self.descend(batch, truths)
        }
    }

    fn descend(&mut self, batch: &Batch, truths: &[Truth]) -> f32 {
        let (stages, device) = (self.network.architecture.stages(), self.network.device.clone());
        let lesson = Lesson {
            network: &self.network,
            batch,
            teacher: &self.teacher,
            truths,
            fixed: match self.schedule.learning {
                Learning::All => 0,
                Learning::Dense => stages.iter().position(Stage::ends_time).unwrap_or(0),
                Learning::Head => stages.len() - 1,
            },
            dropout: self.key.nth(self.step),
            checkpointing: self.schedule.gradient_checkpointing,
        };
        let (loss, targets) = lesson.study();

        let momentum = MOMENTUM.max(1.0 / (self.step + 1) as f64);
        let (slots, mut learners) = (self.network.architecture.slots(), Vec::new());
        let matrices = self.network.matrices.iter_mut().zip(&mut self.averages);
        for ((matrix, averages), (slot, target)) in matrices.zip(slots.iter().zip(targets)) {
            let gradient = match (target, slot.role, slot.mask()) {
                (None, ..) => continue,
                (Some(target), Role::Moments, _) => {
                    matrix.inplace(|matrix| matrix * (1.0 - momentum) + target * momentum);
                    continue;
                }
                (Some(gradient), _, None) => gradient,
                // An update has zeros wherever all its gradients had.
                (Some(gradient), _, Some(mask)) => gradient * device.tensor(mask, slot.shape),
            };
            learners.push(Learner { role: slot.role, matrix, gradient, averages });
        }
        let (rate, decay) = (self.schedule.rate_at(self.step), self.schedule.decay);
        let update = Update { step: self.step, rate, decay, device: &device };
        if device.is_cpu() {
            learners.into_par_iter().with_max_len(1).for_each(|learner| update.apply(vec![learner]));
        } else {
            update.apply(learners);
        }
        let (point, earlier) = num_integer::div_rem(self.step, self.schedule.steps_in_point());
        self.losses.resize(point + 1, 0.0);
        self.losses[point] += (loss - self.losses[point]) / (earlier + 1) as f32;
        self.step += 1;
        loss
    }

    fn label(&self, label: &Label) -> Label {
        Label { losses: self.losses.clone(), ..label.clone() }
    }

    /// The file of the finished network.
    pub fn weights(&self, label: &Label) -> Vec<u8> {
        self.network.save(&self.label(label), self.step)
    }

    /// Everything needed to go on as if there had been no pause.
    pub fn checkpoint(&self, label: &Label) -> Vec<u8> {
        let mut archive = Archive::default();
        for ((slot, matrix), averages) in
            self.network.architecture.slots().iter().zip(&self.network.matrices).zip(&self.averages)
        {
            archive.put(&slot.name, matrix);
            averages
                .iter()
                .enumerate()
                .for_each(|(index, average)| archive.put(&format!("{}.average{index}", slot.name), average));
        }
        // The checksum covers matrices, and the step decides all that follows.
        archive.put(STEP, &self.stamp(self.step));
        archive.bytes(&self.label(label), self.step)
    }

    fn stamp(&self, step: usize) -> Tensor<2> {
        self.network.device.tensor(vec![(step >> 20) as f32, (step & 0xF_FFFF) as f32], [1, 2])
    }

    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<()> {
        let (archive, step) = Archive::read(checkpoint)?;
        let stamp = archive.get(STEP, [1, 2], &self.network.device)?;
        crate::error::ensure!(
            values(&stamp) == values(&self.stamp(step)),
            "the number of steps has been altered"
        );
        let (mut matrices, mut averages) = (Vec::new(), Vec::new());
        for slot in self.network.architecture.slots() {
            let average = |index| {
                archive.get(&format!("{}.average{index}", slot.name), slot.shape, &self.network.device)
            };
            matrices.push(archive.get(&slot.name, slot.shape, &self.network.device)?);
            averages.push((0..optimiser::averages(slot.role)).map(average).collect::<Result<_>>()?);
        }
        self.losses = Label::read(checkpoint)?.losses;
        (self.network.matrices, self.averages, self.step) = (matrices, averages, step);
        Ok(())
    }
}
