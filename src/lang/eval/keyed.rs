//! Operations on values that are tables over their keys.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Outcome, Stage, Walk};
use crate::analysis::{Axis, Datum, Grid, LISTENER, MEMBER, Summary, Table};
use crate::builtins::mean;
use crate::error::{Error, Result, ensure};
use crate::lang::scope::Scope;
use crate::lang::value::{Keyed, Value};
use crate::quantity::Dimension;
use crate::syntax::Diagnostic;
use crate::syntax::tree::{Expr, Name};

/// A name after `by`.
#[derive(Clone)]
pub(super) enum Grouping {
    Own(Arc<Axis>),
    /// A key that only the summarised table knows.
    Foreign(Arc<str>),
}

impl Grouping {
    pub fn axis<'a>(&'a self, grid: &'a Grid) -> Result<&'a Arc<Axis>> {
        match self {
            Self::Own(axis) => Ok(grid.axis(&axis.name).unwrap_or(axis)),
            Self::Foreign(name) => {
                grid.axis(name).ok_or_else(|| Error::new(format!("this value has no key `{name}`")))
            }
        }
    }
}

/// A value that depends on one computed key alone, with a row for each of that key's levels.
pub(super) fn collapsed(value: &Value) -> Result<Value> {
    let Value::Keyed(keyed) = value else { return Ok(value.clone()) };
    let Some(via) = &keyed.via else { return Ok(value.clone()) };
    Ok(Value::keyed(keyed.table.groups(&Grid { axes: vec![via.clone()] })?.map(|group| group[0].clone())))
}

/// A list of the two values in each row that both have.
pub(super) fn paired(first: &Value, second: &Value) -> Outcome {
    lift(&[first.clone(), second.clone()], |row| Ok(Value::List(row.into())))
}

/// Numbers averaged over members, as participants' results are.
pub(super) fn averaged(value: Value) -> Outcome {
    let table = value.table();
    let numeric = table
        .rows()
        .all(|(_, cell)| matches!(cell, Value::Number(_) | Value::Estimate(..) | Value::Missing(_)));
    if numeric && table.grid.axis(MEMBER).is_some() {
        summary(&value, None, &Value::List([Value::Text(MEMBER.into())].into()), &mean)
    } else {
        Ok(value)
    }
}

/// Applies `work` to plain values, or to each row in which keyed ones match.
pub(super) fn lift(values: &[Value], mut work: impl FnMut(&[Value]) -> Outcome) -> Outcome {
    let keyed =
        || values.iter().filter_map(|value| if let Value::Keyed(keyed) = value { Some(keyed) } else { None });
    let Some(first) = keyed().next() else { return work(values) };
    let table = rows(values, |row| work(row).map(Some))?;
    let via = first
        .via
        .clone()
        .filter(|via| keyed().all(|other| other.via.as_ref().is_some_and(|other| Arc::ptr_eq(other, via))));
    Ok(if via.is_some() { Value::Keyed(Arc::new(Keyed { table, via })) } else { Value::keyed(table) })
}

fn rows(values: &[Value], mut work: impl FnMut(&[Value]) -> Outcome<Option<Value>>) -> Outcome<Table<Value>> {
    let summarised = |via: &Axis| values.iter().any(|value| value.table().grid.axis(&via.name).is_some());
    let mut tables = Vec::new();
    for value in values {
        tables.push(match value {
            Value::Keyed(keyed) if keyed.via.as_ref().is_some_and(|via| summarised(via)) => {
                Cow::Owned(collapsed(value)?.table().into_owned())
            }
            _ => value.table(),
        });
    }
    let (tables, mut row): (Vec<_>, _) = (tables.iter().map(|table| &**table).collect(), Vec::new());
    Table::ensure_like_members(&tables)?;
    Table::combine(&tables, |cells| {
        row.clear();
        row.extend(cells.iter().map(|&cell| cell.clone()));
        work(&row)
    })
}

pub(super) fn filter(value: &Value, test: &Value) -> Outcome {
    rows(&[value.clone(), test.clone()], |row| Ok(row[1].get::<bool>()?.then(|| row[0].clone())))
        .map(Value::keyed)
}

pub(super) fn holds_lists(value: &Value) -> bool {
    matches!(value.table().rows().next(), Some((_, Value::List(_) | Value::Range(.., Dimension::Plain))))
}

/// Summarises a table's rows.
pub(super) fn summary(
    value: &Value,
    by: Option<&[Grouping]>,
    over: &Value,
    summarise: &dyn Fn(&[Value]) -> Result<Value>,
) -> Outcome {
    let table = value.table();
    let over: Vec<Arc<str>> = over.get::<Option<_>>()?.unwrap_or_default();
    let mut kept = table.grid.keeping(|key| [LISTENER, MEMBER].contains(&key) || !over.is_empty());
    for grouping in by.filter(|_| over.is_empty()).unwrap_or_default() {
        let axis = grouping.axis(&table.grid)?;
        if kept.axis(&axis.name).is_none() {
            kept.axes.push(axis.clone());
        }
    }
    let groups =
        table.groups(&Grid::new(kept.keeping(|key| !over.iter().any(|name| &**name == key)).axes)?)?;
    let summarised = Table::combine(&[&groups], |group| {
        summarise(&group[0].iter().map(|&value| value.clone()).collect::<Vec<_>>()).map(Some)
    });
    Ok(Value::keyed(summarised?))
}

pub(super) fn summary_of(name: &str, value: &Value) -> Result<Summary> {
    let (table, mut missing) = (value.table(), Vec::new());
    let numbers = table.filter_map(|cell| cell.estimate().map_err(|error| missing.push(error)).ok());
    if let Some(first) = missing.first() {
        return Err(first.clone().within(format!(
            "in {} of the {} rows of `{name}`",
            missing.len(),
            table.rows().count()
        )));
    }
    let summary = Summary::new(name, &numbers)?;
    ensure!(!summary.rows.is_empty(), "`{name}` has no rows: every one was skipped or filtered out");
    ensure!(
        summary.rows.iter().all(|row| row.mean.is_finite()),
        "`{name}` holds a number that is not finite"
    );
    Ok(summary)
}

/// Applies `work` to each row of `levels`, with what `prepare` makes of the matching curve along `axis`.
pub(super) fn along<C>(
    table: &Table<Value>,
    axis: &Axis,
    levels: Value,
    prepare: impl Fn(&[(Datum, Value)]) -> Result<C>,
    work: impl Fn(&C, &Value) -> Outcome,
) -> Outcome {
    let mut curves = Vec::new();
    let places = Table::combine(&[&table.curves(axis)], |curve| {
        curves.push(prepare(curve[0])?);
        Outcome::Ok(Some(Value::number(curves.len() as f64 - 1.0, Dimension::Plain)))
    })?;
    lift(&[Value::keyed(places), levels], |row| work(&curves[row[0].get::<usize>()?], &row[1]))
}

fn no_level(axis: &Axis, wanted: &Value, written: &Expr) -> Diagnostic {
    let levels: Vec<_> = axis.levels.iter().take(24).map(Datum::to_string).collect();
    let more = if axis.levels.len() > levels.len() { ", ..." } else { "" };
    Diagnostic::new(written.span, format!("`{}` has no level {wanted}", axis.name))
        .hint(format!("its levels are {}{more}", levels.join(", ")))
}

impl Walk<'_> {
    /// The scope of a test on the rows of `value`, in which it can name that table's keys.
    pub(super) fn with_keys(&self, value: &Value, test: &Expr, scope: &Scope<Value>) -> Scope<Value> {
        let table = value.table();
        scope.open_names(self.interpreter.program, test).iter().fold(scope.clone(), |scope, name| {
            let Some(axis) = table.grid.axis(&name.text) else { return scope };
            scope.with(name, Value::keyed(Table::along(axis.clone(), axis.levels.iter().map(Value::from))))
        })
    }

    pub(super) fn grouping(&mut self, name: &Name, scope: &Scope<Value>) -> Outcome<Grouping> {
        if let Stage::Analysis(analysis) = self.stage {
            let is_computed = analysis.design.instance.layout.derived.contains(&name.text);
            if let Some(axis) = analysis.answers.grid.axis(&name.text) {
                return Ok(Grouping::Own(axis.clone()));
            } else if is_computed
                && let Value::Keyed(keyed) = self.name(name, scope, false)?
                && let Some(via) = &keyed.via
            {
                return Ok(Grouping::Own(via.clone()));
            }
        }
        Ok(Grouping::Foreign(name.text.clone()))
    }

    pub(super) fn pick_level(
        &mut self,
        value: &Value,
        key: &Name,
        level: &Expr,
        scope: &Scope<Value>,
    ) -> Outcome {
        let table = value.table();
        let axis = table
            .grid
            .axis(&key.text)
            .ok_or_else(|| Diagnostic::new(key.span, format!("this value has no key `{key}`")))?;
        let design = if let Stage::Analysis(analysis) = self.stage { Some(analysis.design) } else { None };
        let is_label =
            level.name().is_some_and(|label| axis.levels.contains(&Datum::Label(label.text.clone())));
        if !is_label && let Ok(levels @ Value::Keyed(_)) = self.expression(level, scope) {
            let find = |curve: &Vec<(Datum, Value)>, wanted: &Value| {
                let found = wanted.datum().and_then(|wanted| curve.iter().find(|point| point.0 == wanted));
                found.map(|point| point.1.clone()).ok_or_else(|| no_level(axis, wanted, level))
            };
            return along(&table, axis, levels, |curve| Ok(curve.to_vec()), find);
        }
        let place = self.level_on(axis, level, design, scope)?;
        let picked = table.pick(&key.text, place);
        if picked.rows().next().is_none() {
            return Err(Diagnostic::new(
                level.span,
                format!("no row has this level of `{key}`: all were skipped or filtered out"),
            ));
        }
        Ok(Value::keyed(if &*key.text == LISTENER {
            picked.belonging_to(&axis.levels[place])
        } else {
            picked
        }))
    }

    /// Which of a key's levels an expression names. A bare name may be a level's label.
    pub(super) fn level_on(
        &mut self,
        axis: &Axis,
        level: &Expr,
        design: Option<&super::Design>,
        scope: &Scope<Value>,
    ) -> Outcome<usize> {
        let find = |wanted: Datum| {
            let wanted = design
                .filter(|_| &*axis.name == LISTENER)
                .map_or(wanted.clone(), |design| design.audience.stand_in(wanted));
            axis.levels.iter().position(|level| *level == wanted)
        };
        if let Some(index) = level.name().and_then(|label| find(Datum::Label(label.text.clone()))) {
            return Ok(index);
        }
        let value = self.expression(level, scope)?;
        value.datum().and_then(find).ok_or_else(|| no_level(axis, &value, level))
    }
}
