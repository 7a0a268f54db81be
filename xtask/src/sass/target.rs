//! What a Rust kernel's machine code is held to.

use super::measure::{Figures, Kernels};

/// The most instructions allowed, as a percentage of the twin's.
const MAX_PERCENT: usize = 105;

/// Starts the line of the twins' file that lists the kernels that need none.
const EXCUSE: &str = "// No twin:";

/// The kernels that the twins' source leaves out on purpose.
pub fn excused(source: &str) -> Vec<&str> {
    let lists = source.lines().filter_map(|line| line.strip_prefix(EXCUSE));
    lists.flat_map(|list| list.split([',', ' ', '\t'])).filter(|name| !name.is_empty()).collect()
}

/// A line for each way in which `ours` falls short. Only the `excused` may lack a twin.
pub fn misses(ours: &Kernels, twins: &Kernels, excused: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, figures) in ours {
        let misses = match twins.get(name) {
            Some(twin) => compare(figures, twin),
            None if excused.contains(&name.as_str()) => Vec::new(),
            None => vec![format!("it has no twin; write one, or name the kernel after `{EXCUSE}`")],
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
    if ours.read_only_loads == 0 && twin.read_only_loads > 0 {
        misses.push("its twin loads through the read-only cache, and it does not".into());
    }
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
        assert_eq!(misses(&kernel("k", 42, 16), &twin, &[]), [""; 0]);
        assert_eq!(
            misses(&kernel("k", 43, 17), &twin, &[]),
            ["k: 43 instructions, and the limit is 42", "k: 17 registers, and the limit is 16"]
        );
    }

    #[test]
    fn a_kernel_needs_a_twin_unless_it_is_excused() {
        let (none, square) = (Kernels::new(), kernel("square", 1, 1));
        let excused = excused("// square\r\n// No twin: saxpy, blur\r\n");
        assert_eq!(excused, ["saxpy", "blur"]);
        assert_eq!(misses(&kernel("saxpy", 1, 1), &none, &excused), [""; 0]);
        assert!(misses(&square, &none, &excused)[0].starts_with("square: it has no twin"));
        assert!(misses(&none, &square, &excused)[0].starts_with("square: only the twin exists"));
    }
}
