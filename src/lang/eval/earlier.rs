//! Experiments as values, and the tables that one takes from another.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::analysis::Analysis;
use super::{Design, Outcome, Stage, Turn, Walk};
use crate::analysis::{Axis, Datum, Grid, LISTENER, MEMBER, Table};
use crate::error::{Error, Result};
use crate::lang::check::Layout;
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::syntax::tree::{Experiment, Expr, Name};

/// An experiment's tables by name, once it has run.
pub(super) type Results = Arc<OnceLock<HashMap<Arc<str>, Table<Value>>>>;

/// An experiment with its arguments. Each call in a script has a layout of its own, which names it.
pub struct Instance {
    pub(super) layout: Arc<Layout>,
    pub(super) arguments: Vec<Value>,
    label: Option<Arc<str>>,
}

impl Instance {
    pub(super) fn value(layout: &Arc<Layout>, arguments: Vec<Value>) -> Value {
        Value::Experiment(Arc::new(Self { layout: layout.clone(), arguments, label: None }))
    }

    pub(super) fn is(&self, layout: &Arc<Layout>) -> bool {
        Arc::ptr_eq(&self.layout, layout)
    }

    pub(super) fn labelled(&self, label: &str) -> Arc<Self> {
        let label = (!self.arguments.is_empty()).then(|| label.into());
        Arc::new(Self { layout: self.layout.clone(), arguments: self.arguments.clone(), label })
    }

    pub fn name(&self) -> String {
        let name = &self.layout.experiment.name;
        self.label.as_ref().map_or(name.to_string(), |label| format!("{name}-{label}"))
    }
}

impl Design {
    /// The row of a table that has a trial's levels, listener and member.
    pub(super) fn row(&self, table: &Table<Value>, Turn { trial, seat, .. }: Turn) -> Result<Value> {
        let ([listener, member], levels) = (self.seats[seat], self.grid.levels(trial));
        let level = |key: &Axis| match &*key.name {
            LISTENER => Some(self.audience.listeners.axis.levels[listener].clone()),
            MEMBER => Some(Datum::count(member + 1)),
            _ => self
                .grid
                .axes
                .iter()
                .position(|axis| axis.name == key.name)
                .map(|column| levels[column].clone()),
        };
        let cell = table.grid.axes.iter().try_fold(0, |cell, key| {
            let wanted = level(key)?;
            Some(cell * key.levels.len() + key.levels.iter().position(|level| *level == wanted)?)
        });
        cell.and_then(|cell| table.cells[cell].clone()).ok_or_else(|| {
            let wanted =
                table.grid.axes.iter().filter_map(|key| Some(format!("{}: {}", key.name, level(key)?)));
            Error::new(format!("this table has no row for {}", wanted.collect::<Vec<_>>().join(", ")))
        })
    }
}

impl Walk<'_> {
    pub(super) fn instantiate(
        &mut self,
        experiment: &Experiment,
        name: &Name,
        bound: &[Option<&Expr>],
        scope: &Scope<Value>,
    ) -> Outcome {
        let calls = match self.instance.filter(|_| scope.experiment.is_some()) {
            Some(caller) => &caller.layout.calls,
            None => &self.interpreter.checked.experiments,
        };
        let layout =
            calls.get(&name.span).ok_or_else(|| Error::new("an experiment cannot be called here"))?;
        let home = Scope::of_module(experiment.name.span.source);
        let argument = |((_, default), given): (&(Name, Option<Expr>), &Option<&Expr>)| match (given, default)
        {
            (Some(given), _) => self.expression(given, scope),
            (None, default) => {
                default.as_ref().map_or(Ok(Value::None), |default| self.expression(default, &home))
            }
        };
        Ok(Instance::value(
            layout,
            experiment.parameters.iter().zip(bound).map(argument).collect::<Outcome<_>>()?,
        ))
    }

    /// A table of each experiment that `owner` holds, as one table.
    pub(super) fn earlier_table(&self, owner: &Value, name: &Name) -> Outcome {
        let (Stage::Trial(design, _) | Stage::Analysis(&Analysis { design, .. })) = self.stage else {
            return Err(Error::new("an experiment's tables are not known before the first trial").into());
        };
        let table = |owner: &[&Value]| {
            let instance: Arc<Instance> = owner[0].get()?;
            let (_, results) = design.reads.iter().find(|read| instance.is(&read.0)).ok_or_else(|| {
                Error::new(format!("`{}` is skipped, so it has no tables", instance.name()))
            })?;
            let Layout { experiment, statements, .. } = &*instance.layout;
            // Only a forecast asks before the run, and it needs no more than a value of the right kind.
            let rehearsal = || {
                let dimension =
                    experiment.position(&name.text).and_then(|index| statements[index].kind.dimension());
                Table::single(dimension.map_or(Value::Bool(true), |dimension| Value::number(1.0, dimension)))
            };
            let table =
                results.get().map_or_else(|| Some(rehearsal()), |tables| tables.get(&name.text).cloned());
            Outcome::Ok(Some(
                table
                    .ok_or_else(|| Error::new(format!("`{}` could not compute `{name}`", instance.name())))?,
            ))
        };
        let tables = Table::combine(&[&owner.table()], table)?.flatten()?;
        Ok(Value::keyed(self.resample.and_then(|resample| resample.of(&tables)).unwrap_or(tables)))
    }

    /// A table from outside the experiment. A key that is computed here is matched to the trials.
    pub(super) fn adopted(&mut self, value: Value, scope: &Scope<Value>) -> Outcome {
        let (Value::Keyed(keyed), Stage::Analysis(Analysis { design, .. })) = (&value, self.stage) else {
            return Ok(value);
        };
        let (layout, mut axes) = (&design.instance.layout, keyed.table.grid.axes.clone());
        let visible = scope.experiment.as_ref().map_or(0, |place| place.1);
        for axis in axes.iter_mut().filter(|axis| layout.derived.contains(&axis.name)) {
            let own = design.experiment.position(&axis.name);
            if let Some(index) = own.filter(|&index| index < visible || !layout.statements[index].analysed)
                && let Value::Keyed(computed) = self.statement(&design.experiment, index)?
                && let Some(model) = &computed.via
            {
                *axis = axis.computed_like(model);
            }
        }
        Ok(Value::keyed(Table { grid: Grid { axes }, cells: keyed.table.cells.clone() }))
    }
}
