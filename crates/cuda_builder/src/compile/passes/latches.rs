//! The branches that go back round a loop.

use crate::compile::analysis::{Comparison, Flow, Loop, NaturalLoop};
use crate::compile::ir::*;

/// Gives a loop with a `continue` one latch, as C's `for` has. LLVM takes two ways back for two loops, one
/// inside the other, and can count the trips of neither.
pub fn join(module: &mut Module) {
    for function in module.definitions_mut() {
        for NaturalLoop { header, latches, .. } in Flow::of(function).loops() {
            // No optimiser has run, so a loop of the user's keeps its variables in memory.
            if latches.len() > 1 && function.block(header).all(|it| it.op != Op::Phi) {
                let (id, latch) = (Id(function.instructions.len()), BlockId(function.blocks.len()));
                let jump = Instruction::new(Op::Branch, Type::Void, &[]);
                let (blocks, location) = (vec![header], function.end(latches[0]).location);
                function.instructions.push(Instruction { id, blocks, location, ..jump });
                function.blocks.push(Block { body: Vec::new(), end: id });
                for block in latches {
                    let targets = &mut function.instructions[function.blocks[block].end].blocks;
                    targets.iter_mut().filter(|it| **it == header).for_each(|it| *it = latch);
                }
            }
        }
    }
}

/// ptxas unrolls a loop further only if its last branch goes back when its test is true.
pub fn go_back_on_true(code: &mut Editor) {
    let flow = Flow::of(code.function);
    for looped in flow.loops() {
        for latch in looped.latches {
            let Some((test, exit, _)) = flow.branch(latch).filter(|it| it.2 == looped.header)
            else {
                continue;
            };
            let Some(stays) = Comparison::of(code.function, test, false) else { continue };
            let test =
                code.at(code.function.end(latch)).compare(stays.predicate, stays.left, stays.right);
            let end = code.end(latch);
            (end.operands, end.blocks) = (vec![test], vec![looped.header, exit]);
        }
    }
}

/// Replaces the test at a loop's latch, so that the loop goes on while `a` and `b` pass `test`.
pub fn go_on_while(looped: &Loop, test: Predicate, [a, b]: [Value; 2], code: &mut Editor) {
    let end = looped.function.end(looped.latch);
    let test = if looped.has(end.blocks[0]) { test } else { test.negated() };
    code.change(end.id).operands[0] = code.at(end).compare(test, a, b);
}
