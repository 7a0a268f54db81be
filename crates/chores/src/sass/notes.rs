//! What the comments in a file of baselines tell the comparison. `docs/machine-code.md` lists them.

use anyhow::{Context, Result};

use super::hot::HotLoop;

/// Starts the line that lists the kernels that are not compared with a C++ baseline.
pub const EXCUSE: &str = "// No twin:";
const KNOWN_MISS: &str = "// Known miss, at most ";

#[derive(Default)]
pub struct Notes {
    excused: Vec<String>,
    pub loops: Vec<HotLoop>,
    /// Comparisons that miss their target today, each with the ratio that it must not pass.
    pub known_misses: Vec<(String, f64)>,
}

impl Notes {
    pub fn read(source: &str) -> Result<Self> {
        let after = |start| source.lines().filter_map(move |line| line.trim().strip_prefix(start));
        let known_miss = |text: &str| {
            let (ratio, what) = text.split_once(": ")?;
            Some((what.to_owned(), ratio.parse().ok()?))
        };
        let known_misses: Option<_> = after(KNOWN_MISS).map(known_miss).collect();
        let names = after(EXCUSE).flat_map(|list| list.split([',', ' ', '\t']));
        Ok(Self {
            excused: names.filter(|name| !name.is_empty()).map(String::from).collect(),
            loops: HotLoop::all_in(source)?,
            known_misses: known_misses.with_context(|| {
                format!("a line should read like `{KNOWN_MISS}1.5: softmax \"sum\" against nvcc`")
            })?,
        })
    }

    /// A name that ends in `*` excuses all that start so, such as a generic kernel's instances.
    pub fn excuses(&self, kernel: &str) -> bool {
        self.excused.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => kernel.starts_with(start),
            None => name == kernel,
        })
    }
}
