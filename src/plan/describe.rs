//! The steps of the render graph, in words.

use std::fmt;

use super::{Signal, Step};
use crate::acoustics::{Place, Room};
use crate::digest::Digest;
use crate::quantity::Dimension::{Angle, Frequency, Gain, Length, Level, Time};
use crate::signal::filter::Pass;
use crate::signal::{seconds, spl};

impl Signal {
    /// A short name for some sounds, from their steps in words. Unlike a digest, it does not
    /// depend on rounding or on where files lie, and tokens of one noise share it.
    pub fn fingerprint<'a>(signals: impl IntoIterator<Item = &'a Self>) -> String {
        let mut words = Vec::new();
        for signal in signals {
            signal.walk(&mut |part| {
                words.push(match part.step() {
                    Step::Recording(recording) => recording.digest.to_string(),
                    step @ Step::Spatialise(_, placement) => format!("{step}, {}", placement.ears().name),
                    step => step.to_string(),
                })
            });
        }
        // The letter keeps a spreadsheet from reading it as a number.
        format!("s{:.8}", Digest::of(&words).to_string())
    }
}

impl Step {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Click { .. } => "click",
            Self::Tone { .. } => "tone",
            Self::Noise(_) => "noise",
            Self::Silence { .. } => "silence",
            Self::Recording(_) => "recording",
            Self::Sum(_) => "sum",
            Self::Gain(..) => "gain",
            Self::Ear { .. } => "ear",
            Self::Delay(..) => "delay",
            Self::Filter(..) => "filter",
            Self::Ramp { .. } => "ramp",
            Self::Phase { .. } => "phase",
            Self::Modulate { .. } => "modulate",
            Self::Reverse(_) => "reverse",
            Self::Level { .. } => "level",
            Self::Mix { .. } => "mix",
            Self::Excerpt { .. } => "excerpt",
            Self::Texture { .. } => "texture",
            Self::At(..) => "at",
            Self::Spatialise(..) => "spatialise",
            Self::Pooled(_) => "pool",
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = |pressure: f64| Level.of(spl(pressure));
        let lasting = |length: usize| Time.of(seconds(length as i64));
        let ears = |[left, right]: [String; 2]| {
            if left == right { left } else { format!("{left} left, {right} right") }
        };
        let place = |Place { direction, distance }: Place| {
            format!(
                "to azimuth {:.4}, elevation {:.4}, {:.3}",
                Angle.of(direction.azimuth),
                Angle.of(direction.elevation),
                Length.of(distance)
            )
        };
        let details = match self {
            Self::Click { pressure } | Self::Level { pressure, .. } => format!("{:.4}", level(*pressure)),
            Self::Tone { tone, length } => format!(
                "{:.5}, {:.4}, {:.4}",
                Frequency.of(tone.frequency),
                lasting(*length),
                level(tone.pressure)
            ),
            Self::Noise(noise) => format!(
                "{:.4} to {:.4}, {:.4}, {:.4}",
                Frequency.of(noise.band.0),
                Frequency.of(noise.band.1),
                lasting(noise.length),
                level(noise.pressure)
            ),
            Self::Silence { length } | Self::Excerpt { length, .. } | Self::Texture { length, .. } => {
                format!("{:.4}", lasting(*length))
            }
            Self::Recording(recording) => recording.name.clone(),
            Self::Gain(_, gains) => ears(gains.map(|gain| {
                if gain == 0.0 { "off".into() } else { format!("{:.3}", Gain.of(20.0 * gain.log10())) }
            })),
            Self::Delay(_, delays) => ears(delays.map(|delay| format!("{:.4}", Time.of(delay)))),
            Self::Filter(_, filter) => match filter.pass {
                Pass::Low(edge) => format!("below {:.4}", Frequency.of(edge)),
                Pass::High(edge) => format!("above {:.4}", Frequency.of(edge)),
                Pass::Band(low, high) => format!("{:.4} to {:.4}", Frequency.of(low), Frequency.of(high)),
            },
            Self::Ear { right, .. } => if *right { "right" } else { "left" }.into(),
            Self::Ramp { rise, fall, .. } if rise == fall => format!("{:.4}", Time.of(*rise)),
            Self::Ramp { rise, fall, .. } => format!("{:.4} on, {:.4} off", Time.of(*rise), Time.of(*fall)),
            Self::Phase { angle, band, .. } => format!(
                "{:.4} from {:.4} to {:.4}",
                Angle.of(angle.to_degrees()),
                Frequency.of(band.0),
                Frequency.of(band.1)
            ),
            Self::Mix { snr, .. } => format!("at {:.3}", Gain.of(*snr)),
            Self::At(_, at) => place(*at),
            Self::Spatialise(_, placement) => match placement.room() {
                Room::FreeField => format!("{}, in a free field", place(placement.place())),
                room => format!("{}, in {room}", place(placement.place())),
            },
            Self::Modulate { rate, depth, .. } => {
                format!("at {:.4} by {:.1}%", Frequency.of(*rate), 100.0 * depth)
            }
            Self::Sum(_) | Self::Reverse(_) | Self::Pooled(_) => return f.write_str(self.name()),
        };
        write!(f, "{} {details}", self.name())
    }
}
