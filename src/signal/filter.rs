//! Causal Butterworth filters, by the bilinear transform.

use std::f64::consts::PI;

use num_complex::Complex64;
use serde::Serialize;

use super::{Frame, RATE};

/// Which frequencies pass, in Hz. Each edge is 3 dB down.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Pass {
    Low(f64),
    High(f64),
    Band(f64, f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Butterworth {
    pub pass: Pass,
    /// Each skirt falls by 6 dB per octave for each order.
    pub order: usize,
}

/// `(b₀ + b₁z⁻¹ + b₂z⁻²) / (1 + a₁z⁻¹ + a₂z⁻²)`, and the magnitude of its slower pole.
struct Biquad {
    b: [f64; 3],
    a: [f64; 2],
    radius: f64,
}

impl Biquad {
    /// The digital form of `(n₂s² + n₁s + n₀) / ((s - p)(s - q))`.
    fn new([n2, n1, n0]: [f64; 3], p: Complex64, q: Complex64) -> Self {
        let scale = ((1.0 - p) * (1.0 - q)).re;
        let (p, q) = ((1.0 + p) / (1.0 - p), (1.0 + q) / (1.0 - q));
        Self {
            b: [n2 + n1 + n0, 2.0 * (n0 - n2), n2 - n1 + n0].map(|b| b / scale),
            a: [-(p + q).re, (p * q).re],
            radius: p.norm().max(q.norm()),
        }
    }
}

impl Butterworth {
    fn sections(&self) -> Vec<Biquad> {
        let warp = |hz: f64| (PI * hz / f64::from(RATE)).tan();
        // A first-order section is a biquad whose second pole cancels a zero at s = -1.
        let spare = Complex64::new(-1.0, 0.0);
        let mut sections = Vec::new();
        for k in 0..self.order.div_ceil(2) {
            let pole = Complex64::cis(PI * (0.5 + (k as f64 + 0.5) / self.order as f64));
            let real = 2 * k + 1 == self.order;
            match self.pass {
                Pass::Low(edge) | Pass::High(edge) => {
                    let w = warp(edge);
                    let zeros = match (self.pass, real) {
                        (Pass::Low(_), true) => [0.0, w, w],
                        (Pass::Low(_), false) => [0.0, 0.0, w * w],
                        (_, true) => [1.0, 1.0, 0.0],
                        (_, false) => [1.0, 0.0, 0.0],
                    };
                    sections.push(Biquad::new(zeros, pole * w, if real { spare } else { pole.conj() * w }));
                }
                Pass::Band(low, high) => {
                    let width = warp(high) - warp(low);
                    let centre = pole * width / 2.0;
                    let spread = (centre * centre - warp(low) * warp(high)).sqrt();
                    let (p, q) = (centre + spread, centre - spread);
                    let pairs = if real { vec![(p, q)] } else { vec![(p, p.conj()), (q, q.conj())] };
                    sections.extend(pairs.into_iter().map(|(p, q)| Biquad::new([0.0, width, 0.0], p, q)));
                }
            }
        }
        sections
    }

    /// Samples until the slowest pole has decayed by 100 dB.
    pub fn ringing(&self) -> i64 {
        let radius = self.sections().iter().fold(0.5, |radius, section| section.radius.max(radius));
        (1e-5f64.ln() / radius.min(1.0 - 1e-12).ln()).ceil() as i64
    }

    pub fn apply(&self, frames: &mut [Frame]) {
        let mut sections: Vec<_> =
            self.sections().into_iter().map(|section| (section, [Complex64::ZERO; 2])).collect();
        for frame in frames {
            // The offset keeps a decaying state from becoming subnormal, which is slow.
            let mut x = Complex64::new(f64::from(frame.re) + 1e-100, f64::from(frame.im) + 1e-100);
            for (Biquad { b, a, .. }, state) in &mut sections {
                let y = b[0] * x + state[0];
                *state = [b[1] * x - a[0] * y + state[1], b[2] * x - a[1] * y];
                x = y;
            }
            *frame = Frame::new(x.re as f32, x.im as f32);
        }
    }
}
