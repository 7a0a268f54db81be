//! Gives loops over `start..end` the form that C's would have.

use super::latches::go_on_while;
use crate::compile::analysis::{Loop, users};
use crate::compile::ir::{Predicate::*, *};

/// In a nest of loops, LLVM may leave `Range::next` as it is written. One `phi` then holds the next value, and
/// goes up by `next < end`, and another holds the value before that. Here they become one counter.
pub fn one_counter(looped: &Loop, code: &mut Editor) -> Option<()> {
    let (function, exit) = (looped.function, looped.exit(looped.latch).filter(|it| it.stays)?);
    for ahead in looped.phis() {
        let Some((start, next)) = looped.ends(ahead) else { continue };
        let step =
            function.addend(next, ahead.value()).and_then(|it| function.operands(it, Op::ZExt));
        if step != Some([exit.condition]) {
            continue;
        }
        let (one, at) = (ahead.ty.int(1), ahead.blocks.iter().position(|&it| it == looped.latch));
        let next = code.at(function.end(looped.latch)).binary(Op::Add, ahead.value(), one);
        code.change(ahead.id).operands[at.unwrap_or_default()] = next;
        let follows = |&(first, next): &(Value, Value)| {
            let is_one_less =
                first.int().zip(start.int()).is_some_and(|(first, start)| first + 1 == start);
            next == ahead.value() && (is_one_less || function.addend(start, first) == Some(one))
        };
        for behind in looped.phis().filter(|it| looped.ends(it).as_ref().is_some_and(follows)) {
            let before = code.at(function.start(looped.header)).binary(Op::Sub, ahead.value(), one);
            code.replace(behind.id, before);
        }
    }
    Some(())
}

/// Ends `for k in 0..n { if k <= i { .. } }` where its test starts to fail, since it does nothing after that.
pub fn stop_at_guard(looped: &Loop, code: &mut Editor) -> Option<()> {
    let Loop { flow, function, preheader, header, latch, .. } = *looped;
    let ((counter, mut end, signed), (test, yes, no)) = (looped.range()?, flow.branch(header)?);
    let works = no == latch;
    ((yes == latch) != works && looped.has(yes) && looped.has(no)).then_some(())?;
    let guard = looped.test(test, works).filter(|it| it.left == counter.now)?;
    let (is_upper, inward) = guard.limit()?;
    // From a start that is not negative, a counter that keeps its sign is the same number either way.
    let is_alike =
        signed == guard.predicate.is_signed() || (signed && counter.start.int() >= Some(0));

    // A skipped iteration has no effect, and changes nothing that is used after the loop.
    let is_pure = |it: &Instruction| match it.op {
        Op::Call(Callee::Assembly(..)) => it.attributes.contains(&"memory(none)"),
        Op::Call(_) => {
            matches!(it.intrinsic(), Some("umin" | "umax" | "smin" | "smax" | "usub.sat"))
        }
        _ => !it.may_have_effect(),
    };
    let is_kept = |it: &Instruction| {
        let skipped = it.incoming().find(|way| it.op == Op::Phi && way.1 == header);
        let ends = skipped.and_then(|way| looped.ends(looped.source(way.0)?));
        ends.is_some_and(|(_, next)| next == it.value())
    };
    let users = users(function);
    let is_local =
        |it: &Instruction| users[it.id.0].iter().all(|user| looped.has(flow.block_of[user.id]));
    let mut skipping = function.block(header).chain(function.block(latch));
    (is_upper && is_alike && skipping.all(|it| is_pure(it) && (is_local(it) || is_kept(it))))
        .then_some(())?;

    code.at(function.end(preheader)).location = None;
    let (add, least, below) = match guard.predicate.is_signed() {
        true => ("sadd.sat", "smin", Slt),
        false => ("uadd.sat", "umin", Ult),
    };
    let limit = code.intrinsic(add, guard.right, end.ty().int(inward + 1));
    // A negative end would seem a large one to an unsigned test.
    if signed != guard.predicate.is_signed() {
        end = code.intrinsic("smax", end, end.ty().int(0));
    }
    end = code.intrinsic(least, end, limit);
    let starts = code.compare(guard.predicate, counter.start, guard.right);
    code.end(header).operands[0] = code.binary(Op::Xor, starts, Type::BOOL.int(!works));
    go_on_while(looped, below, [counter.next, end], code);
    Some(())
}
