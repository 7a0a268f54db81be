//! Why a module was not loaded.

use std::fmt;

/// Why a module was not loaded. It displays as `line 12: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    /// The kind of problem.
    pub kind: LoadErrorKind,
    /// The line of the PTX.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

/// The kinds of [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadErrorKind {
    /// A GPU's driver would refuse it too.
    Malformed,
    /// It may be valid, but the simulator lacks something that it uses.
    Unsupported,
    /// Its variables do not fit.
    OutOfMemory,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for LoadError {}
