//! Makes `(start..end).step_by(step)` the loop that C would have.
//!
//! `core` works out the trip count with a division, and counts it down beside the index. LLVM then
//! cannot see that the index is below `end`, and keeps each check of that. Here those checks go. If
//! the step is not a constant, so do the division and the second counter.

use super::compact::is_compact;
use super::latches::go_on_while;
use crate::compile::analysis::{Comparison, Loop, divided_up};
use crate::compile::ir::{Predicate::*, *};

/// It looks for a loop of `trips = distance.div_ceil(step)` iterations, where `distance = end - start`.
pub fn simplify(looped: &Loop, code: &mut Editor) -> Option<()> {
    let (function, counters) = (looped.function, looped.counters());
    let exit = looped.exit(looped.latch)?;
    let test = Comparison::of(function, exit.condition, exit.stays)?;
    let trips = test.forms().into_iter().filter(|it| it.predicate == Ne).find_map(|test| {
        counters.iter().find_map(|it| match (it.start.int(), it.step.int()?) {
            (_, -1) if test.left == it.next && test.right.int() == Some(0) => Some(it.start),
            (Some(0), 1) if test.left == it.next => Some(test.right),
            (Some(1), 1) if test.left == it.now => Some(test.right),
            _ => None,
        })
    })?;
    let (distance, step) = divided_up(function, trips).filter(|_| looped.is_invariant(trips))?;
    let mut indices = counters.iter().filter(|it| it.step == step);
    let (index, end) = indices.find_map(|it| Some((it, end_of(function, distance, it.start)?)))?;

    // The loop must be entered only with `start < end`.
    let taken = looped.flow.taken(looped.preheader);
    taken.filter_map(|(_, (it, value), _)| Comparison::of(function, it, value)).find(|&test| {
        let is_count = [trips, distance].into_iter().any(|it| is_same(function, test.left, it));
        let is_nonzero = test.predicate == Ne && test.right.int() == Some(0);
        (is_count && is_nonzero) || says_less(function, test, index.start, end)
    })?;

    for (it, value) in looped.instructions().flat_map(|it| [(it, true), (it, false)]) {
        let test = Comparison::of(function, it.value(), value);
        if test.is_some_and(|test| says_less(function, test, index.now, end)) {
            code.replace(it.id, Type::BOOL.int(value));
        }
    }
    if is_compact(function) {
        let test = code.at(function.end(looped.header)).compare(Ult, index.now, end);
        code.call(Type::Void, "llvm.assume", &[test]);
    }
    for it in function.all().filter(|it| it.operands.first() == Some(&trips)) {
        if let (Op::ICmp(Eq | Ne), [_, Value::Int(_, 0)]) = (it.op, &it.operands[..]) {
            code.change(it.id).operands[0] = distance;
        }
    }
    // Another iteration comes if `index + step < end`, which this asks with no overflow.
    (!step.is_constant()).then(|| {
        code.at(function.end(looped.preheader)).location = None;
        let last = code.intrinsic("usub.sat", end, step);
        go_on_while(looped, Ult, [index.now, last], code);
    })
}

/// The `end` for which `distance` is `end - start`, or 0 if that is negative.
fn end_of(function: &Function, distance: Value, start: Value) -> Option<Value> {
    if start.int() == Some(0) {
        return Some(distance);
    }
    let it = function.source(distance)?;
    let (end, from) = match it.operands[..] {
        [end, from] if it.op == Op::Sub && it.has(Flag::Nuw) => (end, from),
        [end, from] if it.intrinsic() == Some("usub.sat") => (end, from),
        [condition, difference, Value::Int(_, 0)] if it.op == Op::Select => {
            let [end, from] = function.operands(difference, Op::Sub)?;
            says_less(function, Comparison::of(function, condition, true)?, start, end)
                .then_some((end, from))?
        }
        _ => return None,
    };
    (from == start).then_some(end)
}

/// Whether `test` is the unsigned `a < b`.
fn says_less(function: &Function, test: Comparison, a: Value, b: Value) -> bool {
    let is_it = |it: &Comparison| is_same(function, it.left, a) && is_same(function, it.right, b);
    test.forms().iter().any(|it| it.predicate == Ult && is_it(it))
}

/// Whether two values are one unsigned number, perhaps at two widths.
fn is_same(function: &Function, a: Value, b: Value) -> bool {
    let narrow = |value| function.operands(value, Op::ZExt).map_or(value, |[it]| it);
    // A negative constant is another number at each width.
    narrow(a) == narrow(b) || (a.int() == b.int() && a.int() >= Some(0))
}
