//! `unroll!`, which reaches the builder as a call in a loop's body.

use super::numbers;
use crate::compile::analysis::Flow;
use crate::compile::ir::Module;
use crate::error::{CudaBuilderError, Result};

const MARKER: &str = "__cuda_builder_unroll";

pub const NEVER: &str = "\"llvm.loop.unroll.disable\"";
const FULLY: &str = "\"llvm.loop.unroll.full\"";
/// A count waits under this name, since a loop unrolls better once its checks are gone.
const WAITING: &str = "\"cuda_builder.unroll.count\"";

/// Makes each marker metadata of the innermost loop that it is in.
pub fn mark_loops(module: &mut Module) -> Result<()> {
    for function in module.functions.iter_mut().filter(|it| it.references().any(|it| it == MARKER))
    {
        let flow = Flow::of(function);
        let (loops, block_of) = (flow.loops(), flow.block_of);
        for call in function.take_calls(MARKER) {
            // A body that always leaves is no loop to LLVM, though it may be inside another.
            let Some(natural) = loops.iter().find(|it| it.blocks.contains(&block_of[call.id]))
            else {
                return Err(CudaBuilderError::Unsupported(format!(
                    "`unroll!` must be in the body of a `for`, `while` or `loop` that can repeat, and not in a closure{}",
                    module.metadata.arrow(call.location)
                )));
            };
            let node = match numbers(&call).sum() {
                0_u32 => module.metadata.add_loop(&[FULLY]),
                1 => module.metadata.add_loop(&[NEVER]),
                count => module.metadata.add_loop(&[NEVER, &format!("{WAITING}, i32 {count}")]),
            };
            natural
                .latches
                .iter()
                .for_each(|&it| function.instructions[function.blocks[it].end].set_loop(node));
        }
    }
    Ok(())
}

/// Hands the waiting counts to LLVM.
pub fn release_counts(module: &mut Module) {
    module.metadata.rename_setting(WAITING, "\"llvm.loop.unroll.count\"", NEVER);
}
