//! What a network's last layer means: the map that its outputs make, and the loss by which they learn.

use serde::{Deserialize, Serialize};

use super::map::Meaning;
use super::{contrast, mixture};
use crate::acoustics::Direction;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// One source, at one of the head's directions.
    #[default]
    Classes,
    /// For each of the head's directions, whether a source is there.
    Sigmoids,
    /// A density, which the head's directions sample.
    Mixture { components: usize },
    /// No directions. Of `views` of a scene, those within `near` degrees of heading learn to be alike.
    Embedding { size: usize, views: usize, near: f64 },
}

/// What a learner is told of one example.
#[derive(Debug, Clone)]
pub enum Truth {
    Sources(Vec<Direction>),
    View { scene: usize, heading: f64 },
}

impl Truth {
    /// With left and right exchanged, which makes it a view of another scene.
    pub fn mirrored(&self) -> Self {
        match self {
            Self::Sources(sources) => {
                Self::Sources(sources.iter().map(|own| Direction::new(-own.azimuth, own.elevation)).collect())
            }
            Self::View { scene, heading } => Self::View { scene: !scene, heading: -heading },
        }
    }

    pub fn sources(&self) -> &[Direction] {
        if let Self::Sources(sources) = self { sources } else { &[] }
    }
}

/// The logarithm of the sum of their exponentials.
pub(super) fn log_sum(terms: &[f64]) -> f64 {
    let top = terms.iter().copied().fold(f64::MIN, f64::max);
    top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln()
}

/// The logit of a source's presence. An output of zero expects about one source in all.
fn presence(output: f64, directions: usize) -> f64 {
    output - (directions as f64).ln()
}

fn sigmoid(logit: f64) -> f64 {
    (1.0 + (-logit).exp()).recip()
}

fn precisely(outputs: &[f32]) -> Vec<f64> {
    outputs.iter().copied().map(f64::from).collect()
}

impl Output {
    /// How many numbers the last layer gives.
    pub fn width(self, directions: usize) -> usize {
        match self {
            Self::Classes | Self::Sigmoids => directions,
            Self::Mixture { components } => components * mixture::OUTPUTS,
            Self::Embedding { size, .. } => size,
        }
    }

    /// `None` if it makes no map.
    pub fn meaning(self) -> Option<Meaning> {
        match self {
            Self::Classes => Some(Meaning::Probability),
            Self::Sigmoids => Some(Meaning::Presence),
            Self::Mixture { .. } => Some(Meaning::Density),
            Self::Embedding { .. } => None,
        }
    }

    /// From the outputs for one sound, a value for each direction.
    pub fn map(self, outputs: &[f32], directions: &[Direction]) -> Vec<f32> {
        let outputs = precisely(outputs);
        let values = match self {
            Self::Classes => {
                let total = log_sum(&outputs);
                outputs.iter().map(|output| (output - total).exp()).collect()
            }
            Self::Sigmoids => {
                outputs.iter().map(|&output| sigmoid(presence(output, outputs.len()))).collect()
            }
            Self::Mixture { .. } => mixture::density(&outputs, directions),
            Self::Embedding { .. } => outputs,
        };
        values.into_iter().map(|value| value as f32).collect()
    }
}

/// Judges a batch's outputs.
pub struct Teacher {
    output: Output,
    classes: Vec<[f64; 3]>,
    /// In radians.
    blur: f64,
}

impl Teacher {
    /// `blur` is the width in degrees over which a label is spread.
    pub fn new(output: Output, directions: &[Direction], blur: f64) -> Self {
        let classes = directions.iter().map(|direction| direction.vector()).collect();
        Self { output, classes, blur: blur.to_radians().max(1e-4) }
    }

    /// The mean loss, and its slope along each output.
    pub fn judge(&self, outputs: &[f32], truths: &[Truth]) -> (f32, Vec<f32>) {
        let (outputs, count) = (precisely(outputs), truths.len() as f64);
        let (width, mut slopes) = (outputs.len() / truths.len(), vec![0.0; outputs.len()]);
        let loss = if let Output::Embedding { near, .. } = self.output {
            contrast::loss(&outputs, truths, near, &mut slopes)
        } else {
            let examples = outputs.chunks(width).zip(truths).zip(slopes.chunks_mut(width));
            examples.map(|((outputs, truth), slopes)| self.loss(outputs, truth.sources(), slopes)).sum()
        };
        ((loss / count) as f32, slopes.iter().map(|slope| (slope / count) as f32).collect())
    }

    fn loss(&self, outputs: &[f64], sources: &[Direction], slopes: &mut [f64]) -> f64 {
        if let Output::Mixture { .. } = self.output {
            return mixture::loss(outputs, sources, self.blur, slopes);
        }
        let labels = self.labels(sources);
        let classes = outputs.iter().zip(&labels).zip(slopes);
        if self.output == Output::Sigmoids {
            let term = |((&output, label), slope): ((&f64, &f64), &mut f64)| {
                let logit = presence(output, labels.len());
                *slope = sigmoid(logit) - label;
                log_sum(&[0.0, logit]) - label * logit
            };
            return classes.map(term).sum();
        }
        let (total, weight) = (log_sum(outputs), labels.iter().sum::<f64>());
        let term = |((output, label), slope): ((&f64, &f64), &mut f64)| {
            *slope = (output - total).exp() - label / weight;
            (total - output) * label / weight
        };
        classes.map(term).sum()
    }

    /// One at the class that is nearest to each source, and a Gaussian round it.
    fn labels(&self, sources: &[Direction]) -> Vec<f64> {
        let mut labels = vec![0.0f64; self.classes.len()];
        for source in sources.iter().map(|source| source.vector()) {
            let squared_chord =
                |class: &[f64; 3]| (0..3).map(|axis| (class[axis] - source[axis]).powi(2)).sum();
            let chords: Vec<f64> = self.classes.iter().map(squared_chord).collect();
            let nearest = chords.iter().copied().fold(f64::INFINITY, f64::min);
            for (label, chord) in labels.iter_mut().zip(chords) {
                let exponent = (nearest - chord) / (2.0 * self.blur * self.blur);
                if exponent > -20.0 {
                    *label = label.max(exponent.exp());
                }
            }
        }
        labels
    }
}
