//! Where in the host program a driver call was made.

use std::backtrace::Backtrace;
use std::path::Path;
use std::sync::Arc;

/// A driver call, and perhaps the stack under it. The stack is turned into lines only if shown.
#[derive(Clone)]
pub(crate) struct CallSite {
    pub call: &'static str,
    stack: Option<Arc<Backtrace>>,
}

impl CallSite {
    pub fn traced(call: &'static str) -> Self {
        Self { call, stack: Some(Arc::new(Backtrace::force_capture())) }
    }

    pub fn untraced(call: &'static str) -> Self {
        Self { call, stack: None }
    }

    /// `file:line` of the caller and of its callers. Empty without debug information.
    pub fn lines(&self) -> Vec<String> {
        self.stack.as_ref().map_or_else(Vec::new, |stack| own_lines(&stack.to_string()))
    }
}

/// Picks the program's own frames from a printed stack. It keeps one for each folder, so that a
/// wrapper module takes one line and the code that used it still shows.
fn own_lines(stack: &str) -> Vec<String> {
    const FOREIGN: [&str; 7] = [
        "/rustc/",
        "/rustlib/",
        "/registry/src/",
        "cuda-sim/src/",
        "cuda-sim-lib/src/",
        "driver-loader/src/",
        "driver-api/src/",
    ];
    let is_start = |line: &str| line.contains("begin_short_backtrace") || line.contains("__libc_");
    let mut lines: Vec<String> = stack
        .lines()
        .take_while(|line| !is_start(line))
        .filter_map(|line| Some(line.trim_start().strip_prefix("at ")?.replace('\\', "/")))
        .filter(|place| !FOREIGN.iter().any(|part| place.contains(part)))
        .skip_while(|place| is_ours(place))
        .map(|place| without_column(place.trim_start_matches("./")).to_owned())
        .collect();
    lines.dedup_by(|later, earlier| Path::new(later).parent() == Path::new(earlier).parent());
    lines.truncate(3);
    lines
}

/// A stack's paths are relative to the working folder, which may be inside this crate.
fn is_ours(place: &str) -> bool {
    let inside = std::env::current_dir().is_ok_and(|folder| {
        ["cuda-sim", "cuda-sim-lib", "driver-loader"].iter().any(|name| folder.ends_with(name))
    });
    inside && place.starts_with("./src/")
}

fn without_column(place: &str) -> &str {
    let ends_in_number =
        |text: &str| text.rsplit_once(':').is_some_and(|(_, n)| n.parse::<u32>().is_ok());
    place.rsplit_once(':').filter(|(rest, _)| ends_in_number(rest)).map_or(place, |(rest, _)| rest)
}

#[cfg(test)]
mod tests;
