//! Says what came where something else was wanted, and how to get from one to the other.

use super::{Checker, Typed};
use crate::lang::types::{Accepts, Kind, Type};
use crate::quantity::Dimension;
use crate::syntax::Diagnostic;
use crate::syntax::tree::{Expr, Expression, Form, Operator};

impl Checker<'_> {
    /// Whether `found` suits `subject`. If not, says so.
    pub(super) fn require(&mut self, subject: &str, wanted: Accepts, found: &Typed, written: &Expr) -> bool {
        let suits = wanted.admits(&found.kind);
        if !suits {
            self.mismatch(subject, &wanted.describe(), &wanted.example(), found, written);
        }
        suits
    }

    pub(super) fn mismatch(
        &mut self,
        subject: &str,
        wanted: &str,
        example: &Type,
        found: &Typed,
        written: &Expr,
    ) -> Typed {
        let mistake = Diagnostic::new(
            written.span,
            format!("{subject} needs {wanted}, but this is {}", found.kind.describe()),
        );
        let after = &self.program.sources[written.span.source].text.as_bytes()[written.span.end..];
        if found.bare.is_some() && matches!(after, [b',', b'0'..=b'9', ..]) {
            return self.fail(mistake.hint("a decimal is written with a point and a unit, as in `0.5 s`"));
        }
        self.fail(advise(mistake, example, found))
    }
}

/// Adds the way from `found` to `wanted`, if there is a usual one.
pub(super) fn advise(mistake: Diagnostic, wanted: &Type, found: &Typed) -> Diagnostic {
    let alike = std::mem::discriminant(wanted) == std::mem::discriminant(&found.kind);
    if let (true, Some(dimension), Some(Dimension::Plain)) =
        (alike, wanted.dimension(), found.kind.dimension())
    {
        let unit = dimension.unit();
        return match &found.bare {
            Some(bare) if mistake.labels.iter().any(|label| label.0 == bare.span) => {
                mistake.hint(format!("give it a unit: `{}`", with_unit(bare, dimension)))
            }
            Some(bare) => mistake
                .also(bare.span, "this has no unit")
                .hint(format!("give it one: `{}`", with_unit(bare, dimension))),
            None => {
                mistake.hint(format!("give it a unit, for example by multiplying it by `{}`", unit.after(1)))
            }
        };
    }
    let hint = match (wanted, &found.kind) {
        (_, Type::Function(functions)) => {
            return mistake.hint(format!("call it, with brackets: `{}()`", functions[0].name()));
        }
        (Type::Number(Dimension::Level), Type::Number(Dimension::Gain)) => {
            "a level is written in `dB SPL`; `dB` alone is a change of level"
        }
        (Type::Number(Dimension::Gain), Type::Number(Dimension::Level)) => {
            "a change of level is written in `dB`, without `SPL`"
        }
        (Type::Is(Kind::None), _) | (_, Type::Is(Kind::None)) => {
            "to leave something out of some trials, vary `[true, false]` and test it with `if`"
        }
        (Type::Number(Dimension::Plain), Type::Number(_)) => "leave out the unit",
        (Type::Is(Kind::Binaural), Type::Is(Kind::Sound)) => {
            "give it two ears with `|> headphones`, or with `|> at(30 deg) |> render`"
        }
        (Type::Is(Kind::Scene), Type::Is(Kind::Sound)) => {
            "a sound is nowhere yet: place it with `|> at(30 deg)`, or use `|> headphones`"
        }
        (Type::Is(Kind::Binaural), Type::Is(Kind::Scene)) => {
            "turn a scene into what the ears receive with `|> render`"
        }
        (Type::Is(Kind::Sound), Type::Is(Kind::Scene)) => {
            "do this to the sound before it is placed with `at`"
        }
        (Type::Is(Kind::Sound), Type::Is(Kind::Corpus)) => "draw one of its sounds with `choose`",
        (Type::Is(kind), Type::List(_)) if kind.is_signal() => {
            "add the items together with `sum`, or draw one with `choose`"
        }
        (Type::Range(_), Type::List(_) | Type::Number(_)) => "a range is written `low .. high`",
        (_, Type::Range(_)) => {
            "list its values with `steps(range, step)`, or draw one with `uniform(low, high)`"
        }
        _ => return mistake,
    };
    mistake.hint(hint)
}

fn with_unit(bare: &Expression, dimension: Dimension) -> String {
    match &bare.form {
        Form::Binary(Operator::Range, from, to) => {
            format!("{} .. {}", with_unit(from, dimension), with_unit(to, dimension))
        }
        _ => dimension.unit().after(bare),
    }
}
