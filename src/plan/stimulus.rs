//! A sound as a listener is given it.

use std::ops::Range;

use super::Signal;
use crate::error::{Result, ensure};
use crate::signal::{samples, seconds};

/// In seconds.
pub const LONGEST_STIMULUS: f64 = 60.0;

/// Seconds of silence that a listener hears on each side of a stimulus.
const SILENCE: f64 = 0.05;

/// A binaural signal that is short enough to be heard whole.
#[derive(Debug, Clone)]
pub struct Stimulus {
    pub signal: Signal,
}

impl Stimulus {
    /// How much of a stimulus is heard, for reports.
    pub const WINDOW: &str = "the whole sound, with 50 ms of silence on each side";

    pub fn new(signal: Signal) -> Result<Self> {
        let stimulus = Self { signal };
        // A sound of the longest duration may still ring and echo.
        ensure!(
            stimulus.seconds() <= LONGEST_STIMULUS + 11.0,
            "this stimulus lasts {:.1} s, and the limit is {LONGEST_STIMULUS} s",
            stimulus.seconds(),
            hint = "take part of it with `excerpt`"
        );
        Ok(stimulus)
    }

    /// From time zero, or from any ringing before it, to the last echo.
    pub fn sounding(&self) -> Range<i64> {
        let extent = self.signal.extent();
        extent.start.min(0)..extent.end
    }

    /// The samples that are heard by a network that needs at least `shortest` seconds.
    /// It starts at a fixed time, so that the sound's own timing decides where frames fall.
    pub fn window(&self, shortest: f64) -> Range<i64> {
        let (sounding, silence) = (self.sounding(), samples(SILENCE));
        let start = -silence * ((silence - sounding.start) as f64 / silence as f64).round() as i64;
        start..(sounding.end + silence).max(start + samples(shortest) + 1)
    }

    pub fn seconds(&self) -> f64 {
        let window = self.window(0.0);
        seconds(window.end - window.start)
    }
}
