//! Makes `start..=end` the loop that C would have.
//!
//! `core` never steps past `end`, which may be the greatest of its type. So the counter goes up by
//! `i < end`, and the loop goes on while `i < end && next <= end`. LLVM cannot count such a loop's
//! trips. Here the step becomes 1, and the test `i < end`.

use super::latches::go_on_while;
use crate::compile::analysis::{Comparison, Loop, parts};
use crate::compile::ir::{Predicate::*, *};

pub fn simplify(looped: &Loop, code: &mut Editor) -> Option<()> {
    let (function, exit) = (looped.function, looped.exit(looped.latch)?);
    let [a, b] = parts(function, exit.condition, exit.stays)[..] else { return None };
    let [a, b] = [a, b].map(|(condition, value)| Comparison::of(function, condition, value));
    let (below, phi, start) = [(a?, b?), (b?, a?)].into_iter().find_map(|(first, second)| {
        let below = first.forms().into_iter().find(|it| it.predicate.unsigned() == Ult);
        let below = below.or(below_constant(looped, first, second.predicate.is_signed()))?;
        let phi = function.source(below.left)?;
        let (start, next) = looped.ends(phi)?;
        let is_within = second.forms().into_iter().any(|it| it.left == next && allows(it, below));
        let first = first.forms().into_iter().find(|it| it.left == below.left)?;
        (is_within && steps_if(function, next, first)).then_some((below, phi, start))
    })?;

    let Comparison { predicate, left: counter, right: end } = below;
    code.at(function.end(looped.latch));
    // The sum wraps only in the last iteration, when nothing uses it.
    let flag = if predicate.is_signed() { Flag::Nsw } else { Flag::Nuw };
    let next = code.flagged(Op::Add, &[flag], &[counter, counter.ty().int(1)]);
    go_on_while(looped, predicate, [counter, end], code);
    let phi = code.change(phi.id);
    (phi.operands, phi.blocks) = (vec![start, next], vec![looped.preheader, looped.latch]);
    Some(())
}

/// Between constants, LLVM asks only whether the end has been reached. This gives the order that such a test stands for.
fn below_constant(looped: &Loop, test: Comparison, is_signed: bool) -> Option<Comparison> {
    let start = looped.ends(looped.source(test.left)?)?.0.int()?;
    let is_rising = start <= test.right.int()? && (start >= 0 || is_signed);
    let predicate = if is_signed { Slt } else { Ult };
    (test.predicate == Ne && is_rising).then_some(Comparison { predicate, ..test })
}

/// Whether `test` holds for every value up to the bound of `below`, and for that bound.
fn allows(test: Comparison, below: Comparison) -> bool {
    let (is_signed, order) = (test.predicate.is_signed(), test.predicate.unsigned());
    // Constants are signed, so an unsigned bound of 0 would follow one of -1.
    let last = test.right.int().filter(|&it| it != 0 || is_signed).and_then(|it| it.checked_sub(1));
    let is_next = order == Ult && last.is_some() && last == below.right.int();
    below.predicate.is_signed() == is_signed
        && (is_next || (order, test.right) == (Ule, below.right))
}

/// Whether `next` is the left of `below`, plus 1, when `below` holds.
fn steps_if(function: &Function, next: Value, below: Comparison) -> bool {
    let is_below = |test, value| match parts(function, test, value)[..] {
        [(it, so)] => {
            Comparison::of(function, it, so).is_some_and(|it| it.forms().contains(&below))
        }
        _ => false,
    };
    let adds_one = |sum| function.addend(sum, below.left).and_then(Value::int) == Some(1);
    let flag = function.addend(next, below.left).and_then(|it| function.operands(it, Op::ZExt));
    let is_chosen = |[test, yes, no]: [Value; 3]| {
        (is_below(test, true) && adds_one(yes)) || (is_below(test, false) && adds_one(no))
    };
    adds_one(next)
        || flag.is_some_and(|[flag]| is_below(flag, true))
        || function.operands(next, Op::Select).is_some_and(is_chosen)
}
