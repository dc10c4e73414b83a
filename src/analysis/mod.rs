//! Keyed tables, statistics and procedures. Nothing here knows about audio.

mod datum;
mod figure;
pub mod inference;
mod members;
pub mod psychometric;
mod reshape;
mod results;
mod staircase;
pub mod statistics;
mod table;

pub use datum::Datum;
pub use figure::{Figure, LETTERS, Mark};
pub use results::{Claim, Estimate, Headline, Row, Score, Summary};
pub use staircase::{Staircase, State, Stride, Track};
pub use table::{Axis, Grid, Table};

/// The keys that every answer has, besides the experiment's own factors.
pub const LISTENER: &str = "listener";
pub const MEMBER: &str = "member";
pub const REPEAT: &str = "repeat";

/// The key that counts the trials of a staircase.
pub const TRIAL: &str = "trial";
