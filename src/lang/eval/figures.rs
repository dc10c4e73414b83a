//! From a call such as `line(...)` to what its figure shows.

use std::sync::Arc;

use super::keyed::{averaged, collapsed, lift, paired, summary_of};
use super::{Outcome, Walk};
use crate::analysis::{Figure, Grid, LISTENER, MEMBER, Mark, Summary, Table};
use crate::builtins::{Builtin, Plot};
use crate::error::{Error, Result, ensure};
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::quantity::Quantity;
use crate::syntax::tree::{Expr, Name};

/// The most panels in one figure.
const MOST_PANELS: usize = 48;

fn numbers(value: &Value) -> Result<Table<Quantity>> {
    Table::combine(&[&value.table()], |cell| cell[0].measure().map(Some))
}

/// Two tables with only the rows that they share.
fn aligned([first, second]: [(&str, &Value); 2]) -> Outcome<[Summary; 2]> {
    let pairs = collapsed(&paired(first.1, second.1)?)?;
    let side = |index: usize| lift(std::slice::from_ref(&pairs), |pair| Ok(pair[0].items()?[index].clone()));
    Ok([summary_of(first.0, &side(0)?)?, summary_of(second.0, &side(1)?)?])
}

impl Walk<'_> {
    pub(super) fn figure(
        &mut self,
        plot: Plot,
        builtin: &Builtin,
        arguments: &[Value],
        bound: &[Option<&Expr>],
        scope: &Scope<Value>,
    ) -> Outcome {
        let place = |name: &str| builtin.parameters.iter().position(|parameter| parameter.name == name);
        let given = |name: &str| place(name).map_or(&Value::None, |place| &arguments[place]);
        let called =
            |place: usize| bound[place].and_then(|table| table.name()).map_or("value", |name| &name.text);
        let keys = |name: &str| {
            let keys: Option<Vec<Arc<str>>> = given(name).get()?;
            Result::<Vec<_>>::Ok(keys.iter().flatten().map(Arc::to_string).collect())
        };
        let key = |name: &str| {
            let mut keys = keys(name)?;
            ensure!(keys.len() <= 1, "`{name}` takes one key");
            Result::<_>::Ok(keys.pop())
        };
        let (table, name) = (&arguments[0], called(0));
        let x = if plot == Plot::Points { called(1).into() } else { key("x")?.unwrap_or_default() };
        let (mut colour, mut panels, y) = (key("colour")?, keys("panel")?, key("y")?);
        let listeners = table.table().grid.axis(LISTENER).map_or(0, |axis| axis.levels.len());
        if listeners > 0 && ![&x].into_iter().chain(&colour).chain(&panels).any(|key| key == LISTENER) {
            if colour.is_none() && place("colour").is_some() {
                colour = Some(LISTENER.into());
            } else if listeners > 1 {
                panels.insert(0, LISTENER.into());
            }
        }
        let mut pooling = || {
            let span = bound[0].expect("the first argument is required").span;
            let axis = |key: &String| {
                let grouping = self.grouping(&Name { text: key.as_str().into(), span }, scope)?;
                Outcome::Ok(grouping.axis(&table.table().grid)?.clone())
            };
            Outcome::Ok(Grid::new(panels.iter().chain([&x]).map(axis).collect::<Outcome<_>>()?)?)
        };
        let made = |table: Table<Quantity>| {
            summary_of(name, &Value::keyed(table.map(|number| Value::Number(*number))))
        };
        let (mark, summary) = match plot {
            Plot::Line => (Mark::Line, summary_of(name, table)?),
            Plot::Bars => (Mark::Bars, summary_of(name, table)?),
            Plot::Points => {
                let [up, across] = aligned([(name, table), (&x, &arguments[1])])?;
                (Mark::Points { across, fit: given("fit").get()? }, up)
            }
            Plot::Lattice => {
                let [across, up] = aligned([(name, table), (called(1), &arguments[1])])?;
                (Mark::Lattice { across, y: y.clone().unwrap_or_default() }, up)
            }
            Plot::Heatmap => {
                let step: Quantity = given("step").get()?;
                (
                    Mark::Heatmap { step: step.value },
                    made(numbers(table)?.histograms(&pooling()?, " bin", step)?)?,
                )
            }
            Plot::Letters => {
                (Mark::Letters, made(numbers(&averaged(table.clone())?)?.letter_values(&pooling()?)?)?)
            }
        };

        let mut shown: Vec<_> =
            panels.iter().chain(&colour).chain(&y).chain((plot != Plot::Points).then_some(&x)).collect();
        let placed = shown.iter().all(|key| summary.column(key).is_some());
        ensure!(placed, "a figure shows keys of its table, other than `{MEMBER}`");
        let count = shown.len();
        shown.sort();
        shown.dedup();
        ensure!(shown.len() == count, "a key can be shown only once in a figure");
        let sizes = panels.iter().filter_map(|key| summary.grid.axis(key)).map(|axis| axis.levels.len());
        ensure!(sizes.product::<usize>() <= MOST_PANELS, "a figure may have at most {MOST_PANELS} panels");
        let human = Some(given("human")).filter(|human| !matches!(human, Value::None));
        let human = human.map(|human| summary_of("people", &collapsed(human)?)).transpose()?;
        if human.as_ref().is_some_and(|human| human.column(&x).is_none()) {
            return Err(Error::new(format!("the human data has no key `{x}`")).into());
        }
        let [title, label] =
            ["title", "label"].map(|name| given(name).get::<Arc<str>>().ok().map(|text| text.to_string()));
        let log = ["log_x", "log_y"].map(|name| matches!(given(name), Value::Bool(true)));
        let figure = Figure { mark, summary, human, x, colour, panels, log, title, label };
        figure.admit()?;
        Ok(Value::Figure(Arc::new(figure)))
    }
}
