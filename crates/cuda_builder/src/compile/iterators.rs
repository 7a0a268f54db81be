//! Turns iterators into plain loops, before the optimiser runs.
//!
//! Each `Some` and `None` must go straight to the code that handles it, or a loop rebuilds and tests
//! its `Option` in each iteration. That is LLVM's jump threading. It is off for a GPU, so it runs here
//! for no target, and is kept from where it would do harm:
//!
//! - In arithmetic, it makes branches at which a warp's threads part. So the functions that have
//!   nothing to do with loops are held back from it.
//! - It can lead some threads round the block in which they were to meet the rest, before a barrier,
//!   a shuffle or a vote. So in a function that reaches one of those, each branch but an iterator's
//!   own is *pinned*: it gets a `convergent` call, and LLVM threads through no block that has one.
//!
//! The `Option` of an output's `mine` counts as an iterator's, so that what it tested is known where it is
//! `Some`. A function that takes part only for that has its other branches pinned too.

use std::collections::{HashMap, HashSet};

use super::Options;
use super::analysis::{Flow, References};
use super::ir::*;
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

const PIN: &str = "__cuda_builder_pin";

pub(super) fn thread(llvm: &Llvm, mut module: Module, options: Options) -> Result<Module> {
    let sharers = callers_of_mine(&module);
    if options.has("barrier-copies") {
        pin_branches(&mut module, &sharers)?;
    }
    let (triple, mut held) = (module.triple.take(), HashMap::new());
    // These cannot stand beside `optnone`.
    let clashes = |it: &mut _| matches!(*it, "alwaysinline" | "noinline" | "optsize" | "minsize");
    for function in
        module.definitions_mut().filter(|it| !takes_part(it) && !sharers.contains(it.name))
    {
        held.insert(function.name, Vec::from_iter(function.attributes.extract_if(.., clashes)));
        function.attributes.extend(["noinline", "optnone"]);
    }
    module = llvm.opt("rewritten", PASSES, &FLAGS, &module)?;
    module.triple = triple;
    for function in &mut module.functions {
        function.take_calls(PIN);
        let Some(own) = held.get(function.name) else { continue };
        function.attributes.retain(|it| !matches!(*it, "noinline" | "optnone"));
        function.attributes.extend(own);
    }
    Ok(module)
}

/// Iterators are made of `core`'s functions, of its traits' methods, which name it too, and of closures.
fn takes_part(function: &Function) -> bool {
    ["core$", "$closure$"].iter().any(|part| function.name.contains(part))
        || function.name.starts_with("gpu_kernel$")
        || !Flow::of(function).loops().is_empty()
}

fn is_mine(metadata: &Metadata, frame: Node) -> bool {
    metadata.name(frame) == Some("mine") && metadata.path(frame).last() == Some("gpu_kernel")
}

/// The functions that call a `mine` that rustc has not inlined, and would not otherwise take part.
fn callers_of_mine(module: &Module) -> HashSet<Text> {
    let is_one = |it: &&Function| it.scope.is_some_and(|it| is_mine(&module.metadata, it));
    let mines: HashSet<Text> = module.functions.iter().filter(is_one).map(|it| it.name).collect();
    let callers = module.functions.iter().filter(|it| it.references().any(|it| mines.contains(it)));
    callers.filter(|it| !takes_part(it)).map(|it| it.name).collect()
}

fn pin_branches(module: &mut Module, sharers: &HashSet<Text>) -> Result<()> {
    let (functions, metadata) = (module.functions.iter(), &module.metadata);
    let intrinsics = functions.clone().filter(|it| !it.is_defined() && it.has("convergent"));
    let references = References::of(module);
    let opaque = references.reaching(|it| it.attributes.contains(&"convergent"));
    let meeting = references.users(intrinsics.map(|it| it.name).chain(opaque));
    let is_next =
        |node| matches!(metadata.name(node), Some("next" | "next_back")) || is_mine(metadata, node);
    let nexts = functions.filter(|it| it.scope.is_some_and(is_next)).map(|it| Some(it.name));
    let nexts: HashSet<_> = nexts.collect();
    // The last frame is the function's own.
    let iterates = |it: &Instruction| {
        let frames: Vec<Node> = metadata.frames(it.location).collect();
        let is_inlined = frames.iter().rev().skip(1).any(|&it| is_next(it));
        nexts.contains(&it.callee()) || (is_inlined && !metadata.is_users(frames[0]))
    };
    let pin = |code: &mut Editor| {
        let (function, flow) = (code.function, Flow::of(code.function));
        let is_branch = |&block: &BlockId| flow.successors(block).len() > 1;
        for block in function.block_ids().filter(is_branch) {
            let before = flow.predecessors[block].iter().filter(|it| !is_branch(it));
            if !before.chain([&block]).any(|&it| function.block(it).any(iterates)) {
                code.at(function.end(block)).call(Type::Void, PIN, &[]);
            }
        }
    };
    let is_pinned = |it: &&mut Function| meeting.contains(it.name) || sharers.contains(it.name);
    module.functions.iter_mut().filter(is_pinned).for_each(|it| it.edit(pin));
    let attributes = "convergent nounwind willreturn memory(inaccessiblemem: readwrite)";
    module.append(&format!("declare void @{PIN}() {attributes}"))
}
