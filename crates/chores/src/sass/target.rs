//! What a Rust kernel's machine code is held to.

use super::hot::HotLoop;
use super::measure::{Figures, Kernels};
use super::notes::{EXCUSE, Notes};

/// The most instructions allowed, as a percentage of the baseline's.
const MAX_PERCENT: usize = 105;

/// Instructions on two sides, for an item of a hot loop.
pub struct Ratio {
    pub what: String,
    /// `None` where no loop fits the baseline's description.
    pub sides: [Option<f64>; 2],
    pub limit: f64,
}

impl Ratio {
    pub fn value(&self) -> Option<f64> {
        Some(self.sides[0]? / self.sides[1]?)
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
        what: format!("{} \"{}\" against nvcc", hot.kernel, hot.label),
        sides: [ours, baselines].map(|side| hot.cost(&side.get(&hot.kernel)?.code)),
        limit: hot.limit,
    };
    notes.loops.iter().map(ratio).collect()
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
            None if notes.excuses(name) || name.ends_with("$general") => {
                over([("bytes spilled", figures.spilled_bytes, 0)])
            }
            None => {
                vec![format!("it has no baseline; write one, or name the kernel after `{EXCUSE}`")]
            }
        };
        lines.extend(misses.iter().map(|miss| format!("{name}: {miss}")));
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
mod tests {
    use super::*;

    fn kernel(name: &str, instructions: usize, registers: usize) -> Kernels {
        [(name.into(), Figures { instructions, registers, ..Figures::default() })].into()
    }

    #[test]
    fn the_limits_are_exact() {
        let baseline = kernel("k", 40, 16);
        assert_eq!(misses(&kernel("k", 42, 16), &baseline, &Notes::default()), [""; 0]);
        assert_eq!(
            misses(&kernel("k", 43, 17), &baseline, &Notes::default()),
            ["k: 43 instructions, and the limit is 42", "k: 17 registers, and the limit is 16"]
        );
    }

    #[test]
    fn a_kernel_needs_a_baseline_unless_it_is_excused() {
        let (none, square) = (Kernels::new(), kernel("square", 1, 1));
        let notes = Notes::read("// square\r\n// No twin: saxpy, blur_*\r\n").unwrap();
        assert!(notes.excuses("blur_1f") && !notes.excuses("saxpy2"));
        assert_eq!(misses(&kernel("saxpy", 1, 1), &none, &notes), [""; 0]);
        assert!(misses(&square, &none, &notes)[0].starts_with("square: it has no baseline"));
        assert!(misses(&none, &square, &notes)[0].starts_with("square: only the baseline exists"));
    }

    #[test]
    fn a_known_miss_may_not_get_worse() {
        let miss = |instructions: u8, source| {
            let sides = [Some(instructions.into()), Some(100.0)];
            Ratio { what: "k".into(), sides, limit: 1.1 }.miss(&Notes::read(source).unwrap())
        };
        assert_eq!(miss(110, ""), None);
        assert_eq!(miss(111, "").unwrap(), "k: 1.110 times the instructions, over 1.1");
        assert_eq!(miss(120, "// Known miss, at most 1.2: k"), None);
        assert!(miss(121, "// Known miss, at most 1.2: k").is_some());
    }
}
