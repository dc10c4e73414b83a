//! Each built-in, once: its parameters, its documentation and what it does.
//! The checker, the evaluator and the manual all read these definitions.

mod corpora;
mod directions;
mod draws;
mod ears;
mod figures;
mod inputs;
mod listeners;
mod measurements;
mod numbers;
mod procedures;
mod readouts;
mod relations;
mod shaping;
mod sounds;
mod space;
mod summaries;
mod tables;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::key::Key;
use crate::lang::types::{Accepts, Kind, Type};
use crate::lang::value::{FromValue, Value};
use crate::listener::Map;
use crate::people::Interview;
use crate::plan::{Signal, Step};
use crate::quantity::Dimension;
use crate::signal::NYQUIST;
use crate::syntax::tree::Expr;
pub use figures::Plot;
pub use inputs::Inputs;
pub use relations::Pairs;
pub use summaries::mean;
pub use tables::{Reshaping, read_table};

pub const GROUPS: [(&str, &[Builtin]); 16] = [
    ("Sounds", sounds::ALL),
    ("Changing sounds", shaping::ALL),
    ("Space", space::ALL),
    ("Ears", ears::ALL),
    ("Measurements", measurements::ALL),
    ("Directions", directions::ALL),
    ("Read-outs", readouts::ALL),
    ("Random draws", draws::ALL),
    ("Recorded sounds", corpora::ALL),
    ("Listeners", listeners::ALL),
    ("Numbers and lists", numbers::ALL),
    ("Summaries", summaries::ALL),
    ("Relations and tests", relations::ALL),
    ("Thresholds", procedures::ALL),
    ("Tables", tables::ALL),
    ("Figures", figures::ALL),
];

pub struct Builtin {
    pub name: &'static str,
    pub about: &'static str,
    /// An expression, or the lines of an experiment, that the tests run.
    pub example: &'static str,
    pub parameters: &'static [Parameter],
    pub returns: Returns,
    pub behaviour: Behaviour,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub accepts: Accepts,
    pub default: Option<fn() -> Value>,
    /// The least and greatest value of each number in the argument.
    limits: Option<(f64, f64)>,
    whole: bool,
}

#[derive(Clone, Copy)]
pub enum Returns {
    Always(Accepts),
    /// The type of the first argument.
    First,
    Computed(fn(&[Type]) -> Type),
    /// The unit of the first argument over that of the second.
    Ratio,
}

#[derive(Clone, Copy)]
pub enum Behaviour {
    /// A value that is named, not called.
    Constant(fn() -> Result<Value>),
    Plain(fn(&Call) -> Result<Value>),
    /// Uses the call's key.
    Draw(fn(&Call) -> Result<Value>),
    /// Reads the listener's map, unless it is given something else to read.
    Readout(fn(&Call) -> Result<Value>),
    /// Makes one value of a list's items or a table's rows.
    Summary(fn(&[Value]) -> Result<Value>),
    /// Makes one value of the pairs in two lists, or in the rows that two tables share.
    Relation(fn(&Pairs) -> Result<Value>),
    /// Makes a plain number of two samples, which need not pair up.
    Contrast(fn(&[f64], &[f64]) -> Option<f64>),
    Filter,
    Table(Reshaping),
    Figure(Plot),
}

/// One call, with an argument for every parameter.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub arguments: &'a [Value],
    pub key: Key,
    /// While a question is asked, one for each thing that was played.
    pub maps: &'a [Map<'a>],
    /// In place of those, if the listener is a person.
    pub interview: Option<&'a Interview>,
    pub inputs: &'a Inputs,
    /// Where relative paths start.
    pub folder: &'a Path,
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    GROUPS.into_iter().flat_map(|(_, builtins)| builtins)
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<HashMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.name, builtin)).collect());
    BY_NAME.get(name).copied()
}

impl Builtin {
    /// Such as `delay(sound, time)`.
    pub fn signature(&self) -> String {
        let parameter = |parameter: &Parameter| {
            parameter
                .default
                .map_or(parameter.name.into(), |default| format!("{}: {}", parameter.name, default()))
        };
        match self.behaviour {
            Behaviour::Constant(_) => self.name.into(),
            _ => format!(
                "{}({})",
                self.name,
                self.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// Whether a summary was given a second value, as in `min(a, b)`, and so compares the two.
    pub fn is_pairwise(&self, bound: &[Option<&Expr>]) -> bool {
        self.parameters.get(1).is_some_and(|second| second.name == "other") && bound[1].is_some()
    }

    pub fn reads_files(&self) -> bool {
        self.parameters.first().is_some_and(|first| ["file", "folder", "path"].contains(&first.name))
    }

    /// Whether it summarises its first two arguments.
    pub fn is_paired(&self) -> bool {
        matches!(self.behaviour, Behaviour::Relation(_) | Behaviour::Contrast(_))
    }

    /// Whether it is a figure of how single values are spread.
    pub fn pools(&self) -> bool {
        matches!(self.behaviour, Behaviour::Figure(Plot::Heatmap | Plot::Letters))
    }
}

const fn needs(name: &'static str, accepts: Accepts) -> Parameter {
    Parameter { name, accepts, default: None, limits: None, whole: false }
}

impl Parameter {
    const fn or(self, default: fn() -> Value) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn optional(self) -> Self {
        self.or(|| Value::None)
    }

    const fn between(self, least: f64, greatest: f64) -> Self {
        Self { limits: Some((least, greatest)), ..self }
    }

    const fn counting(self, least: usize, greatest: usize) -> Self {
        Self { whole: true, ..self.between(least as f64, greatest as f64) }
    }

    /// What it takes, for the manual. `first` is the name of its built-in's first parameter.
    pub fn describe(&self, first: &str) -> String {
        let kind = match self.accepts {
            Accepts::LikeFirst => format!("of the same kind as `{first}`"),
            Accepts::InUnitOfFirst | Accepts::StepOfFirst => format!("a number in the unit of `{first}`"),
            Accepts::RangeOfFirst => format!("a range in the unit of `{first}`"),
            Accepts::Key | Accepts::NewKey => "the bare name of a key".into(),
            accepts => accepts.describe(),
        };
        match self.limits.zip(self.accepts.example().dimension()) {
            Some(((least, greatest), unit)) if greatest < 1e9 => {
                format!("{kind}, from {:.4} to {:.6}", unit.of(least), unit.of(greatest))
            }
            _ => kind,
        }
    }

    /// Refuses an argument that lies outside the limits.
    pub fn admit(&self, argument: &Value) -> Result<()> {
        let endless = matches!(argument, Value::Number(number) if number.value.is_infinite());
        crate::error::ensure!(
            !endless,
            "`{}` is endless here, as a free field's `reach` is",
            self.name,
            hint = "bound it with `min`"
        );
        let Some((least, greatest)) = self.limits else { return Ok(()) };
        match argument {
            Value::List(items) => items.iter().try_for_each(|item| self.admit(item)),
            Value::Range(from, to, dimension) => {
                [from, to].into_iter().try_for_each(|&end| self.admit(&Value::number(end, *dimension)))
            }
            Value::Number(number)
                if !(least..=greatest).contains(&number.value)
                    || (self.whole && number.value.fract() != 0.0) =>
            {
                let [from, to] = [least, greatest].map(|limit| number.dimension.of(limit));
                let whole = if self.whole { "a whole number " } else { "" };
                let error = Error::new(format!(
                    "`{}` must be {whole}from {from:.4} to {to:.4}, and this is {number}",
                    self.name
                ));
                let too_high = number.dimension == Dimension::Frequency && number.value > NYQUIST;
                Err(if too_high {
                    error.hint(
                        "sounds are rendered at 44.1 kHz, and nothing above half of \
                         that, the Nyquist frequency, can be represented",
                    )
                } else {
                    error
                })
            }
            _ => Ok(()),
        }
    }
}

/// A tuple of the Rust forms of a call's arguments.
pub trait Arguments: Sized {
    fn take(arguments: &[Value]) -> Result<Self>;
}

macro_rules! arguments {
    ($($name:ident $index:tt),*) => {
        impl<$($name: FromValue),*> Arguments for ($($name,)*) {
            fn take(arguments: &[Value]) -> Result<Self> {
                Ok(($(arguments[$index].get()?,)*))
            }
        }
    };
}

arguments!(A 0);
arguments!(A 0, B 1);
arguments!(A 0, B 1, C 2);
arguments!(A 0, B 1, C 2, D 3);
arguments!(A 0, B 1, C 2, D 3, E 4);
arguments!(A 0, B 1, C 2, D 3, E 4, F 5);
arguments!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);

impl Call<'_> {
    pub fn take<T: Arguments>(&self) -> Result<T> {
        T::take(self.arguments)
    }

    /// The file or folder that the first argument names.
    fn path(&self) -> Result<std::path::PathBuf> {
        let path = self.folder.join(&*self.arguments[0].get::<std::sync::Arc<str>>()?);
        crate::error::ensure!(
            path.try_exists().unwrap_or(true),
            "there is no file or folder {}",
            path.display(),
            hint =
                "check its spelling and its extension; in a script, a path starts from the script's folder"
        );
        Ok(path)
    }
}

fn plain(number: f64) -> Value {
    Value::number(number, Dimension::Plain)
}

fn signal(step: Step) -> Result<Value> {
    Signal::new(step).map(Value::Signal)
}

/// A list that must have exactly `N` items, which `meaning` describes.
fn exactly<T, const N: usize>(items: Vec<T>, meaning: &str) -> Result<[T; N]> {
    items.try_into().map_err(|items: Vec<T>| {
        Error::new(format!("{meaning}, so it needs {N} items, and this list has {}", items.len()))
    })
}

const PLAIN: Accepts = Accepts::Number(Dimension::Plain);
const TIME: Accepts = Accepts::Number(Dimension::Time);
const FREQUENCY: Accepts = Accepts::Number(Dimension::Frequency);
const ANGLE: Accepts = Accepts::Number(Dimension::Angle);
const LENGTH: Accepts = Accepts::Number(Dimension::Length);
const GAIN: Accepts = Accepts::Number(Dimension::Gain);
const BAND: Accepts = Accepts::Range(Dimension::Frequency);
const TRUTH: Accepts = Accepts::Is(Kind::Bool);
const TEXT: Accepts = Accepts::Is(Kind::Text);
const SOUND: Accepts = Accepts::Is(Kind::Sound);
const SCENE: Accepts = Accepts::Is(Kind::Scene);
const BINAURAL: Accepts = Accepts::Is(Kind::Binaural);
const DIRECTION: Accepts = Accepts::Is(Kind::Direction);
const CORPUS: Accepts = Accepts::Is(Kind::Corpus);
const SIGNAL: Accepts = Accepts::OneOf(&[SOUND, SCENE, BINAURAL]);
/// An angle is a direction on the horizon.
const BEARING: Accepts = Accepts::OneOf(&[ANGLE, DIRECTION]);
const ROOM: Accepts = Accepts::Is(Kind::Room);
const EARS: Accepts = Accepts::Is(Kind::Ears);
/// True counts as 1 and false as 0.
const MEASURE: Accepts = Accepts::OneOf(&[Accepts::AnyNumber, TRUTH]);
/// What a summary takes: a table, or a list.
const SAMPLE: Accepts = Accepts::OneOf(&[Accepts::AnyNumber, TRUTH, Accepts::List(&MEASURE)]);
const LIST: Accepts = Accepts::List(&Accepts::Anything);

const NO: fn() -> Value = || Value::Bool(false);

const OVER: Parameter = needs("over", Accepts::Key).optional();
const LEVEL: Parameter = needs("level", Accepts::Number(Dimension::Level)).between(-100.0, 160.0);
const USUAL_LEVEL: Parameter = LEVEL.or(|| Value::number(70.0, Dimension::Level));
const DURATION: Parameter = needs("duration", TIME).between(1e-4, crate::plan::LONGEST_STIMULUS);
