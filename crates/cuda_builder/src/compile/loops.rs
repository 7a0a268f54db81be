//! Keeps a grid-stride loop to the one counter that it was written with.
//!
//! `llc`'s strength reduction gives such a loop a second, 64-bit counter for the address. It does
//! not know that a GPU finds `base + size * i` as cheaply as it would step that counter, so the loop
//! only gains set-up code and registers. The pass cannot just be turned off: it shortens loops with
//! a constant step, such as a matrix product's.

use std::collections::HashMap;

use super::ir::{Module, split_attachments};

/// Hides each `i += stride` from that pass behind a `freeze`. A `freeze` costs no instruction and
/// gives back any defined value unchanged, so a wrong match here cannot change a result.
pub(super) fn keep_strided_counters(module: &mut Module) {
    for symbol in &mut module.symbols {
        let values: Values = (symbol.body.iter().enumerate())
            .filter_map(|(at, line)| {
                let (name, operation) = line.trim_start().split_once(" = ")?;
                Some((name, (at, operation)))
            })
            .collect();
        symbol.body = (symbol.body.iter())
            .flat_map(|line| frozen_step(line, &values).unwrap_or_else(|| vec![line.clone()]))
            .collect();
    }
}

/// A function's values by name: each one's line number and operation.
type Values<'a> = HashMap<&'a str, (usize, &'a str)>;

/// The lines to put for `%next = add i64 %i, %stride`, if it steps a loop's counter.
fn frozen_step(line: &str, values: &Values) -> Option<Vec<String>> {
    let (instruction, attachments) = split_attachments(line);
    let (next, add) = instruction.trim_start().split_once(" = add ")?;
    let [.., ty, left, right] = add.split(' ').collect::<Vec<_>>()[..] else { return None };
    let left = left.strip_suffix(',')?;

    // `%next` goes round to `%i`, and `%stride` is a parameter or was made before the loop.
    let steps = |counter: &str, stride: &str| {
        values.get(counter).is_some_and(|&(start, phi)| {
            phi.starts_with("phi i")
                && phi.contains(&format!("[ {next},"))
                && stride.starts_with('%')
                && values.get(stride).is_none_or(|&(at, _)| at < start)
        })
    };
    (steps(left, right) || steps(right, left)).then(|| {
        let sum = format!("%\"step {}\"", next.trim_matches(['%', '"']));
        vec![
            format!("  {sum} = add {add}{attachments}"),
            format!("  {next} = freeze {ty} {sum}{attachments}"),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PHI: &str = "%3 = phi i64 [ %1, %0 ], [ %4, %2 ], !dbg !7";

    fn rewritten(phi: &str, add: &str) -> Vec<String> {
        let body = ["%before = call i64 @f()", phi, "%inside = call i64 @f()", add].join("\n  ");
        let mut module = Module::parse(&format!("define void @k(i64 %given) {{\n  {body}\n}}"));
        keep_strided_counters(&mut module);
        module.symbols[0].body[3..].iter().map(|line| line.trim().to_owned()).collect()
    }

    #[test]
    fn a_strided_counter_is_frozen() {
        for operands in ["%3, %before", "%before, %3", "%3, %given"] {
            assert_eq!(
                rewritten(PHI, &format!("%4 = add nuw i64 {operands}, !dbg !8")),
                [
                    format!(r#"%"step 4" = add nuw i64 {operands}, !dbg !8"#),
                    r#"%4 = freeze i64 %"step 4", !dbg !8"#.to_owned()
                ]
            );
        }
    }

    #[test]
    fn other_sums_are_left_alone() {
        for (phi, add) in [
            (PHI, "%4 = add nuw i64 %3, 1"),
            (PHI, "%4 = add i64 %3, %inside"),
            (PHI, "%5 = add i64 %3, %before"),
            (PHI, "%4 = add i64 %given, %before"),
            ("%3 = phi <2 x i32> [ %1, %0 ], [ %4, %2 ]", "%4 = add <2 x i32> %3, %given"),
        ] {
            assert_eq!(rewritten(phi, add), [add]);
        }
    }
}
