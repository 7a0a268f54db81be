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
use crate::compile::analysis::{Flow, Loop, Prover};
use crate::compile::ir::*;

/// In a longer loop, checks cost too little to be worth a second copy.
const MOST_INSTRUCTIONS: usize = 300;
/// The same for a loop that has no checks to lose, and would only be unrolled.
const MOST_TO_COUNT: usize = 24;

pub fn copy_loops(module: &mut Module) {
    // Threads may disagree about the test, so they must have no need to meet in the loop.
    let convergent = module.functions.iter().filter(|it| it.has("convergent"));
    let convergent: HashSet<_> = convergent.map(|it| Some(it.name)).collect();
    let may_meet = |it: &Instruction| {
        it.attributes.contains(&"convergent") || convergent.contains(&it.callee())
    };
    let never = module.metadata.add_loop(&[NEVER]);
    let copy_loops = |code: &mut Editor| {
        let flow = Flow::of(code.function);
        for looped in Loop::all(&flow).iter().filter(|it| it.is_innermost) {
            let mark = code.mark();
            match (!looped.instructions().any(may_meet)).then(|| plan(looped, code)).flatten() {
                Some(unchecked) => unchecked.add(looped, never, code),
                None => code.undo(mark),
            }
        }
    };
    module.definitions_mut().for_each(|function| function.edit(copy_loops));
}

/// Adds the test before a loop, and says what the copy is to be, if it is worth having one.
fn plan(looped: &Loop, code: &mut Editor) -> Option<Unchecked> {
    let length = Some(looped.instructions().count()).filter(|&it| it <= MOST_INSTRUCTIONS)?;
    let mut prover = Prover::new(looped, code);
    let exits = looped.blocks.iter().filter_map(|&block| looped.exit(block));
    let checks = exits.filter(|it| it.is_check && !it.condition.is_constant());
    let proved = Vec::from_iter(checks.filter(|&it| prover.attempt(|p| p.prove(it)).is_some()));
    let is_strided = prover.count_trips().is_some_and(|trips| !trips.is_plain);
    // A `while` loop over an index, with no checks, is tuned code, and stays as it was written.
    let is_iterator = looped.phis().any(|it| matches!(it.ty, Type::Pointer(_)));
    let is_worth_it = !proved.is_empty() || (is_strided && is_iterator && length <= MOST_TO_COUNT);
    is_worth_it.then(|| Unchecked::new(looped, prover, proved))
}
