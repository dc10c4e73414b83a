//! The type of each form of expression.

use std::sync::Arc;

use super::hints::advise;
use super::{Checker, Reference, Typed};
use crate::lang::operators;
use crate::lang::scope::Scope;
use crate::lang::template::{merge, no_field};
use crate::lang::types::{Accepts, Kind, Type};
use crate::quantity::{Dimension, Unit};
use crate::syntax::tree::{Expr, Field, Form, Name, Operator};
use crate::syntax::{Diagnostic, Span};

/// The most parts in the type of a nested list or record.
const LARGEST_TYPE: usize = 500;

const TRUTH: Accepts = Accepts::Is(Kind::Bool);

impl Checker<'_> {
    pub(super) fn expression(&mut self, expression: &Expr, scope: &Scope<Typed>) -> Typed {
        let typed = self.entire(expression, scope);
        if typed.given && self.setting.feeding { self.row_of_trial(typed, expression.span) } else { typed }
    }

    /// The same, but a table from outside the experiment keeps all its rows.
    fn entire(&mut self, expression: &Expr, scope: &Scope<Typed>) -> Typed {
        if !self.within_limits(expression.span) {
            return Typed::unknown();
        }
        self.depth += 1;
        let mut typed = self.form(expression, scope);
        self.depth -= 1;
        if typed.kind.size(LARGEST_TYPE) > LARGEST_TYPE {
            return self.fail(Diagnostic::new(
                expression.span,
                format!("this has more than {LARGEST_TYPE} nested parts"),
            ));
        }
        if is_bare(expression) {
            typed.bare = Some(expression.clone());
        }
        typed
    }

    fn form(&mut self, expression: &Expr, scope: &Scope<Typed>) -> Typed {
        match &expression.form {
            Form::Number(_, unit) => Typed::constant(Type::Number(unit.dimension)),
            Form::Text(_) => Typed::constant(Type::Is(Kind::Text)),
            Form::Bool(_) => Typed::constant(Type::Is(Kind::Bool)),
            Form::None => Typed::constant(Type::Is(Kind::None)),
            Form::Name(name) => self.name(name, scope, false),
            Form::List(items) => {
                let item = self.alike("the items of a list", items.iter(), scope);
                item.retyped(Type::list(item.kind.clone()))
            }
            Form::Each { item, names, list, filter, .. } => {
                self.each(item, names, list, filter.as_ref(), scope)
            }
            Form::Record(fields) => self.with(None, fields, scope),
            Form::With(base, fields) => match self.expression(base, scope) {
                Typed { kind: Type::Unknown, .. } => Typed::unknown(),
                base => self.with(Some(base), fields, scope),
            },
            Form::Call { function, arguments, .. } => {
                let typed = self.call(function, arguments, expression.span, scope);
                if let Some((_, at)) =
                    scope.experiment.as_ref().filter(|_| self.setting.calls.contains_key(&function.span))
                {
                    self.setting.references.push(Reference::Call(expression.clone(), *at));
                }
                typed
            }
            Form::Member(owner, name) => {
                let owner = self.entire(owner, scope);
                self.member(&owner, name)
            }
            Form::Pick(table, levels) => {
                let table = self.entire(table, scope);
                levels.iter().fold(table, |table, level| self.pick(table, level, scope))
            }
            Form::Negate(inner) => self.operand("`-`", Accepts::AnyNumber, inner, scope),
            Form::Not(inner) => self.operand("`not`", TRUTH, inner, scope),
            Form::Binary(operator, left, right) => self.binary(*operator, left, right, scope),
            Form::If(test, yes, no) => {
                let (test, outcome) = (
                    self.operand("`if`", TRUTH, test, scope),
                    self.alike("the two outcomes of an `if`", [yes, no].into_iter(), scope),
                );
                self.joined(outcome.kind.clone(), [&test, &outcome])
            }
            Form::Per(inner, names) => self.per(inner, names, scope),
            Form::By(inner, names) => self.by(inner, names, scope),
            Form::Block(bindings, result) => {
                let scope = bindings.iter().fold(scope.clone(), |scope, (name, value)| {
                    scope.with(name, self.expression(value, &scope))
                });
                self.expression(result, &scope)
            }
        }
    }

    pub(super) fn operand(
        &mut self,
        subject: &str,
        wanted: Accepts,
        expression: &Expr,
        scope: &Scope<Typed>,
    ) -> Typed {
        let typed = self.expression(expression, scope);
        if self.require(subject, wanted, &typed, expression) { typed } else { Typed::unknown() }
    }

    /// The one type of several expressions.
    pub(super) fn alike<'e>(
        &mut self,
        subject: &str,
        expressions: impl Iterator<Item = &'e Expr>,
        scope: &Scope<Typed>,
    ) -> Typed {
        let (mut kind, mut parts, mut spoilt) = (Type::Unknown, Vec::<(Typed, Span)>::new(), false);
        for expression in expressions {
            let typed = self.expression(expression, scope);
            match kind.unify(&typed.kind) {
                Some(both) => kind = both,
                None if spoilt => {}
                None => {
                    self.clash(
                        &format!("{subject} must be alike"),
                        (&parts[0].0.retyped_keeping_bare(kind.clone()), parts[0].1),
                        (&typed, expression.span),
                    );
                    spoilt = true;
                }
            }
            parts.push((typed, expression.span));
        }
        self.joined(if spoilt { Type::Unknown } else { kind }, parts.iter().map(|part| &part.0))
    }

    /// Reports two values that do not go together, and blames the one that can be mended.
    fn clash(&mut self, message: &str, left: (&Typed, Span), right: (&Typed, Span)) -> Typed {
        let lacking = |typed: &Typed| {
            typed.kind.dimension() == Some(Dimension::Plain)
                || typed.kind.is(Kind::Sound)
                || matches!(typed.kind, Type::Function(_))
        };
        let ((good, good_span), (bad, bad_span)) =
            if lacking(left.0) || right.0.kind.is(Kind::Binaural) { (right, left) } else { (left, right) };
        let mistake = Diagnostic::from(crate::error::Error::new(message))
            .also(bad_span, bad.kind.describe())
            .also(good_span, good.kind.describe());
        // A number is mended to suit a range, and a range to suit a number.
        let wanted = match (good.kind.dimension(), &bad.kind) {
            (Some(dimension), Type::Number(_)) => Type::Number(dimension),
            (Some(dimension), Type::Range(_)) => Type::Range(dimension),
            (Some(dimension), Type::List(_)) => Type::list(Type::Number(dimension)),
            _ => good.kind.clone(),
        };
        self.fail(advise(mistake, &wanted, bad))
    }

    fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr, scope: &Scope<Typed>) -> Typed {
        let (a, b) = (self.expression(left, scope), self.expression(right, scope));
        if let Some(kind) = operators::result(operator, &a.kind, &b.kind) {
            return self.joined(kind, [&a, &b]);
        }
        let message =
            format!("`{}` cannot join {} and {}", operator.symbol(), a.kind.describe(), b.kind.describe());
        let hint = match (operator, &a.kind, &b.kind) {
            (Operator::Add, Type::Number(Dimension::Level), Type::Number(Dimension::Level)) => {
                "levels do not add; to raise one, add a gain in `dB`"
            }
            (Operator::Multiply | Operator::Divide, Type::Is(kind), _)
            | (Operator::Multiply, _, Type::Is(kind))
                if kind.is_signal() =>
            {
                "change a sound's level with `|> gain(6 dB)`"
            }
            (Operator::Multiply | Operator::Divide | Operator::Power, ..) => {
                "divide by a unit, as in `x / 1 ms`, to get a plain number"
            }
            (_, Type::Is(Kind::Bool), Type::Number(_)) if operator.compares() => {
                "to test both ends at once, write `x in low .. high`"
            }
            _ => return self.clash(&message, (&a, left.span), (&b, right.span)),
        };
        self.fail(Diagnostic::new(left.span.to(right.span), message).hint(hint))
    }

    fn each(
        &mut self,
        item: &Expr,
        names: &[Name],
        list: &Expr,
        filter: Option<&Expr>,
        scope: &Scope<Typed>,
    ) -> Typed {
        let source = self.operand("`for`", Accepts::List(&Accepts::Anything), list, scope);
        let kinds = match (source.kind.item().unwrap_or(Type::Unknown), names.len()) {
            (kind, 1) => vec![kind],
            (Type::Record(fields), count) if fields.len() == count => {
                fields.iter().map(|field| field.1.clone()).collect()
            }
            (kind, count) => {
                if !kind.is_unknown() {
                    self.complain(
                        Diagnostic::new(
                            list.span,
                            format!(
                                "each item is {}, which cannot be split into {count} parts",
                                kind.describe()
                            ),
                        )
                        .hint("pair lists with `zip`"),
                    );
                }
                vec![Type::Unknown; count]
            }
        };
        let inner = names
            .iter()
            .zip(kinds)
            .fold(scope.clone(), |scope, (name, kind)| scope.with(name, source.retyped_keeping_bare(kind)));
        let (item, filter) =
            (self.expression(item, &inner), filter.map(|filter| self.operand("`if`", TRUTH, filter, &inner)));
        self.joined(Type::list(item.kind.clone()), [&source, &item].into_iter().chain(&filter))
    }

    fn with(&mut self, base: Option<Typed>, fields: &[Field], scope: &Scope<Typed>) -> Typed {
        let context = base.clone().unwrap_or_else(Typed::unknown);
        match merge(self, base, fields, scope, false) {
            Ok(merged) => self.joined(merged.kind.clone(), [&context, &merged]),
            Err(mistake) => self.fail(mistake),
        }
    }

    fn member(&mut self, owner: &Typed, name: &Name) -> Typed {
        match &owner.kind {
            Type::Unknown => Typed::unknown(),
            Type::Record(fields) => match fields.iter().find(|field| field.0 == name.text) {
                Some(field) => owner.retyped(field.1.clone()),
                None => self.fail(no_field(name, "this record", fields.iter().map(|field| field.0.clone()))),
            },
            Type::Template(templates) => {
                let field = |template: &Arc<crate::lang::template::Template<Typed>>| match template
                    .position(&name.text)
                {
                    Some(index) => self.field(template, index, name.span),
                    None => self.fail(no_field(name, &template.name, template.names())),
                };
                let fields: Vec<_> = templates.iter().map(field).collect();
                self.one_of(owner, &fields, name.span)
            }
            Type::Experiment(layouts) => self.earlier_table(owner, layouts, name),
            other => self.fail(
                Diagnostic::new(name.span, format!("{} has no fields", other.describe()))
                    .hint(format!("to apply a function, write `|> {name}`")),
            ),
        }
    }

    /// The type of whichever of `results` the value of `chooser` leads to.
    pub(super) fn one_of(&mut self, chooser: &Typed, results: &[Typed], span: Span) -> Typed {
        match results.iter().try_fold(Type::Unknown, |kind, result| kind.unify(&result.kind)) {
            Some(kind) => {
                Typed { bare: results[0].bare.clone(), ..self.joined(kind, results.iter().chain([chooser])) }
            }
            None => self
                .fail(Diagnostic::new(span, "this gives different kinds of value in different conditions")),
        }
    }
}

impl Typed {
    pub(super) fn retyped_keeping_bare(&self, kind: Type) -> Self {
        Self { kind, ..self.clone() }
    }
}

/// Whether this is written wholly as numbers without units.
fn is_bare(expression: &Expr) -> bool {
    match &expression.form {
        Form::Number(_, unit) => *unit == Unit::PLAIN,
        Form::Negate(inner) => is_bare(inner),
        Form::List(items) => items.iter().all(is_bare),
        Form::Binary(Operator::Range, from, to) => is_bare(from) && is_bare(to),
        _ => false,
    }
}
