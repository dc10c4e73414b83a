//! What expressions evaluate to. Sounds are recipes; no value holds samples of its own.

use std::fmt;
use std::sync::Arc;

use super::eval::Instance;
use super::scope::{Bound, Callable};
use super::template::{Fields, Template};
use crate::acoustics::{Direction, Ears, Material, Room};
use crate::analysis::{Axis, Datum, Estimate, Figure, Staircase, Table};
use crate::digest::Digest;
use crate::ear::Cochlea;
use crate::error::{Error, Result, ensure};
use crate::listener::{Layer, Method, Output};
use crate::plan::Signal;
use crate::quantity::{Dimension, Quantity};
use crate::signal::corpus::Corpus;

/// The most items in a list.
pub const LONGEST_LIST: usize = 100_000;

#[derive(Clone)]
pub enum Value {
    None,
    Bool(bool),
    Number(Quantity),
    /// A number and its standard error. Arithmetic drops the error.
    Estimate(f64, f64, Dimension),
    /// A result that could not be had, and why.
    Missing(&'static str),
    /// Both ends are included.
    Range(f64, f64, Dimension),
    Text(Arc<str>),
    Direction(Direction),
    List(Arc<[Value]>),
    Record(Arc<Fields<Value>>),
    Signal(Signal),
    Corpus(Arc<Corpus>),
    Material(Arc<Material>),
    Room(Arc<Room>),
    Ears(Arc<Ears>),
    Cochlea(Arc<Cochlea>),
    Layer(Arc<Layer>),
    Head(Output, Arc<[Direction]>),
    Template(Arc<Template<Value>>),
    Function(Arc<Callable<Value>>),
    Method(Method),
    /// One of a trial's `play` statements, by its place among them.
    Interval(usize),
    Staircase(Arc<Staircase>, Dimension),
    Experiment(Arc<Instance>),
    Figure(Arc<Figure>),
    /// In an analysis, a value for each combination of the keys that it depends on.
    Keyed(Arc<Keyed>),
}

pub struct Keyed {
    pub table: Table<Value>,
    /// A computed key on which alone the values depend, if there is one. Beside a table that was
    /// summarised `by` that key, they then have one row for each of its levels.
    pub via: Option<Arc<Axis>>,
}

impl Bound for Value {
    fn is_function(&self) -> bool {
        matches!(self, Self::Function(_))
    }
}

impl Value {
    pub fn number(value: f64, dimension: Dimension) -> Self {
        Self::Number(dimension.of(value))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Result<Self> {
        let items: Arc<[Self]> = items.into_iter().take(LONGEST_LIST + 1).collect();
        ensure!(items.len() <= LONGEST_LIST, "this list is longer than the limit of {LONGEST_LIST} items");
        Ok(Self::List(items))
    }

    /// A table as a value. One with no keys is simply its cell.
    pub fn keyed(table: Table<Self>) -> Self {
        match &table.cells[..] {
            [Some(only)] if table.grid.axes.is_empty() => only.clone(),
            _ => Self::Keyed(Arc::new(Keyed { table, via: None })),
        }
    }

    pub fn table(&self) -> std::borrow::Cow<'_, Table<Self>> {
        match self {
            Self::Keyed(keyed) => std::borrow::Cow::Borrowed(&keyed.table),
            single => std::borrow::Cow::Owned(Table::single(single.clone())),
        }
    }

    pub fn get<T: FromValue>(&self) -> Result<T> {
        T::from_value(self).ok_or_else(|| match self {
            Self::Missing(reason) => Error::new(format!("a value is missing here, because {reason}"))
                .hint("replace it with `|> otherwise(value)`, or leave it out with `|> drop_missing`"),
            _ => Error::new(format!("{self} cannot be used here")),
        })
    }

    /// A result that may be missing.
    pub fn found(value: Option<f64>, dimension: Dimension, reason: &'static str) -> Self {
        value.map_or(Self::Missing(reason), |value| Self::number(value, dimension))
    }

    /// The items of a list, or the whole numbers in a range.
    pub fn items(&self) -> Result<Arc<[Self]>> {
        match *self {
            Self::Range(from, to, _) => {
                ensure!(
                    from.fract() == 0.0 && to.fract() == 0.0,
                    "only whole numbers can be counted through, and this range is {self}",
                    hint = "use `steps(range, step)` or `uniform(low, high)`"
                );
                Self::list(
                    (from as i64..=to as i64).map(|count| Self::number(count as f64, Dimension::Plain)),
                )?
                .get()
            }
            _ => self.get(),
        }
    }

    /// How many items this holds, or would give if it were gone through.
    pub fn length(&self) -> usize {
        match self {
            Self::List(items) => items.len(),
            Self::Range(from, to, Dimension::Plain) => ((to - from) as usize).min(LONGEST_LIST),
            _ => 0,
        }
    }

    /// A number, with true as 1 and false as 0.
    pub fn measure(&self) -> Result<Quantity> {
        if let Self::Bool(truth) = *self { Ok(Dimension::Plain.of(truth.into())) } else { self.get() }
    }

    pub fn estimate(&self) -> Result<Estimate> {
        Ok((self.measure()?, if let Self::Estimate(_, error, _) = self { Some(*error) } else { None }))
    }

    pub fn datum(&self) -> Option<Datum> {
        match self {
            Self::Bool(truth) => Some(Datum::Bool(*truth)),
            Self::Number(quantity) => Some(Datum::Quantity(*quantity)),
            Self::Estimate(value, _, dimension) => Some(Datum::Quantity(dimension.of(*value))),
            Self::Ears(ears) => Some(Datum::Label(ears.name.as_str().into())),
            Self::Text(text) => Some(Datum::Label(text.clone())),
            Self::Direction(direction) => Some(Datum::Direction(direction.azimuth, direction.elevation)),
            Self::Template(template) => Some(Datum::Label(template.name.clone())),
            Self::Range(..) | Self::None => Some(Datum::Label(self.to_string().into())),
            _ => None,
        }
    }
}

impl From<&Datum> for Value {
    fn from(datum: &Datum) -> Self {
        match datum {
            Datum::Quantity(quantity) => Self::Number(*quantity),
            Datum::Bool(truth) => Self::Bool(*truth),
            Datum::Label(text) => Self::Text(text.clone()),
            Datum::Direction(azimuth, elevation) => Self::Direction(Direction::new(*azimuth, *elevation)),
        }
    }
}

/// For messages and reports. The alternate form `{:#}` tells any two plain values apart.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = f.alternate();
        let show = |value: &Self| if exact { format!("{value:#}") } else { value.to_string() };
        let mut opaque = |name: &str, digest: &dyn Fn() -> Digest| {
            if exact { write!(f, "{name} {}", digest()) } else { f.write_str(name) }
        };
        match self {
            Self::Signal(signal) => opaque("a sound", &|| signal.digest()),
            Self::Corpus(corpus) if exact => opaque("a corpus", &|| Digest::of(corpus)),
            Self::Corpus(corpus) => write!(f, "{corpus}"),
            // A recipe names the kind of room, and the digest tells the rest.
            Self::Room(room) if exact && **room != Room::FreeField => opaque("a room", &|| Digest::of(room)),
            Self::Room(room) => opaque(&room.to_string(), &|| Digest::of(room)),
            Self::Ears(ears) => opaque(&ears.name, &|| Digest::of(ears)),
            Self::Method(method) => opaque("a method", &|| Digest::of(method)),
            Self::Material(material) => opaque("a material", &|| Digest::of(material)),
            Self::Cochlea(cochlea) => opaque("a cochlea", &|| Digest::of(cochlea)),
            Self::Layer(layer) => opaque("a layer", &|| Digest::of(layer)),
            Self::Head(output, directions) => opaque("a head", &|| Digest::of(&(output, directions))),
            Self::None => f.write_str("none"),
            Self::Range(from, to, dimension) => write!(f, "{} .. {}", dimension.of(*from), dimension.of(*to)),
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::List(items) => write!(f, "[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
            Self::Record(fields) => write!(
                f,
                "{{ {} }}",
                fields
                    .iter()
                    .map(|(name, value)| format!("{name}: {}", show(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Self::Function(function) => f.write_str(function.name()),
            Self::Experiment(instance) => f.write_str(&instance.name()),
            Self::Missing(_) => f.write_str("a missing value"),
            Self::Interval(_) => f.write_str("what a `play` presented"),
            Self::Staircase(..) => f.write_str("a staircase"),
            Self::Figure(_) => f.write_str("a figure"),
            Self::Keyed(_) => f.write_str("a table"),
            Self::Bool(_) | Self::Number(_) | Self::Estimate(..) | Self::Direction(_) | Self::Template(_) => {
                self.datum().iter().try_for_each(|datum| write!(f, "{datum}"))
            }
        }
    }
}

/// The Rust form of a value whose type the checker has established.
pub trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $result:expr;)*) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Option<Self> {
                #[allow(irrefutable_let_patterns)]
                if let $pattern = value { Some($result) } else { None }
            }
        }
    )*};
}

from_value! {
    Value: value => value.clone();
    bool: Value::Bool(truth) => *truth;
    usize: Value::Number(quantity) => quantity.value.round() as usize;
    (f64, f64): Value::Range(from, to, _) => (*from, *to);
    Arc<str>: Value::Text(text) => text.clone();
    Arc<[Value]>: Value::List(items) => items.clone();
    Arc<Fields<Value>>: Value::Record(fields) => fields.clone();
    Signal: Value::Signal(signal) => signal.clone();
    Arc<Corpus>: Value::Corpus(corpus) => corpus.clone();
    Material: Value::Material(material) => **material;
    Arc<Room>: Value::Room(room) => room.clone();
    Arc<Ears>: Value::Ears(ears) => ears.clone();
    Cochlea: Value::Cochlea(cochlea) => **cochlea;
    Method: Value::Method(method) => *method;
    Arc<Instance>: Value::Experiment(instance) => instance.clone();
    Layer: Value::Layer(layer) => **layer;
    (Output, Arc<[Direction]>): Value::Head(output, directions) => (*output, directions.clone());
    Arc<Template<Value>>: Value::Template(template) => template.clone();
    Arc<Callable<Value>>: Value::Function(function) => function.clone();
    Arc<Figure>: Value::Figure(figure) => figure.clone();
}

impl FromValue for Quantity {
    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Number(quantity) => Some(quantity),
            Value::Estimate(value, _, dimension) => Some(dimension.of(value)),
            _ => None,
        }
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        Quantity::from_value(value).map(|quantity| quantity.value)
    }
}

/// An angle is a direction on the horizon.
impl FromValue for Direction {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Direction(direction) => Some(*direction),
            other => f64::from_value(other).map(|azimuth| Self::new(azimuth, 0.0)),
        }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::None = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        value.items().ok()?.iter().map(T::from_value).collect()
    }
}
