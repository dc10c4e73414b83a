//! The image sources of a box (Allen & Berkley 1979).

use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::direction::dot;
use super::{Ears, Place, REFERENCE_DISTANCE, Room, SPEED_OF_SOUND, Shoebox};
use crate::compute::vectorised;
use crate::digest::Digest;
use crate::key::Key;
use crate::signal::RATE;

/// Images with this many bounces or more are jittered.
const LATE: u32 = 5;

/// One path from the source to the head.
#[derive(Debug, Clone, Copy)]
pub(super) struct Image {
    /// In samples from the moment of emission.
    pub arrival: f64,
    /// Amplitude in each band, after walls and distance.
    pub gains: [f32; 6],
    /// The nearest measured direction.
    pub direction: u16,
    /// Whether the arrival has been moved at random by far more than a sample.
    pub jittered: bool,
    /// From 0 to 3: its side of the head along the room's other two axes.
    pub quadrant: u8,
}

/// An image's position along one axis, relative to the head.
struct Mirroring {
    offset: f64,
    bounces: u32,
    gains: [f32; 6],
}

impl Image {
    #[inline(always)]
    fn new(distance: f64, gains: [f32; 6], direction: usize, jittered: bool) -> Self {
        let spreading = (REFERENCE_DISTANCE / distance) as f32;
        Self {
            arrival: distance * (f64::from(RATE) / SPEED_OF_SOUND),
            gains: gains.map(|gain| gain * spreading),
            direction: direction as u16,
            jittered,
            quadrant: 0,
        }
    }
}

/// Every image that arrives within the room's tail, in a fixed order. Those on each side of the head,
/// along the room's first axis, are filed by `add` in a collection that `start` makes.
pub(super) fn images<T: Send>(
    room: &Room,
    ears: &Ears,
    place: Place,
    start: impl Fn() -> T + Sync,
    add: impl Fn(&mut T, Image) + Sync,
) -> Vec<T> {
    let Room::Shoebox(room) = room else {
        let mut only = start();
        add(&mut only, Image::new(place.distance, [1.0; 6], ears.nearest(place.direction.vector()), false));
        return vec![only];
    };
    let radius = room.tail * SPEED_OF_SOUND;
    let bearing = room.bearing(place.direction);
    let [xs, ys, zs] = [0, 1, 2]
        .map(|axis| mirrorings(room, axis, room.head[axis] + place.distance * bearing[axis], radius));
    let (sin, cos) = room.heading.to_radians().sin_cos();
    let roughly_nearest = ears.roughly_nearest();
    // A place in a room always has the same response.
    let key = Key::new(0).child(Digest::of(&(room, place)).bytes());

    let half = |beyond: bool| {
        let mut images = start();
        vectorised(
            #[inline(always)]
            || {
                for (slab, x) in xs.iter().enumerate().filter(|(_, x)| (x.offset > 0.0) == beyond) {
                    let mut generator = key.nth(slab).generator();
                    for y in &ys {
                        let spare = radius * radius - x.offset * x.offset - y.offset * y.offset;
                        let (ahead, across) =
                            (cos * x.offset - sin * y.offset, sin * x.offset + cos * y.offset);
                        let walls = product(x.gains, y.gains);
                        for z in zs.iter().take_while(|z| z.offset * z.offset <= spare) {
                            let (vector, gains) = ([ahead, across, z.offset], product(walls, z.gains));
                            if inaudible(gains) {
                                continue;
                            }
                            let distance = dot(vector, vector).sqrt();
                            let image = if room.jitter && x.bounces + y.bounces + z.bounces >= LATE {
                                let stretch = 1.0 + 0.01 * generator.sample::<f64, _>(StandardNormal);
                                Image::new(distance * stretch, gains, roughly_nearest(vector), true)
                            } else {
                                Image::new(
                                    distance,
                                    gains,
                                    ears.nearest(vector.map(|part| part / distance)),
                                    false,
                                )
                            };
                            let quadrant = 2 * u8::from(y.offset > 0.0) + u8::from(z.offset > 0.0);
                            add(&mut images, Image { quadrant, ..image });
                        }
                    }
                }
            },
        );
        images
    };
    [false, true].into_par_iter().map(half).collect()
}

#[inline(always)]
fn product(first: [f32; 6], second: [f32; 6]) -> [f32; 6] {
    std::array::from_fn(|band| first[band] * second[band])
}

/// Below single precision in every band, even if ten million such images added up.
fn inaudible(gains: [f32; 6]) -> bool {
    gains.iter().all(|&gain| gain < 1e-11)
}

/// The source and its mirror images along one axis, nearest first.
fn mirrorings(room: &Shoebox, axis: usize, source: f64, radius: f64) -> Vec<Mirroring> {
    let side = room.size[axis];
    let (near, far) = (room.surfaces[2 * axis].0, room.surfaces[2 * axis + 1].0);
    let most = (radius / (2.0 * side)) as i32 + 1;
    let mut found = Vec::new();
    for n in -most..=most {
        for (position, near_hits) in [(source, n.abs()), (-source, (n - 1).abs())] {
            let offset = 2.0 * f64::from(n) * side + position - room.head[axis];
            let energy = |band: usize| (1.0 - near[band]).powi(near_hits) * (1.0 - far[band]).powi(n.abs());
            // The floor keeps products of three gains from becoming subnormal, which is slow.
            let gains =
                std::array::from_fn(
                    |band| if energy(band) < 1e-22 { 0.0 } else { energy(band).sqrt() as f32 },
                );
            if offset.abs() <= radius && !inaudible(gains) {
                found.push(Mirroring { offset, bounces: (near_hits + n.abs()) as u32, gains });
            }
        }
    }
    found.sort_by(|a, b| a.offset.abs().total_cmp(&b.offset.abs()));
    found
}
