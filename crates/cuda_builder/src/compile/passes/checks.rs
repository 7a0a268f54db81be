//! Gives the checks of one source line, as in `a[i] + b[i]`, one branch and one trap.
//!
//! LLVM would do so itself, but `trap-lines` keeps it from merging any two traps. Each trap costs
//! more than its branch: on sm_90, ptxas takes the code between two for divergent, and keeps
//! uniform values in ordinary registers there.

use std::collections::HashSet;

use crate::compile::analysis::Flow;
use crate::compile::ir::*;

/// A block that ends by comparing two integers, and traps on one answer.
struct Check<'a> {
    block: BlockId,
    comparison: &'a Instruction,
    /// The answer that traps.
    fails_if: bool,
    trap: BlockId,
    next: BlockId,
    /// The trap's `file:line`.
    place: String,
}

pub fn join(module: &mut Module) {
    let metadata = module.metadata.clone();
    module.definitions_mut().for_each(|function| function.edit(|code| join_in(&metadata, code)));
}

fn join_in(metadata: &Metadata, code: &mut Editor) {
    let (function, flow) = (code.function, Flow::of(code.function));
    let checks: Vec<_> = function.block_ids().map(|block| check(&flow, metadata, block)).collect();
    let mut taken = HashSet::new();
    for first in checks.iter().flatten() {
        let (is_new, mut run) = (taken.insert(first.block), vec![first]);
        while is_new
            && let Some(later) = &checks[run[run.len() - 1].next]
            && later.place == first.place
            && can_move_up(later, &run[1..], &flow)
            && taken.insert(later.block)
        {
            run.push(later);
        }
        if run.len() > 1 {
            let any = any_fails(&run, code.at(function.end(first.block)));
            let end = code.end(first.block);
            (end.operands, end.blocks) = (vec![any], vec![first.trap, first.next]);
            end.attachments = "";
            for check in &run[1..] {
                let end = code.end(check.block);
                (end.operands, end.blocks, end.attachments) = (vec![], vec![check.next], "");
            }
        }
    }
}

fn check<'a>(flow: &Flow<'a>, metadata: &Metadata, block: BlockId) -> Option<Check<'a>> {
    let (condition, yes, no) = flow.branch(block)?;
    let comparison = flow.function.source(condition).filter(|it| matches!(it.op, Op::ICmp(_)))?;
    let first = |block| flow.function.block(block).next();
    let [on_yes, on_no] = [yes, no].map(|it| first(it).filter(|it| it.intrinsic() == Some("trap")));
    let (place, fails_if) = (metadata.place(on_yes.xor(on_no)?.location)?, on_yes.is_some());
    let (trap, next) = if fails_if { (yes, no) } else { (no, yes) };
    Some(Check { block, comparison, fails_if, trap, next, place })
}

/// Whether `check` can be made before its block, and before those of `passed`. Nothing that a trap
/// would now come before may have an effect.
fn can_move_up(check: &Check, passed: &[&Check], flow: &Flow) -> bool {
    let has_no_effect = |it: &Instruction| match it.op {
        Op::Load => !it.has(Flag::Volatile) && !it.has(Flag::Atomic),
        Op::Call(_) | Op::AtomicRmw(_) | Op::CmpXchg | Op::Phi | Op::Store | Op::Fence => false,
        _ => true,
    };
    let mut inputs =
        check.comparison.operands.iter().filter_map(|it| Some(flow.block_of[it.id()?]));
    flow.predecessors[check.block].len() == 1
        && flow.function.block(check.block).all(has_no_effect)
        && inputs.all(|block| block != check.block && passed.iter().all(|it| it.block != block))
}

/// Makes every comparison of `run`. A `select` ignores a later answer that is poison because an
/// earlier check fails. The empty assembly keeps `llc` from comparing an index with the least of the
/// lengths, which takes five instructions more.
fn any_fails(run: &[&Check], code: &mut Editor) -> Value {
    run.iter().fold(Value::FALSE, |any, check| {
        let test = code.add(check.comparison.clone()).value();
        let fails = code.binary(Op::Xor, test, Type::BOOL.int(!check.fails_if));
        let hidden = code.assembly("", "=b,0", Some(fails));
        code.op(Op::Select, Type::BOOL, &[any, Value::TRUE, hidden])
    })
}
