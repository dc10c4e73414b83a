//! Does the work that a plan describes, in batches on all cores. Nothing here knows any syntax.

mod cache;
mod localize;
mod panel;
mod progress;
mod render;
mod roster;
mod search;
mod slurm;
mod store;
mod train;

pub use cache::{Cache, Shelf};
pub use panel::{BATCH, Panel};
pub use progress::Progress;
pub use render::Renderer;
pub use roster::{Judge, Member, Roster};
pub use search::Candidate;
pub use slurm::Slurm;
pub use train::Course;

use rayon::prelude::*;

/// Maps in parallel. If several items fail, the error is the first one's, whatever the threads did.
pub fn try_map<T: Send, U: Send, E: Send>(
    items: impl IntoParallelIterator<Item = T>,
    work: impl Fn(T) -> Result<U, E> + Send + Sync,
) -> Result<Vec<U>, E> {
    items.into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}
