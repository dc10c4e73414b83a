//! The built-ins that make one table of others.

use std::sync::Arc;

use super::keyed::{Grouping, along, holds_lists, lift, paired, summary};
use super::{Outcome, Stage, Walk};
use crate::analysis::{Axis, Datum, Grid, LISTENER, MEMBER, TRIAL, Table, statistics};
use crate::builtins::{Call, Pairs, Reshaping, read_table};
use crate::error::{Error, Result, ensure};
use crate::lang::scope::Scope;
use crate::lang::template::Fields;
use crate::lang::value::Value;
use crate::quantity::{Dimension, Quantity, same};
use crate::syntax::tree::Expr;

/// The one name in an argument that names keys.
fn only_key(names: &Value) -> Result<Arc<str>> {
    let names: Vec<Arc<str>> = names.get()?;
    ensure!(names.len() == 1, "this takes one key, not a list of them");
    Ok(names[0].clone())
}

/// Summarises pairs of values: those of two lists, or the rows that two tables share.
pub(super) fn relation(
    arguments: &[Value],
    by: Option<&[Grouping]>,
    relate: fn(&Pairs) -> Result<Value>,
) -> Outcome {
    let (over, options) = arguments[2..].split_last().expect("a summary ends with `over`");
    let work = |first: &[Value], second: &[Value]| relate(&Pairs::new(first, second, options)?);
    if holds_lists(&arguments[0]) {
        return lift(&arguments[..2], |lists| Ok(work(&lists[0].items()?, &lists[1].items()?)?));
    }
    summary(&paired(&arguments[0], &arguments[1])?, by, over, &|pairs| {
        let pairs = pairs.iter().map(|pair| pair.items().map(|pair| (pair[0].clone(), pair[1].clone())));
        let (first, second): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
        work(&first, &second)
    })
}

/// Compares two samples, whose rows need not pair up.
pub(super) fn contrast(
    arguments: &[Value],
    by: Option<&[Grouping]>,
    compare: fn(&[f64], &[f64]) -> Option<f64>,
) -> Outcome {
    let sample = |value: &Value| {
        if holds_lists(value) {
            Ok(value.clone())
        } else {
            summary(value, by, &arguments[2], &|rows| Ok(Value::List(rows.into())))
        }
    };
    lift(&[sample(&arguments[0])?, sample(&arguments[1])?], |samples| {
        let numbers = |sample: &Value| {
            sample.items()?.iter().map(|value| Ok(value.measure()?.value)).collect::<Result<Vec<_>>>()
        };
        Ok(Value::found(
            compare(&numbers(&samples[0])?, &numbers(&samples[1])?),
            Dimension::Plain,
            "the samples have no spread",
        ))
    })
}

fn rank(values: &Value, by: Option<&[Grouping]>, over: &Value) -> Outcome {
    let sorted = summary(values, by, over, &|rows| {
        let mut numbers = rows.iter().map(|row| Ok(row.measure()?.value)).collect::<Result<Vec<_>>>()?;
        numbers.sort_by(f64::total_cmp);
        Ok(Value::List(numbers.into_iter().map(|number| Value::number(number, Dimension::Plain)).collect()))
    })?;
    lift(&[values.clone(), sorted], |row| {
        let (own, all) = (row[0].measure()?.value, row[1].items()?);
        let count = |test: &dyn Fn(f64) -> bool| all.partition_point(|other| other.get().is_ok_and(test));
        let (below, through) = (
            count(&|other| other < own && !same(other, own)),
            count(&|other| other < own || same(other, own)),
        );
        Ok(Value::number((below + through + 1) as f64 / 2.0, Dimension::Plain))
    })
}

fn stack(fields: Arc<Fields<Value>>, key: &str) -> Result<Table<Value>> {
    let labels = Axis::new(key, fields.iter().map(|field| Datum::Label(field.0.clone())).collect());
    Table::along(labels, fields.iter().map(|field| field.1.table().into_owned())).flatten()
}

fn tabulate(
    keys: Arc<Fields<Value>>,
    values: Vec<Quantity>,
    errors: Option<Vec<f64>>,
) -> Result<Table<Value>> {
    let axis = |(name, levels): &(Arc<str>, Value)| {
        let axis = Axis::new(name, levels.items()?.iter().filter_map(Value::datum).collect());
        let distinct: std::collections::HashSet<_> = axis.levels.iter().map(Datum::to_string).collect();
        ensure!(
            distinct.len() == axis.levels.len() && !distinct.is_empty(),
            "`{name}` needs levels, and none of them twice"
        );
        Ok(axis)
    };
    let grid = Grid::new(keys.iter().map(axis).collect::<Result<_>>()?)?;
    for (name, given) in
        [("values", values.len()), ("errors", errors.as_ref().map_or(values.len(), Vec::len))]
    {
        ensure!(
            given == grid.size(),
            "these keys make {} rows, and there are {given} {name}",
            grid.size(),
            hint = "give one for each combination of levels, with the last key changing fastest"
        );
    }
    let cell = |(index, value): (usize, Quantity)| {
        Some(errors.as_ref().map_or(Value::Number(value), |errors| {
            Value::Estimate(value.value, errors[index], value.dimension)
        }))
    };
    Ok(Table { grid, cells: values.into_iter().enumerate().map(cell).collect() })
}

fn interpolate(table: &Table<Value>, key: &str, at: Value) -> Outcome {
    let axis = table.grid.axis(key).ok_or_else(|| Error::new(format!("this value has no key `{key}`")))?;
    let prepare = |curve: &[(Datum, Value)]| {
        let point =
            |(level, value): &(Datum, Value)| Ok((Value::from(level).get::<f64>()?, value.get::<f64>()?));
        let mut points = curve.iter().map(point).collect::<Result<Vec<_>>>()?;
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok((
            points,
            Value::from(&curve[0].0).get::<Quantity>()?.dimension,
            curve[0].1.get::<Quantity>()?.dimension,
        ))
    };
    along(table, axis, at, prepare, |(points, across, up), at| {
        let at: Quantity = at.get()?;
        ensure!(
            at.dimension == *across,
            "`at` needs {}, like the levels of `{key}`, and this is {at}",
            across.describe()
        );
        Ok(Value::number(statistics::interpolate(points, at.value), *up))
    })
}

impl Walk<'_> {
    pub(super) fn reshape(
        &self,
        reshaping: Reshaping,
        call: &Call,
        bound: &[Option<&Expr>],
        scope: &Scope<Value>,
    ) -> Outcome {
        let arguments = call.arguments;
        let table = match reshaping {
            Reshaping::Stack => stack(arguments[0].get()?, &only_key(&arguments[1])?)?,
            Reshaping::Tabulate => tabulate(arguments[0].get()?, arguments[1].get()?, arguments[2].get()?)?,
            Reshaping::Interpolate => {
                return interpolate(&arguments[0].table(), &only_key(&arguments[1])?, arguments[2].clone());
            }
            Reshaping::Rank => return rank(&arguments[0], self.by.as_deref(), &arguments[1]),
            Reshaping::Csv => {
                let (like, name) = (arguments[1].table(), bound[1].and_then(|like| like.name()));
                let grid = like.grid.keeping(|key| ![LISTENER, MEMBER].contains(&key));
                let dimension = like
                    .rows()
                    .find_map(|(_, cell)| cell.measure().ok())
                    .map_or(Dimension::Plain, |first| first.dimension);
                read_table(call, grid, dimension, name.map(|name| &*name.text))?
            }
            Reshaping::Bootstrap => {
                let written = bound[0].expect("the first argument is required");
                return self.bootstrap(
                    &arguments[0],
                    written,
                    arguments[1].get()?,
                    &only_key(&arguments[2])?,
                    scope,
                );
            }
            Reshaping::Threshold => self.thresholds(arguments[1].get()?)?,
        };
        Ok(Value::keyed(table))
    }

    /// The mean of the `last` reversals of each track.
    fn thresholds(&self, last: usize) -> Result<Table<Value>> {
        let (analysis, (staircase, dimension)) = match self.stage {
            Stage::Analysis(analysis) if let Some(rule) = &analysis.design.staircase => (analysis, rule),
            _ => return Err(Error::new("a threshold is known only after the last trial")),
        };
        ensure!(
            last <= staircase.reversals,
            "the staircase stops at {} reversals, so there are not {last}",
            staircase.reversals
        );
        let grid = analysis.answers.grid.keeping(|key| key != TRIAL);
        let mut cells = vec![None; grid.size()];
        for (first, track) in &analysis.answers.tracks {
            let found = staircase
                .is_finished(track)
                .then(|| staircase.threshold(&track.reversals[staircase.reversals - last..]));
            cells[first / staircase.max_trials] =
                Some(Value::found(found, *dimension, "its staircase ran out of trials"));
        }
        let table = Table { grid, cells };
        Ok(self.resample.and_then(|resample| resample.of(&table)).unwrap_or(table))
    }
}
