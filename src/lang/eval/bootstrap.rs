//! The bootstrap: an analysis is computed again from tables whose rows have been drawn again.

use std::collections::HashMap;
use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;

use super::analysis::Analysis;
use super::keyed::lift;
use super::{Outcome, Walk};
use crate::analysis::{Table, statistics};
use crate::error::ensure;
use crate::key::Key;
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::quantity::{Dimension, Quantity};
use crate::syntax::tree::Expr;

/// Resamples that are held at once.
const LOT: usize = 256;

pub(super) struct Resample<'a> {
    key: &'a str,
    draw: Key,
    /// The statements as they were first evaluated.
    originals: &'a HashMap<usize, Value>,
}

impl Resample<'_> {
    /// The table drawn again, if it has the key. All tables take the same draw, so rows stay paired.
    pub fn of(&self, table: &Table<Value>) -> Option<Table<Value>> {
        let mut draws = HashMap::<_, Arc<[usize]>>::new();
        let draw = |count: usize| {
            let mut generator = self.draw.nth(count).generator();
            (0..count).map(|_| generator.random_range(0..count)).collect()
        };
        Some(table.resampled(table.grid.axis(self.key)?, |count| {
            draws.entry(count).or_insert_with(|| draw(count)).clone()
        }))
    }
}

impl Walk<'_> {
    /// A statement's value in a resample, unless it is to be computed again.
    pub(super) fn resampled(&self, analysis: &Analysis, index: usize) -> Outcome<Option<Value>> {
        let Some((resample, original)) =
            self.resample.and_then(|all| Some((all, all.originals.get(&index)?)))
        else {
            return Ok(None);
        };
        let layout = &analysis.design.instance.layout;
        let is_computed = layout.statements[index].analysed && !analysis.design.recorded().contains(&index);
        let follows_key = matches!(original, Value::Keyed(keyed) if keyed.via.is_some());
        Ok(match resample.of(&original.table()).filter(|_| !(is_computed && follows_key)) {
            Some(table) => Some(analysis.keyed_by_itself(index, Value::keyed(table))),
            None => (!is_computed).then(|| original.clone()),
        })
    }

    /// `value`, with the spread of its expression over so many resamples of `key` as its error.
    pub(super) fn bootstrap(
        &self,
        value: &Value,
        written: &Expr,
        resamples: usize,
        key: &str,
        scope: &Scope<Value>,
    ) -> Outcome {
        ensure!(self.resample.is_none(), "one bootstrap cannot be made inside another");
        let again = |index: usize| {
            let resample =
                Resample { key, draw: self.draws.child("bootstrap").nth(index), originals: &self.known };
            let fresh = self.interpreter.walk(self.stage, self.draws);
            Walk { resample: Some(&resample), by: self.by.clone(), ..fresh }.expression(written, scope)
        };
        let mut samples = Vec::new();
        let places = Value::keyed(value.table().map(|_| {
            samples.push(Vec::new());
            Value::number(samples.len() as f64 - 1.0, Dimension::Plain)
        }));
        for first in (0..resamples).step_by(LOT) {
            for drawn in (first..resamples.min(first + LOT)).into_par_iter().map(again).collect::<Vec<_>>() {
                lift(&[places.clone(), drawn?], |row| {
                    samples[row[0].get::<usize>()?].extend(row[1].get::<f64>().ok());
                    Ok(Value::None)
                })?;
            }
        }
        lift(&[value.clone(), places], |row| {
            let (Quantity { value, dimension }, error) =
                (row[0].get()?, statistics::sd(&samples[row[1].get::<usize>()?]));
            Ok(error
                .map_or(Value::number(value, dimension), |error| Value::Estimate(value, error, dimension)))
        })
    }
}
