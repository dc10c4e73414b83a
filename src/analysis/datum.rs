//! What can be a level of a key, or a cell in a file.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use crate::quantity::{Dimension, Quantity, same};

#[derive(Debug, Clone)]
pub enum Datum {
    Quantity(Quantity),
    Bool(bool),
    Label(Arc<str>),
    /// Azimuth and elevation, in degrees.
    Direction(f64, f64),
}

impl Datum {
    pub fn count(number: usize) -> Self {
        Self::Quantity(Dimension::Plain.of(number as f64))
    }

    /// The order of values of one kind, in which those that differ only by rounding are equal.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let numbers = |a: f64, b: f64| if same(a, b) { Ordering::Equal } else { a.total_cmp(&b) };
        match (self, other) {
            (Self::Quantity(a), Self::Quantity(b)) if a.dimension == b.dimension => {
                Some(numbers(a.value, b.value))
            }
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Label(a), Self::Label(b)) => Some(a.cmp(b)),
            (Self::Direction(a, x), Self::Direction(b, y)) => Some(numbers(*x, *y).then(numbers(*a, *b))),
            _ => None,
        }
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        self.order(other) == Some(Ordering::Equal)
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantity(quantity) => quantity.fmt(f),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Label(label) => f.write_str(label),
            Self::Direction(azimuth, elevation) => {
                write!(f, "({}, {})", Dimension::Angle.of(*azimuth), Dimension::Angle.of(*elevation))
            }
        }
    }
}
