//! What a Rust kernel's machine code is held to.

use super::measure::{Figures, Kernels};

/// The most instructions allowed, as a percentage of the twin's.
const MAX_PERCENT: usize = 105;

/// These must have a twin. Any other kernel is held to the target only once it is given one.
const SHIPPED: &[&str] = &[
    "add_images",
    "add_one",
    "count_above",
    "normalise",
    "normalise_and_count",
    "square",
    "times_two",
    "tuned_add",
    "tuned_add_read_only",
    "tuned_add_x2",
    "tuned_add_x4",
    "vector_add",
];

/// A line for each way in which `ours` falls short.
pub fn misses(ours: &Kernels, twins: &Kernels) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, figures) in ours {
        let misses = match twins.get(name) {
            Some(twin) => compare(figures, twin),
            None if SHIPPED.contains(&name.as_str()) => vec!["it has no twin".into()],
            None => Vec::new(),
        };
        lines.extend(misses.iter().map(|miss| format!("{name}: {miss}")));
    }
    // Otherwise renaming a kernel would take it out of the check.
    let orphans = twins.keys().filter(|name| !ours.contains_key(*name));
    lines.extend(orphans.map(|name| format!("{name}: only the twin exists; rename or remove it")));
    lines
}

fn compare(ours: &Figures, twin: &Figures) -> Vec<String> {
    let mut misses = Vec::new();
    if ours.params != twin.params {
        misses.push("its parameters differ from its twin's".into());
    }
    let mut at_most = |what: &str, count: usize, limit: usize| {
        if count > limit {
            misses.push(format!("{count} {what}, and the limit is {limit}"));
        }
    };
    at_most("instructions", ours.instructions, twin.instructions * MAX_PERCENT / 100);
    at_most("registers", ours.registers, twin.registers);
    at_most("bytes spilled", ours.spilled_bytes, 0);
    at_most("generic accesses", ours.generic_accesses, 0);
    at_most("local accesses", ours.local_accesses, 0);
    if ours.barriers != twin.barriers {
        misses.push(format!("{} barriers, and its twin has {}", ours.barriers, twin.barriers));
    }
    if ours.loads.last() < twin.loads.last() || ours.stores.last() < twin.stores.last() {
        misses.push("its widest load or store is narrower than its twin's".into());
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
        let twin = kernel("k", 40, 16);
        assert_eq!(misses(&kernel("k", 42, 16), &twin), [""; 0]);
        assert_eq!(
            misses(&kernel("k", 43, 17), &twin),
            ["k: 43 instructions, and the limit is 42", "k: 17 registers, and the limit is 16"]
        );
    }

    #[test]
    fn only_a_shipped_kernel_needs_a_twin() {
        let none = Kernels::new();
        assert_eq!(misses(&kernel("saxpy", 1, 1), &none), [""; 0]);
        assert_eq!(misses(&kernel("square", 1, 1), &none), ["square: it has no twin"]);
        assert!(misses(&none, &kernel("square", 1, 1))[0].contains("only the twin exists"));
    }
}
