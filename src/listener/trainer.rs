//! Gradient descent on one network.

use std::f64::consts::PI;

use burn::tensor::Tensor;
use rayon::prelude::*;
use serde::Serialize;

use super::batch::Batch;
use super::device::values;
use super::gradient::Lesson;
use super::network::Network;
use super::optimiser::{self, Update};
use super::stage::{Role, Slot};
use super::weights::{Archive, Label};
use crate::acoustics::Direction;
use crate::error::Result;
use crate::key::Key;

/// The share of all steps over which the learning rate rises to its peak.
const WARM_UP: f64 = 0.1;

/// The weight of each batch in the running moments, once there have been enough batches.
const MOMENTUM: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Schedule {
    pub examples: usize,
    pub batch: usize,
    /// The peak learning rate.
    pub rate: f64,
    pub decay: f64,
    /// The width in degrees of the Gaussian that spreads each label over its neighbours.
    pub blur: f64,
    /// Whether activity is computed twice, to save memory. The weights come out the same.
    pub gradient_checkpointing: bool,
}

impl Schedule {
    pub fn steps(&self) -> usize {
        self.examples.div_ceil(self.batch)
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
    classes: Vec<[f64; 3]>,
}

impl Trainer {
    pub fn new(network: Network, schedule: Schedule, key: Key) -> Self {
        let classes = network.architecture.head.iter().map(|direction| direction.vector()).collect();
        let slots = network.architecture.slots();
        let averages = slots
            .iter()
            .zip(&network.matrices)
            .map(|(slot, matrix)| vec![matrix.zeros_like(); optimiser::averages(slot.role)])
            .collect();
        Self { network, step: 0, schedule, key, averages, classes }
    }

    /// Takes one step towards the true directions, and returns the cross-entropy before it.
    pub fn learn(&mut self, batch: &Batch, truths: &[Direction]) -> f32 {
        // Inside the pool, this thread takes a share of each layer's work instead of sleeping through it.
        if self.network.device.is_cpu() {
            rayon::scope(|_| self.descend(batch, truths))
        } else {
            self.descend(batch, truths)
        }
    }

    fn descend(&mut self, batch: &Batch, truths: &[Direction]) -> f32 {
        let lesson = Lesson {
            network: &self.network,
            batch,
            labels: self.labels(truths),
            dropout: self.key.nth(self.step),
            checkpointing: self.schedule.gradient_checkpointing,
        };
        let (loss, targets) = lesson.study();

        let update =
            Update { step: self.step, rate: self.schedule.rate_at(self.step), decay: self.schedule.decay };
        let momentum = MOMENTUM.max(1.0 / (self.step + 1) as f64);
        let change =
            |(((matrix, target), slot), averages): (((Tensor<2>, Tensor<2>), Slot), _)| match slot.role {
                Role::Moments => matrix * (1.0 - momentum) + target * momentum,
                role => update.apply(role, matrix, target, averages),
            };
        let matrices = std::mem::take(&mut self.network.matrices).into_iter().zip(targets);
        let all = matrices.zip(self.network.architecture.slots()).zip(&mut self.averages);
        self.network.matrices = if self.network.device.is_cpu() {
            all.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(change).collect()
        } else {
            all.map(change).collect()
        };
        self.step += 1;
        values(&loss)[0]
    }

    fn labels(&self, truths: &[Direction]) -> Tensor<2> {
        let width = self.schedule.blur.to_radians().max(1e-4);
        let mut labels = Vec::with_capacity(truths.len() * self.classes.len());
        for truth in truths.iter().map(|truth| truth.vector()) {
            let squared_chords: Vec<f64> = self
                .classes
                .iter()
                .map(|class| (0..3).map(|axis| (class[axis] - truth[axis]).powi(2)).sum())
                .collect();
            let nearest = squared_chords.iter().copied().fold(f64::INFINITY, f64::min);
            let exponents = squared_chords.iter().map(|chord| (nearest - chord) / (2.0 * width * width));
            let weights: Vec<f64> =
                exponents.map(|exponent| if exponent > -20.0 { exponent.exp() } else { 0.0 }).collect();
            let total: f64 = weights.iter().sum();
            labels.extend(weights.iter().map(|weight| (weight / total) as f32));
        }
        self.network.device.tensor(labels, [truths.len(), self.classes.len()])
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
        archive.bytes(label, self.step)
    }

    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<()> {
        let (archive, step) = Archive::read(checkpoint)?;
        let (mut matrices, mut averages) = (Vec::new(), Vec::new());
        for slot in self.network.architecture.slots() {
            let average = |index| {
                archive.get(&format!("{}.average{index}", slot.name), slot.shape, &self.network.device)
            };
            matrices.push(archive.get(&slot.name, slot.shape, &self.network.device)?);
            averages.push((0..optimiser::averages(slot.role)).map(average).collect::<Result<_>>()?);
        }
        (self.network.matrices, self.averages, self.step) = (matrices, averages, step);
        Ok(())
    }
}
