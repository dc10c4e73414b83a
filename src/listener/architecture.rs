//! What a listener is made of, and the sizes that follow from it.

use serde::{Deserialize, Serialize};

use super::fused::Window;
use crate::acoustics::Direction;
use crate::ear::{Cochlea, NERVE_RATE};
use crate::error::{Result, ensure};

/// The most weights that one network may have.
const MOST_WEIGHTS: usize = 500_000_000;

/// One step of a network. Pairs are `[channels, samples]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Conv { kernel: [usize; 2], stride: [usize; 2], filters: usize },
    Pool { window: [usize; 2] },
    Attend { heads: usize },
    Strongest,
    Dense { units: usize },
    Dropout { share: f64 },
}

/// An ear, a network and the directions that its head chooses between.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub ear: Cochlea,
    pub network: Vec<Layer>,
    pub head: Vec<Direction>,
}

/// Layers as they are computed. `inputs` counts the rows of the stage's weight matrix.
#[derive(Debug, Clone, Copy)]
pub(super) enum Stage {
    /// A convolution or dense layer, its pooling, batch normalisation and ReLU.
    Block {
        window: Window,
        inputs: usize,
        filters: usize,
    },
    Attend {
        inputs: usize,
        heads: usize,
    },
    Strongest,
    Dropout {
        share: f64,
    },
    Head {
        inputs: usize,
        classes: usize,
    },
}

/// How a named matrix starts, and whether gradients change it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Of a hidden layer.
    Weights,
    /// Weights that give scores: for moments, or for directions.
    Readout,
    Scale,
    Shift,
    /// Running mean and variance.
    Moments,
}

pub(super) struct Slot {
    pub name: String,
    pub shape: [usize; 2],
    pub role: Role,
}

impl Architecture {
    pub fn new(ear: Cochlea, network: Vec<Layer>, head: Vec<Direction>) -> Result<Self> {
        let architecture = Self { ear, network, head };
        ensure!(architecture.head.len() >= 2, "a head needs at least two directions to choose between");
        architecture.compile()?;
        ensure!(
            architecture.weights() <= MOST_WEIGHTS,
            "this network has {} weights, and the limit is {MOST_WEIGHTS}",
            architecture.weights()
        );
        ensure!(
            architecture.shortest() <= 10.0,
            "this network's strides and pools need more than 10 s of sound"
        );
        Ok(architecture)
    }

    fn compile(&self) -> Result<Vec<Stage>> {
        let (mut height, mut depth, mut timeless) = (self.ear.channels, 2, false);
        let mut stages = Vec::new();
        let mut layers = self.network.iter().enumerate().peekable();
        while let Some((index, &layer)) = layers.next() {
            let number = index + 1;
            let needs_time = !matches!(layer, Layer::Dense { .. } | Layer::Dropout { .. });
            ensure!(
                !(needs_time && timeless),
                "layer {number} works along time, but an earlier layer has pooled over all time"
            );
            stages.push(match layer {
                Layer::Conv { kernel, stride, filters } => {
                    let pool = match layers.next_if(|(_, next)| matches!(next, Layer::Pool { .. })) {
                        Some((_, &Layer::Pool { window })) => window,
                        _ => [1, 1],
                    };
                    let window = Window { kernel, stride, pool };
                    ensure!(
                        window.output(0, height) > 0,
                        "layer {number} spans more channels than the {height} that are left"
                    );
                    height = window.output(0, height);
                    Stage::Block {
                        window,
                        inputs: kernel[0] * kernel[1] * std::mem::replace(&mut depth, filters),
                        filters,
                    }
                }
                Layer::Pool { .. } => {
                    return Err(crate::error::Error::new(format!(
                        "layer {number} is a pool, which must directly follow a conv"
                    )));
                }
                Layer::Attend { .. } | Layer::Strongest => {
                    (height, depth, timeless) = (1, height * depth, true);
                    if let Layer::Attend { heads } = layer {
                        ensure!(
                            depth % heads == 0,
                            "layer {number} cannot share {depth} features equally between {heads} heads"
                        );
                        Stage::Attend { inputs: depth, heads }
                    } else {
                        Stage::Strongest
                    }
                }
                Layer::Dense { units } => {
                    ensure!(
                        timeless,
                        "layer {number} is dense, so time must be pooled before it",
                        hint = "put `attend()` or `strongest()` first"
                    );
                    Stage::Block {
                        window: Window::DENSE,
                        inputs: std::mem::replace(&mut depth, units),
                        filters: units,
                    }
                }
                Layer::Dropout { share } => Stage::Dropout { share },
            });
        }
        ensure!(
            timeless,
            "the network never pools over time, so it cannot give one answer",
            hint = "add `attend()` or `strongest()` after the convolutions"
        );
        stages.push(Stage::Head { inputs: depth, classes: self.head.len() });
        Ok(stages)
    }

    pub(super) fn stages(&self) -> Vec<Stage> {
        self.compile().expect("checked when it was made")
    }

    /// Every matrix, in the order in which the stages use them.
    pub(super) fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (index, stage) in self.stages().into_iter().enumerate() {
            let mut add =
                |part: &str, shape, role| slots.push(Slot { name: format!("{index}.{part}"), shape, role });
            match stage {
                Stage::Block { inputs, filters, .. } => {
                    add("weights", [inputs, filters], Role::Weights);
                    add("scale", [1, filters], Role::Scale);
                    add("shift", [1, filters], Role::Shift);
                    add("moments", [2, filters], Role::Moments);
                }
                Stage::Attend { inputs, heads } => add("weights", [inputs, heads], Role::Readout),
                Stage::Head { inputs, classes } => {
                    add("weights", [inputs, classes], Role::Readout);
                    add("shift", [1, classes], Role::Shift);
                }
                Stage::Strongest | Stage::Dropout { .. } => {}
            }
        }
        slots
    }

    /// How many numbers training learns.
    pub fn weights(&self) -> usize {
        let learned = self.slots().into_iter().filter(|slot| slot.role != Role::Moments);
        learned.fold(0, |sum, slot| sum.saturating_add(slot.shape[0].saturating_mul(slot.shape[1])))
    }

    fn windows(&self) -> Vec<Window> {
        self.stages()
            .into_iter()
            .filter_map(|stage| if let Stage::Block { window, .. } = stage { Some(window) } else { None })
            .collect()
    }

    /// The shortest sound that gives an answer, in seconds.
    pub fn shortest(&self) -> f64 {
        let needed = |after: f64, window: &Window| {
            (after * window.pool[1] as f64 - 1.0) * window.stride[1] as f64 + window.kernel[1] as f64
        };
        self.windows().iter().rev().fold(1.0, needed) / NERVE_RATE as f64
    }

    /// Floating-point operations in hearing a sound of this duration.
    pub fn operations(&self, seconds: f64) -> f64 {
        let mut size = [self.ear.channels, crate::ear::nerve_samples(seconds)];
        let mut total = 0.0;
        for stage in self.stages() {
            match stage {
                Stage::Block { window, inputs, filters } => {
                    size = [0, 1].map(|axis| window.output(axis, size[axis]));
                    total += (size[0] * size[1] * window.pooled()) as f64 * (inputs * filters) as f64;
                }
                Stage::Attend { .. } | Stage::Strongest => size = [1, 1],
                Stage::Head { inputs, classes } => total += (inputs * classes) as f64,
                Stage::Dropout { .. } => {}
            }
        }
        2.0 * total
    }
}
