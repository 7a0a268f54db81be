//! Makes a loop's check once, before the loop, where its range comes from memory and so no launch can prove it.
//!
//! An index that never falls is at its greatest in the last iteration. If that one is out of bounds the loop
//! was going to panic, so it may as well do so at once.

use crate::compile::analysis::{Bounds, Claim, Comparison, Flow, Loop, goes_on};
use crate::compile::ir::{Predicate::*, *};

/// The levels of an index's expression that are copied.
const DEEPEST: usize = 6;

/// `test` must be `passes` at the end of `block`, or else `panic` follows.
pub fn check(
    (flow, bounds, code): (&Flow, &mut Bounds, &mut Editor),
    block: BlockId,
    (test, passes): Claim,
    panic: &Instruction,
) -> Option<()> {
    let looped = bounds.loop_of(block).filter(|it| it.is_innermost)?;
    flow.tree.dominates(block, looped.latch).then_some(())?;
    let forms = Comparison::of(flow.function, test, passes)?.forms();
    let Comparison { left: index, right: length, .. } =
        forms.into_iter().find(|it| it.predicate == Ult)?;
    let (counter, end, _) = looped.range().filter(|it| it.0.now.ty() == index.ty() && !it.2)?;
    let leaves = |&to: &BlockId| !looped.has(to) && flow.panic(to).is_none();
    let ends_early = |&it: &BlockId| it != looped.latch && flow.successors(it).iter().any(leaves);
    let is_known = |it: Value| {
        it.id().is_none_or(|id| flow.tree.dominates(flow.block_of[id], looped.preheader))
    };
    let is_plain =
        panic.is_trap() && panic.operands.iter().chain([&length]).all(|&it| is_known(it));
    let runs_out = !looped.blocks.iter().any(ends_early) && looped.instructions().all(goes_on);
    (is_plain && runs_out).then_some(())?;

    let mark = code.at(flow.function.end(looped.preheader)).mark();
    code.location = panic.location;
    let last = code.binary(Op::Sub, end, end.ty().int(1));
    let ends =
        [counter.start, last].map(|it| copy(looped, index, (counter.now, it), DEEPEST, code));
    let slope = ends[1].and_then(|_| bounds.growth(looped, index, counter, end));
    let ([Some(first), Some(last)], Some(slope)) = (ends, slope) else {
        code.undo(mark);
        return None;
    };
    let (fits, [failed, passed]) = (code.compare(Ult, last, length), code.blocks());
    code.branch(Some(fits), &[passed, failed], failed);
    // The first index that fails is known if each is 1 more than the last.
    let mut panic = panic.clone();
    let is_exact = slope.constant() == Some(1) && panic.operands == [length; 2];
    if is_exact {
        panic.operands[1] = code.intrinsic("umax", first, length);
    }
    let shown = if is_exact { "{usize Display}" } else { "{usize Display} or more" };
    panic.attributes.iter_mut().for_each(|it| *it = intern(&it.replace("{index Display}", shown)));
    code.add(Instruction { marks: Vec::new(), ..panic });
    code.unreachable(passed);
    Some(())
}

/// What `value` is when the counter has another value, if it is made of sums and products.
fn copy(
    looped: &Loop,
    value: Value,
    counter: (Value, Value),
    depth: usize,
    code: &mut Editor,
) -> Option<Value> {
    let Some(it) = looped.source(value) else { return Some(value) };
    match (it.arithmetic(), &it.operands[..]) {
        _ if value == counter.0 => Some(counter.1),
        (op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl), &[a, b]) if depth > 0 => {
            let [a, b] = [a, b].map(|it| copy(looped, it, counter, depth - 1, code));
            Some(code.binary(op, a?, b?))
        }
        _ => None,
    }
}
