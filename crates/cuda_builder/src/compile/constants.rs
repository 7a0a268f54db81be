//! Finds writes to constant memory. LLVM takes such a write for dead code, and drops it in silence.

use std::collections::HashMap;

use super::analysis::{origins, written};
use super::ir::*;
use super::llvm::Llvm;
use crate::error::{Result, refuse};

/// Fails if a kernel writes a static that is to go into constant memory. It looks at an optimised
/// copy of the module, in which those are still ordinary variables.
pub fn refuse_writes(llvm: &Llvm, module: &Module) -> Result<()> {
    // The constant that each of these may point into: a variable, a function's parameter, or with
    // `None` its result. Helpers are inlined, so only recursion passes any on.
    let mut held: HashMap<(Text, Option<usize>), Text> = HashMap::new();
    let (mut copy, mut known) = (module.clone(), 0);
    for it in copy.variables.iter_mut().filter(|it| it.section == Some(".constant")) {
        held.extend(it.is_mutable.then_some(((it.name, None), it.name)));
        // An internal variable could be split up, or turned into registers.
        it.linkage = Linkage::Visible;
    }
    let roots = Vec::from_iter(module.names().filter(|_| !held.is_empty()));
    let copy = llvm.flatten("constants", "default<O1>", &copy, &roots)?;
    while std::mem::replace(&mut known, held.len()) != held.len() {
        for (function, it) in copy.all() {
            let key = |origin| match origin {
                Value::Symbol(_, name) => Some((name, None)),
                Value::Parameter(_, at) => Some((function.name, Some(at))),
                _ => Some((function.source(origin)?.callee()?, None)),
            };
            let constant =
                |at| origins(function, at).into_iter().find_map(|it| held.get(&key(it)?));
            if let Some(name) = written(it).and_then(constant) {
                let (name, arrow) = (name.replace('$', "::"), copy.metadata.arrow(it.location));
                let problem = "which is in constant memory: only the host can";
                refuse!("a kernel writes to the static `{name}`, {problem}{arrow}");
            }
            let result = (it.op == Op::Return).then_some((function.name, None));
            let to = |at| it.callee().map(|callee| (callee, Some(at))).or(result);
            let passed = (0..it.operands.len())
                .filter_map(|at| Some((to(at)?, *constant(it.operands[at])?)));
            held.extend(Vec::from_iter(passed));
        }
    }
    Ok(())
}
