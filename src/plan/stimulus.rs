//! A sound as a listener is given it.

use std::ops::Range;

use super::Signal;
use crate::error::{Result, ensure};
use crate::listener::Attention;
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
    pub fn window_in_words(attention: Attention) -> String {
        match attention {
            Attention::AtLeast(_) => "the whole sound, with 50 ms of silence on each side".into(),
            Attention::Exactly(only) => format!("{only} s that hold the whole sound"),
        }
    }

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

    /// The samples that a network hears. An error if it would not hear them all.
    pub fn window(&self, attention: Attention) -> Result<Range<i64>> {
        let (usual, sounding) = (self.with_silence(), self.sounding());
        match attention {
            Attention::AtLeast(shortest) => {
                Ok(usual.start..usual.end.max(usual.start + samples(shortest) + 1))
            }
            Attention::Exactly(only) => {
                ensure!(
                    sounding.end - sounding.start <= samples(only),
                    "this listener hears exactly {only} s, \
                     and the stimulus lasts {:.3} s with its delays and echoes",
                    seconds(sounding.end - sounding.start),
                    hint = "shorten the sound, or take part of it with `excerpt` after `render`"
                );
                let start = usual.start.max(sounding.end - samples(only));
                Ok(start..start + samples(only))
            }
        }
    }

    /// It starts at a fixed time, so that the sound's own timing decides where frames fall.
    pub fn with_silence(&self) -> Range<i64> {
        let (sounding, silence) = (self.sounding(), samples(SILENCE));
        -silence * ((silence - sounding.start) as f64 / silence as f64).round() as i64..sounding.end + silence
    }

    pub fn seconds(&self) -> f64 {
        let window = self.with_silence();
        seconds(window.end - window.start)
    }
}
