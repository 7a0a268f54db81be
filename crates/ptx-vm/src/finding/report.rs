//! The layout that all of the simulator's messages share.

use std::fmt::{self, Display};

/// A message under construction. It displays with no final newline.
///
/// ```
/// let report = ptx_vm::Report::error("double free").note("of 16 bytes").help("free it once");
/// assert_eq!(report.to_string(), "error: double free\n  of 16 bytes\n  help: free it once");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Report(String);

impl Report {
    /// Starts a message about a bug.
    pub fn error(title: impl Display) -> Report {
        Report(format!("error: {title}"))
    }

    /// Starts a message about something that fails no call.
    pub fn warning(title: impl Display) -> Report {
        Report(format!("warning: {title}"))
    }

    /// Adds a line that points at source code.
    pub fn at(self, site: impl Display) -> Report {
        self.note(format_args!("--> {site}"))
    }

    /// Adds a line of detail.
    pub fn note(mut self, text: impl Display) -> Report {
        self.0 += &format!("\n  {text}");
        self
    }

    /// Adds a line of advice.
    pub fn help(self, text: impl Display) -> Report {
        self.note(format_args!("help: {text}"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
