//! Numbers with units. The set of dimensions is closed.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Plain,
    Time,
    Frequency,
    Angle,
    Length,
    Octaves,
    /// A change of level.
    Gain,
    /// A sound pressure level.
    Level,
}

/// A way to write quantities: `value = number · 10^exponent`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    pub symbol: &'static str,
    pub dimension: Dimension,
    exponent: i32,
}

/// A value in seconds, hertz, degrees, metres, octaves, dB or dB SPL.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    pub value: f64,
    pub dimension: Dimension,
}

const fn unit(symbol: &'static str, dimension: Dimension, exponent: i32) -> Unit {
    Unit { symbol, dimension, exponent }
}

/// Of each dimension, the unit that hints offer comes first.
pub const UNITS: [Unit; 17] = {
    use Dimension::*;
    [
        unit("", Plain, 0),
        unit("%", Plain, -2),
        unit("ms", Time, -3),
        unit("s", Time, 0),
        unit("us", Time, -6),
        unit("µs", Time, -6),
        unit("μs", Time, -6),
        unit("Hz", Frequency, 0),
        unit("kHz", Frequency, 3),
        unit("deg", Angle, 0),
        unit("°", Angle, 0),
        unit("º", Angle, 0),
        unit("m", Length, 0),
        unit("cm", Length, -2),
        unit("oct", Octaves, 0),
        unit("dB", Gain, 0),
        unit("dB SPL", Level, 0),
    ]
};

impl Unit {
    pub const PLAIN: Self = UNITS[0];

    pub fn named(symbol: &str) -> Option<Self> {
        UNITS.into_iter().find(|unit| unit.symbol == symbol)
    }

    pub fn quantity(self, number: f64) -> Quantity {
        Quantity { value: shift(number, self.exponent), dimension: self.dimension }
    }

    /// How many of this unit make `value`.
    pub fn number(self, value: f64) -> f64 {
        shift(value, -self.exponent)
    }

    /// `text`, followed by this unit as a script would write it.
    pub fn after(self, text: impl fmt::Display) -> String {
        if self.dimension == Dimension::Plain {
            format!("{text}{}", self.symbol)
        } else {
            format!("{text} {}", self.symbol)
        }
    }
}

/// Dividing by a power of ten rounds correctly, where multiplying by its inverse does not.
fn shift(number: f64, exponent: i32) -> f64 {
    if exponent < 0 { number / 10f64.powi(-exponent) } else { number * 10f64.powi(exponent) }
}

impl Dimension {
    /// The unit that hints offer and tables use. It never depends on the values.
    pub fn unit(self) -> Unit {
        UNITS.into_iter().find(|unit| unit.dimension == self).expect("each dimension has a unit")
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Plain => "a plain number",
            Self::Time => "a time",
            Self::Frequency => "a frequency",
            Self::Angle => "an angle",
            Self::Length => "a length",
            Self::Octaves => "a number of octaves",
            Self::Gain => "a gain in dB",
            Self::Level => "a level in dB SPL",
        }
    }

    /// The dimension of a difference between two of these.
    pub fn step(self) -> Self {
        if self == Self::Level { Self::Gain } else { self }
    }

    pub fn of(self, value: f64) -> Quantity {
        Quantity { value, dimension: self }
    }
}

/// Whether two numbers differ by no more than rounding, as `0.1 + 0.2` and `0.3` do.
pub fn same(a: f64, b: f64) -> bool {
    a == b || ((a - b).is_finite() && (a - b).abs() <= 1e-12 + 1e-10 * a.abs().max(b.abs()))
}

/// Rounds to this many significant digits.
pub fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse::<f64>().unwrap_or(number) + 0.0
}

impl Quantity {
    /// The unit that suits this value's size.
    pub fn unit(self) -> Unit {
        let size = self.value.abs() * (1.0 + 1e-10);
        let symbol = match self.dimension {
            Dimension::Time if size >= 1.0 => "s",
            Dimension::Time if size > 1e-12 && size < 1e-3 => "us",
            Dimension::Frequency if size >= 1000.0 => "kHz",
            other => other.unit().symbol,
        };
        Unit::named(symbol).expect("these are units")
    }
}

impl fmt::Display for Quantity {
    /// The precision, if given, counts significant digits.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = self.unit();
        let number = if same(self.value, 0.0) {
            0.0
        } else {
            significant(unit.number(self.value), f.precision().unwrap_or(10))
        };
        f.write_str(&unit.after(number))
    }
}
