//! Keeps listeners of different sizes from being matched member by member, which would drop some unseen.

use std::sync::Arc;

use super::{Axis, Datum, LISTENER, MEMBER, Table};
use crate::error::{Result, ensure};

impl<T> Table<T> {
    /// The table, now that it is known to hold one listener's rows.
    pub fn belonging_to(mut self, listener: &Datum) -> Self {
        if let Some(members) = self.grid.axes.iter_mut().find(|axis| &*axis.name == MEMBER) {
            *members = Arc::new(Axis { owner: Some(listener.clone()), ..Axis::clone(members) });
        }
        self
    }

    fn owner(&self) -> Option<&Datum> {
        self.grid.axis(MEMBER)?.owner.as_ref()
    }

    /// Each listener that has rows, with its last member that has any.
    fn sizes(&self) -> Vec<(&Datum, usize)> {
        let Some(members) = self.grid.axis(MEMBER) else { return Vec::new() };
        let listeners = self.grid.axis(LISTENER).map_or(members.owner.as_slice(), |axis| &axis.levels);
        let mut sizes: Vec<_> = listeners.iter().map(|listener| (listener, 0)).collect();
        let [to_listener, to_member] = [LISTENER, MEMBER].map(|key| self.grid.stride(key));
        for (cell, _) in self.rows().take_while(|_| !listeners.is_empty()) {
            let (_, size) = &mut sizes[cell / to_listener % listeners.len()];
            *size = (cell / to_member % members.levels.len() + 1).max(*size);
        }
        sizes.retain(|(_, size)| *size > 0);
        sizes
    }

    /// Refuses to match one listener's rows with those of another that has more members, or fewer.
    pub fn ensure_like_members(tables: &[&Self]) -> Result<()> {
        let picked = tables.iter().find(|table| tables.len() > 1 && table.owner().is_some());
        let Some(&[(own, size)]) = picked.map(|table| table.sizes()).as_deref() else { return Ok(()) };
        for (other, other_size) in tables.iter().flat_map(|table| table.sizes()) {
            ensure!(
                other == own || other_size == size,
                "this matches listeners member by member, but `{own}` has {size} and `{other}` has {other_size}",
                hint = "take each one's mean over members first, with `group`, or give them equal `members`"
            );
        }
        Ok(())
    }
}
