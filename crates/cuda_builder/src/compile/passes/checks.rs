//! Gives the checks of one source line, as in `a[i] + b[i]`, one branch and one trap.
//!
//! LLVM would do so itself, but `trap-lines` keeps it from merging any two traps. Each trap costs
//! more than its branch: on sm_90, ptxas takes the code between two for divergent, and keeps
//! uniform values in ordinary registers there.

use std::collections::{HashMap, HashSet};

use super::compact::is_compact;
use crate::compile::analysis::Flow;
use crate::compile::ir::*;

/// The simulator tells this many apart.
const MOST: usize = 8;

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
            && run.len() < MOST
            && let Some(later) = &checks[run[run.len() - 1].next]
            && (later.place == first.place || is_compact(function))
            && can_move_up(later, &run[1..], &flow)
            && taken.insert(later.block)
        {
            run.push(later);
        }
        if run.len() > 1 {
            let failures = failures(&run, code.at(function.end(first.block)));
            let either = |any, fails| code.op(Op::Select, Type::BOOL, &[any, Value::TRUE, fails]);
            let (any, [trap]) = (failures.iter().copied().reduce(either), code.blocks());
            code.branch(any, &[trap, first.next], trap);
            report(&run, &failures, code);
            let end = code.end(first.block);
            *end = Instruction { id: end.id, ..Instruction::default() };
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
    let first = |block| flow.function.block(block).find(|it| it.may_have_effect());
    let is_panic = |it: &&Instruction| it.callee().is_some_and(|name| name.starts_with(PANIC));
    let [on_yes, on_no] = [yes, no].map(|it| first(it).filter(is_panic));
    let (place, fails_if) = (metadata.place(on_yes.xor(on_no)?.location)?, on_yes.is_some());
    let (trap, next) = if fails_if { (yes, no) } else { (no, yes) };
    Some(Check { block, comparison, fails_if, trap, next, place })
}

/// Whether `check` can be made before its block, and before those of `passed`. Nothing that a trap
/// would now come before may have an effect.
fn can_move_up(check: &Check, passed: &[&Check], flow: &Flow) -> bool {
    let mut inputs =
        check.comparison.operands.iter().filter_map(|it| Some(flow.block_of[it.id()?]));
    flow.predecessors[check.block].len() == 1
        && flow.function.block(check.block).all(|it| it.op != Op::Phi && !it.may_have_effect())
        && inputs.all(|block| block != check.block && passed.iter().all(|it| it.block != block))
}

/// Makes every comparison of `run`. A later answer may be poison because an earlier check fails, so
/// only a `select` may join them. The empty assembly keeps `llc` from comparing an index with the
/// least of the lengths, which takes five instructions more.
fn failures(run: &[&Check], code: &mut Editor) -> Vec<Value> {
    let fails = |check: &&Check| {
        let test = code.add(check.comparison.clone()).value();
        let fails = code.binary(Op::Xor, test, Type::BOOL.int(!check.fails_if));
        code.assembly("", "=b,0", fails.ty(), &[fails])
    };
    run.iter().map(fails).collect()
}

/// Fills the block that the checks share with each one's panic, and what computes its values. Each
/// panic but the last is guarded by its failure, which makes it a mere comment to a GPU.
fn report(run: &[&Check], failures: &[Value], code: &mut Editor) {
    let (function, mut copies) = (code.function, HashMap::new());
    for (at, check) in run.iter().enumerate() {
        let before = if at == 0 { &[][..] } else { &function.blocks[check.block].body };
        for &id in before.iter().chain(&function.blocks[check.trap].body) {
            let mut it = function.instructions[id].clone();
            it.operands.iter_mut().for_each(|it| *it = *copies.get(it).unwrap_or(it));
            if let Some(own) = it.blocks.iter().position(|&from| from == check.block) {
                copies.insert(it.value(), it.operands[own]);
                code.change(id).forget(check.block);
                continue;
            } else if it.is_trap() && at + 1 < run.len() {
                it.operands.insert(0, failures[at]);
                it.marks.clear();
            }
            code.location = it.location;
            copies.insert(it.value(), code.add(it).value());
        }
    }
}
