//! Makes `start..=end` the loop that C would have.
//!
//! `core` never steps past `end`, which may be the greatest of its type. So the counter goes up by
//! `i < end`, and the loop goes on while `i < end && next <= end`. LLVM cannot count such a loop's
//! trips. Here the step becomes 1, and the test `i < end`.

use crate::compile::analysis::{Comparison, Flow, Loop, parts};
use crate::compile::ir::*;

pub fn simplify(code: &mut Editor) {
    let function = code.function;
    Loop::all(&Flow::of(function)).iter().for_each(|looped| _ = simplify_loop(looped, code));
}

fn simplify_loop(looped: &Loop, code: &mut Editor) -> Option<()> {
    let (function, exit) = (looped.function, looped.exit(looped.latch)?);
    let [a, b] = parts(function, exit.condition, exit.stays)[..] else { return None };
    let [a, b] = [a, b].map(|(condition, value)| Comparison::of(function, condition, value));
    let (below, phi, start) = [(a?, b?), (b?, a?)].into_iter().find_map(|(first, second)| {
        let below =
            first.forms().into_iter().find(|it| it.predicate.unsigned() == Predicate::Ult)?;
        let phi = function.source(below.left)?;
        let (start, next) = looped.ends(phi)?;
        let is_within = second.forms().into_iter().any(|it| it.left == next && allows(it, below));
        (is_within && steps_if(function, next, below)).then_some((below, phi, start))
    })?;

    let (Comparison { predicate, left: counter, right: end }, branch) =
        (below, function.end(looped.latch));
    // The sum wraps only in the last iteration, when nothing uses it.
    let flag = if predicate.is_signed() { Flag::Nsw } else { Flag::Nuw };
    let next = code.at(branch).flagged(Op::Add, &[flag], &[counter, counter.ty().int(1)]);
    let more = code.compare(if exit.stays { predicate } else { predicate.negated() }, counter, end);
    code.change(branch.id).operands[0] = more;
    let phi = code.change(phi.id);
    (phi.operands, phi.blocks) = (vec![start, next], vec![looped.preheader, looped.latch]);
    Some(())
}

/// Whether `test` holds for every value up to the bound of `below`, and for that bound.
fn allows(test: Comparison, below: Comparison) -> bool {
    below.predicate.is_signed() == test.predicate.is_signed()
        && match (test.predicate.unsigned(), test.right.int(), below.right.int()) {
            (Predicate::Ule, ..) => test.right == below.right,
            // Constants are signed, so an unsigned bound of 0 would follow one of -1.
            (Predicate::Ult, Some(bound), Some(last)) => {
                bound.checked_sub(1) == Some(last) && (bound != 0 || test.predicate.is_signed())
            }
            _ => false,
        }
}

/// Whether `next` is the left of `below`, plus 1, when `below` holds.
fn steps_if(function: &Function, next: Value, below: Comparison) -> bool {
    let is_below = |condition, value| match parts(function, condition, value)[..] {
        [(it, value)] => {
            Comparison::of(function, it, value).is_some_and(|it| it.forms().contains(&below))
        }
        _ => false,
    };
    let added = |sum| match function.operands(sum, Op::Add)? {
        [same, other] | [other, same] if same == below.left => Some(other),
        _ => None,
    };
    if let Some(step) = added(next) {
        return step.int() == Some(1)
            || function.operands(step, Op::ZExt).is_some_and(|[flag]| is_below(flag, true));
    }
    function.operands(next, Op::Select).is_some_and(|[condition, yes, no]| {
        let mut sums = [(true, yes), (false, no)].into_iter();
        sums.any(|(value, sum)| {
            is_below(condition, value) && added(sum).and_then(Value::int) == Some(1)
        })
    })
}
