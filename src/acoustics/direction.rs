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

    /// The direction with this angle from the median plane, and this angle round the axis through the ears.
    pub fn interaural(lateral: f64, polar: f64) -> Self {
        let (lateral, polar) = (lateral.to_radians(), polar.to_radians());
        Self::along([lateral.cos() * polar.cos(), -lateral.sin(), lateral.cos() * polar.sin()])
    }

    /// Of a vector of any length.
    pub fn along([x, y, z]: [f64; 3]) -> Self {
        Self::new(tidy((-y).atan2(x)), tidy(z.atan2(x.hypot(y))))
    }

    /// The angle from the median plane, positive to the right.
    pub fn lateral(self) -> f64 {
        tidy((-self.vector()[1]).asin())
    }

    /// The angle round the axis through the ears, from -90 to 270: 0 is ahead, 90 above and 180 behind.
    pub fn polar(self) -> f64 {
        let [x, _, z] = self.vector();
        (tidy(z.atan2(x)) + 90.0).rem_euclid(360.0) - 90.0
    }

    /// The great-circle angle, in degrees.
    pub fn angle_to(self, other: Self) -> f64 {
        let (a, b) = (self.vector(), other.vector());
        // Unlike the arc cosine of the dot product, this is exact for equal directions.
        let chord = [0, 1, 2].map(|axis| a[axis] - b[axis]);
        2.0 * (dot(chord, chord).sqrt() / 2.0).min(1.0).asin().to_degrees()
    }
}

/// An angle in degrees, without the rounding that would keep 30 from being 30.
fn tidy(radians: f64) -> f64 {
    (radians.to_degrees() * 1e9).round() / 1e9 + 0.0
}

pub(super) fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
