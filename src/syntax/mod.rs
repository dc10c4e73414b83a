//! From text to a tree with spans. Nothing here knows about audio.

mod brackets;
mod diagnostic;
mod expression;
mod format;
mod keywords;
mod mistakes;
mod parser;
mod print;
pub mod tree;

pub use diagnostic::{Diagnostic, Source, Span, nearest};
pub use format::format;
pub use keywords::{KEYWORDS, Keyword};
pub use parser::{parse_script, parse_setting};
