//! People as listeners: the questions that they are put, and the files that hold their responses.
//! Nothing here knows the language.

mod question;
mod responses;

pub use question::{Interview, Question, Topic};
pub use responses::{COLUMNS, FORMAT, People, Response, Sitter};
