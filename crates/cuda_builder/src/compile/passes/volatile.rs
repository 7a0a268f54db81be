//! Keeps volatile and atomic loads out of the read-only cache.
//!
//! `llc` gives any load from a `&T` parameter or an immutable static to `ld.global.nc`, which may
//! return a stale value and which ptxas may merge or drop. Such memory loses its promise.

use std::collections::HashSet;

use crate::compile::analysis::origins;
use crate::compile::ir::*;

pub fn forget_promises(module: &mut Module) {
    let mut statics = HashSet::new();
    let is_watched = |it: &&Instruction| it.has(Flag::Volatile) || it.has(Flag::Atomic);
    for function in &mut module.functions {
        let loads = function.all().filter(|it| it.op == Op::Load && is_watched(it));
        for origin in loads.flat_map(|it| origins(function, it.operands[0])).collect::<Vec<_>>() {
            match origin {
                Value::Parameter(_, at) if function.is_kernel => {
                    let is_copy = function.marks(at, "byval");
                    function.parameters[at].1.retain(|&it| it != "noalias" || is_copy);
                }
                _ => statics.extend(origin.references()),
            }
        }
    }
    // Constant memory has no volatile load, and cannot change while a kernel runs.
    let watched = module.variables.iter_mut().filter(|it| statics.contains(it.name));
    watched.for_each(|variable| variable.is_mutable |= variable.space != CONSTANT);
}
