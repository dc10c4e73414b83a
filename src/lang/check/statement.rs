//! What each statement of an experiment may depend on.

use std::sync::Arc;

use super::keys::Keys;
use super::{Checker, Typed};
use crate::analysis::{LISTENER, MEMBER};
use crate::lang::scope::{Callable, Scope};
use crate::lang::types::{Accepts, Kind, Type};
use crate::quantity::Dimension;
use crate::syntax::tree::{Expr, Form, Name, Statement, TemplateKind};
use crate::syntax::{Diagnostic, Span};

const PLAYABLE: Accepts = Accepts::OneOf(&[
    Accepts::Is(Kind::Scene),
    Accepts::Is(Kind::Binaural),
    Accepts::Template(TemplateKind::World),
]);

const MEASURE: Accepts = Accepts::OneOf(&[Accepts::AnyNumber, Accepts::Is(Kind::Bool)]);

impl Checker<'_> {
    pub(super) fn statement(&mut self, statement: &Statement, scope: &Scope<Typed>) -> Typed {
        let designing = matches!(
            statement,
            Statement::Vary(..) | Statement::Repeat(_) | Statement::Adapt { .. } | Statement::Pause(_)
        );
        self.setting.draw_keys = if designing { Keys::default() } else { self.setting.trial_keys.clone() };
        (self.setting.asking, self.setting.drew) = (matches!(statement, Statement::Ask(..)), None);
        match statement {
            Statement::Parameter(_)
            | Statement::About(_)
            | Statement::Cite(_)
            | Statement::Note(_)
            | Statement::Prompt(_) => Typed::unknown(),
            Statement::Vary(name, levels) => self.factor(name, levels, scope),
            Statement::Repeat(count) => {
                self.fixed("`repeat`", Accepts::Number(Dimension::Plain), count, scope)
            }
            Statement::Pause(time) => self.fixed("`after`", Accepts::Number(Dimension::Time), time, scope),
            Statement::Skip(test) => {
                let typed = self.operand("`skip`", Accepts::Is(Kind::Bool), test, scope);
                let analysed = typed.analysed || typed.is_personal();
                self.of_one_trial("`skip`", Typed { analysed, ..typed }, test.span)
            }
            Statement::Adapt { rule, .. } => {
                let typed = self.fixed("a staircase", Accepts::Anything, rule, scope);
                let level = match typed.kind {
                    Type::Staircase(dimension) => Type::Number(dimension),
                    Type::Unknown => return typed,
                    _ => return self.mismatch("`adapt`", "a staircase", &Type::Unknown, &typed, rule),
                };
                Typed {
                    keys: Keys::of([LISTENER, MEMBER]).and(&self.setting.trial_keys),
                    ..Typed::constant(level)
                }
            }
            Statement::Play(_, stimulus) => {
                let mut typed = self.operand("`play`", PLAYABLE, stimulus, scope);
                if let Type::Template(worlds) = typed.kind.clone() {
                    for world in &worlds {
                        let fields = self.template(world, stimulus.span);
                        typed = self.joined(Type::Unknown, [&typed, &fields]);
                    }
                }
                self.of_one_trial("what is played", typed.retyped(Type::Is(Kind::Interval)), stimulus.span)
            }
            Statement::Ask(_, question) => {
                let typed = self.expression(question, scope);
                let typed = self.of_one_trial("a question", typed, question.span);
                if !typed.kind.is_datum() {
                    return self.mismatch(
                        "`ask`",
                        "a number, a direction, or true or false",
                        &Type::Unknown,
                        &typed,
                        question,
                    );
                }
                Typed {
                    keys: Keys::of([LISTENER, MEMBER]).and(&self.setting.trial_keys),
                    analysed: true,
                    ..Typed::constant(typed.kind)
                }
            }
            Statement::Function(function) => {
                let typed = Typed::constant(Type::Function(vec![Arc::new(Callable::Script(
                    function.clone(),
                    scope.clone(),
                ))]));
                self.whole(&typed, function.name.span);
                typed
            }
            Statement::Let(name, value) => {
                let typed = self.expression(value, scope);
                if typed.kind.template_kind().is_some() {
                    self.whole(&typed, name.span);
                }
                if typed.analysed { self.undrawn(typed) } else { typed }
            }
            Statement::Table { value, tolerance, .. } => {
                let typed = self.operand("a table", MEASURE, value, scope);
                if let Some((tolerance, dimension)) = tolerance.as_ref().zip(typed.kind.dimension()) {
                    self.fixed("`within`", Accepts::Number(dimension.step()), tolerance, scope);
                }
                if typed.analysed { self.undrawn(typed) } else { typed }
            }
            Statement::Compare { model, human, .. } => {
                let typed = self.comparison(model, human, scope);
                self.undrawn(typed)
            }
            Statement::Headline(_, values) => {
                let typed = self.expression(values, scope);
                let known = |(name, kind): &(Arc<str>, Type)| {
                    ["ours", "paper", "people"].contains(&&**name)
                        && kind.item().unwrap_or(kind.clone()).is_datum()
                };
                match &typed.kind {
                    Type::Record(fields)
                        if fields.iter().all(known) && fields.iter().any(|field| &*field.0 == "ours") => {}
                    Type::Unknown => {}
                    _ => self.complain(
                        Diagnostic::new(
                            values.span,
                            "a headline gives numbers or texts for `ours`, `paper` and `people`",
                        )
                        .hint("as in `{ ours: error, paper: 4.4 deg }`"),
                    ),
                }
                self.undrawn(typed)
            }
            Statement::Plot(figure) => {
                let typed = self.expression(figure, scope);
                if !Accepts::Is(Kind::Figure).admits(&typed.kind) {
                    self.complain(
                        Diagnostic::new(
                            figure.span,
                            format!("`plot` needs a figure, but this is {}", typed.kind.describe()),
                        )
                        .hint(format!("as in `plot line({figure}, x: ...)`")),
                    );
                }
                self.undrawn(typed)
            }
            Statement::Expect { test, .. } => {
                let typed = self.operand("`expect`", Accepts::Is(Kind::Bool), test, scope);
                self.undrawn(typed)
            }
        }
    }

    fn factor(&mut self, name: &Name, levels: &Expr, scope: &Scope<Typed>) -> Typed {
        let (all, labels) = match &levels.form {
            Form::Record(fields) => {
                let level =
                    self.alike("the levels of a factor", fields.iter().map(|field| &field.value), scope);
                (
                    level.retyped(Type::list(level.kind.clone())),
                    fields.iter().map(|field| field.path[0].text.clone()).collect(),
                )
            }
            _ => match self.expression(levels, scope) {
                ref typed @ Typed { kind: Type::Record(ref fields), .. } => {
                    let kind = fields.iter().try_fold(Type::Unknown, |kind, field| kind.unify(&field.1));
                    (
                        kind.map_or(typed.clone(), |kind| typed.retyped(Type::list(kind))),
                        fields.iter().map(|field| field.0.clone()).collect(),
                    )
                }
                typed => (typed, Vec::new()),
            },
        };
        let listening = &*name.text == LISTENER;
        let wanted = if listening {
            Accepts::List(&Accepts::Template(TemplateKind::Listener))
        } else {
            Accepts::List(&Accepts::Anything)
        };
        let kind = all.kind.item().filter(|_| wanted.admits(&all.kind)).unwrap_or_else(|| {
            self.require(&format!("`vary {name}`"), wanted, &all, levels);
            Type::Unknown
        });
        let mut dependencies = vec![all.clone()];
        match &kind {
            Type::Template(listeners) if listening => {
                dependencies.extend(listeners.iter().map(|listener| self.template(listener, levels.span)))
            }
            _ if kind.template_kind() == Some(TemplateKind::Listener) => self.complain(
                Diagnostic::new(name.span, "listeners are varied under the name `listener`")
                    .hint("write `vary listener in ...`"),
            ),
            _ => {}
        }
        self.unvarying("the levels of a factor", &self.joined(Type::Unknown, &dependencies), levels.span);
        self.setting.levels.insert(name.text.clone(), (labels, kind.clone()));
        Typed { keys: Keys::of([&name.text]), analysed: listening, bare: all.bare, ..Typed::constant(kind) }
    }

    /// The score of a table against people's, which must have the same unit and keys.
    fn comparison(&mut self, model: &Expr, human: &Expr, scope: &Scope<Typed>) -> Typed {
        let ours = self.operand("`compare`", Accepts::AnyNumber, model, scope);
        let wanted = ours.kind.dimension().map_or(Accepts::AnyNumber, Accepts::Number);
        let theirs = self.operand("`compare`", wanted, human, scope);
        let keys = theirs.via.as_ref().map_or(theirs.keys.clone(), |via| Keys::of([via]));
        let [own, keys] = [&ours.keys, &keys].map(|keys| keys.without(&[LISTENER, MEMBER]));
        if !own.is_same(&keys) && !ours.kind.is_unknown() && !theirs.kind.is_unknown() {
            let listed = |keys: &Keys| if keys.is_empty() { "no keys".into() } else { keys.listed() };
            let mistake =
                Diagnostic::from(crate::error::Error::new("tables that are compared need the same keys"));
            self.complain(mistake.also(human.span, listed(&keys)).also(model.span, listed(&own)));
        }
        let fields = ["r", "nrmse"].map(|name| (name.into(), Type::Number(Dimension::Plain)));
        Typed::constant(Type::Record(Arc::new(fields.into())))
            .tabled(ours.keys.keeping(|key| key == LISTENER))
    }

    fn fixed(&mut self, subject: &str, wanted: Accepts, expression: &Expr, scope: &Scope<Typed>) -> Typed {
        let typed = self.operand(subject, wanted, expression, scope);
        self.unvarying(subject, &typed, expression.span);
        typed
    }

    pub(super) fn unvarying(&mut self, subject: &str, typed: &Typed, span: Span) {
        if typed.analysed || !typed.keys.is_empty() {
            let cause = if typed.keys.is_empty() { "the results".into() } else { typed.keys.listed() };
            self.complain(
                Diagnostic::new(
                    span,
                    format!("{subject} must be known before the first trial, and this depends on {cause}"),
                )
                .hint("every combination of the factors is a condition; drop some with `skip`"),
            );
        }
    }

    fn of_one_trial(&mut self, subject: &str, typed: Typed, span: Span) -> Typed {
        if typed.analysed {
            self.complain(
                Diagnostic::new(
                    span,
                    format!("{subject} cannot depend on the listener, its answers or other trials"),
                )
                .hint("what follows from answers is defined with `let`, after `ask`"),
            );
        }
        typed
    }

    /// An analysis works on whole tables, where a draw would have no trial to belong to.
    fn undrawn(&mut self, typed: Typed) -> Typed {
        if let Some(draw) = self.setting.drew {
            self.complain(
                Diagnostic::new(draw, "a random draw cannot be made in an analysis")
                    .hint("draw it in a `let` of its own, and use that name here"),
            );
        }
        typed
    }
}
