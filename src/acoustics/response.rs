//! Binaural room impulse responses: each image's head response, summed.
//!
//! Images are added in the time domain, into one buffer for each absorption band, as a matrix
//! product of their gains with their head responses. The bands are then filtered once and summed.

use std::f64::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::images::{Image, images};
use super::{BANDS, Ears, Place, Room, SPEED_OF_SOUND};
use crate::error::Result;
use crate::product::{Product, strided};
use crate::signal::delay::sinc;
use crate::signal::filter::{Butterworth, Pass};
use crate::signal::{self, Frame, RATE, SILENT, fft};

/// Taps on each side of an image's fractional delay.
const REACH: usize = 10;

/// Images that arrive within this many samples share one product.
const SLOT: usize = 32;

/// Samples in one parallel task. Fixed, so that sums do not depend on the number of threads.
const TASK: usize = 32 * SLOT;

/// Frames of the head responses that are summed in one pass. That strip of the table stays in cache.
const STRIP: usize = 32;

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
        ears.admit(place.direction)?;
        Ok(Self { room, ears, place })
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    pub fn place(&self) -> Place {
        self.place
    }

    /// Seconds until the direct sound reaches the head.
    pub fn travel(&self) -> f64 {
        self.place.distance / SPEED_OF_SOUND
    }

    /// Samples in the response.
    pub fn length(&self) -> usize {
        match &*self.room {
            Room::FreeField => {
                (signal::samples(self.travel()) + HIGH_PASS.ringing()) as usize + self.ears.taps
            }
            Room::Shoebox(room) => signal::samples(room.tail) as usize,
        }
    }

    /// The response from the moment of emission, at the rendering rate.
    pub fn response(&self) -> Vec<Frame> {
        let length = self.length();
        let tasks = length.div_ceil(TASK);
        let slabs = images(&self.room, &self.ears, self.place, |by_task: &mut Vec<Vec<Image>>, image| {
            by_task.resize_with(tasks, Vec::new);
            by_task.get_mut(first_tap(&image) / TASK).into_iter().for_each(|images| images.push(image));
        });
        let table = Table::new(&self.ears);
        let part = |task: usize| table.sum(slabs.iter().filter_map(|by_task| by_task.get(task)).flatten());
        let parts: Vec<_> = (0..tasks).into_par_iter().with_max_len(1).map(part).collect();

        let padded = fft::quick_length(length + table.width + SLOT + WALL_RINGING);
        let spectra: Vec<Vec<Frame>> = (0..BANDS.len())
            .into_par_iter()
            .map(|band| {
                let mut frames = vec![SILENT; padded];
                for (task, part) in parts.iter().enumerate() {
                    let row = part.chunks(table.part_length()).nth(band).unwrap_or_default();
                    frames[task * TASK..].iter_mut().zip(row).for_each(|(sum, frame)| *sum += frame);
                }
                fft::forward(&mut frames);
                frames
            })
            .collect();
        let mut response = blend(spectra);
        fft::inverse(&mut response);
        response.truncate(length);
        response.shrink_to_fit();
        HIGH_PASS.apply(&mut response);
        response
    }
}

/// The sample at which an image's delay filter starts.
fn first_tap(image: &Image) -> usize {
    // Rounding only changes a jitter of ten samples or more by under one.
    let arrival = if image.jittered { image.arrival + 0.5 } else { image.arrival };
    (arrival as usize).saturating_sub(REACH)
}

/// Peterson's (1986) low-passed impulse, centred `fraction` of a sample after its middle tap.
fn delay_filter(fraction: f64) -> impl Iterator<Item = f32> {
    (0..=2 * REACH).map(move |tap| {
        let x = tap as f64 - REACH as f64 - fraction;
        (0.45 * (1.0 + (PI * x / REACH as f64).cos()) * sinc(0.9 * x)) as f32
    })
}

/// Interpolates the bands' spectra linearly in frequency, and scales for the inverse transform.
fn blend(mut spectra: Vec<Vec<Frame>>) -> Vec<Frame> {
    let mut blended = spectra.pop().expect("there are bands");
    let length = blended.len();
    let step = f64::from(RATE) / length as f64;
    for bin in 0..(BANDS[5] / step).ceil() as usize {
        let frequency = (bin as f64 * step).max(BANDS[0]);
        let below = BANDS.partition_point(|&band| band <= frequency).min(5) - 1;
        let share = ((frequency - BANDS[below]) / (BANDS[below + 1] - BANDS[below])) as f32;
        for bin in std::iter::once(bin).chain((bin > 0).then_some(length - bin)) {
            let above = spectra.get(below + 1).unwrap_or(&blended)[bin];
            blended[bin] = spectra[below][bin] * (1.0 - share) + above * share;
        }
    }
    blended.iter_mut().for_each(|bin| *bin /= length as f32);
    blended
}

/// Two rows for each direction: its response, and that through the whole-sample delay filter.
/// Silence lies before and after each, so that reading from an earlier offset delays it.
struct Table<'a> {
    frames: &'a [Frame],
    /// Frames that one slot's images can reach.
    width: usize,
}

impl<'a> Table<'a> {
    const LEAD: usize = SLOT + 2 * REACH;

    fn new(ears: &'a Ears) -> Self {
        let width = (Self::LEAD + ears.taps).next_multiple_of(STRIP);
        let frames = ears.table.get_or_init(|| {
            let count = ears.directions();
            let mut frames = vec![SILENT; 2 * count * width + Self::LEAD];
            for (direction, response) in ears.responses.chunks(ears.taps).enumerate() {
                frames[Self::LEAD + direction * width..][..ears.taps].copy_from_slice(response);
                for (tap, weight) in delay_filter(0.0).enumerate() {
                    let row = &mut frames[Self::LEAD + (count + direction) * width + tap..];
                    row.iter_mut().zip(response).for_each(|(sum, frame)| *sum += frame * weight);
                }
            }
            frames
        });
        Self { frames, width }
    }

    fn part_length(&self) -> usize {
        TASK + self.width
    }

    /// The sum of one task's images, band after band. Empty if there are none.
    fn sum<'i>(&self, images: impl Iterator<Item = &'i Image>) -> Vec<Frame> {
        let filtered = (self.frames.len() - Self::LEAD) / 2;
        // For each slot, its taps' gains and where their rows of the table start.
        let mut slots = vec![(Vec::<[f32; 6]>::new(), Vec::new()); TASK / SLOT];
        for image in images {
            let (gains, rows) = &mut slots[first_tap(image) % TASK / SLOT];
            let row = Self::LEAD + usize::from(image.direction) * self.width - first_tap(image) % SLOT;
            if image.jittered {
                gains.push(image.gains);
                rows.push(2 * (filtered + row));
            } else {
                gains.extend(
                    delay_filter(image.arrival.fract()).map(|weight| image.gains.map(|gain| gain * weight)),
                );
                rows.extend((0..=2 * REACH).map(|tap| 2 * (row - tap)));
            }
        }
        let most = slots.iter().map(|(gains, _)| gains.len()).max().unwrap_or(0);
        if most == 0 {
            return Vec::new();
        }
        let mut bands = vec![SILENT; BANDS.len() * self.part_length()];
        let (left_rows, left_steps) = (strided(BANDS.len(), 1), strided(most, BANDS.len()));
        let out_rows = strided(BANDS.len(), 2 * self.part_length());
        // A few images do not fill the cache, and are quicker in one pass.
        let strip = if most < SLOT { self.width } else { STRIP };
        for start in (0..self.width).step_by(strip) {
            for (slot, (gains, rows)) in slots.iter().enumerate() {
                let right = bytemuck::cast_slice(&self.frames[start..]);
                Product {
                    left: gains.as_flattened(),
                    left_rows: &left_rows,
                    left_steps: &left_steps[..rows.len()],
                    right,
                    right_steps: rows,
                    width: 2 * strip,
                }
                .add_to(bytemuck::cast_slice_mut(&mut bands[slot * SLOT + start..]), &out_rows);
            }
        }
        bands
    }
}
