//! Names, units, types, evaluation and modules. Nothing here touches samples or burn.

mod check;
mod eval;
mod operators;
mod program;
mod scope;
mod template;
pub mod types;
pub mod value;

pub use check::{Checked, check};
pub use eval::{Answers, Cast, Design, Findings, Interpreter, Presentation, USUAL_LISTENER};
pub use program::{Global, Program, Request};
