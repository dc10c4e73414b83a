//! Tables and trials as CSV. A column's name ends in its unit, as in `gap_ms`.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::analysis::{Datum, Grid, Summary};
use crate::quantity::{Dimension, Quantity, significant};
use crate::study::Outcome;

/// The names of the columns that a value takes up. A direction takes two.
fn columns(name: &str, sample: Option<&Datum>) -> Vec<String> {
    match sample {
        Some(Datum::Quantity(Quantity { dimension, .. })) if *dimension != Dimension::Plain => {
            vec![format!("{name}_{}", dimension.unit().symbol.to_lowercase().replace(' ', "_"))]
        }
        Some(Datum::Direction(..)) => vec![format!("{name}_azimuth_deg"), format!("{name}_elevation_deg")],
        _ => vec![name.into()],
    }
}

pub fn key_columns(grid: &Grid) -> Vec<String> {
    grid.axes.iter().flat_map(|axis| columns(&axis.name, axis.levels.first())).collect()
}

fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        return json!(value as i64);
    }
    let rounded = significant(value, 10);
    if rounded.fract() == 0.0 && rounded.abs() < 1e15 { json!(rounded as i64) } else { json!(rounded) }
}

pub fn values(datum: &Datum) -> Vec<Value> {
    match datum {
        Datum::Quantity(quantity) => vec![number(quantity.dimension.unit().number(quantity.value))],
        Datum::Bool(truth) => vec![json!(truth)],
        Datum::Label(label) => vec![json!(&**label)],
        Datum::Direction(azimuth, elevation) => vec![number(*azimuth), number(*elevation)],
    }
}

fn text(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        // A spreadsheet would run such a label as a formula.
        Value::String(label) if label.starts_with(['=', '+', '-', '@', '\t']) => format!("'{label}"),
        Value::String(label) => label.clone(),
        other => other.to_string(),
    }
}

pub fn write(
    file: &mut dyn Write,
    header: &[String],
    rows: impl IntoIterator<Item = Vec<Value>>,
) -> io::Result<()> {
    let mut writer = ::csv::Writer::from_writer(file);
    writer.write_record(header)?;
    rows.into_iter().try_for_each(|row| writer.write_record(row.iter().map(text)))?;
    writer.flush()
}

/// A table's header and rows: its keys, then the mean, standard error and number of members.
pub(super) fn cells(summary: &Summary) -> (Vec<String>, Vec<Vec<Value>>) {
    let measured = |value: f64| Datum::Quantity(summary.dimension.of(value));
    let mut header = key_columns(&summary.grid);
    header.extend(
        [summary.name.clone(), format!("{}_sem", summary.name)]
            .iter()
            .flat_map(|name| columns(name, Some(&measured(0.0)))),
    );
    header.push("n_members".into());
    let rows = summary.rows.iter().map(|row| {
        let error = row.error.map_or(vec![Value::Null], |error| values(&measured(error)));
        row.levels
            .iter()
            .chain([&measured(row.mean)])
            .flat_map(values)
            .chain(error)
            .chain([json!(row.members)])
            .collect()
    });
    (header, rows.collect())
}

pub(super) fn table(file: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let (header, rows) = cells(summary);
    write(file, &header, rows)
}

/// One row for each trial and member. Experiments share the columns that have the same name.
pub(super) fn trials(file: &mut dyn Write, outcomes: &[Outcome]) -> io::Result<()> {
    let mut header = vec!["experiment".to_string()];
    let (outcomes, mut layouts): (Vec<_>, _) =
        (outcomes.iter().filter(|outcome| !outcome.findings.answered.is_empty()).collect(), Vec::new());
    for Outcome { findings, .. } in &outcomes {
        let mut own = HashMap::from([("experiment".to_string(), 1)]);
        let mut place = |name: String| {
            let uses = own.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
            let name = if *uses == 1 { name } else { format!("{name}_{uses}") };
            header.iter().position(|known| *known == name).unwrap_or_else(|| {
                header.push(name);
                header.len() - 1
            })
        };
        let keys: Vec<_> = key_columns(&findings.grid).into_iter().map(&mut place).collect();
        let mut others = Vec::new();
        for (name, column) in &findings.columns {
            let places: Vec<_> =
                columns(name, column.rows().next().map(|row| row.1)).into_iter().map(&mut place).collect();
            others.push((places, column, findings.grid.project(&column.grid).map_err(io::Error::other)?));
        }
        layouts.push((keys, others));
    }
    let width = header.len();
    let rows = outcomes.iter().zip(&layouts).flat_map(|(outcome, (keys, others))| {
        outcome.findings.answered.iter().map(move |&cell| {
            let mut row = vec![Value::Null; width];
            row[0] = json!(outcome.name);
            keys.iter()
                .zip(outcome.findings.grid.levels(cell).iter().flat_map(values))
                .for_each(|(&place, value)| row[place] = value);
            for (places, column, projection) in others {
                let datum = projection.cell(cell).and_then(|cell| column.cells[cell].as_ref());
                places
                    .iter()
                    .zip(datum.into_iter().flat_map(values))
                    .for_each(|(&place, value)| row[place] = value);
            }
            row
        })
    });
    write(file, &header, rows)
}
