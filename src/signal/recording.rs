//! Recorded sounds, decoded at the rendering rate.

use serde::Serialize;

use super::{Frame, diotic, energy, file};
use crate::digest::Digest;
use crate::error::Result;

/// Samples in one block of an energy profile: 10 ms.
pub const BLOCK: usize = 441;

#[derive(Debug, Serialize)]
pub struct Recording {
    #[serde(skip)]
    pub name: String,
    /// What its corpus is called, if it is from one.
    #[serde(skip)]
    pub corpus: Option<String>,
    /// Of the file's contents.
    pub digest: Digest,
    /// 1 if the channels were mixed down, else as in the file.
    pub channels: usize,
    /// Interleaved. Mono is stored once, which halves the memory of a corpus.
    #[serde(skip)]
    samples: Vec<f32>,
    /// The energy in each [`BLOCK`].
    #[serde(skip)]
    pub profile: Vec<f64>,
}

impl Recording {
    /// Decodes a file, mixing stereo down to mono if `mono` is set.
    pub fn decode(name: &str, bytes: Vec<u8>, mono: bool) -> Result<Self> {
        let digest = Digest::of_bytes(&bytes);
        let decoded = file::decode(bytes).map_err(|error| error.within(name))?;
        let channels = if mono { 1 } else { decoded.channels };
        let mut frames = file::resample(decoded);
        if channels == 1 {
            frames.iter_mut().for_each(|frame| *frame = diotic((frame.re + frame.im) / 2.0));
        }
        let profile = frames.chunks(BLOCK).map(energy).collect();
        let samples = if channels == 1 {
            frames.iter().map(|frame| frame.re).collect()
        } else {
            bytemuck::cast_vec(frames)
        };
        Ok(Self { name: name.into(), corpus: None, digest, channels, samples, profile })
    }

    pub fn of_corpus(self, name: &str) -> Self {
        Self { corpus: Some(format!("the corpus {name}")), ..self }
    }

    pub fn length(&self) -> usize {
        self.samples.len() / self.channels
    }

    pub fn rms(&self) -> f64 {
        (self.profile.iter().sum::<f64>() / self.length() as f64).sqrt()
    }

    pub fn frames_from(&self, start: usize) -> impl Iterator<Item = Frame> {
        self.samples[start * self.channels..]
            .chunks_exact(self.channels)
            .map(|frame| Frame::new(frame[0], frame[frame.len() - 1]))
    }
}
