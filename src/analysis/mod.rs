//! Keyed tables and statistics. Nothing here knows about audio.

mod datum;
mod results;
pub mod statistics;
mod table;

pub use datum::Datum;
pub use results::{Claim, Figure, Mark, Row, Summary};
pub use table::{Axis, Grid, Table};

/// The keys that every answer has, besides the experiment's own factors.
pub const LISTENER: &str = "listener";
pub const MEMBER: &str = "member";
pub const REPEAT: &str = "repeat";
