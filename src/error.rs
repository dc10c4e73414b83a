//! The one error type below the language: what went wrong, and what to do about it.

use std::fmt::{self, Display};
use std::path::Path;

/// A fault in an input or a request, in words meant for the user.
#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Names the file, trial or listener that the fault belongs to.
    pub fn within(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// For `map_err`: a library's error, as the reason why `path` could not be used.
    pub fn at<E: Display>(action: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] unless the condition holds. The message is formatted, and `hint = ...` may follow.
macro_rules! ensure {
    (@error [$($message:tt)*] $(,)?) => {
        $crate::error::Error::new(format!($($message)*))
    };
    (@error $message:tt, hint = $hint:expr $(,)?) => {
        $crate::error::ensure!(@error $message).hint($hint)
    };
    (@error [$($message:tt)*], $argument:expr $(, $($rest:tt)*)?) => {
        $crate::error::ensure!(@error [$($message)*, $argument] $(, $($rest)*)?)
    };
    ($holds:expr, $message:literal $($rest:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::ensure!(@error [$message] $($rest)*).into());
        }
    };
}
pub(crate) use ensure;
