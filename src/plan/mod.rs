//! What is to be done: the render graph, the jobs and their cost. Nothing here knows any syntax.

pub mod cost;
mod describe;
mod graph;
mod inventory;
mod listener;
mod pool;
mod stimulus;
mod subject;
pub mod world;

pub use graph::{Signal, Step};
pub use inventory::Inventory;
pub use listener::{CHECKPOINTING, Listener, TRAINING_SETTINGS, Training};
pub use pool::Pool;
pub use stimulus::{LONGEST_STIMULUS, Stimulus};
pub use subject::Subject;
