//! What a listener is made of, and the sizes that follow from it.

use serde::{Deserialize, Serialize};

use super::head::Output;
use super::stage::{Role, Slot, Stage, Window};
use crate::acoustics::Direction;
use crate::ear::{Cochlea, NERVE_RATE, nerve_samples};
use crate::error::{Error, Result, ensure};

/// The most weights that one network may have.
const MOST_WEIGHTS: usize = 500_000_000;

/// One step of a network. Pairs are `[channels, samples]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Conv {
        kernel: [usize; 2],
        stride: [usize; 2],
        filters: usize,
        #[serde(default)]
        padded: bool,
        #[serde(default)]
        relu_first: bool,
        /// Whether each ear has half of the filters to itself.
        #[serde(default)]
        apart: bool,
    },
    Pool {
        window: [usize; 2],
    },
    Attend {
        heads: usize,
    },
    Strongest,
    /// `samples` is the length of the cochleagrams that the network hears.
    Unroll {
        samples: usize,
    },
    Dense {
        units: usize,
        #[serde(default)]
        relu_first: bool,
    },
    Dropout {
        share: f64,
    },
}

/// An ear, a network, the directions of its maps, and how its last layer gives them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub ear: Cochlea,
    pub network: Vec<Layer>,
    pub head: Vec<Direction>,
    #[serde(default)]
    pub output: Output,
}

/// The durations, in seconds, that a network can hear.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attention {
    AtLeast(f64),
    Exactly(f64),
}

impl Attention {
    pub const ANY: Self = Self::AtLeast(0.0);
}

/// One layer with weights, as it works on a sound.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    /// Of its output: channels, samples and filters.
    pub map: [usize; 3],
    pub weights: usize,
    /// Floating-point operations.
    pub operations: f64,
}

impl Architecture {
    pub fn new(ear: Cochlea, network: Vec<Layer>, head: Vec<Direction>, output: Output) -> Result<Self> {
        let architecture = Self { ear, network, head, output };
        ensure!(
            architecture.head.len() >= 2 || output.meaning().is_none(),
            "a head needs at least two directions to choose between"
        );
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
        let (mut size, mut depth) = ([self.ear.channels, self.unrolled().unwrap_or(0)], 2);
        let mut stages = Vec::<Stage>::new();
        let mut layers = (1..).zip(&self.network).peekable();
        while let Some((number, &layer)) = layers.next() {
            let timeless = stages.iter().any(Stage::ends_time);
            ensure!(
                !timeless || matches!(layer, Layer::Dense { .. } | Layer::Dropout { .. }),
                "layer {number} works along time, but an earlier layer has pooled over all time"
            );
            stages.push(match layer {
                Layer::Conv { kernel, stride, filters, padded, relu_first, apart } => {
                    let met = stages.iter().any(|stage| matches!(stage, Stage::Block { apart: None, .. }));
                    ensure!(
                        !(apart && met),
                        "layer {number} keeps the ears apart, but an earlier layer has joined them"
                    );
                    ensure!(
                        !apart || filters % 2 == 0,
                        "layer {number} cannot share {filters} filters equally between the ears"
                    );
                    let apart = apart.then_some(depth);
                    let pool = match layers.next_if(|(_, next)| matches!(next, Layer::Pool { .. })) {
                        Some((_, &Layer::Pool { window })) => window,
                        _ => [1, 1],
                    };
                    let window = Window { kernel, stride, pool, padded };
                    ensure!(
                        window.output(size)[0] > 0,
                        "layer {number} spans more channels than the {} that are left",
                        size[0]
                    );
                    size = window.output(size);
                    let inputs = kernel[0] * kernel[1] * std::mem::replace(&mut depth, filters);
                    Stage::Block { window, inputs, filters, relu_first, apart }
                }
                Layer::Pool { .. } => {
                    return Err(Error::new(format!(
                        "layer {number} is a pool, which must directly follow a conv"
                    )));
                }
                Layer::Attend { heads } => {
                    depth *= size[0];
                    ensure!(
                        depth % heads == 0,
                        "layer {number} cannot share {depth} features equally between {heads} heads"
                    );
                    Stage::Attend { inputs: depth, heads }
                }
                Layer::Strongest => {
                    depth *= size[0];
                    Stage::Strongest
                }
                Layer::Unroll { .. } => {
                    ensure!(
                        size[1] > 0,
                        "layer {number} unrolls less sound than the layers before it need",
                        hint = "give `unroll` a longer duration, or shorten the kernels and pools"
                    );
                    depth *= size[0] * size[1];
                    Stage::Unroll
                }
                Layer::Dense { units, relu_first } => {
                    ensure!(
                        timeless,
                        "layer {number} is dense, so time must be pooled before it",
                        hint = "put `attend()` or `strongest()` first"
                    );
                    let inputs = std::mem::replace(&mut depth, units);
                    Stage::Block { window: Window::DENSE, inputs, filters: units, relu_first, apart: None }
                }
                Layer::Dropout { share } => Stage::Dropout { share },
            });
        }
        ensure!(
            stages.iter().any(Stage::ends_time),
            "the network never pools over time, so it cannot give one answer",
            hint = "add `attend()` or `strongest()` after the convolutions"
        );
        stages.push(Stage::Head { inputs: depth, classes: self.output.width(self.head.len()) });
        Ok(stages)
    }

    pub(super) fn stages(&self) -> Vec<Stage> {
        self.compile().expect("checked when it was made")
    }

    /// Every matrix, in the order in which the stages use them.
    pub(super) fn slots(&self) -> Vec<Slot> {
        self.stages().iter().enumerate().flat_map(|(index, stage)| stage.slots(index)).collect()
    }

    /// How many numbers training learns.
    pub fn weights(&self) -> usize {
        learned(self.slots())
    }

    fn unrolled(&self) -> Option<usize> {
        self.network
            .iter()
            .find_map(|layer| if let Layer::Unroll { samples } = layer { Some(*samples) } else { None })
    }

    fn shortest(&self) -> f64 {
        let needed = |after: f64, window: Window| {
            (after * window.pool[1] as f64 - 1.0) * window.stride[1] as f64 + window.kernel[1] as f64
        };
        self.stages().iter().map(Stage::window).rev().fold(1.0, needed) / NERVE_RATE as f64
    }

    pub fn attention(&self) -> Attention {
        match self.unrolled() {
            Some(samples) => Attention::Exactly(samples as f64 / NERVE_RATE as f64),
            None => Attention::AtLeast(self.shortest()),
        }
    }

    /// Each convolution, each dense layer and the head, as they hear a sound of this duration.
    pub fn sizes(&self, seconds: f64) -> Vec<Size> {
        let mut map = [self.ear.channels, self.unrolled().unwrap_or(nerve_samples(seconds))];
        let size = |stage: Stage| {
            let places = Window { pool: [1, 1], ..stage.window() }.output(map);
            map = if stage.ends_time() { [1, 1] } else { stage.window().output(map) };
            let (Stage::Block { inputs, filters, .. } | Stage::Head { inputs, classes: filters }) = stage
            else {
                return None;
            };
            Some(Size {
                map: [map[0], map[1], filters],
                weights: learned(stage.slots(0)),
                operations: 2.0 * (places[0] * places[1]) as f64 * (inputs * filters) as f64,
            })
        };
        self.stages().into_iter().filter_map(size).collect()
    }
}

fn learned(slots: Vec<Slot>) -> usize {
    let learned = slots.into_iter().filter(|slot| slot.role != Role::Moments);
    let size =
        |slot: Slot| slot.shape[0].saturating_mul(slot.shape[1]) / if slot.apart.is_some() { 2 } else { 1 };
    learned.map(size).fold(0, usize::saturating_add)
}
