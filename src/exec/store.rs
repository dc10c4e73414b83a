//! Sounds that are kept in memory. When it is full, the oldest goes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use crate::digest::Digest;
use crate::error::Result;
use crate::signal::Frame;

type Shared = Arc<Vec<Frame>>;

pub(super) struct Store {
    kept: Mutex<Kept>,
    most_bytes: usize,
    most_sounds: usize,
}

#[derive(Default)]
struct Kept {
    sounds: HashMap<Digest, Shared>,
    order: VecDeque<Digest>,
    bytes: usize,
}

impl Store {
    pub fn new(most_bytes: usize, most_sounds: usize) -> Self {
        Self { kept: Mutex::default(), most_bytes, most_sounds }
    }

    /// Two threads may both make the same thing; waiting instead could deadlock rayon.
    pub fn keep(&self, digest: Digest, make: impl FnOnce() -> Result<Vec<Frame>>) -> Result<Shared> {
        let lock = || self.kept.lock().expect("nothing panics under this lock");
        if let Some(sound) = lock().sounds.get(&digest) {
            return Ok(sound.clone());
        }
        let sound = Arc::new(make()?);
        let mut kept = lock();
        if kept.sounds.insert(digest, sound.clone()).is_none() {
            kept.order.push_back(digest);
            kept.bytes += size_of_val(&sound[..]);
        }
        while kept.bytes > self.most_bytes || kept.order.len() > self.most_sounds {
            let oldest = kept.order.pop_front().and_then(|oldest| kept.sounds.remove(&oldest));
            kept.bytes -= oldest.map_or(0, |oldest| size_of_val(&oldest[..]));
        }
        Ok(sound)
    }
}
