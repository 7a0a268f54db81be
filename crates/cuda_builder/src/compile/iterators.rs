//! Turns iterators into plain loops, before the optimiser runs.
//!
//! Each `Some` and `None` must go straight to the code that handles it, or a loop rebuilds and tests
//! its `Option` on each turn. That is LLVM's jump threading, which copies no `convergent` call. It is
//! off for a GPU, since in arithmetic it makes branches at which a warp's threads part. So it runs
//! here for no target, and the functions that have nothing to do with loops are held back from it.

use super::analysis::Flow;
use super::ir::{Function, Module};
use super::llvm::Llvm;
use crate::error::Result;

const PASSES: &str = "function(lower-expect,sroa),cgscc(inline,function-attrs,\
    function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
    correlated-propagation,jump-threading,simplifycfg))";
const FLAGS: [&str; 5] = [
    // What the GPU's target would have said: there is no C library, and calls are dear.
    "-disable-simplify-libcalls",
    "-inline-threshold=2750",
    // A branch that only picks a value, as in `min`, becomes a `select`, which is not threaded.
    // One with work in it, as in an iterator's `next`, stays a branch.
    "-phi-node-folding-threshold=0",
    "-two-entry-phi-node-folding-threshold=0",
    "-speculate-one-expensive-inst=false",
];

pub(super) fn thread(llvm: &Llvm, mut module: Module, _options: super::Options) -> Result<Module> {
    let (triple, mut held) = (module.triple.take(), std::collections::HashMap::new());
    for function in module.functions.iter_mut().filter(|it| it.is_defined() && !takes_part(it)) {
        // These cannot stand beside `optnone`.
        let clashes =
            |it: &mut &str| matches!(*it, "alwaysinline" | "noinline" | "optsize" | "minsize");
        held.insert(function.name, function.attributes.extract_if(.., clashes).collect::<Vec<_>>());
        function.attributes.extend(["noinline", "optnone"]);
    }
    let mut module = llvm.opt("rewritten", PASSES, &FLAGS, &module)?;
    for function in &mut module.functions {
        let Some(own) = held.get(function.name) else { continue };
        function.attributes.retain(|it| !matches!(*it, "noinline" | "optnone"));
        function.attributes.extend(own);
    }
    module.triple = triple;
    Ok(module)
}

/// Iterators are made of `core`'s functions, of its traits' methods, which name it too, and of closures.
fn takes_part(function: &Function) -> bool {
    ["core$", "$closure$"].iter().any(|part| function.name.contains(part))
        || function.name.starts_with("gpu_kernel$")
        || !Flow::of(function).loops().is_empty()
}
