//! What a Rust kernel's machine code is held to.

use std::collections::BTreeMap;

use super::hot::{Cost, HotLoop};
use super::measure::{Figures, GENERAL, Kernels};
use super::notes::{EXCUSE, Notes};

/// The most instructions allowed, as a percentage of the baseline's.
const MAX_PERCENT: usize = 105;

/// For a hot loop. It is looser than a whole kernel's, since here the baseline is free to leave out Rust's checks.
const USUAL_LIMIT: f64 = 1.25;

/// The costs on two sides, for an item of a hot loop.
pub struct Ratio {
    pub kernel: String,
    pub what: String,
    /// `None` where no loop fits the baseline's description.
    pub sides: [Option<Cost>; 2],
    pub limit: f64,
}

impl Ratio {
    pub fn value(&self) -> Option<f64> {
        Some(self.sides[0]?.instructions / self.sides[1]?.instructions)
    }

    /// `None` also where a side never waits for memory.
    pub fn round_trips(&self) -> Option<f64> {
        Some(self.sides[0]?.round_trips / self.sides[1]?.round_trips).filter(|it| it.is_normal())
    }

    pub fn is_met(&self) -> bool {
        self.value().is_some_and(|ratio| ratio <= self.limit)
    }

    /// What is wrong, unless the notes know of this miss and it is no worse than they say.
    pub fn miss(&self, notes: &Notes) -> Option<String> {
        let known = notes.known_misses.iter().find(|(what, _)| *what == self.what);
        let (what, limit) = (&self.what, known.map_or(self.limit, |known| known.1));
        match self.value() {
            None => Some(format!("{what}: one side has no such loop")),
            Some(ratio) if ratio <= limit => None,
            Some(ratio) => Some(format!("{what}: {ratio:.3} times the instructions, over {limit}")),
        }
    }
}

/// Each hot loop against nvcc's.
pub fn ratios(ours: &Kernels, baselines: &Kernels, notes: &Notes) -> Vec<Ratio> {
    let ratio = |hot: &HotLoop| Ratio {
        kernel: hot.kernel.clone(),
        what: format!("{} \"{}\" against nvcc", hot.kernel, hot.label),
        sides: [ours, baselines].map(|side| hot.cost(&side.get(&hot.kernel)?.code)),
        limit: hot.limit.or(notes.targets.worst).unwrap_or(USUAL_LIMIT),
    };
    notes.loops.iter().map(ratio).collect()
}

/// One figure's ratios over a file's kernels.
pub struct Summary {
    pub what: &'static str,
    /// The geometric mean.
    pub mean: f64,
    /// The kernel with the greatest ratio, and that ratio.
    pub worst: (String, f64),
    /// For the mean.
    pub limit: Option<f64>,
}

impl Summary {
    /// A kernel with several hot loops counts once, with the geometric mean of their ratios.
    pub fn all(ratios: &[Ratio], notes: &Notes) -> Vec<Self> {
        let of = |what, figure: fn(&Ratio) -> Option<f64>, limit| {
            let mut loops = BTreeMap::<&str, Vec<f64>>::new();
            for (kernel, ratio) in ratios.iter().filter_map(|it| Some((&it.kernel, figure(it)?))) {
                loops.entry(kernel).or_default().push(ratio);
            }
            let kernels =
                loops.into_iter().map(|(name, its)| (name.to_owned(), geometric_mean(&its)));
            let (names, each): (Vec<_>, Vec<_>) = kernels.unzip();
            let mean = geometric_mean(&each);
            let worst = names.into_iter().zip(each).max_by(|a, b| a.1.total_cmp(&b.1))?;
            Some(Self { what, mean, worst, limit })
        };
        let instructions = of("instructions", Ratio::value, notes.targets.mean);
        let round_trips = of("round trips", Ratio::round_trips, notes.targets.round_trips);
        instructions.into_iter().chain(round_trips).collect()
    }

    pub fn miss(&self) -> Option<String> {
        let Self { what, mean, .. } = self;
        let limit = self.limit.filter(|limit| mean > limit)?;
        Some(format!("the geometric mean: {mean:.3} times the {what}, over {limit}"))
    }
}

/// The mean that suits ratios: one of 2 and one of a half cancel.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn has_loops(notes: &Notes, kernel: &str) -> bool {
    notes.loops.iter().any(|hot| hot.kernel == kernel)
}

/// A line for each other way in which `ours` falls short. A kernel with no hot loop is held
/// to its baseline as a whole.
pub fn misses(ours: &Kernels, baselines: &Kernels, notes: &Notes) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, figures) in ours {
        let misses = match baselines.get(name) {
            Some(baseline) if has_loops(notes, name) || notes.excuses(name) => {
                let says = |test: fn(&HotLoop) -> bool| {
                    notes.loops.iter().any(|it| it.kernel == *name && test(it))
                };
                let fp64 = if says(|it| it.is_in_f64) { usize::MAX } else { baseline.fp64 };
                let barriers =
                    if says(|it| it.limits_barriers) { baseline.barriers } else { usize::MAX };
                let waste = waste(figures, &Figures { fp64, ..baseline.clone() });
                [waste, over([("barriers", figures.barriers, barriers)])].concat()
            }
            Some(baseline) => [waste(figures, baseline), whole(figures, baseline)].concat(),
            None if notes.excuses(name) || name.ends_with(GENERAL) => {
                over([("bytes spilled", figures.spilled_bytes, 0)])
            }
            None => {
                vec![format!("it has no baseline; write one, or name the kernel after `{EXCUSE}`")]
            }
        };
        lines.extend(misses.iter().map(|miss| format!("{name}: {miss}")));
        let (warps, theirs) = (figures.warps, baselines.get(name).map_or(0, |it| it.warps));
        if notes.targets.limits_occupancy && warps < theirs {
            lines.push(format!("{name}: {warps} resident warps, and its baseline has {theirs}"));
        }
    }
    // Otherwise renaming a kernel would take it out of the check.
    let orphans = baselines.keys().filter(|name| !ours.contains_key(*name));
    lines.extend(
        orphans.map(|name| format!("{name}: only the baseline exists; rename or remove it")),
    );
    lines
}

/// A line for each count that is over its limit.
fn over<const N: usize>(counts: [(&str, usize, usize); N]) -> Vec<String> {
    let over = counts.into_iter().filter(|(_, count, limit)| count > limit);
    over.map(|(what, count, limit)| format!("{count} {what}, and the limit is {limit}")).collect()
}

fn waste(ours: &Figures, baseline: &Figures) -> Vec<String> {
    over([
        ("bytes spilled", ours.spilled_bytes, 0),
        ("bytes of stack", ours.stack_bytes, baseline.stack_bytes),
        ("FP64 instructions", ours.fp64, baseline.fp64),
    ])
}

fn whole(ours: &Figures, baseline: &Figures) -> Vec<String> {
    let mut misses = over([
        ("instructions", ours.instructions, baseline.instructions * MAX_PERCENT / 100),
        ("registers", ours.registers, baseline.registers),
        ("generic accesses", ours.generic_accesses, 0),
        ("local accesses", ours.local_accesses, 0),
    ]);
    if ours.params != baseline.params {
        misses.push("its parameters differ from its baseline's".into());
    }
    if ours.read_only_loads == 0 && baseline.read_only_loads > 0 {
        misses.push("its baseline loads through the read-only cache, and it does not".into());
    }
    if ours.barriers != baseline.barriers {
        misses.push(format!(
            "{} barriers, and its baseline has {}",
            ours.barriers, baseline.barriers
        ));
    }
    if ours.loads.last() < baseline.loads.last() || ours.stores.last() < baseline.stores.last() {
        misses.push("its widest load or store is narrower than its baseline's".into());
    }
    misses
}

#[cfg(test)]
mod tests;
