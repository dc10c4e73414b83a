//! From the listeners' answers to an experiment's tables, figures and claims.

use std::sync::Arc;

use rayon::prelude::*;

use super::expression::{binary, not};
use super::keyed::{summary, summary_of};
use super::{Design, Interpreter, Outcome, Stage, Walk};
use crate::analysis::{Axis, Claim, Datum, Figure, Grid, MEMBER, Summary, Table};
use crate::builtins::mean;
use crate::error::ensure;
use crate::key::Key;
use crate::lang::check::Layout;
use crate::lang::scope::Scope;
use crate::lang::value::{Keyed, Value};
use crate::syntax::tree::{Expr, Form, Name, Operator, Statement};

/// What the listeners said. The grid is listener, member, then the design's own.
pub struct Answers {
    grid: Grid,
    /// One table's cells for each question.
    cells: Vec<Vec<Option<Value>>>,
    /// Where each member of each listener starts in the cells.
    starts: Vec<usize>,
}

/// What an experiment found.
pub struct Findings {
    /// The answers, and each plain value that varies with the trial, by name.
    pub columns: Vec<(String, Table<Datum>)>,
    /// The keys of a row of answers.
    pub grid: Grid,
    /// The cells of `grid` that were answered.
    pub answered: Vec<usize>,
    pub tables: Vec<Summary>,
    pub figures: Vec<Figure>,
    pub claims: Vec<Claim>,
}

pub(super) struct Analysis<'a> {
    pub design: &'a Design,
    pub grid: Grid,
    layout: &'a Layout,
    /// The trials that were not skipped.
    trials: &'a [usize],
    answers: Vec<(usize, Value)>,
}

impl Answers {
    pub fn new(design: &Design) -> Outcome<Self> {
        let most = design.listeners.iter().map(|cast| cast.listener.members).max().unwrap_or(1);
        let grid = Grid::new(
            [&[design.audience.axis.clone(), Axis::counting(MEMBER, most)], &design.grid.axes[..]].concat(),
        )?;
        let members = design
            .listeners
            .iter()
            .enumerate()
            .flat_map(|(listener, cast)| listener * most..listener * most + cast.listener.members);
        let cells = design
            .statements(|statement| matches!(statement, Statement::Ask(..)))
            .map(|_| vec![None; grid.size()])
            .collect();
        Ok(Self { starts: members.map(|member| member * design.grid.size()).collect(), cells, grid })
    }

    /// Files what [`Interpreter::ask`] returned for every member of every listener.
    pub fn record(&mut self, trial: usize, answers: Vec<Value>) {
        let questions = self.cells.len();
        for (index, answer) in answers.into_iter().enumerate() {
            self.cells[index % questions][self.starts[index / questions] + trial] = Some(answer);
        }
    }
}

impl Analysis<'_> {
    pub fn levels(&self, name: &str) -> Option<Value> {
        let axis = self.grid.axis(name)?.clone();
        let factor = self
            .design
            .factors
            .iter()
            .chain([&self.design.audience])
            .find(|factor| factor.axis.name == axis.name);
        let values = factor
            .map_or_else(|| axis.levels.iter().map(Value::from).collect(), |factor| factor.values.clone());
        Some(Value::keyed(Table::along(axis, values)))
    }

    pub fn statement(&self, walk: &mut Walk, index: usize, scope: &Scope<Value>) -> Outcome {
        let (experiment, typed) = (&self.design.experiment, &self.layout.statements[index]);
        let statement = &experiment.statements[index];
        let value = match self.answers.iter().find(|answer| answer.0 == index) {
            Some((_, answers)) => answers.clone(),
            None if typed.analysed => walk.defined(statement, scope, walk.draws)?,
            None => self.column(
                walk.interpreter,
                |key| typed.keys.has(key),
                |walk, _| walk.statement(experiment, index),
            )?,
        };
        match statement.name().filter(|name| self.layout.derived.contains(&name.text)) {
            Some(name) => {
                let table = value.table().into_owned();
                Ok(Value::Keyed(Arc::new(Keyed {
                    via: Some(Axis::derived(&name.text, &table.filter_map(Value::datum))),
                    table,
                })))
            }
            None => Ok(value),
        }
    }

    /// Evaluates something in one trial for each combination of the keys that it depends on.
    fn column(
        &self,
        interpreter: &Interpreter,
        depends: impl Fn(&str) -> bool,
        work: impl Fn(&mut Walk, usize) -> Outcome + Sync,
    ) -> Outcome {
        let (design, grid) = (self.design, self.design.grid.keeping(depends));
        let (projection, mut trials) = (design.grid.project(&grid)?, vec![None; grid.size()]);
        for &trial in self.trials.iter().rev() {
            projection.cell(trial).into_iter().for_each(|cell| trials[cell] = Some(trial));
        }
        let evaluate = |trial: usize| {
            work(&mut interpreter.trial(design, trial), trial)
                .map_err(|mistake| design.in_trial(trial, mistake))
        };
        let cells =
            trials.into_par_iter().map(|trial| trial.map(evaluate).transpose()).collect::<Outcome<_>>()?;
        Ok(Value::keyed(Table { grid, cells }))
    }

    /// A world's field, as it was drawn in each trial.
    pub fn drawn_field(&self, interpreter: &Interpreter, owner: &Value, name: &Name) -> Outcome {
        let owners = owner.table();
        let Ok(projection) = self.design.grid.project(&owners.grid) else {
            return super::keyed::lift(std::slice::from_ref(owner), |listener| {
                interpreter.constant().member(&listener[0], name)
            });
        };
        let owner_in =
            |trial| projection.cell(trial).and_then(|cell| owners.cells[cell].clone()).unwrap_or(Value::None);
        self.column(interpreter, |_| true, |walk, trial| walk.member(&owner_in(trial), name))
    }
}

impl Interpreter<'_> {
    pub fn analyse(
        &self,
        design: &Design,
        trials: &[usize],
        Answers { grid, cells, starts }: Answers,
    ) -> Outcome<Findings> {
        let (experiment, layout) = (&design.experiment, &self.checked.experiments[design.name()]);
        let questions = design.statements(|statement| matches!(statement, Statement::Ask(..)));
        let answers = questions
            .zip(cells)
            .map(|(index, cells)| (index, Value::keyed(Table { grid: grid.clone(), cells })))
            .collect();
        let analysis = Analysis { design, grid: grid.clone(), layout, trials, answers };
        let mut walk = self.walk(Stage::Analysis(&analysis), Key::new(self.seed));

        // An experiment that asks nothing has one row for each trial, and no listener.
        let (grid, starts) = if design.asks() { (grid, starts) } else { (design.grid.clone(), vec![0]) };
        let answered =
            starts.iter().flat_map(|start| trials.iter().map(move |trial| start + trial)).collect();
        let mut findings = Findings {
            columns: Vec::new(),
            grid,
            answered,
            tables: Vec::new(),
            figures: Vec::new(),
            claims: Vec::new(),
        };
        for (index, (statement, typed)) in experiment.statements.iter().zip(&layout.statements).enumerate() {
            let scope = Scope::of_statement(self.program.main, experiment, index);
            let of_trials = typed.kind.is_datum() && !typed.analysed && !typed.keys.is_empty();
            match statement {
                Statement::Ask(name, _) | Statement::Let(name, _)
                    if of_trials || matches!(statement, Statement::Ask(..)) =>
                {
                    findings.columns.push((
                        name.to_string(),
                        walk.statement(experiment, index)?.table().filter_map(Value::datum),
                    ));
                }
                Statement::Table { name, value, tolerance } => {
                    let table = walk.statement(experiment, index)?;
                    let tolerance = tolerance
                        .as_ref()
                        .map(|within| Outcome::Ok(walk.expression(within, &scope)?.get::<f64>()?.abs()))
                        .transpose()?;
                    let summary = summary_of(&name.text, &table)
                        .map_err(|error| walk.located(error.into(), value.span))?;
                    findings.tables.push(Summary { tolerance, ..summary });
                    self.tables
                        .write()
                        .expect("nothing panics under this lock")
                        .insert([experiment.name.text.clone(), name.text.clone()], table);
                }
                Statement::Plot(figure) => {
                    findings.figures.push(Arc::unwrap_or_clone(walk.expression(figure, &scope)?.get()?))
                }
                Statement::Expect { name, known_miss, test } => {
                    let mut evidence = Vec::new();
                    let truths =
                        walk.claim(test, &scope, &mut evidence).map_err(|mistake| mistake.at(test.span))?;
                    let holds = truths.table().rows().all(|(_, truth)| matches!(truth, Value::Bool(true)));
                    findings.claims.push(Claim {
                        name: name.clone(),
                        holds,
                        known_miss: *known_miss,
                        evidence: evidence.join("; "),
                    });
                }
                _ => {}
            }
        }
        Ok(findings)
    }
}

impl Walk<'_> {
    /// A claim's truth in each row. Each side of a comparison is averaged over members first.
    fn claim(&mut self, test: &Expr, scope: &Scope<Value>, evidence: &mut Vec<String>) -> Outcome {
        let truths = match &test.form {
            Form::Not(inner) => not(self.claim(inner, scope, evidence)?)?,
            Form::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                binary(*operator, self.claim(left, scope, evidence)?, self.claim(right, scope, evidence)?)?
            }
            Form::Binary(operator, left, right) => {
                let (left, right) =
                    (averaged(self.expression(left, scope)?)?, averaged(self.expression(right, scope)?)?);
                let truths = binary(*operator, left.clone(), right.clone())?;
                let show = |value: &Value| {
                    if let Value::Number(number) = value { format!("{number:.3}") } else { value.to_string() }
                };
                let words = super::keyed::lift(&[left, right], |row| {
                    Ok(Value::Text(
                        format!("{} {} {}", show(&row[0]), operator.symbol(), show(&row[1])).into(),
                    ))
                })?;
                evidence.extend(describe(&truths.table(), Some(&words.table())));
                truths
            }
            _ => self
                .expression(test, scope)
                .inspect(|truths| evidence.extend(describe(&truths.table(), None)))?,
        };
        ensure!(
            truths.table().rows().next().is_some(),
            "this claim has no rows to test: every one was skipped or filtered out"
        );
        Ok(truths)
    }
}

fn averaged(value: Value) -> Outcome {
    let table = value.table();
    let numeric = table.rows().all(|(_, cell)| matches!(cell, Value::Number(_)));
    if numeric && table.grid.axis(MEMBER).is_some() {
        summary(&value, None, &Value::List([Value::Text(MEMBER.into())].into()), mean)
    } else {
        Ok(value)
    }
}

/// The comparison in the only row, or else in the first that fails.
fn describe(truths: &Table<Value>, words: Option<&Table<Value>>) -> Option<String> {
    let failing: Vec<_> =
        truths.rows().filter(|(_, truth)| matches!(truth, Value::Bool(false))).map(|row| row.0).collect();
    let (rows, cell) =
        (truths.rows().count(), failing.first().copied().or(truths.rows().next().map(|row| row.0))?);
    let comparison = words
        .and_then(|words| words.cells[cell].as_ref()?.datum())
        .map_or(failing.is_empty().to_string(), |words| words.to_string());
    Some(match (rows, failing.len()) {
        (1, _) => comparison,
        (_, 0) => format!("in all {rows} rows, such as {comparison}"),
        (_, failures) => format!(
            "not in {failures} of {rows} rows, such as {comparison} with {}",
            truths.grid.describe(cell)
        ),
    })
}
