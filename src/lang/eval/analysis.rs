//! An experiment's statements, with all its trials at once.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Answers, Design, Interpreter, Outcome, Turn, Walk};
use crate::analysis::{Axis, LISTENER, MEMBER, Table};
use crate::error::ensure;
use crate::lang::scope::Scope;
use crate::lang::value::{Keyed, Value};
use crate::syntax::tree::Name;

pub(super) struct Analysis<'a> {
    pub design: &'a Design,
    pub answers: Answers,
    /// The trials that took place.
    pub trials: &'a [usize],
}

impl Analysis<'_> {
    pub fn levels(&self, name: &str) -> Option<Value> {
        let axis = self.answers.grid.axis(name)?.clone();
        let values = self
            .design
            .factor(name)
            .map_or_else(|| axis.levels.iter().map(Value::from).collect(), |factor| factor.values.clone());
        Some(Value::keyed(Table::along(axis, values)))
    }

    /// The cells of the answers' grid whose trial took place for their member.
    pub fn sat(&self) -> impl DoubleEndedIterator<Item = usize> {
        let cells =
            self.answers.starts.iter().flat_map(|start| self.trials.iter().map(move |trial| start + trial));
        cells.filter(|&cell| self.answers.recorded.first().is_none_or(|(_, answers)| answers[cell].is_some()))
    }

    pub fn statement(&self, walk: &mut Walk, index: usize, scope: &Scope<Value>) -> Outcome {
        let (experiment, typed) = (&self.design.experiment, &self.design.instance.layout.statements[index]);
        let value = match self.answers.table(index) {
            Some(answers) => Value::keyed(answers),
            None if typed.analysed => walk.finding(&experiment.statements[index], scope)?,
            None => self.column(
                walk.interpreter,
                |key| typed.keys.has(key),
                |walk, _| walk.statement(experiment, index),
            )?,
        };
        Ok(self.keyed_by_itself(index, value))
    }

    /// A statement's value, which carries a key of its own if rows are grouped by it.
    pub fn keyed_by_itself(&self, index: usize, value: Value) -> Value {
        let name = self.design.experiment.statements[index].name();
        match name.filter(|name| self.design.instance.layout.derived.contains(&name.text)) {
            Some(name) => {
                let table = value.table().into_owned();
                Value::Keyed(Arc::new(Keyed {
                    via: Some(Axis::derived(&name.text, &table.filter_map(Value::datum))),
                    table,
                }))
            }
            None => value,
        }
    }

    /// Evaluates something in one trial for each combination of the keys that it depends on.
    fn column(
        &self,
        interpreter: &Interpreter,
        depends: impl Fn(&str) -> bool,
        work: impl Fn(&mut Walk, usize) -> Outcome + Sync,
    ) -> Outcome {
        let (design, grid) = (self.design, self.answers.grid.keeping(&depends));
        let (projection, mut cells) = (self.answers.grid.project(&grid)?, vec![None; grid.size()]);
        let mut stand_for =
            |cell: usize| projection.cell(cell).into_iter().for_each(|own| cells[own] = Some(cell));
        if depends(LISTENER) || depends(MEMBER) {
            self.sat().rev().for_each(stand_for);
        } else {
            self.trials.iter().rev().for_each(|&trial| stand_for(trial));
        }
        let evaluate = |cell: usize| {
            let turn @ Turn { trial, .. } = self.answers.turn(design, cell);
            work(&mut interpreter.trial(design, turn), trial)
                .map_err(|mistake| design.in_trial(trial, mistake))
        };
        let cells =
            cells.into_par_iter().map(|cell| cell.map(evaluate).transpose()).collect::<Outcome<_>>()?;
        Ok(Value::keyed(Table { grid, cells }))
    }

    /// A world's field, as it was drawn in each trial.
    pub fn drawn_field(&self, interpreter: &Interpreter, owner: &Value, name: &Name) -> Outcome {
        let (owners, design) = (owner.table(), self.design);
        let Ok(projection) = design.grid.project(&owners.grid) else {
            return super::keyed::lift(std::slice::from_ref(owner), |listener| {
                interpreter.constant().member(&listener[0], name)
            });
        };
        let owner_in =
            |trial| projection.cell(trial).and_then(|cell| owners.cells[cell].clone()).unwrap_or(Value::None);
        ensure!(
            !design.is_personal(),
            "each member is played its own stimuli here, so a world's field cannot be read in the analysis",
            hint = format!("name it before `play`, as in `let drawn = scene.{name}`")
        );
        let depends = |key: &str| design.grid.axis(key).is_some();
        self.column(interpreter, depends, |walk, trial| walk.member(&owner_in(trial), name))
    }
}
