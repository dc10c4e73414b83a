//! locx is a language and interpreter for spatial-hearing experiments.
//!
//! ```
//! # let cache = tempfile::tempdir().unwrap();
//! let script = locx::Script::bundled("precedence")?.set("onsets", "5").cache(cache.path());
//! let results = script.run()?;
//! for row in results.table("precedence", "bias").unwrap_or_default() {
//!     println!("{} at {}: {:.1} deg", row.levels["listener"], row.levels["gap"], row.mean);
//! }
//! assert!(results.claims().any(|claim| claim.name == "the leading click wins" && claim.holds));
//! # Ok::<(), locx::Error>(())
//! ```
//!
//! What is documented here is the whole of the promise. The hidden modules are public only for the
//! tests and the benchmark, and change freely; docs/architecture.md has their map.

mod api;
mod compute;
mod data;
mod editor;
mod sheet;

#[doc(hidden)]
pub mod acoustics;
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod builtins;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod digest;
#[doc(hidden)]
pub mod ear;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod exec;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod key;
#[doc(hidden)]
pub mod lang;
#[doc(hidden)]
pub mod listener;
#[doc(hidden)]
pub mod manual;
#[doc(hidden)]
pub mod people;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod quantity;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod signal;
#[doc(hidden)]
pub mod study;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod texture;

#[doc(inline)]
pub use crate::{acoustics::Direction, analysis::Claim, analysis::Score, error::Error};
pub use api::{Results, Row, Script};
