//! Random weights and a sound that locx and PyTorch both use. The benchmark includes this file too.

use std::sync::Arc;

use locx::key::Key;
use locx::listener::{Architecture, Device, Network, Role, Slot};
use locx::signal::{Audio, Frame};
use rand::RngExt;

/// A network in which every kind of matrix matters, and activity neither dies nor grows.
pub fn lively(architecture: &Arc<Architecture>, device: &Device) -> Network {
    Network::new(architecture.clone(), device, |&Slot { ref name, shape: [rows, columns], role, .. }| {
        let mut generator = Key::new(0).child(name).generator();
        let mut value = |index: usize| {
            let draw: f32 = generator.random_range(-1.0..1.0);
            match role {
                Role::Weights | Role::Readout => draw * (6.0 / rows as f32).sqrt(),
                Role::Scale => draw / 4.0 + 1.0,
                Role::Shift => draw / 4.0,
                Role::Moments => draw / 4.0 + (index / columns) as f32,
            }
        };
        (0..rows * columns).map(&mut value).collect()
    })
}

/// A different white noise in each ear.
pub fn noise(seconds: f64) -> Audio {
    let mut generator = Key::new(0).generator();
    let frames = (0..(seconds * 48e3) as usize)
        .map(|_| Frame::new(generator.random_range(-1.0..1.0), generator.random_range(-1.0..1.0)));
    Audio { rate: 48_000, frames: frames.collect() }
}

/// How far two maps' logarithms differ, as a share of how far the second's vary. Both are RMS.
pub fn disagreement(ours: &[f32], theirs: &[f32]) -> f32 {
    assert_eq!(ours.len(), theirs.len());
    let mean = theirs.iter().map(|p| p.ln()).sum::<f32>() / theirs.len() as f32;
    let differences: f32 = ours.iter().zip(theirs).map(|(ours, theirs)| (ours / theirs).ln().powi(2)).sum();
    (differences / theirs.iter().map(|p| (p.ln() - mean).powi(2)).sum::<f32>()).sqrt()
}
