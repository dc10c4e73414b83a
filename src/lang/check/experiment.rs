//! What each statement of an experiment may depend on.

use std::collections::HashMap;
use std::sync::Arc;

use super::keys::Keys;
use super::{Checker, Typed};
use crate::analysis::{LISTENER, MEMBER, REPEAT};
use crate::lang::program::defined_twice;
use crate::lang::scope::{Callable, Scope};
use crate::lang::types::{Accepts, Kind, Type};
use crate::quantity::Dimension;
use crate::syntax::tree::{Experiment, Expr, Form, Name, Statement, TemplateKind};
use crate::syntax::{Diagnostic, Span};

const PLAYABLE: Accepts = Accepts::OneOf(&[
    Accepts::Is(Kind::Scene),
    Accepts::Is(Kind::Binaural),
    Accepts::Template(TemplateKind::World),
]);

/// The most statements in one experiment.
const MOST_STATEMENTS: usize = 1000;

/// A level that a statement picks, to be looked for before anything is rendered.
pub struct Pick {
    pub key: Name,
    pub level: Expr,
    pub statement: usize,
}

/// What the checker learned of an experiment.
pub struct Layout {
    /// One for each statement.
    pub statements: Vec<Typed>,
    /// The computed values that rows are grouped by.
    pub derived: Vec<Arc<str>>,
    pub picks: Vec<Pick>,
}

/// Where in an experiment the checker is. Outside one it is all empty.
#[derive(Default)]
pub(super) struct Setting {
    pub statements: Vec<Typed>,
    /// The stimulus factors and `repeat`.
    pub trial_keys: Keys,
    /// Those of them that a draw made here depends on.
    pub draw_keys: Keys,
    /// For each key, its levels' labels and their type.
    pub levels: HashMap<Arc<str>, (Vec<Arc<str>>, Type)>,
    /// For each computed key, the keys that it follows from.
    pub derived: HashMap<Arc<str>, Keys>,
    /// The keys of the enclosing `by`, and whether a summary has used them.
    pub by: Option<(Keys, bool)>,
    pub asking: bool,
    pub several_listeners: bool,
    /// A draw in the current statement.
    pub drew: Option<Span>,
    pub picks: Vec<Pick>,
}

impl Checker<'_> {
    pub(super) fn experiment(&mut self, experiment: &Arc<Experiment>) {
        let statements = &experiment.statements;
        if statements.len() > MOST_STATEMENTS {
            return self.complain(Diagnostic::new(
                experiment.name.span,
                format!("an experiment may have at most {MOST_STATEMENTS} statements"),
            ));
        }
        let factors = statements.iter().filter_map(|statement| {
            if let Statement::Vary(name, _) = statement { Some(&*name.text) } else { None }
        });
        let trial_keys = Keys::of(factors.filter(|&name| name != LISTENER).chain([REPEAT]));
        let levels =
            [REPEAT, MEMBER].map(|counter| (counter.into(), (Vec::new(), Type::Number(Dimension::Plain))));
        self.setting = Setting { trial_keys, levels: levels.into(), ..Setting::default() };
        let mut grouped = Vec::new();
        for expression in statements.iter().filter_map(Statement::expression) {
            expression.walk(&mut |part| {
                if let Form::By(_, names) = &part.form {
                    grouped.extend(names.iter().map(|name| name.text.clone()))
                }
            });
        }

        for (index, statement) in statements.iter().enumerate() {
            let mut typed =
                self.statement(statement, &Scope::of_statement(self.program.main, experiment, index));
            if let Some(name) = statement.name() {
                self.fresh(name, statement, &statements[..index]);
                if grouped.contains(&name.text)
                    && !self.setting.levels.contains_key(&name.text)
                    && typed.kind.is_datum()
                    && !typed.keys.is_empty()
                {
                    self.setting.levels.insert(name.text.clone(), (Vec::new(), typed.kind.clone()));
                    self.setting.derived.insert(name.text.clone(), typed.keys.clone());
                    typed.via = Some(name.text.clone());
                } else if !typed.analysed {
                    typed.via = None;
                }
            }
            self.setting.statements.push(typed);
        }
        self.once(experiment, "play", |statement| matches!(statement, Statement::Play(_)));
        self.once(experiment, "repeat", |statement| matches!(statement, Statement::Repeat(_)));
        let has = |test: fn(&Statement) -> bool| statements.iter().any(test) || !self.program.is_whole();
        if has(|statement| matches!(statement, Statement::Ask(..)))
            && !has(|statement| matches!(statement, Statement::Play(_)))
        {
            self.complain(
                Diagnostic::new(experiment.name.span, "this experiment asks a question, but plays nothing")
                    .hint("add a line such as `play noise(200 ms) |> at(30 deg)`"),
            );
        }
        let Setting { statements, derived, picks, .. } = std::mem::take(&mut self.setting);
        self.checked.experiments.insert(
            experiment.name.text.clone(),
            Layout { statements, derived: derived.into_keys().collect(), picks },
        );
    }

    fn fresh(&mut self, name: &Name, statement: &Statement, earlier: &[Statement]) {
        let is_factor = matches!(statement, Statement::Vary(..));
        if let Some(first) = earlier.iter().filter_map(Statement::name).find(|first| first.text == name.text)
        {
            self.complain(defined_twice(name, first));
        } else if [REPEAT, MEMBER].contains(&&*name.text) || (&*name.text == LISTENER && !is_factor) {
            self.complain(
                Diagnostic::new(name.span, format!("`{name}` is a key of every experiment"))
                    .hint("choose another name"),
            );
        }
    }

    fn once(&mut self, experiment: &Experiment, word: &str, is_one: fn(&Statement) -> bool) {
        if let Some(second) = experiment
            .statements
            .iter()
            .filter(|statement| is_one(statement))
            .filter_map(Statement::expression)
            .nth(1)
        {
            let mistake = Diagnostic::new(second.span, format!("an experiment has only one `{word}`"));
            self.complain(if word == "play" {
                mistake.hint("sounds that are played together are added with `+`")
            } else {
                mistake
            });
        }
    }

    fn statement(&mut self, statement: &Statement, scope: &Scope<Typed>) -> Typed {
        let designing = matches!(statement, Statement::Vary(..) | Statement::Repeat(_));
        self.setting.draw_keys = if designing { Keys::default() } else { self.setting.trial_keys.clone() };
        (self.setting.asking, self.setting.drew) = (matches!(statement, Statement::Ask(..)), None);
        match statement {
            Statement::About(_) | Statement::Cite(_) | Statement::Note(_) => Typed::unknown(),
            Statement::Vary(name, levels) => self.factor(name, levels, scope),
            Statement::Repeat(count) => {
                self.fixed("`repeat`", Accepts::Number(Dimension::Plain), count, scope)
            }
            Statement::Skip(test) => {
                let typed = self.operand("`skip`", Accepts::Is(Kind::Bool), test, scope);
                self.of_one_trial("`skip`", typed, test.span)
            }
            Statement::Play(stimulus) => {
                let mut typed = self.operand("`play`", PLAYABLE, stimulus, scope);
                if let Type::Template(worlds) = typed.kind.clone() {
                    for world in &worlds {
                        typed.analysed |= self.template(world, stimulus.span).analysed;
                    }
                }
                self.of_one_trial("what is played", typed, stimulus.span)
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
                let typed = self.operand(
                    "a table",
                    Accepts::OneOf(&[Accepts::AnyNumber, Accepts::Is(Kind::Bool)]),
                    value,
                    scope,
                );
                if let Some((tolerance, dimension)) = tolerance.as_ref().zip(typed.kind.dimension()) {
                    self.fixed("`within`", Accepts::Number(dimension.step()), tolerance, scope);
                }
                if typed.analysed { self.undrawn(typed) } else { typed }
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
        self.setting.several_listeners |=
            listening && !matches!(&levels.form, Form::List(items) if items.len() == 1);
        self.setting.levels.insert(name.text.clone(), (labels, kind.clone()));
        Typed { kind, keys: Keys::of([&name.text]), analysed: listening, via: None, bare: all.bare }
    }

    fn fixed(&mut self, subject: &str, wanted: Accepts, expression: &Expr, scope: &Scope<Typed>) -> Typed {
        let typed = self.operand(subject, wanted, expression, scope);
        self.unvarying(subject, &typed, expression.span);
        typed
    }

    fn unvarying(&mut self, subject: &str, typed: &Typed, span: Span) {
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

    /// A table of an experiment that has run before this one.
    pub(super) fn earlier_table(&mut self, experiment: &Experiment, name: &Name) -> Typed {
        let Some(layout) = self
            .checked
            .experiments
            .get(&experiment.name.text)
            .filter(|_| !self.setting.trial_keys.is_empty())
        else {
            return self.fail(Diagnostic::new(
                name.span,
                format!("the tables of `{}` can be read only in a later experiment", experiment.name),
            ));
        };
        let tables = || {
            experiment.statements.iter().zip(&layout.statements).filter_map(|(statement, typed)| {
                if let Statement::Table { name, .. } = statement { Some((&name.text, typed)) } else { None }
            })
        };
        match tables().find(|table| *table.0 == name.text) {
            Some((_, typed)) => Typed { analysed: true, via: None, ..typed.clone() },
            None => self.fail(
                Diagnostic::new(name.span, format!("`{}` has no table `{name}`", experiment.name))
                    .suggest(&name.text, tables().map(|table| table.0)),
            ),
        }
    }
}
