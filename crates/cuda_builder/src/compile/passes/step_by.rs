//! Makes `(start..end).step_by(step)` the loop that C would have.
//!
//! `core` works out the trip count with a division, and counts it down beside the index. LLVM then
//! cannot see that the index is below `end`, and keeps each check of that. Here those checks go. If
//! the step is not a constant, so do the division and the second counter.

use crate::compile::analysis::{Comparison, Counter, Flow, Loop, users};
use crate::compile::ir::*;

pub fn simplify(code: &mut Editor) {
    let function = code.function;
    let (flow, users) = (Flow::of(function), users(function));
    for looped in Loop::all(&flow) {
        if let Some(strided) = Strided::of(&looped) {
            strided.simplify(&looped, &users, code);
        }
    }
}

/// A loop of `trips = distance.div_ceil(index.step)` iterations, where `distance = end - index.start`.
struct Strided {
    index: Counter,
    end: Value,
    distance: Value,
    trips: Value,
    /// The value of the latch's condition that stays in the loop.
    stays: bool,
}

impl Strided {
    fn of(looped: &Loop) -> Option<Self> {
        let (function, counters, exit) =
            (looped.function, looped.counters(), looped.exit(looped.latch)?);
        let test = Comparison::of(function, exit.condition, exit.stays)
            .filter(|it| it.predicate == Predicate::Ne)?;
        let trips = test.forms().into_iter().find_map(|test| {
            counters.iter().find_map(|it| match (it.start.int(), it.step.int()?) {
                (_, -1) if test.left == it.next && test.right.int() == Some(0) => Some(it.start),
                (Some(0), 1) if test.left == it.next => Some(test.right),
                (Some(1), 1) if test.left == it.now => Some(test.right),
                _ => None,
            })
        })?;
        let (distance, step) =
            divided_up(function, trips).filter(|_| looped.is_invariant(trips))?;
        let mut indices = counters.iter().filter(|it| it.step == step);
        let (&index, end) =
            indices.find_map(|it| Some((it, end_of(function, distance, it.start)?)))?;

        // The loop must be entered only with `start < end`.
        let mut known = (looped.flow.taken(looped.preheader))
            .filter_map(|(_, (it, value), _)| Comparison::of(function, it, value));
        let is_entered = known.any(|test| {
            let is_count = [trips, distance].into_iter().any(|it| is_same(function, test.left, it));
            (is_count && test.predicate == Predicate::Ne && test.right.int() == Some(0))
                || says_less(function, test, index.start, end)
        });
        is_entered.then_some(Self { index, end, distance, trips, stays: exit.stays })
    }

    fn simplify(&self, looped: &Loop, users: &[Vec<&Instruction>], code: &mut Editor) {
        let (function, Counter { now, step, .. }) = (looped.function, self.index);
        for it in looped.instructions() {
            let is_so = |&value: &bool| {
                Comparison::of(function, it.value(), value)
                    .is_some_and(|test| says_less(function, test, now, self.end))
            };
            if let Some(value) = [true, false].into_iter().find(is_so) {
                code.replace(it.id, Type::BOOL.int(value));
            }
        }
        for it in self.trips.id().into_iter().flat_map(|id| &users[id.0]) {
            if let (Op::ICmp(Predicate::Eq | Predicate::Ne), [_, Value::Int(_, 0)]) =
                (it.op, &it.operands[..])
            {
                code.change(it.id).operands[0] = self.distance;
            }
        }
        if !step.is_constant() {
            // Another iteration comes if `index + step < end`, which this asks with no overflow.
            code.at(function.end(looped.preheader)).location = None;
            let (last, branch) =
                (code.intrinsic("usub.sat", self.end, step), function.end(looped.latch));
            let more = code.at(branch).compare(
                if self.stays { Predicate::Ult } else { Predicate::Uge },
                now,
                last,
            );
            code.change(branch.id).operands[0] = more;
        }
    }
}

/// The `a` and `b` of `a / b + (a % b != 0)`.
fn divided_up(function: &Function, sum: Value) -> Option<(Value, Value)> {
    let [left, right] = function.operands(sum, Op::Add)?;
    [(left, right), (right, left)].into_iter().find_map(|(quotient, extra)| {
        let [inexact] = function.operands(extra, Op::ZExt)?;
        let [remainder, _] = function
            .operands(inexact, Op::ICmp(Predicate::Ne))
            .filter(|it| it[1].int() == Some(0))?;
        if let Some([a, Value::Int(ty, shift @ 0..=16)]) = function.operands(quotient, Op::LShr) {
            let is_remainder =
                function.operands(remainder, Op::And)? == [a, ty.int((1 << shift) - 1)];
            return is_remainder.then(|| (a, ty.int(1 << shift)));
        }
        let [a, b] = function.operands(quotient, Op::UDiv)?;
        let is_remainder = match function.operands(remainder, Op::Sub) {
            Some([whole, part]) => whole == a && function.operands(part, Op::Mul)? == [quotient, b],
            None => function.operands(remainder, Op::URem)? == [a, b],
        };
        is_remainder.then_some((a, b))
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
    test.forms().iter().any(|it| it.predicate == Predicate::Ult && is_it(it))
}

/// Whether two values are one unsigned number, perhaps at two widths.
fn is_same(function: &Function, a: Value, b: Value) -> bool {
    let narrow = |value| function.operands(value, Op::ZExt).map_or(value, |[it]| it);
    // A negative constant is another number at each width.
    narrow(a) == narrow(b) || (a.int() == b.int() && a.int() >= Some(0))
}
