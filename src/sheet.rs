//! CSV files as spreadsheets save them: any usual separator, any letter case, titles and empty rows.

use crate::error::{Error, Result, ensure};
use crate::quantity::{Dimension, UNITS, Unit};

pub struct Sheet {
    /// In lower case.
    pub header: Vec<String>,
    pub rows: Vec<Line>,
    separator: u8,
    /// Whether a point may mark thousands, as it does where commas mark decimals.
    points_may_group: bool,
}

pub struct Line {
    pub number: u64,
    /// One for each column.
    pub cells: Vec<String>,
}

/// A column, with the unit that its name ends in.
#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    pub index: usize,
    unit: Option<Unit>,
}

impl Column {
    /// With this unit, unless its name gives another.
    pub fn or_in(self, symbol: &str) -> Self {
        Self { unit: self.unit.or(Unit::named(symbol)), ..self }
    }
}

fn unit_called(word: &str) -> Option<Unit> {
    let word = word.trim_matches(|c: char| " _()[]".contains(c)).to_lowercase().replace('_', " ");
    let symbol = match &*word {
        "degree" | "degrees" => "deg",
        "percent" => "%",
        symbol => symbol,
    };
    UNITS.into_iter().find(|unit| !symbol.is_empty() && unit.symbol.to_lowercase() == symbol)
}

/// Whether a heading is `name`, and the unit after it, as in `gap_ms` or `Gap (ms)`.
fn heads(heading: &str, name: &str) -> Option<Option<Unit>> {
    let plain = |text: &str| text.to_lowercase().replace('_', " ");
    match plain(heading).strip_prefix(&plain(name))? {
        "" => Some(None),
        rest if rest.starts_with([' ', '(', '[']) => unit_called(rest).map(Some),
        _ => None,
    }
}

/// Whether a number could have this mark between its thousands, as `1,500` could and `0,500` could not.
fn groups(digits: &str, mark: char) -> bool {
    digits
        .trim_start_matches(['-', '+'])
        .rsplit_once(mark)
        .is_some_and(|(start, end)| end.len() == 3 && start != "0")
}

impl Sheet {
    /// The header is the first row with a column called `wanted`, with whichever separator makes one.
    pub fn read(bytes: &[u8], wanted: &str) -> Result<Self> {
        let text = crate::files::text(bytes)?;
        for separator in *b",;\t" {
            let mut reader = csv::ReaderBuilder::new();
            reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
            let records = reader.from_reader(text.as_bytes()).into_records().collect::<Result<Vec<_>, _>>();
            let records = records.map_err(|cause| Error::new(cause.to_string()))?;
            let mut records = records.iter().filter(|record| record.iter().any(|cell| !cell.is_empty()));
            let Some(header) = records.find(|record| record.iter().any(|cell| heads(cell, wanted).is_some()))
            else {
                continue;
            };
            let line = |record: &csv::StringRecord| {
                let number = record.position().map_or(0, csv::Position::line);
                ensure!(
                    record.iter().skip(header.len()).all(str::is_empty),
                    "line {number} has more cells than the header has columns",
                    hint = "put quotes round a cell that holds the separator"
                );
                let cells = record.iter().chain(std::iter::repeat("")).take(header.len());
                Ok(Line { number, cells: cells.map(String::from).collect() })
            };
            let rows: Vec<Line> = records.map(line).collect::<Result<_>>()?;
            let has_decimal = |mark: char| {
                let is_decimal = |cell: &String| {
                    cell.contains(mark)
                        && !groups(cell, mark)
                        && cell.replace(mark, ".").parse::<f64>().is_ok()
                };
                rows.iter().flat_map(|row| &row.cells).any(is_decimal)
            };
            let points_may_group = (separator == b';' || has_decimal(',')) && !has_decimal('.');
            return Ok(Self {
                header: header.iter().map(str::to_lowercase).collect(),
                rows,
                separator,
                points_may_group,
            });
        }
        Err(Error::new(format!("there is no column called `{wanted}`")))
    }

    pub fn column(&self, name: &str) -> Result<Option<Column>> {
        let column = |(index, heading): (usize, &String)| Some(Column { index, unit: heads(heading, name)? });
        let found: Vec<_> = self.header.iter().enumerate().filter_map(column).collect();
        ensure!(found.len() < 2, "there is more than one column called `{name}`");
        Ok(found.first().copied())
    }

    pub fn needed(&self, name: &str) -> Result<Column> {
        self.column(name)?.ok_or_else(|| Error::new(format!("there is no column called `{name}`")))
    }

    /// A column by its place, with the unit that its last word names.
    pub fn column_at(&self, index: usize) -> Column {
        let heading = &self.header[index];
        Column {
            index,
            unit: heading
                .match_indices([' ', '_', '(', '['])
                .find_map(|(start, _)| unit_called(&heading[start..])),
        }
    }

    /// A cell as a quantity. Its unit is in the cell or the heading, unless there is only one to choose from.
    pub fn number(&self, line: &Line, column: Column, dimension: Dimension) -> Result<f64> {
        let (cell, heading) = (line.cells[column.index].replace(['−', '–'], "-"), &self.header[column.index]);
        let (digits, symbol) =
            cell.split_at(cell.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1));
        let may_group =
            (self.separator != b';' && groups(digits, ',')) || (self.points_may_group && groups(digits, '.'));
        let number =
            digits.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite() && !may_group);
        let own = unit_called(symbol);
        let place = format!("line {}, column `{heading}`", line.number);
        let Some(number) = number.filter(|_| own.is_some() || symbol.is_empty()) else {
            return Err(Error::new(format!("{place}: `{cell}` is not a plain number"))
                .hint("write it as in `1234.5`, with nothing between the thousands"));
        };
        let usual = dimension.unit();
        let is_obvious = ![Dimension::Time, Dimension::Frequency, Dimension::Length].contains(&dimension);
        let unit =
            own.or(column.unit).or(is_obvious.then_some(usual)).filter(|unit| unit.dimension == dimension);
        let unit = unit.ok_or_else(|| {
            Error::new(format!("{place}: `{cell}` must be {}, with its unit", dimension.describe()))
                .hint(format!("end the column's name in the unit, as in `_{}`", usual.symbol.to_lowercase()))
        })?;
        Ok(unit.quantity(number).value)
    }
}
