//! Binaural room impulse responses: each image's head response, summed.
//!
//! Images are added in the time domain, into one buffer for each absorption band.
//! The bands are then filtered once and summed.

use std::sync::Arc;

use serde::Serialize;

use super::table::SLOWER;
use super::{BANDS, Ears, Place, Room, SPEED_OF_SOUND};
use super::{REFERENCE_DISTANCE, head_response, sum};
use crate::error::{Result, ensure};
use crate::signal::filter::{Butterworth, Pass};
use crate::signal::{self, Frame, RATE, fft};

/// Samples allowed for the ringing of the wall filters.
const WALL_RINGING: usize = 1024;

/// Removes the offset that builds up because every image has the same sign.
const HIGH_PASS: Butterworth = Butterworth { pass: Pass::High(110.25), order: 2 };

/// A source in a room, heard by a pair of ears.
#[derive(Debug, Clone, Serialize)]
pub struct Placement {
    room: Arc<Room>,
    ears: Arc<Ears>,
    place: Place,
}

impl Placement {
    pub fn new(room: Arc<Room>, ears: Arc<Ears>, place: Place) -> Result<Self> {
        room.admit(place)?;
        if let Room::Measured(room) = &*room {
            ensure!(
                Arc::ptr_eq(&ears, &Ears::kemar()),
                "{} was measured through a head of its own, so it cannot be heard with other ears",
                room.name
            );
        } else {
            ears.admit(place.direction, *room != Room::FreeField)?;
        }
        Ok(Self { room, ears, place })
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    pub fn ears(&self) -> &Ears {
        &self.ears
    }

    pub fn place(&self) -> Place {
        self.place
    }

    /// Seconds until the direct sound reaches the head. A measured response keeps its own time.
    pub fn travel(&self) -> f64 {
        if let Room::Measured(_) = *self.room { 0.0 } else { self.place.distance / SPEED_OF_SOUND }
    }

    /// Samples in the response.
    pub fn length(&self) -> usize {
        match &*self.room {
            Room::FreeField => {
                (signal::samples(self.travel()) + HIGH_PASS.ringing()) as usize + self.ears.taps()
            }
            Room::Shoebox(room) => signal::samples(room.tail) as usize,
            Room::Measured(room) => {
                room.loudspeaker(self.place.direction).map_or(1, |response| response.length())
            }
        }
    }

    /// The response from the moment of emission, at the rendering rate.
    pub fn response(&self) -> Vec<Frame> {
        let direct = |correcting| {
            self.ears
                .only(self.place.direction, correcting)
                .map(|ears| self.simulate(&Room::FreeField, &ears))
        };
        match &*self.room {
            Room::Measured(room) => room.response(self.place.direction),
            Room::FreeField if self.ears.holds_a_room() => {
                let (response, travel) =
                    (self.ears.toward(self.place.direction.vector()), self.travel() * f64::from(RATE));
                let spreading = (REFERENCE_DISTANCE / self.place.distance) as f32;
                head_response::delayed(&response, [travel; 2], self.length())
                    .iter()
                    .map(|frame| frame * spreading)
                    .collect()
            }
            Room::FreeField => direct(false).unwrap_or_default(),
            room @ Room::Shoebox(_) => {
                let mut response = self.simulate(room, &self.ears);
                response
                    .iter_mut()
                    .zip(direct(true).unwrap_or_default())
                    .for_each(|(frame, change)| *frame += change);
                response
            }
        }
    }

    fn simulate(&self, room: &Room, ears: &Ears) -> Vec<Frame> {
        let length = self.length();
        let reach = ears.tables().iter().fold(0, |reach, table| reach.max(table.width * table.spacing));
        let padded = SLOWER * fft::quick_length((length + reach + WALL_RINGING).div_ceil(SLOWER));
        let mut response = blend(sum::spectra(room, ears, self.place, length, padded));
        fft::inverse(&mut response);
        response.truncate(length);
        response.shrink_to_fit();
        HIGH_PASS.apply(&mut response);
        response
    }
}

/// Interpolates the bands' spectra linearly in frequency, and scales for the inverse transform.
/// The lower bands' spectra are shorter, but have the same step.
fn blend(mut spectra: Vec<Vec<Frame>>) -> Vec<Frame> {
    let mut blended = spectra.pop().expect("there are bands");
    let length = blended.len();
    let step = f64::from(RATE) / length as f64;
    for bin in 0..(BANDS[5] / step).ceil() as usize {
        let frequency = (bin as f64 * step).max(BANDS[0]);
        let below = BANDS.partition_point(|&band| band <= frequency).min(5) - 1;
        let share = ((frequency - BANDS[below]) / (BANDS[below + 1] - BANDS[below])) as f32;
        for negative in [false, true].into_iter().take(1 + bin.min(1)) {
            let at = |spectrum: &[Frame]| if negative { spectrum.len() - bin } else { bin };
            let [lower, upper] = [&spectra[below], spectra.get(below + 1).unwrap_or(&blended)]
                .map(|spectrum| spectrum[at(spectrum)]);
            let place = at(&blended);
            blended[place] = lower * (1.0 - share) + upper * share;
        }
    }
    let scale = (length as f32).recip();
    blended.iter_mut().for_each(|bin| *bin *= scale);
    blended
}
