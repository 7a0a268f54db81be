//! Finds writes to constant memory. LLVM takes such a write for dead code, and drops it in silence.

use std::collections::HashMap;

use super::analysis::{callees, origins, written};
use super::ir::*;
use super::llvm::Llvm;
use crate::error::{CudaBuilderError, Result};

/// Fails if a kernel writes a static that is to go into constant memory. It looks at an optimised
/// copy of the module, in which those are still ordinary variables.
pub(super) fn refuse_writes(llvm: &Llvm, module: &Module) -> Result<()> {
    let constants =
        module.variables.iter().filter(|it| it.is_mutable && it.section == Some(".constant"));
    let constants: Vec<Text> = constants.map(|it| it.name).collect();
    if constants.is_empty() {
        return Ok(());
    }
    let mut copy = module.clone();
    // An internal variable could be split up, or turned into registers.
    copy.variables
        .iter_mut()
        .filter(|it| constants.contains(&it.name))
        .for_each(|it| it.linkage = Linkage::Visible);
    let copy = llvm.flatten(
        "constants",
        "default<O1>",
        &copy,
        &Vec::from_iter(module.kernels().map(|it| it.name)),
    )?;

    // The constant that a function's parameter, or with `None` its result, may point into.
    let mut held: HashMap<(Text, Option<usize>), Text> = HashMap::new();
    let mut known = usize::MAX;
    while std::mem::replace(&mut known, held.len()) != held.len() {
        for (function, it) in copy.functions.iter().flat_map(|f| f.all().map(move |it| (f, it))) {
            let constant_at = |pointer: Value| {
                origins(function, pointer).into_iter().find_map(|origin| match origin {
                    Value::Symbol(_, name) => constants.contains(&name).then_some(name),
                    Value::Parameter(_, at) => held.get(&(function.name, Some(at))).copied(),
                    _ => callees(function, function.source(origin)?)
                        .iter()
                        .find_map(|&it| held.get(&(it, None)).copied()),
                })
            };
            if let Some(name) = written(it).and_then(constant_at) {
                return Err(CudaBuilderError::Unsupported(format!(
                    "a kernel writes to the static `{}`, which is in constant memory: only the host can{}",
                    name.replace('$', "::"),
                    copy.metadata.arrow(it.location)
                )));
            }
            let passed = it
                .operands
                .iter()
                .enumerate()
                .filter(|_| matches!(it.op, Op::Call(_) | Op::Return));
            let passed: Vec<_> =
                passed.filter_map(|(at, &value)| Some((at, constant_at(value)?))).collect();
            for (at, name) in passed {
                held.extend(
                    callees(function, it).into_iter().map(|callee| ((callee, Some(at)), name)),
                );
                held.extend((it.op == Op::Return).then_some(((function.name, None), name)));
            }
        }
    }
    Ok(())
}
