//! Directions, in the one convention that locx has.

use serde::{Deserialize, Serialize};

/// In degrees. Azimuth is positive to the listener's right, in (-180, 180]; elevation is positive up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    pub azimuth: f64,
    pub elevation: f64,
}

/// Where a source is, seen from the head. The distance is in metres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Place {
    pub direction: Direction,
    pub distance: f64,
}

/// The same angle in (-180, 180].
pub fn wrap(degrees: f64) -> f64 {
    if degrees > -180.0 && degrees <= 180.0 {
        degrees + 0.0
    } else {
        180.0 - (180.0 - degrees).rem_euclid(360.0)
    }
}

/// The frontal azimuth that has the same interaural cues.
pub fn fold(azimuth: f64) -> f64 {
    let azimuth = wrap(azimuth);
    if azimuth.abs() > 90.0 { 180f64.copysign(azimuth) - azimuth } else { azimuth }
}

impl Direction {
    pub fn new(azimuth: f64, elevation: f64) -> Self {
        Self { azimuth: wrap(azimuth), elevation }
    }

    /// The unit vector, with x ahead, y to the left and z up.
    pub fn vector(self) -> [f64; 3] {
        let (azimuth, elevation) = (self.azimuth.to_radians(), self.elevation.to_radians());
        [elevation.cos() * azimuth.cos(), -elevation.cos() * azimuth.sin(), elevation.sin()]
    }

    /// The great-circle angle, in degrees.
    pub fn angle_to(self, other: Self) -> f64 {
        let (a, b) = (self.vector(), other.vector());
        // Unlike the arc cosine of the dot product, this is exact for equal directions.
        let chord = [0, 1, 2].map(|axis| a[axis] - b[axis]);
        2.0 * (dot(chord, chord).sqrt() / 2.0).min(1.0).asin().to_degrees()
    }
}

pub(super) fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
