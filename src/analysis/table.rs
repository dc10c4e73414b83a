//! Values over the keys that they depend on. Arithmetic matches keys by name.

use std::sync::Arc;

use super::Datum;
use crate::error::{Error, Result, ensure};
use crate::key::Key;

/// The most cells in one table.
const MOST_CELLS: usize = 50_000_000;

/// A key and its levels.
#[derive(Debug, Clone)]
pub struct Axis {
    pub name: Arc<str>,
    pub levels: Vec<Datum>,
    /// For a key that was computed from others, its level in each of their cells.
    pub origin: Option<Table<usize>>,
    /// For the members of a listener that was picked out, whose they are.
    pub(super) owner: Option<Datum>,
}

/// Every combination of some keys' levels, the last key changing fastest.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    pub axes: Vec<Arc<Axis>>,
}

/// A cell is empty where a trial was skipped, filtered out, or belongs to no member.
#[derive(Debug, Clone)]
pub struct Table<T> {
    pub grid: Grid,
    pub cells: Vec<Option<T>>,
}

impl Axis {
    pub fn new(name: &str, levels: Vec<Datum>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), levels, origin: None, owner: None })
    }

    /// Levels 1 to `count`.
    pub fn counting(name: &str, count: usize) -> Arc<Self> {
        Self::new(name, (1..=count).map(Datum::count).collect())
    }

    /// The key whose levels are the distinct values of `column`, in order.
    pub fn derived(name: &str, column: &Table<Datum>) -> Arc<Self> {
        let order = |a: &Datum, b: &Datum| a.order(b).unwrap_or(std::cmp::Ordering::Equal);
        let mut levels: Vec<Datum> = column.cells.iter().flatten().cloned().collect();
        levels.sort_by(order);
        levels.dedup();
        let origin = column
            .map(|datum| levels.partition_point(|level| order(level, datum).is_lt()).min(levels.len() - 1));
        Arc::new(Self { name: name.into(), levels, origin: Some(origin), owner: None })
    }
}

/// Finds, for a cell of one grid, the cell of another that has the same levels.
pub struct Projection(Vec<(usize, Coordinate)>);

/// How one axis of the target is read off a cell of the source.
enum Coordinate {
    Shared { stride: usize, levels: Vec<Option<usize>> },
    Derived(Arc<Axis>, Projection),
}

impl Projection {
    pub fn cell(&self, cell: usize) -> Option<usize> {
        self.0.iter().try_fold(0, |target, (count, coordinate)| {
            let level = match coordinate {
                Coordinate::Shared { stride, levels } => levels[cell / stride % levels.len()],
                Coordinate::Derived(axis, origin) => axis.origin.as_ref()?.cells[origin.cell(cell)?],
            };
            Some(target * count + level?)
        })
    }
}

impl Grid {
    pub fn new(axes: Vec<Arc<Axis>>) -> Result<Self> {
        let cells = axes.iter().fold(1usize, |cells, axis| cells.saturating_mul(axis.levels.len()));
        ensure!(cells <= MOST_CELLS, "this table would have {cells} rows, and the limit is {MOST_CELLS}");
        Ok(Self { axes })
    }

    /// The grid on which all of these can be matched. A key that follows from others is left out.
    pub fn joining<'a>(grids: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let mut all = Self::default();
        for axis in grids.into_iter().flat_map(|grid| &grid.axes) {
            if all.axis(&axis.name).is_none() {
                all.axes.push(axis.clone());
            }
        }
        Self::new(all.axes.iter().filter(|axis| !all.implies(axis)).cloned().collect())
    }

    fn implies(&self, axis: &Axis) -> bool {
        axis.origin.as_ref().is_some_and(|origin| {
            origin.grid.axes.iter().all(|source| self.axis(&source.name).is_some() || self.implies(source))
        })
    }

    pub fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.levels.len()).product()
    }

    pub fn axis(&self, name: &str) -> Option<&Arc<Axis>> {
        self.axes.iter().find(|axis| &*axis.name == name)
    }

    pub fn keeping(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self { axes: self.axes.iter().filter(|axis| keep(&axis.name)).cloned().collect() }
    }

    pub(super) fn stride(&self, name: &str) -> usize {
        self.axes.iter().rev().take_while(|axis| &*axis.name != name).map(|axis| axis.levels.len()).product()
    }

    /// Which level of each key a cell has.
    pub fn position(&self, mut cell: usize) -> Vec<usize> {
        let mut position = vec![0; self.axes.len()];
        for (level, axis) in position.iter_mut().zip(&self.axes).rev() {
            (cell, *level) = (cell / axis.levels.len(), cell % axis.levels.len());
        }
        position
    }

    pub fn levels(&self, cell: usize) -> Vec<Datum> {
        self.position(cell)
            .into_iter()
            .zip(&self.axes)
            .map(|(level, axis)| axis.levels[level].clone())
            .collect()
    }

    /// Such as `gap: 5 ms, repeat: 2`.
    pub fn describe(&self, cell: usize) -> String {
        self.axes
            .iter()
            .zip(self.levels(cell))
            .map(|(axis, level)| format!("{}: {level}", axis.name))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// At most `count` of some cells, in their order, chosen so that each key's levels come about equally
    /// often.
    pub fn spread(&self, cells: &[usize], count: usize) -> Vec<usize> {
        if cells.len() <= count {
            return cells.into();
        }
        let considered =
            rand::seq::index::sample(&mut Key::new(0).generator(), cells.len(), cells.len().min(20 * count));
        let mut left: Vec<_> =
            considered.iter().map(|index| (cells[index], self.position(cells[index]))).collect();
        let mut uses: Vec<_> = self.axes.iter().map(|axis| vec![0; axis.levels.len()]).collect();
        let mut chosen = Vec::new();
        for _ in 0..count {
            let wear = |index: &usize| {
                left[*index].1.iter().zip(&uses).map(|(&level, uses)| uses[level]).sum::<usize>()
            };
            let (cell, position) =
                left.remove((0..left.len()).min_by_key(wear).expect("there are more cells than are wanted"));
            position.iter().zip(&mut uses).for_each(|(&level, uses)| uses[level] += 1);
            chosen.push(cell);
        }
        chosen.sort();
        chosen
    }

    pub fn project(&self, target: &Self) -> Result<Projection> {
        let coordinate = |wanted: &Arc<Axis>| match (self.axis(&wanted.name), &wanted.origin) {
            (Some(own), _) => {
                let find = |(index, level)| {
                    if Arc::ptr_eq(own, wanted) {
                        Some(index)
                    } else {
                        wanted.levels.iter().position(|other| other == level)
                    }
                };
                let levels: Vec<_> = own.levels.iter().enumerate().map(find).collect();
                // One table may have only some of the other's levels.
                ensure!(
                    levels.iter().flatten().count() == levels.len().min(wanted.levels.len()),
                    "these tables have different levels of `{}`, so their rows do not match",
                    own.name
                );
                Ok(Coordinate::Shared { stride: self.stride(&own.name), levels })
            }
            (None, Some(origin)) => Ok(Coordinate::Derived(wanted.clone(), self.project(&origin.grid)?)),
            (None, None) => Err(Error::new(format!("this value has no key `{}`", wanted.name))),
        };
        target
            .axes
            .iter()
            .map(|axis| Ok((axis.levels.len(), coordinate(axis)?)))
            .collect::<Result<_>>()
            .map(Projection)
    }
}

impl<T> Table<T> {
    pub fn single(value: T) -> Self {
        Self { grid: Grid::default(), cells: vec![Some(value)] }
    }

    /// A table with one cell for each level of `axis`.
    pub fn along(axis: Arc<Axis>, cells: impl IntoIterator<Item = T>) -> Self {
        Self { grid: Grid { axes: vec![axis] }, cells: cells.into_iter().map(Some).collect() }
    }

    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Table<U> {
        self.filter_map(|value| Some(convert(value)))
    }

    pub fn filter_map<U>(&self, mut convert: impl FnMut(&T) -> Option<U>) -> Table<U> {
        Table {
            grid: self.grid.clone(),
            cells: self.cells.iter().map(|cell| cell.as_ref().and_then(&mut convert)).collect(),
        }
    }

    /// The cells that hold something.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &T)> {
        self.cells.iter().enumerate().filter_map(|(cell, value)| Some((cell, value.as_ref()?)))
    }

    /// Combines the rows that have the same levels, where every table has one.
    pub fn combine<U, E: From<Error>>(
        tables: &[&Self],
        mut combine: impl FnMut(&[&T]) -> Result<Option<U>, E>,
    ) -> Result<Table<U>, E> {
        let grid = Grid::joining(tables.iter().map(|table| &table.grid))?;
        let projections = tables.iter().map(|table| grid.project(&table.grid)).collect::<Result<Vec<_>>>()?;
        let mut row = Vec::new();
        let cells = (0..grid.size()).map(|cell| {
            row.clear();
            row.extend(
                tables
                    .iter()
                    .zip(&projections)
                    .map_while(|(table, projection)| table.cells[projection.cell(cell)?].as_ref()),
            );
            if row.len() == tables.len() { combine(&row) } else { Ok(None) }
        });
        Ok(Table { cells: cells.collect::<Result<_, E>>()?, grid })
    }

    /// Gathers the rows that share the levels of `kept`.
    pub fn groups(&self, kept: &Grid) -> Result<Table<Vec<&T>>> {
        let grid = Grid::joining([&self.grid, kept])?;
        let (to_own, to_kept) = (grid.project(&self.grid)?, grid.project(kept)?);
        let mut cells: Vec<Option<Vec<&T>>> = vec![None; kept.size()];
        for cell in 0..grid.size() {
            if let Some((value, group)) =
                to_own.cell(cell).and_then(|own| self.cells[own].as_ref()).zip(to_kept.cell(cell))
            {
                cells[group].get_or_insert_default().push(value);
            }
        }
        Ok(Table { grid: kept.clone(), cells })
    }

    /// The rows at one level of a key, without that key.
    pub fn pick(&self, key: &str, level: usize) -> Self
    where
        T: Clone,
    {
        let (stride, count) =
            (self.grid.stride(key), self.grid.axis(key).map_or(1, |axis| axis.levels.len()));
        let cells = self.cells.chunks(stride.max(1)).skip(level).step_by(count).flatten().cloned().collect();
        Self { grid: self.grid.keeping(|name| name != key), cells }
    }
}
