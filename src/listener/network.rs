//! A network's matrices.

use std::sync::Arc;

use burn::tensor::Tensor;
use rand::RngExt;

use super::architecture::Architecture;
use super::device::Device;
use super::stage::{Role, Slot, Stage};
use crate::key::Key;

/// One member of a listener.
#[derive(Clone)]
pub struct Network {
    pub architecture: Arc<Architecture>,
    pub(super) device: Device,
    /// One for each of the architecture's slots.
    pub(super) matrices: Vec<Tensor<2>>,
}

/// A stage with its matrices.
#[derive(Clone)]
pub(super) struct Part {
    pub index: usize,
    pub stage: Stage,
    pub matrices: Vec<Tensor<2>>,
}

impl Network {
    /// A network whose matrices `fill` gives, row by row, from their names and shapes.
    pub fn new(architecture: Arc<Architecture>, device: &Device, fill: impl Fn(&Slot) -> Vec<f32>) -> Self {
        let matrices =
            architecture.slots().iter().map(|slot| device.tensor(fill(slot), slot.shape)).collect();
        Self { matrices, architecture, device: device.clone() }
    }

    /// An untrained network. Its weights come from `key`, since burn's generator depends on threads.
    pub fn random(architecture: Arc<Architecture>, key: Key, device: &Device) -> Self {
        Self::new(architecture, device, |slot @ &Slot { ref name, shape: [rows, columns], role, .. }| {
            let (mut generator, bound) = (key.child(name).generator(), (rows as f32).sqrt().recip());
            let mask = slot.mask();
            let start = |index: usize| match role {
                Role::Weights | Role::Readout => {
                    generator.random_range(-bound..bound) * mask.as_ref().map_or(1.0, |mask| mask[index])
                }
                Role::Scale => 1.0,
                Role::Shift => 0.0,
                Role::Moments => (index / columns) as f32,
            };
            (0..rows * columns).map(start).collect()
        })
    }

    /// Takes the matrices of a network that has the same layers, except those of a head that does not fit.
    pub fn inherit(&mut self, parent: Self) {
        let pairs = self.matrices.iter_mut().zip(parent.matrices);
        pairs.filter(|(own, theirs)| own.dims() == theirs.dims()).for_each(|(own, theirs)| *own = theirs);
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        let mut matrices = self.matrices.iter().cloned();
        let part = |(index, stage): (usize, Stage)| Part {
            index,
            stage,
            matrices: matrices.by_ref().take(stage.slots(index).len()).collect(),
        };
        self.architecture.stages().into_iter().enumerate().map(part).collect()
    }
}
