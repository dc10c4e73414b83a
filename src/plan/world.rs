//! What the ears receive from one draw of a world.

use std::sync::Arc;

use super::graph::{Signal, Step};
use crate::acoustics::{Direction, Ears, Room};
use crate::error::{Result, ensure};
use crate::key::Key;
use crate::listener::Truth;
use crate::signal::samples;

/// Seconds of a pooled background beyond those that one example hears.
pub const BACKGROUND_SLACK: f64 = 0.4;

/// A scene, with the room and ears that it is heard through.
pub struct Staged {
    pub scene: Signal,
    pub room: Arc<Room>,
    pub ears: Arc<Ears>,
}

/// One training example.
pub struct Example {
    pub audio: Signal,
    pub truth: Truth,
}

impl Staged {
    /// A stretch of what reaches the ears, taken where the sources have energy.
    /// It may begin up to `lead` seconds before they do, so that onsets are heard too.
    fn excerpt(&self, duration: f64, lead: f64, key: Key) -> Result<Signal> {
        let input = self.scene.heard_in(&self.room, &self.ears)?;
        Signal::new(Step::Excerpt {
            input,
            length: samples(duration) as usize,
            lead: samples(lead) as usize,
            key,
        })
    }

    pub fn source(&self, duration: f64, key: Key) -> Result<Signal> {
        self.excerpt(duration, duration / 2.0, key)
    }

    pub fn background(&self, duration: f64, key: Key) -> Result<Signal> {
        self.excerpt(duration, 0.0, key)
    }

    /// A background from which many examples of this duration each take a stretch.
    pub fn pooled_background(&self, duration: f64, key: Key) -> Result<Signal> {
        Signal::new(Step::Pooled(self.background(duration + BACKGROUND_SLACK, key)?))
    }
}

impl Signal {
    /// The one direction that a scene's sound comes from.
    pub fn direction(&self) -> Result<Direction> {
        let places = self.places();
        ensure!(
            !places.is_empty() && places.iter().all(|place| place.direction == places[0].direction),
            "this scene has no single direction: it has {} sources",
            places.len()
        );
        Ok(places[0].direction)
    }
}

/// `source` with a stretch of `background` that lies `snr` dB below it.
pub fn in_background(source: Signal, background: Signal, snr: f64, key: Key) -> Result<Signal> {
    let length = samples(source.duration()) as usize;
    let noise = Signal::new(Step::Excerpt { input: background, length, lead: 0, key })?;
    Signal::new(Step::Mix { target: source, noise, snr })
}
