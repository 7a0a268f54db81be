//! `unroll!`, which reaches the builder as a call in a loop's body.

use super::numbers;
use crate::compile::ir::*;
use crate::compile::{Options, analysis::Flow};
use crate::error::{Result, refuse};

const MARKER: &str = "__cuda_builder_unroll";

pub const NEVER: &str = "\"llvm.loop.unroll.disable\"";

/// Makes each marker metadata of the innermost loop that it is in. A count waits as the value of
/// [`NEVER`], since a loop unrolls better once its checks are gone.
pub fn mark_loops(module: &mut Module, _: Options) -> Result<()> {
    let is_marked = |it: &&mut Function| it.references().any(|name| name == MARKER);
    for function in module.functions.iter_mut().filter(is_marked) {
        let flow = Flow::of(function);
        let (loops, block_of) = (flow.loops(), flow.block_of);
        for call in function.take_calls(MARKER) {
            // A body that always leaves is no loop to LLVM, though it may be inside another.
            let Some(found) = loops.iter().find(|it| it.blocks.contains(&block_of[call.id])) else {
                let loops = "a `for`, `while` or `loop` that can repeat, and not in a closure";
                let arrow = module.metadata.arrow(call.location);
                refuse!("`unroll!` must be in the body of {loops}{arrow}");
            };
            let node = module.metadata.add_loop(&[&match numbers(&call).sum() {
                0_u32 => "\"llvm.loop.unroll.full\"".to_owned(),
                1 => NEVER.to_owned(),
                count => format!("{NEVER}, i32 {count}"),
            }]);
            let ends = found.latches.iter().map(|&latch| function.blocks[latch].end);
            ends.for_each(|end| function.instructions[end].set_loop(node));
        }
    }
    Ok(())
}

/// Hands the waiting counts to LLVM.
pub fn release_counts(module: &mut Module) {
    module.metadata.rename_setting(NEVER, "\"llvm.loop.unroll.count\"");
}
