//! An experiment as a whole: its keys, and how its statements fit together.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::keys::Keys;
use super::{Checker, Typed};
use crate::analysis::{LISTENER, MEMBER, REPEAT, TRIAL};
use crate::lang::program::{Global, defined_twice};
use crate::lang::scope::Scope;
use crate::lang::types::{Kind, Type};
use crate::quantity::Dimension;
use crate::syntax::tree::{Experiment, Expr, Form, Name, Statement};
use crate::syntax::{Diagnostic, Span};

/// The most statements in one experiment.
const MOST_STATEMENTS: usize = 1000;

/// A level that a statement picks, to be looked for before anything is rendered.
pub struct Pick {
    pub key: Name,
    pub level: Expr,
    pub statement: usize,
}

/// One way in which an experiment reads its listeners.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Readout {
    pub name: &'static str,
    /// Whether it chooses `among` some directions.
    pub is_forced: bool,
}

/// Something that holds experiments, which must then run first.
pub enum Reference {
    Global(Global),
    /// A call, and the statement that it is in.
    Call(Expr, usize),
}

/// For each key, its levels' labels and their type.
type Levels = HashMap<Arc<str>, (Vec<Arc<str>>, Type)>;

/// What the checker learned of an experiment, for one call if it has parameters.
pub struct Layout {
    pub experiment: Arc<Experiment>,
    /// One for each statement.
    pub statements: Vec<Typed>,
    /// The computed values that rows are grouped by.
    pub derived: Vec<Arc<str>>,
    pub picks: Vec<Pick>,
    pub references: Vec<Reference>,
    /// The experiments that it calls, by the place of the call.
    pub calls: HashMap<Span, Arc<Layout>>,
    /// Whether its trials read a table from outside it.
    pub is_fed: bool,
    pub readouts: Vec<Readout>,
    pub(super) levels: Levels,
}

/// Where in an experiment the checker is. Outside one it is all empty.
#[derive(Default)]
pub(super) struct Setting {
    pub statements: Vec<Typed>,
    /// The stimulus factors, `repeat`, and a staircase's `trial`.
    pub trial_keys: Keys,
    /// Those of them that a draw made here depends on.
    pub draw_keys: Keys,
    pub levels: Levels,
    /// For each computed key, the keys that it follows from.
    pub derived: HashMap<Arc<str>, Keys>,
    /// The keys of the enclosing `by`, and whether a summary has used them.
    pub by: Option<(Keys, bool)>,
    pub asking: bool,
    /// Whether a trial needs the current statement.
    pub feeding: bool,
    pub readouts: Vec<Readout>,
    pub is_fed: bool,
    /// A draw in the current statement.
    pub drew: Option<Span>,
    pub picks: Vec<Pick>,
    pub references: Vec<Reference>,
    pub calls: HashMap<Span, Arc<Layout>>,
}

/// For each statement, whether it is `skip`, `play` or `ask`, or one of those refers to it.
fn feeding(statements: &[Statement]) -> Vec<bool> {
    let (mut wanted, mut feeding) = (HashSet::new(), vec![false; statements.len()]);
    for (statement, feeds) in statements.iter().zip(&mut feeding).rev() {
        *feeds = matches!(statement, Statement::Skip(_) | Statement::Play(..) | Statement::Ask(..))
            || statement.name().is_some_and(|name| wanted.contains(&name.text));
        statement.walk(&mut |part| match &part.form {
            Form::Name(name) | Form::Call { function: name, .. } if *feeds => {
                wanted.insert(name.text.clone());
            }
            _ => {}
        });
    }
    feeding
}

impl Checker<'_> {
    pub(super) fn experiment(&mut self, experiment: &Arc<Experiment>, arguments: &[Typed]) -> Arc<Layout> {
        let factors = experiment.statements.iter().filter_map(|statement| {
            if let Statement::Vary(name, _) = statement { Some(&*name.text) } else { None }
        });
        let counters: Vec<_> = [REPEAT].into_iter().chain(experiment.adaptation().map(|_| TRIAL)).collect();
        let levels = counters
            .iter()
            .chain([&MEMBER])
            .map(|&key| (key.into(), (Vec::new(), Type::Number(Dimension::Plain))));
        let trial_keys = Keys::of(factors.filter(|&name| name != LISTENER).chain(counters.iter().copied()));
        let setting = Setting { trial_keys, levels: levels.collect(), ..Setting::default() };
        let outer = std::mem::replace(&mut self.setting, setting);
        if experiment.statements.len() > MOST_STATEMENTS {
            let message = format!("an experiment may have at most {MOST_STATEMENTS} statements");
            self.complain(Diagnostic::new(experiment.name.span, message));
        } else {
            self.statements(experiment, arguments);
            self.procedure(experiment);
        }
        let Setting { statements, derived, picks, references, calls, is_fed, readouts, levels, .. } =
            std::mem::replace(&mut self.setting, outer);
        let (experiment, derived) = (experiment.clone(), derived.into_keys().collect());
        Arc::new(Layout {
            experiment,
            statements,
            derived,
            picks,
            references,
            calls,
            is_fed,
            readouts,
            levels,
        })
    }

    fn statements(&mut self, experiment: &Arc<Experiment>, arguments: &[Typed]) {
        let (statements, mut grouped) = (&experiment.statements, Vec::new());
        for statement in statements {
            statement.walk(&mut |part| match &part.form {
                Form::By(_, names) => grouped.extend(names.iter().map(|name| name.text.clone())),
                Form::Call { function, arguments, .. } => grouped.extend(self.pooled_by(function, arguments)),
                _ => {}
            });
        }
        for ((index, statement), feeding) in statements.iter().enumerate().zip(feeding(statements)) {
            self.setting.feeding = feeding;
            let mut typed = match arguments.get(index) {
                Some(argument) => argument.clone(),
                None => self.statement(statement, &Scope::of_statement(experiment, index)),
            };
            typed.given = false;
            if let Some(name) = statement.name() {
                self.fresh(name, statement, &statements[..index]);
                self.mention(name, &typed, Some(name.span));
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
    }

    /// Whether what is played, asked and adapted goes together.
    fn procedure(&mut self, experiment: &Experiment) {
        let statements = &experiment.statements;
        if statements.iter().any(|statement| matches!(statement, Statement::Play(None, _))) {
            let hint = "sounds that are played together are added with `+`; \
                separate intervals are named, as in `play first = ...`";
            self.once(experiment, experiment.plays(), "`play` without a name", hint);
        }
        let repeats = experiment.find(|statement| matches!(statement, Statement::Repeat(_)));
        self.once(experiment, repeats, "`repeat`", "remove one of them");
        let staircases = experiment.find(|statement| matches!(statement, Statement::Adapt { .. }));
        self.once(experiment, staircases, "`adapt`", "there is a track for each condition and repeat");
        if !self.program.is_whole() {
            return;
        }
        if experiment.questions().next().is_some() && experiment.plays().next().is_none() {
            self.complain(
                Diagnostic::new(experiment.name.span, "this experiment asks a question, but plays nothing")
                    .hint("add a line such as `play noise(200 ms) |> at(30 deg)`"),
            );
        }
        if let Some(Statement::Adapt { verdict, .. }) =
            experiment.adaptation().map(|index| &statements[index])
        {
            let sound = experiment
                .position(&verdict.text)
                .map(|index| &self.setting.statements[index])
                .is_some_and(|typed| {
                    typed.kind.is_unknown() || (typed.kind.is(Kind::Bool) && typed.analysed && !typed.tabled)
                });
            if !sound {
                let message = format!("`{verdict}` must say whether one trial's answer was right");
                let hint = format!("define it after `ask`, as in `let {verdict} = heard == side`");
                self.complain(Diagnostic::new(verdict.span, message).hint(hint));
            }
        }
    }

    fn fresh(&mut self, name: &Name, statement: &Statement, earlier: &[Statement]) {
        let is_factor = matches!(statement, Statement::Vary(..));
        let counts = [REPEAT, MEMBER].contains(&&*name.text)
            || (&*name.text == TRIAL && self.setting.trial_keys.iter().last() == Some(TRIAL));
        if let Some(first) = earlier.iter().filter_map(Statement::name).find(|first| first.text == name.text)
        {
            self.complain(defined_twice(name, first));
        } else if counts || (&*name.text == LISTENER && !is_factor) {
            self.complain(
                Diagnostic::new(name.span, format!("`{name}` is a key of the experiment already"))
                    .hint("choose another name"),
            );
        }
    }

    fn once(
        &mut self,
        experiment: &Experiment,
        mut found: impl Iterator<Item = usize>,
        what: &str,
        hint: &str,
    ) {
        if let Some(second) = found.nth(1).and_then(|index| experiment.statements[index].expression()) {
            self.complain(
                Diagnostic::new(second.span, format!("an experiment has only one {what}")).hint(hint),
            );
        }
    }
}
