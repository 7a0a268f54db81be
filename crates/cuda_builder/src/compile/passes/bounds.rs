//! Takes bounds checks out of inner loops.
//!
//! A test before the loop works out whether any check could fail. If none could, a copy of the
//! loop with no checks runs, which LLVM can then unroll. Otherwise the loop runs as written, so a
//! panic comes in the same iteration and from the same line.
//!
//! LLVM cannot count the trips of a loop whose step is not a constant, and so does not unroll it.
//! The copy of such a loop counts down a trip count, for which the test has done the division.

use std::collections::HashSet;

use super::unchecked::Unchecked;
use super::unroll::NEVER;
use crate::compile::analysis::{Exit, Flow, Loop, Prover};
use crate::compile::ir::*;

/// In a longer loop, checks cost too little to be worth a second copy.
const MOST_INSTRUCTIONS: usize = 300;
/// The same for a loop that has no checks to lose, and would only be unrolled.
const MOST_TO_COUNT: usize = 24;

pub fn copy_loops(module: &mut Module) {
    // Threads may disagree about the test, so they must have no need to meet in the loop.
    let convergent: HashSet<_> =
        module.functions.iter().filter(|it| it.has("convergent")).map(|it| it.name).collect();
    let may_meet = |it: &Instruction| {
        it.attributes.contains(&"convergent")
            || it.callee().is_some_and(|it| convergent.contains(it))
    };
    let never = module.metadata.add_loop(&[NEVER]);
    for function in &mut module.functions {
        function.edit(|code| {
            let (function, flow) = (code.function, Flow::of(code.function));
            for looped in Loop::all(&flow)
                .iter()
                .filter(|it| it.is_innermost && !it.instructions().any(may_meet))
            {
                let mark = code.mark();
                match plan(looped, code) {
                    Some(unchecked) => {
                        unchecked.add(looped, code);
                        code.change(function.blocks[looped.latch].end).set_loop(never);
                    }
                    None => code.undo(mark),
                }
            }
        });
    }
}

/// Adds the test before a loop, and says what the copy is to be, if it is worth having one.
fn plan(looped: &Loop, code: &mut Editor) -> Option<Unchecked> {
    let length = Some(looped.instructions().count()).filter(|&it| it <= MOST_INSTRUCTIONS)?;
    let mut prover = Prover::new(looped, code);
    let exits = looped.blocks.iter().filter_map(|&block| looped.exit(block));
    let checks = exits.filter(|it| it.is_check && !it.condition.is_constant());
    let proved: Vec<Exit> =
        checks.filter(|&exit| prover.attempt(|it| it.prove(exit)).is_some()).collect();
    let is_strided = prover.count_trips().is_some_and(|trips| !trips.is_plain);
    // A `while` loop over an index, with no checks, is tuned code, and stays as it was written.
    let is_iterator = looped.phis().any(|it| matches!(it.ty, Type::Pointer(_)));
    let is_worth_it = !proved.is_empty() || (is_strided && is_iterator && length <= MOST_TO_COUNT);
    is_worth_it.then(|| Unchecked::new(looped, prover, proved))
}
