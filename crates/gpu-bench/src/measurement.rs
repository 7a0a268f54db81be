//! The times of one case, and how two cases compare.

use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

/// What sort of thing was timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A copy. These are the ceilings.
    Copy,
    /// A plain loop on the host, for scale.
    Cpu,
    /// A kernel. Its ceiling is the bandwidth of the device copy.
    Kernel,
    /// Host memory to host memory. Its ceiling is the link.
    EndToEnd,
    /// The host's time for one launch call.
    Launch,
}

impl Kind {
    const ALL: [Self; 5] = [Self::Copy, Self::Cpu, Self::Kernel, Self::EndToEnd, Self::Launch];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Cpu => "cpu",
            Self::Kernel => "kernel",
            Self::EndToEnd => "end_to_end",
            Self::Launch => "launch",
        }
    }
}

/// The timings of one case at one size.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measurement {
    /// The case.
    pub name: String,
    /// Its sort.
    pub kind: Kind,
    /// The bytes in each array.
    pub array_bytes: usize,
    /// The bytes that one run reads and writes, or sends over the link.
    pub bytes_moved: usize,
    /// The median time of one run.
    pub median: Duration,
    /// The least.
    pub min: Duration,
    /// The greatest.
    pub max: Duration,
}

impl Measurement {
    /// A case with these times, of which there is at least one, and with no arrays.
    pub fn new(name: &str, kind: Kind, mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        let (min, median, max) = (times[0], times[times.len() / 2], times[times.len() - 1]);
        Self { name: name.to_owned(), kind, array_bytes: 0, bytes_moved: 0, median, min, max }
    }

    /// Whether this case has at least `goal` times the speed of `other`.
    pub fn verdict(&self, other: &Self, goal: f64) -> Verdict {
        Verdict::of([FAST(other) / SLOW(self), SLOW(other) / FAST(self)], goal)
    }

    /// Reads the JSON lines that the programs in `bench/` print.
    pub fn read_peers(file: impl Read) -> Result<Vec<Self>> {
        // The peers print a few lines. A file that is cut off here fails as bad JSON.
        let lines = io::read_to_string(file.take(1 << 20))?;
        let lines = lines.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        lines.map(|(line, n)| Self::read(line).with_context(|| format!("on line {n}"))).collect()
    }

    fn read(line: &str) -> Result<Self> {
        let object: Value = serde_json::from_str(line)?;
        let bad = |key: &str| format!("`{key}` is missing or wrong");
        let time = |key: &str| {
            let time =
                object[key].as_f64().and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
            time.filter(|time| !time.is_zero()).with_context(|| bad(key))
        };
        let kind = Kind::ALL.into_iter().find(|kind| object["kind"] == kind.name());
        let kind = kind.with_context(|| bad("kind"))?;
        let size = object["array_bytes"].as_u64().with_context(|| bad("array_bytes"))? as usize;
        Ok(Self {
            name: object["name"].as_str().with_context(|| bad("name"))?.to_owned(),
            kind,
            array_bytes: size,
            bytes_moved: size.saturating_mul(if kind == Kind::Copy { 2 } else { 3 }),
            median: time("median_ms")?,
            min: time("min_ms")?,
            max: time("max_ms")?,
        })
    }
}

/// Which of a case's times to take.
pub(crate) type Pick = fn(&Measurement) -> f64;

pub(crate) const MEDIAN: Pick = |it| it.median.as_secs_f64();
pub(crate) const FAST: Pick = |it| it.min.as_secs_f64();
/// As far above the median as the least time is below it. One interruption sets the greatest.
pub(crate) const SLOW: Pick = |it| (2.0 * MEDIAN(it) - FAST(it)).min(it.max.as_secs_f64());

/// How a ratio stands to its goal, given the spread of both sides' timings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Even our slow end against their fast end reaches the goal.
    Met,
    /// Even our fast end against their slow end falls short.
    Missed,
    /// The goal lies within the spread.
    TooClose,
}

impl Verdict {
    /// From the least and the greatest ratio that the spreads allow.
    pub(crate) fn of([least, most]: [f64; 2], goal: f64) -> Self {
        match (least >= goal, most >= goal) {
            (true, _) => Self::Met,
            (false, true) => Self::TooClose,
            (false, false) => Self::Missed,
        }
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::Missed => "missed",
            Self::TooClose => "too close",
        }
    }
}
