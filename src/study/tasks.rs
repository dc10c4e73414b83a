//! The pieces of a study that can be done elsewhere. Each only fills the cache, and the study then
//! goes on as it would alone, so the result is the same.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use super::Study;
use super::trials::Trials;
use crate::error::Error;
use crate::lang::{Cast, Design};
use crate::syntax::Diagnostic;

/// Batches of stimuli in a shard, unless that would make more than the most shards.
const SHARD: usize = 4;
const MOST_SHARDS: usize = 200;

/// A listener is named by its digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Train {
        listener: String,
        member: usize,
    },
    /// Takes a candidate of a search up to a step, and judges it.
    Judge {
        listener: String,
        member: usize,
        step: usize,
    },
    Hear {
        design: usize,
        shard: Shard,
    },
}

/// Every so-manyth batch of an experiment or, if its members are played different things, every so-manyth
/// member.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Shard {
    first: usize,
    of: usize,
}

/// Somewhere that shares the cache.
pub trait Executor: Debug + Send + Sync {
    fn carry_out(&self, study: &Study, tasks: &[Task]) -> Result<(), Error>;
}

impl Shard {
    pub const WHOLE: Self = Self { first: 0, of: 1 };

    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.first).step_by(self.of)
    }
}

impl Study<'_> {
    /// Does nothing without an executor.
    pub(super) fn delegate(&self, tasks: impl IntoIterator<Item = Task>) -> Result<(), Error> {
        let Some(executor) = &self.options.executor else { return Ok(()) };
        let tasks: Vec<_> = tasks.into_iter().collect();
        if tasks.is_empty() { Ok(()) } else { executor.carry_out(self, &tasks) }
    }

    /// Has the executor hear those of these experiments that are not in the cache.
    pub(super) fn delegate_hearing<'t>(
        &self,
        designs: impl IntoIterator<Item = (usize, &'t Trials)>,
    ) -> Result<(), Diagnostic> {
        let mut tasks = Vec::new();
        for (index, trials) in designs.into_iter().filter(|_| self.options.executor.is_some()) {
            let (design, job) = (&self.designs[index], self.hearing_job(&self.designs[index])?);
            let of = if design.is_alike_for_all() {
                trials.batches().count().div_ceil(SHARD)
            } else {
                design.machines().len()
            };
            let of = if job.cached_maps < job.maps { of.min(MOST_SHARDS) } else { 0 };
            tasks.extend((0..of).map(|first| Task::Hear { design: index, shard: Shard { first, of } }));
        }
        Ok(self.delegate(tasks)?)
    }

    pub fn perform(&self, task: &Task) -> Result<(), Diagnostic> {
        match task {
            Task::Train { listener, member } => self.train(&self.cast(listener)?, Some(*member)).map(drop),
            Task::Judge { listener, member, step } => self.judge(&self.cast(listener)?, *member, *step),
            Task::Hear { design, shard } => self.hear_shard(*design, *shard),
        }
    }

    fn cast(&self, digest: &str) -> Result<Cast, Diagnostic> {
        let casts = self.listeners()?;
        let all = casts.iter().chain(self.designs.iter().flat_map(|design: &Design| &design.casts));
        let mut all = all.flat_map(|cast| std::iter::successors(Some(cast), |cast| cast.start.as_deref()));
        let found = all.find(|cast| cast.listener.digest().to_string() == digest).cloned();
        Ok(found.ok_or_else(|| Error::new("the task's listener is not in the script as it is read here"))?)
    }
}
