//! What kind of thing a value is. The kinds follow the physics.

use std::sync::Arc;

use super::check::{Layout, Typed};
use super::scope::Callable;
use super::template::{Fields, Template};
use crate::quantity::Dimension;
use crate::syntax::tree::TemplateKind;

/// The types that have no parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    None,
    Bool,
    Text,
    /// Mono, and nowhere in particular.
    Sound,
    /// Sounds at places.
    Scene,
    /// What reaches two ears.
    Binaural,
    Direction,
    Corpus,
    Material,
    Room,
    Ears,
    Cochlea,
    Layer,
    Head,
    /// A way to locate sounds that needs no training.
    Method,
    /// One of the things that a trial plays.
    Interval,
    Figure,
}

#[derive(Clone)]
pub enum Type {
    /// The type of a mistake that has been reported. It suits every use, so that one mistake is one message.
    Unknown,
    Is(Kind),
    Number(Dimension),
    Range(Dimension),
    List(Arc<Type>),
    Record(Arc<Fields<Type>>),
    /// Any of these; there are several after an `if` or in a list.
    Template(Vec<Arc<Template<Typed>>>),
    Function(Vec<Arc<Callable<Typed>>>),
    Experiment(Vec<Arc<Layout>>),
    Staircase(Dimension),
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::None => "`none`",
            Self::Bool => "true or false",
            Self::Text => "a text",
            Self::Sound => "a sound",
            Self::Scene => "a scene",
            Self::Binaural => "a binaural sound",
            Self::Direction => "a direction",
            Self::Corpus => "a corpus",
            Self::Material => "a material",
            Self::Room => "a room",
            Self::Ears => "a pair of ears",
            Self::Cochlea => "a cochlea",
            Self::Layer => "a layer",
            Self::Head => "a head",
            Self::Method => "a method",
            Self::Interval => "what a `play` presented",
            Self::Figure => "a figure",
        }
    }

    pub fn is_signal(self) -> bool {
        matches!(self, Self::Sound | Self::Scene | Self::Binaural)
    }
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn is(&self, kind: Kind) -> bool {
        matches!(self, Self::Is(own) if *own == kind)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub fn template_kind(&self) -> Option<TemplateKind> {
        if let Self::Template(templates) = self { Some(templates[0].kind) } else { None }
    }

    /// Whether a value of this type can be a level of a key, or a cell in a file.
    pub fn is_datum(&self) -> bool {
        matches!(self, Self::Unknown | Self::Number(_) | Self::Is(Kind::Bool | Kind::Text | Kind::Direction))
    }

    /// Whether `test` holds of this type, or of one inside it.
    pub fn holds(&self, test: fn(&Self) -> bool) -> bool {
        match self {
            Self::List(item) => item.holds(test),
            Self::Record(fields) => fields.iter().any(|field| field.1.holds(test)),
            _ => test(self),
        }
    }

    /// The type of each item, if this can be gone through. A plain range holds whole numbers.
    pub fn item(&self) -> Option<Self> {
        match self {
            Self::Unknown => Some(Self::Unknown),
            Self::List(item) => Some((**item).clone()),
            Self::Range(Dimension::Plain) => Some(Self::Number(Dimension::Plain)),
            _ => None,
        }
    }

    /// The dimension of the numbers in this, if it is one or holds them.
    pub fn dimension(&self) -> Option<Dimension> {
        match self {
            Self::Number(dimension) | Self::Range(dimension) => Some(*dimension),
            Self::List(item) => item.dimension(),
            _ => None,
        }
    }

    /// The type that covers both, if there is one.
    pub fn unify(&self, other: &Self) -> Option<Self> {
        fn either<T>(some: &[Arc<T>], more: &[Arc<T>]) -> Vec<Arc<T>> {
            some.iter()
                .chain(more.iter().filter(|new| !some.iter().any(|old| Arc::ptr_eq(old, new))))
                .cloned()
                .collect()
        }
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => Some(known.clone()),
            (Self::Is(a), Self::Is(b)) if a == b => Some(self.clone()),
            (Self::Number(a), Self::Number(b)) | (Self::Range(a), Self::Range(b)) if a == b => {
                Some(self.clone())
            }
            (Self::List(a), Self::List(b)) => a.unify(b).map(Self::list),
            (Self::Record(a), Self::Record(b)) if a.len() == b.len() => {
                let field = |(name, own): &(Arc<str>, Self)| {
                    Some((name.clone(), own.unify(&b.iter().find(|field| field.0 == *name)?.1)?))
                };
                a.iter().map(field).collect::<Option<_>>().map(|fields| Self::Record(Arc::new(fields)))
            }
            (Self::Template(a), Self::Template(b)) if a[0].kind == b[0].kind => {
                Some(Self::Template(either(a, b)))
            }
            (Self::Function(a), Self::Function(b)) => Some(Self::Function(either(a, b))),
            (Self::Experiment(a), Self::Experiment(b)) => Some(Self::Experiment(either(a, b))),
            (Self::Staircase(a), Self::Staircase(b)) if a == b => Some(self.clone()),
            _ => None,
        }
    }

    /// How many parts this has, counting no further than `limit`.
    pub fn size(&self, limit: usize) -> usize {
        match self {
            Self::List(item) if limit > 0 => 1 + item.size(limit - 1),
            Self::Record(fields) => fields
                .iter()
                .fold(1, |size, field| if size > limit { size } else { size + field.1.size(limit - size) }),
            _ => 1,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Unknown => "anything".into(),
            Self::Is(kind) => kind.describe().into(),
            Self::Number(dimension) => dimension.describe().into(),
            Self::Range(dimension) => format!("a range, each end {}", dimension.describe()),
            Self::List(item) => format!("a list, each item {}", item.describe()),
            Self::Record(_) => "a record".into(),
            Self::Template(templates) => templates[0].kind.describe().into(),
            Self::Function(_) => "a function".into(),
            Self::Experiment(_) => "an experiment".into(),
            Self::Staircase(_) => "a staircase".into(),
        }
    }
}

impl TemplateKind {
    pub fn describe(self) -> &'static str {
        if self == Self::World { "a world" } else { "a listener" }
    }
}

/// What a parameter, field or statement takes.
#[derive(Debug, Clone, Copy)]
pub enum Accepts {
    Anything,
    Is(Kind),
    Number(Dimension),
    AnyNumber,
    Range(Dimension),
    AnyRange,
    List(&'static Accepts),
    Template(TemplateKind),
    OneOf(&'static [Accepts]),
    /// The same type as the first argument.
    LikeFirst,
    /// A number with the dimension of the first argument.
    InUnitOfFirst,
    /// A difference between two such numbers.
    StepOfFirst,
    /// The bare name of one of the first argument's keys, or a list of them.
    Key,
    /// A bare name, for a key that the first argument does not have.
    NewKey,
    /// A range with the dimension of the first argument.
    RangeOfFirst,
}

impl Accepts {
    pub fn admits(&self, found: &Type) -> bool {
        match (self, found) {
            (Self::Anything | Self::Key | Self::NewKey, _)
            | (Self::LikeFirst | Self::InUnitOfFirst | Self::StepOfFirst | Self::RangeOfFirst, _)
            | (_, Type::Unknown)
            | (Self::AnyNumber, Type::Number(_))
            | (Self::AnyRange, Type::Range(_)) => true,
            (Self::Is(wanted), Type::Is(found)) => wanted == found,
            (Self::Number(wanted), Type::Number(found)) | (Self::Range(wanted), Type::Range(found)) => {
                wanted == found
            }
            (Self::List(wanted), _) => found.item().is_some_and(|item| wanted.admits(&item)),
            (Self::Template(wanted), _) => found.template_kind() == Some(*wanted),
            (Self::OneOf(choices), _) => choices.iter().any(|choice| choice.admits(found)),
            _ => false,
        }
    }

    /// A type that would do, from which to make a hint.
    pub fn example(&self) -> Type {
        match self {
            Self::Is(kind) => Type::Is(*kind),
            Self::Number(dimension) => Type::Number(*dimension),
            Self::Range(dimension) => Type::Range(*dimension),
            Self::List(item) => Type::list(item.example()),
            Self::OneOf(choices) => choices[0].example(),
            _ => Type::Unknown,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::AnyNumber => "a number".into(),
            Self::AnyRange => "a range such as `1 ms .. 5 ms`".into(),
            Self::List(Self::Anything) => "a list".into(),
            Self::OneOf([one @ Self::List(_), Self::List(Self::List(_))]) => {
                format!("{}, or a list of such lists", one.describe())
            }
            Self::List(item) => format!("a list, each item {}", item.describe()),
            Self::Template(kind) => kind.describe().into(),
            Self::OneOf(choices) => {
                let described: Vec<_> = choices.iter().map(Self::describe).collect();
                format!(
                    "{} or {}",
                    described[..described.len() - 1].join(", "),
                    described[described.len() - 1]
                )
            }
            _ => self.example().describe(),
        }
    }
}
