//! Attributes of functions and calls.

use crate::compile::analysis::assembly;
use crate::compile::ir::*;

/// Any function may reach a barrier or a shuffle, and so may assembly and function pointers. All
/// are `convergent`, lest they be copied into both sides of a branch. LLVM drops it where it can.
pub fn mark_convergent(module: &mut Module) {
    for function in module.definitions_mut() {
        function.attributes.push("convergent");
        let is_opaque = |it: &&mut Instruction| match it.op {
            Op::Call(Callee::Assembly(text, _)) => !assembly::involves_one_thread(text),
            op => op == Op::Call(Callee::Pointer),
        };
        let calls = function.instructions.iter_mut().filter(is_opaque);
        calls.for_each(|it| it.attributes.push("convergent"));
    }
}

/// Gives each trap its own line: no two are merged, and a function that only traps is inlined.
pub fn separate_traps(module: &mut Module) {
    // Panics that format their messages are too much code to copy.
    let only_trap = module.functions.iter().all(|it| it.name != "__cuda_builder_panic");
    for function in module.definitions_mut() {
        for it in &mut function.instructions {
            if it.is_trap() {
                it.attributes.push("nomerge");
            } else if only_trap && it.attributes.contains(&"noreturn") {
                it.attributes.retain(|&it| it != "noinline");
            }
        }
        if only_trap && function.has("noreturn") {
            function.attributes.retain(|&it| it != "noinline");
            function.attributes.push("alwaysinline");
        }
    }
}
