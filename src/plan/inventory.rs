//! What an experiment's stimuli are made of, taken over all of them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Signal, Step};
use crate::acoustics::Room;
use crate::quantity::{Dimension, Quantity, same};
use crate::signal::{seconds, spl};

/// Simulated rooms that are told apart. A world may have a new one in every trial.
const MOST_ROOMS: usize = 5;

#[derive(Debug, Default)]
pub struct Inventory {
    /// The names of the steps.
    pub steps: BTreeSet<&'static str>,
    /// The corpora and files.
    pub recordings: BTreeSet<String>,
    pub ears: BTreeSet<String>,
    pub simulated_rooms: BTreeSet<String>,
    pub measured_rooms: BTreeSet<String>,
    /// The least and the greatest of each quantity, by its step and its own name.
    spans: BTreeMap<(&'static str, &'static str), [Quantity; 2]>,
}

fn note(names: &mut BTreeSet<String>, name: &str) {
    if !names.contains(name) {
        names.insert(name.into());
    }
}

impl Inventory {
    pub fn add(&mut self, signal: &Signal) {
        signal.walk(&mut |part| self.add_step(part.step()));
    }

    fn add_step(&mut self, step: &Step) {
        use Dimension::*;
        self.steps.insert(step.name());
        let lasting = |length: usize| ("duration", Time.of(seconds(length as i64)));
        let quantities: &[_] = match step {
            Step::Click { pressure } | Step::Level { pressure, .. } => &[("level", Level.of(spl(*pressure)))],
            Step::Tone { tone, length } => &[
                ("frequency", Frequency.of(tone.frequency)),
                lasting(*length),
                ("level", Level.of(spl(tone.pressure))),
            ],
            Step::Noise(noise) => &[
                ("frequency", Frequency.of(noise.band.0)),
                ("frequency", Frequency.of(noise.band.1)),
                lasting(noise.length),
                ("level", Level.of(spl(noise.pressure))),
            ],
            Step::Ramp { rise, fall, .. } => &[("duration", Time.of(*rise)), ("duration", Time.of(*fall))],
            Step::Mix { snr, .. } => &[("ratio", Gain.of(*snr))],
            Step::Excerpt { length, .. } => &[lasting(*length)],
            Step::Delay(_, [left, right]) if left != right => &[("difference", Time.of(left - right))],
            Step::Gain(_, [left, right]) if left != right && left * right > 0.0 => {
                &[("difference", Gain.of(20.0 * (right / left).log10()))]
            }
            Step::Recording(own) => {
                return note(&mut self.recordings, own.corpus.as_ref().unwrap_or(&own.name));
            }
            Step::Spatialise(_, placement) => {
                match placement.room() {
                    Room::Measured(room) => note(&mut self.measured_rooms, &room.name),
                    room => {
                        note(&mut self.ears, &placement.ears().name);
                        if self.simulated_rooms.len() < MOST_ROOMS {
                            self.simulated_rooms.insert(if *room == Room::FreeField {
                                "a free field".into()
                            } else {
                                room.to_string()
                            });
                        }
                    }
                }
                let place = placement.place();
                &[
                    ("azimuth", Angle.of(place.direction.azimuth)),
                    ("elevation", Angle.of(place.direction.elevation)),
                    ("distance", Length.of(place.distance)),
                ]
            }
            _ => &[],
        };
        for &(name, quantity) in quantities {
            let [least, most] = self.spans.entry((step.name(), name)).or_insert([quantity; 2]);
            (least.value, most.value) = (least.value.min(quantity.value), most.value.max(quantity.value));
        }
    }

    /// Such as `5 ms`, or `1 ms to 5 ms`.
    pub fn span(&self, step: &str, name: &str) -> Option<String> {
        let (_, [least, most]) = self.spans.iter().find(|(key, _)| key.0 == step && key.1 == name)?;
        Some(if same(least.value, most.value) {
            format!("{least:.3}")
        } else {
            format!("{least:.3} to {most:.3}")
        })
    }

    /// Whether there may be more than [`Self::simulated_rooms`] holds.
    pub fn has_many_rooms(&self) -> bool {
        self.simulated_rooms.len() == MOST_ROOMS
    }

    /// The corpora, files, ears and measured rooms.
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        self.recordings.iter().chain(&self.ears).chain(&self.measured_rooms)
    }
}
