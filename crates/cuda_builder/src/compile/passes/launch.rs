//! The bounds on a kernel's blocks and registers.

use super::numbers;
use crate::compile::analysis::References;
use crate::compile::ir::*;

/// Each marker that `#[kernel(..)]` calls, and the attribute that `llc` turns into a directive.
const BOUNDS: [(&str, &str); 4] = [
    ("__cuda_builder_max_threads", "nvvm.maxntid"),
    ("__cuda_builder_min_blocks", "nvvm.minctasm"),
    ("__cuda_builder_block_size", "nvvm.reqntid"),
    ("__cuda_builder_max_registers", "nvvm.maxnreg"),
];

pub fn to_attributes(module: &mut Module) {
    for kernel in module.kernels_mut() {
        for (marker, key) in BOUNDS {
            for call in kernel.take_calls(marker) {
                let values: Vec<String> = numbers(&call).map(|it| it.to_string()).collect();
                kernel.set_attribute(key, &values.join(","));
            }
        }
    }
}

/// In a kernel whose block has one size, `block_dim` is a constant, and so are strides made of it.
pub fn block_size(it: &Instruction, code: &mut Editor) -> Option<Value> {
    fixed_size(code.function, it)
}

/// Whether [`block_size`] has anything to do.
pub fn reads_a_fixed_block_size(module: &Module) -> bool {
    module.all().any(|(function, it)| fixed_size(function, it).is_some())
}

fn fixed_size(kernel: &Function, it: &Instruction) -> Option<Value> {
    let axis = "xyz".find(it.register()?.strip_prefix("ntid.")?)?;
    let threads = kernel.attribute("nvvm.reqntid")?.split(',').nth(axis).unwrap_or("1");
    Some(it.ty.int(threads.parse::<u32>().ok()?))
}

/// Around a call through a pointer, as in all formatting, ptxas takes every register that it may:
/// 255, with which a block has room for only 256 threads. A kernel that prints or makes such a call
/// gets the 64 that a block of 1,024 has for each, unless it has a bound of its own.
pub fn limit_registers(module: &mut Module) {
    let greedy = References::of(module).reaching(|it| {
        matches!(it.op, Op::Call(Callee::Pointer | Callee::Named("vprintf" | "__assertfail")))
    });
    let bounds = ["nvvm.maxnreg", "nvvm.maxntid", "nvvm.reqntid"];
    let is_free = |it: &&mut Function| bounds.iter().all(|key| it.attribute(key).is_none());
    let kernels = module.kernels_mut().filter(|it| greedy.contains(it.name) && is_free(it));
    kernels.for_each(|kernel| kernel.set_attribute("nvvm.maxnreg", "64"));
}
