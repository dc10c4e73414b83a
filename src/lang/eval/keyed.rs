//! Operations on values that are tables over their keys.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Outcome, Stage, Walk};
use crate::analysis::{Axis, Datum, Figure, Grid, LISTENER, MEMBER, Mark, Summary, Table};
use crate::builtins::Call;
use crate::error::{Error, Result, ensure};
use crate::lang::scope::Scope;
use crate::lang::value::{Keyed, Value};
use crate::quantity::Dimension;
use crate::syntax::Diagnostic;
use crate::syntax::tree::{Expr, Name};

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
            Value::Keyed(keyed) if let Some(via) = keyed.via.as_ref().filter(|via| summarised(via)) => {
                Cow::Owned(
                    keyed.table.groups(&Grid { axes: vec![via.clone()] })?.map(|group| group[0].clone()),
                )
            }
            _ => value.table(),
        });
    }
    let mut row = Vec::new();
    Table::combine(&tables.iter().map(|table| &**table).collect::<Vec<_>>(), |cells| {
        row.clear();
        row.extend(cells.iter().map(|&cell| cell.clone()));
        work(&row)
    })
}

pub(super) fn filter(value: &Value, test: &Value) -> Outcome {
    rows(&[value.clone(), test.clone()], |row| Ok(row[1].get::<bool>()?.then(|| row[0].clone())))
        .map(Value::keyed)
}

/// Summarises a list's items, or else a table's rows.
pub(super) fn summary(
    value: &Value,
    by: Option<&[Arc<Axis>]>,
    over: &Value,
    summarise: fn(&[Value]) -> Result<Value>,
) -> Outcome {
    let table = value.table();
    if table
        .rows()
        .next()
        .is_some_and(|(_, first)| matches!(first, Value::List(_) | Value::Range(.., Dimension::Plain)))
    {
        return lift(std::slice::from_ref(value), |list| Ok(summarise(&list[0].items()?)?));
    }
    let over: Vec<Arc<str>> = over.get::<Option<_>>()?.unwrap_or_default();
    let mut kept =
        table.grid.keeping(|key| [LISTENER, MEMBER].contains(&key) || (by.is_none() && !over.is_empty()));
    for axis in by.unwrap_or_default() {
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
    let summary = Summary::new(name, &value.table().filter_map(|cell| cell.measure().ok()))?;
    ensure!(!summary.rows.is_empty(), "`{name}` has no rows: every one was skipped or filtered out");
    ensure!(
        summary.rows.iter().all(|row| row.mean.is_finite()),
        "`{name}` holds a number that is not finite"
    );
    Ok(summary)
}

pub(super) fn figure(mark: Mark, name: &str, call: &Call) -> Outcome {
    type Text = Arc<str>;
    type Keys = Vec<Text>;
    let (table, x, colour, title, label): (Value, Keys, Option<Keys>, Option<Text>, Option<Text>) =
        call.take()?;
    let summary = summary_of(name, &table)?;
    let colour = colour.or_else(|| {
        summary.column(LISTENER).filter(|_| x[..] != [LISTENER.into()]).map(|_| vec![LISTENER.into()])
    });
    let shown = [&x[..], colour.as_deref().unwrap_or_default()].concat();
    let placed = x.len() == 1
        && shown.len() <= 2
        && shown.first() != shown.get(1)
        && shown.iter().all(|key| summary.column(key).is_some());
    ensure!(placed, "`x` and `colour` each take one key of the table, other than `member`");
    if let Some(hidden) =
        summary.grid.axes.iter().find(|axis| axis.levels.len() > 1 && !shown.contains(&axis.name))
    {
        return Err(Error::new(format!("the figure has no place for `{}`", hidden.name)).into());
    }
    let text = |text: &Text| text.to_string();
    let figure = Figure {
        mark,
        summary,
        x: text(&x[0]),
        colour: shown.get(1).map(text),
        title: title.as_ref().map(text),
        label: label.as_ref().map(text),
    };
    Ok(Value::Figure(Arc::new(figure)))
}

impl Walk<'_> {
    /// The key that a name after `by` stands for.
    pub(super) fn axis(&mut self, name: &Name, scope: &Scope<Value>) -> Outcome<Arc<Axis>> {
        let unusable = || Diagnostic::new(name.span, format!("rows cannot be grouped by `{name}` here"));
        let Stage::Analysis(analysis) = self.stage else { return Err(unusable()) };
        if let Some(axis) = analysis.grid.axis(&name.text) {
            return Ok(axis.clone());
        }
        match self.name(name, scope, false)? {
            Value::Keyed(keyed) => keyed.via.clone().ok_or_else(unusable),
            _ => Err(unusable()),
        }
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
        let picked = table.pick(&key.text, self.level_on(axis, level, design, scope)?);
        if picked.rows().next().is_none() {
            return Err(Diagnostic::new(
                level.span,
                format!("no row has this level of `{key}`: all were skipped or filtered out"),
            ));
        }
        Ok(Value::keyed(picked))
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
                .map_or(wanted.clone(), |design| design.stand_in(wanted));
            axis.levels.iter().position(|level| *level == wanted)
        };
        if let Some(index) = level.name().and_then(|label| find(Datum::Label(label.text.clone()))) {
            return Ok(index);
        }
        let value = self.expression(level, scope)?;
        value.datum().and_then(find).ok_or_else(|| {
            let levels: Vec<_> = axis.levels.iter().take(24).map(Datum::to_string).collect();
            let more = if axis.levels.len() > levels.len() { ", ..." } else { "" };
            Diagnostic::new(level.span, format!("`{}` has no level {value}", axis.name))
                .hint(format!("its levels are {}{more}", levels.join(", ")))
        })
    }
}
