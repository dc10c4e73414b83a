//! The cochlea's filters, evenly spaced in ERB number (Glasberg & Moore 1990).

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::Cochlea;

/// In Hz: a filter's bandwidth is its centre plus this, over [`QUALITY`].
pub(super) const CORNER: f64 = 228.8455;
const QUALITY: f64 = 9.265;

/// Bandwidths from its centre at which a gammatone is 40 dB down, and 80 dB down.
const SKIRTS: [f64; 2] = [3.0, 10.0];

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filters {
    /// With zero phase, and squared gains that add up to one.
    #[default]
    HalfCosine,
    /// Causal, and of the fourth order.
    Gammatone,
}

pub struct Filter {
    kind: Filters,
    pub centre: f64,
    /// From one centre to the next, in ERB number.
    spacing: f64,
}

pub fn of(cochlea: &Cochlea) -> Vec<Filter> {
    let (low, high) = (erb_number(cochlea.band.0), erb_number(cochlea.band.1));
    let (first, gaps) = match cochlea.filters {
        Filters::HalfCosine => (1, cochlea.channels + 1),
        Filters::Gammatone => (0, (cochlea.channels - 1).max(1)),
    };
    let spacing = (high - low) / gaps as f64;
    let filter =
        |index| Filter { kind: cochlea.filters, centre: hertz(low + spacing * index as f64), spacing };
    (first..first + cochlea.channels).map(filter).collect()
}

impl Filter {
    fn bandwidth(&self) -> f64 {
        1.019 * (self.centre + CORNER) / QUALITY
    }

    /// The frequencies that it passes well, and those that it passes at all.
    pub fn bands(&self) -> [Range<f64>; 2] {
        SKIRTS.map(|skirt| match self.kind {
            Filters::HalfCosine => {
                hertz(erb_number(self.centre) - self.spacing)..hertz(erb_number(self.centre) + self.spacing)
            }
            Filters::Gammatone => {
                (self.centre - skirt * self.bandwidth()).max(0.0)..self.centre + skirt * self.bandwidth()
            }
        })
    }

    pub fn gain(&self, frequency: f64) -> Complex64 {
        let resonance = |frequency: f64| -> Complex64 {
            let pole = |centre: f64| Complex64::new(1.0, (frequency - centre) / self.bandwidth()).powi(-4);
            pole(self.centre) + pole(-self.centre)
        };
        match self.kind {
            Filters::HalfCosine => {
                (FRAC_PI_2 * (erb_number(frequency) - erb_number(self.centre)) / self.spacing).cos().into()
            }
            Filters::Gammatone => resonance(frequency) / resonance(self.centre).norm(),
        }
    }
}

fn erb_number(hertz: f64) -> f64 {
    QUALITY * (hertz / CORNER).ln_1p()
}

fn hertz(erb_number: f64) -> f64 {
    CORNER * (erb_number / QUALITY).exp_m1()
}
