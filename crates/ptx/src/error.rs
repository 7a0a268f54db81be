//! The one error type.

use std::fmt;

/// Why some PTX cannot be read or loaded. It displays as `line 12: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of problem.
    pub kind: ErrorKind,
    /// The line of the text, counted from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

/// The kinds of [`Error`]. The parser gives only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A GPU's driver would refuse it too.
    Malformed,
    /// It may be valid, but the simulator lacks something that it uses.
    Unsupported,
    /// Its variables do not fit.
    OutOfMemory,
}

impl Error {
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Malformed, line, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
