//! Rooms and what their surfaces are made of.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{Direction, MeasuredRoom, NEAREST_SOURCE, Place, SPEED_OF_SOUND};
use crate::error::{Result, ensure};

/// The frequencies in Hz at which absorption is tabulated.
pub const BANDS: [f64; 6] = [125.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0];

/// The most image sources that one response may have.
const MOST_IMAGES: f64 = 1e7;

/// The longest response, in seconds.
const LONGEST_TAIL: f64 = 10.0;

/// The share of energy that one bounce absorbs, in each of the [`BANDS`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Material(pub [f64; 6]);

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Room {
    FreeField,
    Shoebox(Box<Shoebox>),
    Measured(Arc<MeasuredRoom>),
}

impl fmt::Display for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FreeField => f.write_str("free_field"),
            Self::Shoebox(room) => write!(
                f,
                "a simulated room of {:.1} x {:.1} x {:.1} m",
                room.size[0], room.size[1], room.size[2]
            ),
            Self::Measured(room) => f.write_str(&room.name),
        }
    }
}

/// A box with one corner at the origin and the floor at z = 0. Lengths are in metres.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Shoebox {
    pub size: [f64; 3],
    /// At x = 0, x = X, y = 0 and y = Y, then floor and ceiling.
    pub surfaces: [Material; 6],
    pub head: [f64; 3],
    /// In degrees: 0 faces +x, and -90 faces +y.
    pub heading: f64,
    /// The length of a response, in seconds.
    pub tail: f64,
    /// Whether late images are moved by 1 %, to break up the flutter of a perfect box.
    pub jitter: bool,
}

impl Room {
    pub fn shoebox(room: Shoebox) -> Result<Self> {
        let Shoebox { size, head, tail, .. } = room;
        ensure!(
            size.iter().all(|&side| side >= 0.5),
            "each side of a room must be at least 0.5 m, and these are {size:?} m"
        );
        ensure!(
            (0..3).all(|axis| head[axis] > 0.0 && head[axis] < size[axis]),
            "the head at {head:?} m is outside the room of {size:?} m"
        );
        ensure!(
            (0.02..=LONGEST_TAIL).contains(&tail),
            "a room's tail must last from 20 ms to {LONGEST_TAIL} s, and \
             this one lasts {tail} s"
        );
        let room = Self::Shoebox(Box::new(room));
        ensure!(
            room.images() <= MOST_IMAGES,
            "this room has {:.0} million image sources within its tail, and the limit is {}",
            room.images() / 1e6,
            MOST_IMAGES / 1e6,
            hint = "shorten `tail`, or make the room larger"
        );
        Ok(room)
    }

    /// About how many images arrive within the tail.
    pub fn images(&self) -> f64 {
        match self {
            Self::FreeField | Self::Measured(_) => 1.0,
            Self::Shoebox(room) => {
                4.19 * (room.tail * SPEED_OF_SOUND).powi(3) / room.size.iter().product::<f64>()
            }
        }
    }

    /// The work of a response, in jittered images. One that keeps its exact time costs ten of those.
    pub fn effort(&self) -> f64 {
        match self {
            Self::Shoebox(room) if !room.jitter => 10.0 * self.images(),
            _ => self.images(),
        }
    }

    /// The distance from the head to the first surface in that direction.
    pub fn reach(&self, direction: Direction) -> f64 {
        let Self::Shoebox(room) = self else { return f64::INFINITY };
        let along = room.bearing(direction);
        let to_wall =
            |axis: usize| if along[axis] > 0.0 { room.size[axis] - room.head[axis] } else { room.head[axis] };
        (0..3).map(|axis| to_wall(axis) / along[axis].abs()).fold(f64::INFINITY, f64::min)
    }

    pub(super) fn admit(&self, place @ Place { direction, distance }: Place) -> Result<()> {
        if let Self::Measured(room) = self {
            return room.admit(place);
        }
        ensure!(
            distance >= NEAREST_SOURCE,
            "a source at {distance} m is too near: the head's responses \
             hold from {NEAREST_SOURCE} m outwards"
        );
        let reach = self.reach(direction);
        ensure!(
            distance < reach,
            "the source is outside the room: it is {distance} m away at azimuth {} deg \
             and elevation {} deg, where the room ends after {reach:.2} m",
            direction.azimuth,
            direction.elevation,
            hint = "move the head or the source, or make the room larger"
        );
        if let Self::Shoebox(room) = self {
            ensure!(
                distance / SPEED_OF_SOUND + 0.01 < room.tail,
                "sound from {distance} m away arrives too late for the room's tail of {} s",
                room.tail,
                hint = "lengthen `tail`"
            );
        }
        Ok(())
    }
}

impl Shoebox {
    /// A direction seen from the head, as a unit vector in the room's axes.
    pub(super) fn bearing(&self, direction: Direction) -> [f64; 3] {
        Direction::new(direction.azimuth + self.heading, direction.elevation).vector()
    }
}
