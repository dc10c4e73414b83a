//! Names, units, types, evaluation and modules. Nothing here touches samples or burn.

mod check;
mod eval;
pub(crate) mod operators;
mod program;
mod scope;
mod setting;
mod template;
pub mod types;
pub mod value;

pub use check::{Checked, Mention, Readout, check, mentions};
pub use eval::{Answers, Cast, Design, Findings, Interpreter, Presentation, Turn, USUAL_LISTENER};
pub use program::{Global, Program, Request};
