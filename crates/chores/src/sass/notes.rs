//! What the comments in a file of baselines tell the comparison. `docs/machine-code.md` lists them.

use anyhow::{Context, Result};

use super::hot::HotLoop;

/// Starts the line that lists the kernels that are not compared with a C++ baseline.
pub const EXCUSE: &str = "// No twin:";
const KNOWN_MISS: &str = "// Known miss, at most ";
const TARGETS: &str = "// Targets: ";
const OCCUPANCY: &str = "no lower occupancy";

/// What a file's kernels are held to together. A number is a ratio to the baselines' figure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Targets {
    /// For the geometric mean of the instructions.
    pub mean: Option<f64>,
    /// For the instructions of each loop that has no target of its own.
    pub worst: Option<f64>,
    /// For the geometric mean of the round trips to memory.
    pub round_trips: Option<f64>,
    /// Whether each kernel must have as many resident warps as its baseline.
    pub limits_occupancy: bool,
}

impl Targets {
    fn read<'a>(clauses: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut targets = Self::default();
        for clause in clauses.map(str::trim) {
            if clause == OCCUPANCY {
                targets.limits_occupancy = true;
                continue;
            }
            let (name, ratio) = clause.rsplit_once(' ')?;
            *match name {
                "mean" => &mut targets.mean,
                "worst" => &mut targets.worst,
                "round trips" => &mut targets.round_trips,
                _ => return None,
            } = Some(ratio.parse().ok()?);
        }
        Some(targets)
    }
}

#[derive(Default)]
pub struct Notes {
    excused: Vec<String>,
    pub loops: Vec<HotLoop>,
    pub targets: Targets,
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
            targets: Targets::read(after(TARGETS).flat_map(|list| list.split(','))).with_context(
                || {
                    format!(
                        "a line should read like `{TARGETS}mean 1.2, worst 1.6, round trips 1.1, {OCCUPANCY}`"
                    )
                },
            )?,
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
