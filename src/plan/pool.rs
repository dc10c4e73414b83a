//! The finite pools from which a training draws what is dear to render.

use rand::RngExt;

use crate::key::Key;

/// A training moves through a pool from its start to its end, and draws from the entries that lie
/// just ahead. So each entry is rendered about once, and memory does not grow with the pool.
#[derive(Debug, Clone, Copy)]
pub struct Pool {
    pub size: usize,
    /// How many entries are in use at once.
    open: usize,
    /// How many sounds are kept for each of those.
    parts: usize,
}

impl Pool {
    pub fn responses(size: usize) -> Self {
        Self { size, open: 1024, parts: 1 }
    }

    /// For scenes of several sources, each of which has a response.
    pub fn crowded(self) -> Self {
        Self { open: self.open / 2, parts: 8, ..self }
    }

    pub fn backgrounds(size: usize) -> Self {
        Self { size, open: 256, parts: 1 }
    }

    /// An entry for an example that lies this share of the way through its training.
    pub fn draw(&self, progress: f64, key: Key) -> usize {
        ((progress * self.size as f64) as usize + key.generator().random_range(0..self.open.min(self.size)))
            % self.size
    }

    /// How many sounds are worth keeping.
    pub fn kept(&self) -> usize {
        (self.open + self.open / 4) * self.parts
    }

    /// About how many entries so many examples render. The last ones meet the first entries again.
    pub fn rendered(&self, examples: usize) -> f64 {
        let entries = (self.size + if self.size > self.kept() { self.open / 2 } else { 0 }) as f64;
        entries * -(-(examples as f64) / entries).exp_m1()
    }
}
