//! What is to be done: the render graph, the jobs and their cost. Nothing here knows any syntax.

pub mod cost;
mod describe;
mod graph;
mod listener;
mod pool;
mod stimulus;
pub mod world;

pub use graph::{Signal, Step};
pub use listener::{CHECKPOINTING, Listener, Subject, TRAINING_SETTINGS, Training};
pub use pool::Pool;
pub use stimulus::{LONGEST_STIMULUS, Stimulus};
