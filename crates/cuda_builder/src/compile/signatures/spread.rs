//! Finds how a safe kernel shares its work out, so that a launch can choose enough threads.
//!
//! | Word | The kernel |
//! |---|---|
//! | `stride` | Calls `gpu_kernel::stride` |
//! | `index` | Calls `gpu_kernel::index` |
//! | `place` | Reads its place in the grid in any way but through `stride` or an `Out` |
//! | `registers` | Reads its block's place or the grid's size through `cuda_std`, so one launch must have all its blocks |
//! | `reduce` | Combines the values of a block or a warp |
//! | `grid` | Works with the size of the grid, as a strided loop of its own does |
//! | `N:B:K:A` | Tests whether `A * p < B * parameter N + K`, where `p` is the [index] of a block's first thread, and `N` counts the PTX's parameters. A view's layout stands for its last axis. |
//! | `down` | Uses its `Block`'s place along y |
//! | `other` | Compares its place with something else |
//!
//! The last four are looked for only where the answer could matter.
//!
//! [index]: bounds

mod bounds;
mod linear;

use super::{Kernel, Signatures};
use crate::compile::analysis::References;
use crate::compile::ir::*;
use crate::compile::llvm::Llvm;
use crate::compile::passes::compact;
use crate::error::Result;

/// The name of the function of `gpu_kernel::place` that a symbol is a copy of.
fn place_function(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("gpu_kernel$place$")?.split('$').next()
}

/// A `// .spread` line for each kernel.
pub fn describe(llvm: &Llvm, module: &Module, signatures: &Signatures) -> Result<String> {
    let kernels = module.kernels().filter_map(|it| signatures.kernels.get_key_value(it.name));
    let kernels = kernels.filter(|it| it.1.block.is_some()).map(|it| (*it.0, it.1));
    let kernels: Vec<(Text, &Kernel)> = kernels.collect();
    // In the copy, those functions are calls that the optimiser cannot look into.
    let mut copy = module.part(&References::of(module).reached(kernels.iter().map(|it| it.0)));
    for function in copy.functions.iter_mut().filter(|it| place_function(it.name).is_some()) {
        function.attributes = vec!["nounwind", "willreturn", "memory(none)"];
        (function.linkage, function.blocks) = (Linkage::Visible, Vec::new());
    }
    for function in copy.definitions_mut() {
        function.edit(drop_overflow_checks);
        compact::choose(function, true);
    }
    let references = References::of(&copy);
    let callers = |functions: &[&str], register: &str| {
        references.reaching(|it| match it.callee().and_then(place_function) {
            Some(function) => functions.contains(&function),
            None => it.register().is_some_and(|it| it.starts_with(register)),
        })
    };
    let facts = [
        ("stride", callers(&["start_of_stride"], "-")),
        ("index", callers(&["index"], "-")),
        ("place", callers(&["index", "block_index", "block_x", "block_y"], "ctaid")),
        ("reduce", callers(&["reduces"], "-")),
        ("registers", &callers(&[], "ctaid") | &callers(&[], "nctaid")),
    ];
    let [strides, _, places, reduces, _] = facts.each_ref().map(|it| &it.1);
    let grid = callers(&[], "nctaid");
    let matters = |&&(name, kernel): &&(Text, &Kernel)| {
        // With any of these, any thread may have an effect.
        let pooled = ["Atomic", "::Scatter<", "*mut ", "::BlockRow", "::WarpRow"];
        let pools = pooled.iter().any(|it| kernel.takes(it)) || reduces.contains(name);
        grid.contains(name) || (places.contains(name) && (pools || !kernel.takes("::Out<")))
    };

    let roots = Vec::from_iter(kernels.iter().filter(matters).map(|it| it.0));
    let flat = llvm.flatten("spread", "default<O1>", &copy, &roots)?;
    let (functions, mut lines) = (flat.functions_by_name(), String::new());
    for (name, kernel) in kernels {
        let facts = facts.iter().filter(|it| it.1.contains(name)).map(|it| it.0.to_owned());
        let find = |it| bounds::find(it, kernel, strides.contains(name));
        let bounds = functions.get(name).copied().into_iter().flat_map(find);
        let words = facts.chain(bounds).map(|word| format!(" {word}"));
        lines += &format!("// .spread {name}{}\n", String::from_iter(words));
    }
    Ok(lines)
}

/// A launch is to have the same threads with debug checks as without.
fn drop_overflow_checks(code: &mut Editor) {
    let function = code.function;
    let is_panic = |name: &str| name.starts_with("core$panicking$") && name.contains("_overflow");
    let overflows =
        |&block: &BlockId| function.block(block).any(|it| it.callee().is_some_and(is_panic));
    for end in function.all().filter(|it| it.of::<1>(Op::Branch).is_some()) {
        if let Some(side) = end.blocks.iter().position(overflows) {
            code.change(end.id).operands[0] = Type::BOOL.int(side == 1);
        }
    }
}
