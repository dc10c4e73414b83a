//! Tables made from other tables: nested, folded along a key, resampled, or moved to another experiment.

use std::sync::Arc;

use super::{Axis, Datum, Grid, MEMBER, Table};
use crate::error::Result;

impl Axis {
    /// A key with the levels of both.
    fn union(self: &Arc<Self>, other: &Arc<Self>) -> Arc<Self> {
        let new =
            other.levels.iter().filter(|level| !Arc::ptr_eq(self, other) && !self.levels.contains(level));
        match &new.cloned().collect::<Vec<_>>()[..] {
            [] => self.clone(),
            new => Self::new(&self.name, [&self.levels, new].concat()),
        }
    }

    /// This key, computed from the same keys as `model`, which has its name.
    pub fn computed_like(&self, model: &Self) -> Arc<Self> {
        let own: Vec<_> =
            model.levels.iter().map(|level| self.levels.iter().position(|own| own == level)).collect();
        let origin = model.origin.as_ref().map(|origin| origin.filter_map(|&level| own[level]));
        Arc::new(Self { name: self.name.clone(), levels: self.levels.clone(), origin, owner: None })
    }
}

impl<T: Clone> Table<Table<T>> {
    /// One table, with the keys of this one and then those of the tables in it.
    pub fn flatten(&self) -> Result<Table<T>> {
        let mut axes = self.grid.axes.clone();
        for axis in self.rows().flat_map(|(_, inner)| &inner.grid.axes) {
            match axes.iter_mut().find(|known| known.name == axis.name) {
                Some(known) => *known = known.union(axis),
                None => axes.push(axis.clone()),
            }
        }
        let grid = Grid::joining([&Grid { axes }])?;
        let to_outer = grid.project(&self.grid)?;
        let to_inner = self.cells.iter().map(|inner| inner.as_ref().map(|inner| grid.project(&inner.grid)));
        let to_inner = to_inner.map(Option::transpose).collect::<Result<Vec<_>>>()?;
        let cell = |cell| {
            let outer = to_outer.cell(cell)?;
            self.cells[outer].as_ref()?.cells[to_inner[outer].as_ref()?.cell(cell)?].clone()
        };
        Ok(Table { cells: (0..grid.size()).map(cell).collect(), grid })
    }
}

impl<T: Clone> Table<T> {
    /// The cells that differ only in their level of `key`, for each combination of the other keys.
    fn lanes(&self, key: &Axis) -> impl Iterator<Item = std::iter::StepBy<std::ops::Range<usize>>> + use<T> {
        let (stride, count) = (self.grid.stride(&key.name), key.levels.len());
        let first = move |lane: usize| lane / stride * stride * count + lane % stride;
        (0..self.cells.len() / count)
            .map(move |lane| (first(lane)..first(lane) + stride * count).step_by(stride))
    }

    /// The table without one of its keys. Each cell holds that key's levels with their values.
    pub fn curves(&self, key: &Axis) -> Table<Vec<(Datum, T)>> {
        let point = |(level, cell): (&Datum, usize)| Some((level.clone(), self.cells[cell].clone()?));
        let curves =
            self.lanes(key).map(|lane| key.levels.iter().zip(lane).filter_map(point).collect::<Vec<_>>());
        Table {
            grid: self.grid.keeping(|name| name != &*key.name),
            cells: curves.map(|curve| Some(curve).filter(|curve| !curve.is_empty())).collect(),
        }
    }

    /// The table with the levels of `key` drawn again. `draws(n)` gives `n` places below `n`.
    /// Listeners differ in their number of members, so each draws from its own.
    pub fn resampled(&self, key: &Axis, mut draws: impl FnMut(usize) -> Arc<[usize]>) -> Self {
        let mut cells = vec![None; self.cells.len()];
        for lane in self.lanes(key) {
            let mut lane: Vec<_> = lane.collect();
            lane.retain(|&cell| &*key.name != MEMBER || self.cells[cell].is_some());
            for (&cell, &drawn) in lane.iter().zip(draws(lane.len()).iter()) {
                cells[cell].clone_from(&self.cells[lane[drawn]]);
            }
        }
        Self { grid: self.grid.clone(), cells }
    }

    /// The table with no memory of the trials that its keys were computed from.
    pub fn detached(&self) -> Self {
        let plain = |axis: &Arc<Axis>| Axis::new(&axis.name, axis.levels.clone());
        Self { grid: Grid { axes: self.grid.axes.iter().map(plain).collect() }, cells: self.cells.clone() }
    }
}
