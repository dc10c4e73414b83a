//! Making tables: by hand, from a file, and from other tables.

use std::sync::Arc;

use super::*;
use crate::analysis::{Axis, Datum, Grid, Table, statistics};

use crate::digest::Digest;
use crate::error::ensure;
use crate::sheet::{Column, Line, Sheet};

/// The built-ins that work on whole tables, and so are carried out by the evaluator.
#[derive(Debug, Clone, Copy)]
pub enum Reshaping {
    Stack,
    Tabulate,
    Interpolate,
    Csv,
    Rank,
    Bootstrap,
    Threshold,
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "where",
        about: "The rows of a table in which a test is true.",
        example: "table short = mean(heard |> where(gap < 3 ms))",
        parameters: &[needs("table", Accepts::Anything), needs("test", TRUTH)],
        returns: Returns::First,
        behaviour: Behaviour::Filter,
    },
    Builtin {
        name: "stack",
        about: "Puts tables together as one, with their names as the levels of a new key.",
        example: "table both = stack({ lowest: min(heard), highest: max(heard) }, as: end)",
        parameters: &[needs("tables", Accepts::Anything), needs("as", Accepts::NewKey)],
        returns: Returns::First,
        behaviour: Behaviour::Table(Reshaping::Stack),
    },
    Builtin {
        name: "tabulate",
        about: "A table written out: its keys with their levels, a value for each combination with the \
            last key changing fastest, and their standard errors if they are known.",
        example: "tabulate({ band: [\"low\", \"high\"], gap: [1, 5] ms }, [40, 35, 20, 10] deg)",
        parameters: &[
            needs("keys", Accepts::Anything),
            needs("values", Accepts::List(&Accepts::AnyNumber)),
            needs("errors", Accepts::List(&Accepts::AnyNumber)).between(0.0, 1e30).optional(),
        ],
        returns: Returns::Computed(|given| given[1].item().unwrap_or(Type::Unknown)),
        behaviour: Behaviour::Table(Reshaping::Tabulate),
    },
    Builtin {
        name: "csv",
        about: "A file's values for the keys of the table `like`, with a column for each key. The values \
            are in `column`, or in the one named after that table, or in the only other one. Rows with \
            the same levels are averaged.",
        example: "table people = csv(\"people.csv\", like: mean(heard) by gap)",
        parameters: &[needs("file", TEXT), needs("like", MEASURE), needs("column", TEXT).optional()],
        returns: Returns::Computed(|given| summaries::summary_type(&given[1..])),
        behaviour: Behaviour::Table(Reshaping::Csv),
    },
    Builtin {
        name: "rows",
        about: "The rows of a CSV file, such as a list of trials, as a list of records. Each has the \
            fields of \
                `like`, from the columns of those names: numbers with its units, texts, or true and false.",
        example: "vary item in rows(\"people.csv\", like: { gap: 1 ms, heard: 0 deg })\n\
                  play click() |> delay(item.gap) |> at(item.heard)",
        parameters: &[needs("file", TEXT), needs("like", Accepts::Anything)],
        returns: Returns::Computed(|given| Type::list(given[1].clone())),
        behaviour: Behaviour::Plain(|call| {
            let (path, like) = (call.path()?, &call.arguments[1]);
            call.inputs.read(&path, &like.to_string(), || {
                let bytes = crate::files::read(&path)?;
                Ok((
                    Digest::of_bytes(&bytes),
                    records(&bytes, like).map_err(|error| error.within(path.display()))?,
                ))
            })
        }),
    },
    Builtin {
        name: "interpolate",
        about: "A table's values between the levels of one key, on straight lines. Beyond its ends it is \
            flat.",
        example: "table between = interpolate(mean(heard) by gap, on: gap, at: 2 ms)",
        parameters: &[
            needs("table", Accepts::AnyNumber),
            needs("on", Accepts::Key),
            needs("at", Accepts::AnyNumber),
        ],
        returns: Returns::First,
        behaviour: Behaviour::Table(Reshaping::Interpolate),
    },
    Builtin {
        name: "rank",
        about: "Each row's place among the rows that a summary would gather, from 1 for the least. Rows \
            that tie share their mean place.",
        example: "table place = rank(mean(heard, over: repeat))",
        parameters: &[needs("values", MEASURE), OVER],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Table(Reshaping::Rank),
    },
    Builtin {
        name: "missing",
        about: "Whether a result could not be had, as when a staircase runs out of trials. Any other use \
            of it is an error.",
        example: "missing(pearson([1, 1], [2, 3]))",
        parameters: &[needs("value", Accepts::Anything)],
        returns: Returns::Always(TRUTH),
        behaviour: Behaviour::Plain(|call| Ok(Value::Bool(matches!(call.arguments[0], Value::Missing(_))))),
    },
];

/// The table on `grid` in the file that a call of `csv` names. `like` is the name of the table that it is
/// like.
pub fn read_table(call: &Call, grid: Grid, dimension: Dimension, like: Option<&str>) -> Result<Table<Value>> {
    let (path, column) = (call.path()?, call.arguments[2].get::<Option<Arc<str>>>()?);
    let (bytes, _) = call.inputs.bytes(&path)?;
    ensure!(!grid.axes.is_empty(), "`like` has no keys, so there is nothing to find a row by");
    let read = || {
        let sheet = Sheet::read(&bytes, &grid.axes[0].name)?;
        let keys = grid.axes.iter().map(|axis| sheet.needed(&axis.name)).collect::<Result<Vec<_>>>()?;
        let values = value_column(&sheet, &keys, column.as_deref(), like)?;
        let mut samples = vec![Vec::new(); grid.size()];
        for line in sheet.rows.iter().filter(|line| !line.cells[values.index].is_empty()) {
            let place = |cell, (axis, &key): (&Arc<Axis>, &Column)| {
                Ok::<_, Error>(cell * axis.levels.len() + level(&sheet, line, key, axis)?)
            };
            samples[grid.axes.iter().zip(&keys).try_fold(0, place)?]
                .push(sheet.number(line, values, dimension)?);
        }
        ensure!(samples.iter().any(|sample| !sample.is_empty()), "it has no values");
        let cell = |sample: &Vec<f64>| match (statistics::mean(sample), statistics::sd(sample)) {
            (mean, Some(sd)) => Some(Value::Estimate(mean, sd / (sample.len() as f64).sqrt(), dimension)),
            (only, None) => (!sample.is_empty()).then(|| Value::number(only, dimension)),
        };
        Ok(samples.iter().map(cell).collect())
    };
    Ok(Table { cells: read().map_err(|error: Error| error.within(path.display()))?, grid })
}

fn records(bytes: &[u8], like: &Value) -> Result<Value> {
    let is_cell =
        |field: &(Arc<str>, Value)| matches!(field.1, Value::Number(_) | Value::Text(_) | Value::Bool(_));
    let fields = match like {
        Value::Record(fields) if !fields.is_empty() && fields.iter().all(is_cell) => fields,
        _ => {
            return Err(Error::new("`like` must be a record of numbers, texts, and true or false")
                .hint("as in `{ side: 0 deg }`"));
        }
    };
    let sheet = Sheet::read(bytes, &fields[0].0)?;
    let columns = fields.iter().map(|field| sheet.needed(&field.0)).collect::<Result<Vec<_>>>()?;
    let record = |line: &Line| {
        let field = |((name, like), column): (&(Arc<str>, Value), &Column)| {
            let cell = &line.cells[column.index];
            let value = match (like, &*cell.to_lowercase()) {
                (Value::Number(like), _) => {
                    Value::number(sheet.number(line, *column, like.dimension)?, like.dimension)
                }
                (Value::Text(_), _) => Value::Text(cell.as_str().into()),
                (_, "true" | "yes" | "1") => Value::Bool(true),
                (_, "false" | "no" | "0") => Value::Bool(false),
                _ => {
                    return Err(Error::new(format!(
                        "line {}, column `{name}`: `{cell}` is neither true nor false",
                        line.number
                    )));
                }
            };
            Ok((name.clone(), value))
        };
        fields
            .iter()
            .zip(&columns)
            .map(field)
            .collect::<Result<_>>()
            .map(|fields| Value::Record(Arc::new(fields)))
    };
    ensure!(!sheet.rows.is_empty(), "it has no rows");
    Value::list(sheet.rows.iter().map(record).collect::<Result<Vec<_>>>()?)
}

fn value_column(sheet: &Sheet, keys: &[Column], named: Option<&str>, like: Option<&str>) -> Result<Column> {
    if let Some(name) = named {
        return sheet.needed(name);
    }
    let is_spare =
        |index: &usize| !sheet.header[*index].is_empty() && keys.iter().all(|key| key.index != *index);
    match (
        like.map_or(Ok(None), |like| sheet.column(like))?,
        &(0..sheet.header.len()).filter(is_spare).collect::<Vec<_>>()[..],
    ) {
        (Some(column), _) => Ok(column),
        (None, &[only]) => Ok(sheet.column_at(only)),
        _ => Err(Error::new(format!(
            "it is not clear which of these columns holds the values: {}",
            sheet.header.join(", ")
        ))
        .hint(like.map_or("name it with `column`".into(), |like| {
            format!("call it `{like}`, or name it with `column`")
        }))),
    }
}

/// Which level a cell names. A file may be named without its folder or extension.
fn level(sheet: &Sheet, line: &Line, column: Column, axis: &Axis) -> Result<usize> {
    let cell = &line.cells[column.index];
    let places = |is_it: &dyn Fn(&Datum) -> bool| {
        (0..axis.levels.len()).filter(|&level| is_it(&axis.levels[level])).collect::<Vec<_>>()
    };
    let found = if let Datum::Quantity(sample) = axis.levels[0] {
        // A level such as a third of an octave is written to only a few digits.
        let wanted = sheet.number(line, column, sample.dimension)?;
        let within = |share: f64| {
            let slack = share * wanted.abs() + 1e-12;
            places(&|level| matches!(level, Datum::Quantity(own) if (own.value - wanted).abs() <= slack))
        };
        [1e-9, 3e-3].map(within).into_iter().find(|found| !found.is_empty())
    } else {
        let stem = |name: &str| Path::new(name).file_stem().map(|stem| stem.to_string_lossy().to_lowercase());
        let tests: [&dyn Fn(&Datum) -> bool; 3] = [
            &|level| level.to_string() == *cell,
            &|level| level.to_string().to_lowercase() == cell.to_lowercase(),
            &|level| {
                stem(&level.to_string())
                    .is_some_and(|own| [Some(cell.to_lowercase()), stem(cell)].contains(&Some(own)))
            },
        ];
        tests.into_iter().map(places).find(|found| !found.is_empty())
    };
    match found.as_deref() {
        Some(&[only]) => Ok(only),
        found => {
            let (fault, levels) = (
                if found.is_some() { "could be several levels" } else { "is not a level" },
                axis.levels.iter().take(6),
            );
            let error = Error::new(format!("line {}: `{cell}` {fault} of `{}`", line.number, axis.name));
            Err(error.hint(format!(
                "its first levels are {}",
                levels.map(Datum::to_string).collect::<Vec<_>>().join(", ")
            )))
        }
    }
}
