//! The one error type.

use std::fmt;

/// Why some text is not PTX that can be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the text, counted from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

impl Error {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Error {
        Error { line, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
