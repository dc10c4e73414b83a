//! An experiment's factors, and the trials that they make.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{Cast, Interpreter, Outcome, Stage, Walk, named};
use crate::analysis::{Axis, Datum, Grid, LISTENER, REPEAT};
use crate::error::ensure;
use crate::key::Key;
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::listener::Map;
use crate::plan::{Signal, Stimulus};
use crate::syntax::tree::{Experiment, Expr, Form, Statement, TemplateKind};
use crate::syntax::{Diagnostic, Span};

/// The most trials in one experiment.
const MOST_TRIALS: f64 = 5e6;

/// Who listens when an experiment does not say.
pub const USUAL_LISTENER: &str = "natural";

pub(super) struct Factor {
    pub axis: Arc<Axis>,
    pub values: Vec<Value>,
}

/// A trial is a cell of `grid`.
pub struct Design {
    pub experiment: Arc<Experiment>,
    /// The stimulus factors, then `repeat`.
    pub grid: Grid,
    pub listeners: Vec<Cast>,
    pub(super) factors: Vec<Factor>,
    pub(super) audience: Factor,
    /// The listener whose place another has taken, and that other.
    replaced: Option<(Datum, Datum)>,
    /// For each factor, in order of name: its column, and the key of each of its levels.
    level_keys: Vec<(usize, Vec<Key>)>,
    root: Key,
}

/// What one trial plays.
pub struct Presentation {
    pub stimulus: Stimulus,
    /// Such as `at(distance: 1.4 m)`. Noted on first repeats only.
    pub defaults: BTreeSet<String>,
}

impl Factor {
    fn new(name: &str, levels: Vec<(Datum, Value)>) -> Self {
        let (labels, values) = levels.into_iter().unzip();
        Self { axis: Axis::new(name, labels), values }
    }
}

impl Design {
    pub fn name(&self) -> &str {
        &self.experiment.name.text
    }

    pub fn repeats(&self) -> usize {
        self.factors.last().map_or(1, |repeat| repeat.values.len())
    }

    pub(super) fn level(&self, name: &str, trial: usize) -> Option<Value> {
        let column = self.factors.iter().position(|factor| &*factor.axis.name == name)?;
        Some(self.factors[column].values[self.grid.position(trial)[column]].clone())
    }

    /// The key of a trial's draws, from the levels of the factors that `counts`. It names levels,
    /// not their positions, so adding or reordering levels or factors' lines changes no trial.
    pub(super) fn key(&self, trial: usize, counts: impl Fn(&str) -> bool) -> Key {
        let position = self.grid.position(trial);
        let counted = self.level_keys.iter().filter(|(column, _)| counts(&self.grid.axes[*column].name));
        counted.fold(self.root, |key, (column, keys)| key.join(keys[position[*column]]))
    }

    pub(super) fn stand_in(&self, listener: Datum) -> Datum {
        self.replaced.iter().find(|(old, _)| *old == listener).map_or(listener, |(_, new)| new.clone())
    }

    /// The statements of one kind, by their place in the experiment.
    pub(super) fn statements(&self, wanted: fn(&Statement) -> bool) -> impl Iterator<Item = usize> {
        (0..self.experiment.statements.len()).filter(move |&index| wanted(&self.experiment.statements[index]))
    }

    fn play(&self) -> Option<(usize, Span)> {
        let index = self.statements(|statement| matches!(statement, Statement::Play(_))).next()?;
        Some((index, self.experiment.statements[index].expression()?.span))
    }

    pub fn asks(&self) -> bool {
        self.statements(|statement| matches!(statement, Statement::Ask(..))).next().is_some()
    }

    /// Names the trial in which a mistake came to light.
    pub fn in_trial(&self, trial: usize, mistake: impl Into<Diagnostic>) -> Diagnostic {
        let mut mistake = mistake.into().at(self.play().map_or(self.experiment.name.span, |play| play.1));
        mistake
            .labels
            .iter_mut()
            .for_each(|label| label.1 = format!("in the trial with {}", self.grid.describe(trial)));
        mistake
    }
}

impl Interpreter<'_> {
    /// Lays out an experiment. `chosen` takes the place of its first listener.
    pub fn design(&self, experiment: &Arc<Experiment>, chosen: Option<&Value>) -> Outcome<Design> {
        let (mut walk, mut factors, mut audience, mut repeats) = (self.constant(), Vec::new(), None, 1.0);
        for (index, statement) in experiment.statements.iter().enumerate() {
            let scope = Scope::of_statement(self.program.main, experiment, index);
            match statement {
                Statement::Vary(name, levels) => {
                    let value = walk.defined(statement, &scope, Key::new(self.seed))?;
                    let levels = labelled(&value, levels).map_err(|mistake| mistake.at(levels.span))?;
                    if &*name.text == LISTENER {
                        audience = Some(levels)
                    } else {
                        factors.push(Factor::new(&name.text, levels))
                    }
                }
                Statement::Repeat(count) => {
                    repeats = walk.expression(count, &scope)?.get::<f64>()?;
                    if repeats < 1.0 || repeats.fract() != 0.0 {
                        return Err(Diagnostic::new(
                            count.span,
                            format!("`repeat` needs a whole number of 1 or more, and this is {repeats}"),
                        ));
                    }
                }
                _ => {}
            }
        }
        let trials = factors.iter().fold(repeats, |trials, factor| trials * factor.values.len() as f64);
        if trials > MOST_TRIALS {
            return Err(Diagnostic::new(
                experiment.name.span,
                format!("this experiment has {trials} trials, and the limit is {MOST_TRIALS}"),
            ));
        }
        let counting = Axis::counting(REPEAT, repeats as usize);
        factors.push(Factor { values: counting.levels.iter().map(Value::from).collect(), axis: counting });

        let entry = |listener: Value| (Datum::Label(listener.to_string().into()), listener);
        let usual = || {
            self.value(USUAL_LISTENER)
                .expect("the standard library has it")
                .map(|listener| vec![entry(listener)])
        };
        let mut audience = audience.map_or_else(usual, Ok)?;
        let replaced = chosen.map(|chosen| {
            let (old, new) = (audience.remove(0).0, entry(chosen.clone()));
            audience.retain(|other| other.0 != new.0);
            audience.insert(0, new.clone());
            (old, new.0)
        });
        let listeners = audience.iter().map(|(_, listener)| self.cast(listener)).collect::<Outcome<_>>()?;

        let keys_of = |factor: &Factor| {
            factor
                .axis
                .levels
                .iter()
                .map(|level| super::ROOT.child(format!("{}={level}", factor.axis.name)))
                .collect()
        };
        let mut level_keys: Vec<_> = factors.iter().map(keys_of).enumerate().collect();
        level_keys.sort_by_key(|(column, _)| &factors[*column].axis.name);
        let (grid, root) = (
            Grid::new(factors.iter().map(|factor| factor.axis.clone()).collect())?,
            Key::new(self.seed).child(&*experiment.name.text),
        );
        Ok(Design {
            experiment: experiment.clone(),
            grid,
            listeners,
            factors,
            audience: Factor::new(LISTENER, audience),
            replaced,
            level_keys,
            root,
        })
    }

    /// Looks for the levels that the analysis will pick, so that a wrong one costs no run.
    pub fn missing_levels(&self, design: &Design) -> Vec<Diagnostic> {
        let missing = |pick: &crate::lang::check::Pick| {
            let factor = design
                .factors
                .iter()
                .chain([&design.audience])
                .find(|factor| factor.axis.name == pick.key.text)?;
            let scope = Scope::of_statement(self.program.main, &design.experiment, pick.statement);
            self.constant().level_on(&factor.axis, &pick.level, Some(design), &scope).err()
        };
        self.checked.experiments[design.name()].picks.iter().filter_map(missing).collect()
    }

    pub(super) fn trial<'a>(&'a self, design: &'a Design, trial: usize) -> Walk<'a> {
        self.walk(Stage::Trial(design, trial), design.key(trial, |_| true))
    }

    pub fn skips(&self, design: &Design, trial: usize) -> Outcome<bool> {
        for index in design.statements(|statement| matches!(statement, Statement::Skip(_))) {
            if self
                .trial(design, trial)
                .statement(&design.experiment, index)
                .map_err(|mistake| design.in_trial(trial, mistake))?
                .get()?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a trial plays, if the experiment plays anything.
    pub fn present(&self, design: &Design, trial: usize) -> Outcome<Option<Presentation>> {
        let Some((index, _)) = design.play() else { return Ok(None) };
        let mut walk = self.trial(design, trial);
        walk.defaults = trial.is_multiple_of(design.repeats()).then(BTreeSet::new);
        let stimulus =
            walk.stimulus(&design.experiment, index).map_err(|mistake| design.in_trial(trial, mistake))?;
        Ok(Some(Presentation { stimulus, defaults: walk.defaults.unwrap_or_default() }))
    }

    /// The answer to each question in turn, for each map in turn.
    pub fn ask<'a>(
        &'a self,
        design: &'a Design,
        trial: usize,
        maps: impl Iterator<Item = Map<'a>>,
    ) -> Outcome<Vec<Value>> {
        let (mut walk, mut answers) = (self.trial(design, trial), Vec::new());
        for map in maps {
            walk.map = Some(map);
            for index in design.statements(|statement| matches!(statement, Statement::Ask(..))) {
                walk.known.remove(&index);
                answers.push(
                    walk.statement(&design.experiment, index)
                        .map_err(|mistake| design.in_trial(trial, mistake))?,
                );
            }
        }
        Ok(answers)
    }
}

impl Walk<'_> {
    fn stimulus(&mut self, experiment: &Arc<Experiment>, index: usize) -> Outcome<Stimulus> {
        let signal = match self.statement(experiment, index)? {
            Value::Template(world) => self.scene(&world)?,
            other => other.get::<Signal>()?,
        };
        if signal.places().is_empty() {
            return Ok(Stimulus::new(signal)?);
        }
        let (room, ears) = self.room_and_ears(None, None);
        Ok(Stimulus::new(signal.heard_in(&room, &ears)?)?)
    }
}

/// A factor's levels, each with what it is called in tables.
fn labelled(levels: &Value, written: &Expr) -> Outcome<Vec<(Datum, Value)>> {
    let levels: Vec<_> = match levels {
        Value::Record(fields) => fields
            .iter()
            .map(|(label, value)| (Datum::Label(label.clone()), named(value.clone(), label)))
            .collect(),
        _ => {
            let name = |index: usize| {
                if let Form::List(items) = &written.form {
                    items[index].name().map(|name| Datum::Label(name.text.clone()))
                } else {
                    None
                }
            };
            let label = |(index, value): (usize, &Value)| {
                let is_world =
                    matches!(value, Value::Template(template) if template.kind == TemplateKind::World);
                Some((
                    if is_world { name(index).or(value.datum()) } else { value.datum().or(name(index)) }?,
                    value.clone(),
                ))
            };
            let unnamed = || {
                crate::error::Error::new("these levels need names, to stand for them in tables")
                    .hint("write them as `{ first: ..., second: ... }`")
            };
            levels.items()?.iter().enumerate().map(label).collect::<Option<_>>().ok_or_else(unnamed)?
        }
    };
    ensure!(!levels.is_empty(), "a factor needs at least one level");
    let mut seen = HashSet::new();
    for (label, _) in &levels {
        ensure!(
            seen.insert(label.to_string()),
            "the level {label} is there twice",
            hint = "remove one, or name them as `{ first: ..., second: ... }`"
        );
    }
    Ok(levels)
}
