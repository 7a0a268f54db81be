//! Moves to a kernel's start the ops that give the same in every block, so that they run only for
//! the first: reading arguments, and arithmetic on those and on the thread's index.

use super::FIRST_CONSTANT;
use super::layout::{block_indexes, jump};
use crate::code::{Function, Kind, Op, Slot, Special};

/// Sets the function's entry. Its ops must be in an order where definitions come before uses.
pub(super) fn hoist(function: &mut Function, registers: usize) {
    let mut writes = vec![0_u32; registers];
    for result in function.ops.iter().flat_map(|op| op.results).filter(|&slot| slot != Slot::NONE) {
        writes[result.index()] += 1;
    }
    let mut is_fixed = vec![false; registers];
    let (mut moved, mut kept, mut new_index) = (Vec::new(), Vec::<Op>::new(), Vec::new());
    let blocks = block_indexes(&mut function.ops, |_| false);
    // A profile still counts what has moved, with the next op that stays in its basic block.
    let mut uncounted = 0..0;
    for (at, mut op) in std::mem::take(&mut function.ops).into_iter().enumerate() {
        if !uncounted.is_empty() {
            op.counted = uncounted.start..uncounted.end.max(op.counted.end);
        }
        uncounted = 0..0;
        let is_fixed_input = |slot: &Slot| slot.index() >= FIRST_CONSTANT || is_fixed[slot.index()];
        let is_same = match op.kind {
            Kind::Alu(_) => op.inputs.iter().all(is_fixed_input),
            Kind::Special(Special::Block(_) | Special::ActiveMask | Special::Clock) => false,
            Kind::Special(_) | Kind::Argument(_) | Kind::FrameAddress { .. } => true,
            _ => false,
        };
        new_index.push(kept.len() as u32);
        // With one write, a register holds that value or is undefined, wherever the write is.
        if is_same && writes[op.results[0].index()] == 1 {
            is_fixed[op.results[0].index()] = true;
            uncounted = std::mem::take(&mut op.counted);
            if blocks[at + 1] != blocks[at] && !uncounted.is_empty() {
                let counted = std::mem::take(&mut uncounted);
                kept.push(Op { kind: Kind::Nothing, counted, ..jump(0, op.site) });
            }
            moved.push(op);
        } else {
            kept.push(op);
        }
    }
    // The jump ends a basic block, which gives the moved results slots of their own.
    function.entry = moved.len() as u32 + 1;
    moved.push(jump(function.entry as usize, kept[0].site));
    for target in kept.iter_mut().flat_map(|op| op.kind.targets()) {
        *target = function.entry + new_index[*target as usize];
    }
    function.ops = moved.into_iter().chain(kept).collect();
}
