//! Refuses a block's or a warp's call that only some of its threads may reach.
//!
//! It looks at a copy of each kernel with all helpers and closures inlined, for the barriers and
//! the `match` instructions that those calls are made of. The copy is first only tidied, so that its
//! branches are those of the source. If [`Uniformity`] cannot prove that form, it tries an
//! optimised one. Threads make the same calls in both, so a proof of either will do.
//!
//! A warp's call combines the lanes that have not returned. So a lane may skip one, if it makes no
//! call of a block's or a warp's afterwards. Tensor cores need every lane, so none may skip those calls.
//!
//! A raw kernel's own barriers are its author's promise. But that cannot cover a closure or a type
//! from another crate, such as an algorithm's operator, so barriers in those are checked too.

use std::collections::{HashMap, HashSet};

use super::analysis::{
    Flow, Group, References, Threads, Uniformity, closure, is_barrier, is_blocks_barrier,
};
use super::ir::*;
use super::llvm::Llvm;
use super::signatures::{Kernel, Signatures};
use crate::error::{Result, refuse};

const TIDY: &str = "always-inline,function(sroa,early-cse,sccp,instsimplify,sroa,early-cse,sccp,instsimplify,adce),globaldce";
/// The crates between a user's call and its instructions.
const OURS: [&str; 5] =
    ["core", "cuda_builder_support", "cuda_std", "cuda_std_macros", "gpu_kernel"];

/// What `gpu-kernel` calls before an instruction that needs all 32 lanes.
const WHOLE_WARP: &str = "__cuda_builder_whole_warp";

const RAW_HELP: &str =
    "the kernel calls this code for some threads and not others, so take the barrier out of it";
const NEUTRAL_HELP: &str =
    "give the threads that have no work a neutral value, such as 0 for a sum";

/// A kernel to check.
struct Subject<'a> {
    kernel: &'a Kernel,
    /// The other crates that a raw kernel's type parameters name.
    guests: Vec<&'a str>,
}

/// Also removes the markers that it goes by.
pub fn check(llvm: &Llvm, module: &mut Module, signatures: &Signatures) -> Result<()> {
    let subjects = subjects(module, signatures);
    let mut copy = module.part(&References::of(module).reached(subjects.iter().map(|it| it.0)));
    prepare(&mut copy);

    let mut unproved = Vec::from_iter(&subjects);
    let mut found = HashMap::<Text, Vec<String>>::new();
    for passes in [TIDY, "default<O3>"] {
        let kernels = Vec::from_iter(unproved.iter().map(|it| it.0));
        copy = llvm.flatten("collectives", passes, &copy, &kernels)?;
        let references = References::of(&copy);
        let mut checker = Checker::new(&copy, &references);
        unproved.retain(|(kernel, subject)| {
            checker.reached = references.reached([*kernel]).into_iter().collect();
            let (now, before) = (checker.errors(kernel, subject), found.entry(kernel).or_default());
            // The source's form has the better messages. One for a call that is still refused goes first.
            before.sort_by_key(|old| {
                !now.iter().any(|new| new.lines().take(2).eq(old.lines().take(2)))
            });
            before.extend_from_slice(&now);
            !now.is_empty()
        });
    }
    let messages: Vec<&str> = unproved.iter().map(|it| found[it.0][0].as_str()).collect();
    if !messages.is_empty() {
        refuse!("{}", messages.join("\n"));
    }
    module.functions.iter_mut().for_each(|it| drop(it.take_calls(WHOLE_WARP)));
    Ok(())
}

fn prepare(copy: &mut Module) {
    for function in copy.functions.iter_mut().filter(|it| it.is_defined()) {
        function.attributes.push("convergent");
        for it in &mut function.instructions {
            // Calls on two sides of a branch are to stay two.
            it.attributes.extend(group_of(it).map(|_| "nomerge"));
            // Printing cannot change numbers, so their addresses need not count as having got away.
            let is_pointer = it.op == Op::Store && it.operands[0].ty() == Type::Pointer(0);
            let location = it.location.filter(|_| is_pointer);
            let path = location.map(|it| Vec::from_iter(copy.metadata.path(it)));
            if let Some([new, "Argument", "rt", "fmt", "core"]) = path.as_deref()
                && !new.contains("::")
                && !it.operands[0].is_constant()
            {
                it.operands[0] = Value::Constant(Type::Pointer(0), "inttoptr (i64 64 to ptr)");
            }
        }
    }
}

/// The safe kernels that make such calls, and the raw ones whose guests' code has barriers.
fn subjects<'a>(module: &Module, signatures: &'a Signatures) -> Vec<(Text, Subject<'a>)> {
    let references = References::of(module);
    let (meeting, functions) =
        (references.reaching(|it| group_of(it).is_some()), module.functions_by_name());
    let waiting = references.reaching(is_barrier);
    let subject = |entry: &Function| {
        let kernel = signatures.kernels.get(entry.name)?;
        let paths = kernel.label.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let mut guests: Vec<&str> =
            paths.filter_map(|path| Some(path.split_once("::")?.0)).collect();
        let own = *guests.first()?;
        guests.retain(|it| *it != own && !it.is_empty() && !OURS.contains(it));
        let has_guest_barrier = || {
            let reached = references.reached([entry.name]);
            let calls = reached.iter().filter_map(|it| functions.get(it)).flat_map(|it| it.all());
            let mut calls =
                calls.filter(|it| is_barrier(it) || it.references().any(|it| waiting.contains(it)));
            calls.any(|it| crates(&module.metadata, it).iter().any(|it| guests.contains(&it.1)))
        };
        (kernel.block.is_some() || (!guests.is_empty() && has_guest_barrier()))
            .then_some((entry.name, Subject { kernel, guests }))
    };
    module.kernels().filter(|it| meeting.contains(it.name)).filter_map(subject).collect()
}

/// The threads that an instruction needs, if it is what a block's or a warp's call is made of.
fn group_of(it: &Instruction) -> Option<Group> {
    match it.intrinsic().or(it.callee())? {
        "nvvm.match.any.sync" => Some(Group::Lanes),
        WHOLE_WARP => Some(Group::Warp),
        _ => is_barrier(it).then_some(Group::Block),
    }
}

/// The calls that an instruction was inlined through, from the innermost, each with its crate.
fn crates<'a>(metadata: &'a Metadata, it: &Instruction) -> Vec<(Node, &'a str)> {
    let frames = metadata.frames(it.location);
    frames.map(|frame| (frame, metadata.path(frame).last().unwrap_or_default())).collect()
}

struct Checker<'a> {
    metadata: &'a Metadata,
    functions: HashMap<Text, &'a Function>,
    /// The functions that can come to a block's or a warp's call.
    meeting: HashSet<Text>,
    /// Those of them that a pointer may lead to.
    pointed_to: Vec<Text>,
    /// All that the kernel in hand uses.
    reached: HashSet<Text>,
}

/// A branch on which threads may differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Branch {
    location: Option<Node>,
    /// Whether it leaves a loop that the call is in.
    leaves_loop: bool,
}

impl Branch {
    fn before(call: &Instruction, branch: &Instruction, flow: &Flow) -> Self {
        let (from, call) = (flow.block_of[branch.id], flow.block_of[call.id]);
        let leaves_loop = flow.loops().iter().any(|it| {
            let has = |block| it.blocks.contains(block);
            has(&from) && has(&call) && !flow.successors(from).iter().all(has)
        });
        Self { location: branch.location, leaves_loop }
    }
}

/// One way in which a function is called.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    function: Text,
    varying: Vec<bool>,
    /// Where the threads have parted, if they have.
    parted: Option<Branch>,
    /// Whether a barrier here is one to check.
    is_checked: bool,
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, references: &References) -> Self {
        let meeting = references.reaching(|it| group_of(it).is_some());
        let operands = module.all().flat_map(|it| &it.1.operands).flat_map(|it| it.references());
        let functions = module.functions_by_name();
        let is_one = |it: &Text| meeting.contains(it) && functions.contains_key(it);
        let pointed_to = operands.chain(module.held()).filter(is_one).collect();
        Self { metadata: &module.metadata, functions, meeting, pointed_to, reached: HashSet::new() }
    }

    /// The functions with such calls that an instruction may call. Only recursion and pointers leave any.
    fn callees(&self, it: &Instruction) -> Vec<Text> {
        match it.op {
            Op::Call(Callee::Pointer) => {
                let types = it.operands[..it.operands.len() - 1].iter().map(|it| it.ty());
                let fits = |name: &Text| {
                    self.functions[name].parameters.iter().map(|it| it.0).eq(types.clone())
                };
                let reached = self.pointed_to.iter().filter(|it| self.reached.contains(*it));
                reached.copied().filter(fits).collect()
            }
            _ => Vec::from_iter(it.callee().filter(|it| self.meeting.contains(it))),
        }
    }

    /// A message for each call of a kernel's that only some threads may make.
    fn errors(&self, kernel: Text, subject: &Subject) -> Vec<String> {
        let (mut errors, is_checked) = (Vec::new(), subject.kernel.block.is_some());
        for group in [Group::Block, Group::Lanes, Group::Warp] {
            let first = Context { function: kernel, varying: vec![], parted: None, is_checked };
            closure([first], |context| self.visit(&context, group, subject, &mut errors));
        }
        errors
    }

    /// Adds the errors in one function, and gives the calls that it makes.
    fn visit(
        &self,
        context: &Context,
        group: Group,
        subject: &Subject,
        errors: &mut Vec<String>,
    ) -> Vec<Context> {
        let function = self.functions[context.function];
        let is_call =
            |it: &&Instruction| group_of(it) == Some(group) || !self.callees(it).is_empty();
        if !function.all().any(|it| is_call(&it)) {
            return Vec::new();
        }
        let flow = Flow::of(function);
        let counts = self.counting(&flow, group == Group::Lanes && function.is_kernel);
        let threads = Threads { group, block: subject.kernel.block };
        let uniformity = Uniformity::of(&flow, threads, &context.varying, &counts);
        let mut calls = Vec::new();
        for it in flow.tree.order.iter().flat_map(|&block| function.block(block)).filter(is_call) {
            let is_checked = context.is_checked
                || crates(self.metadata, it).iter().any(|it| subject.guests.contains(&it.1));
            let pointer = it.operands.last().filter(|_| it.op == Op::Call(Callee::Pointer));
            let branch = uniformity
                .divergence(flow.block_of[it.id])
                .or(pointer.filter(|&&it| !uniformity.is_uniform(it)).map(|_| it));
            let parted = context.parted.or(branch.map(|branch| Branch::before(it, branch, &flow)));
            let varying = Vec::from_iter(it.operands.iter().map(|&it| !uniformity.is_uniform(it)));
            for function in self.callees(it) {
                calls.push(Context { function, varying: varying.clone(), parted, is_checked });
            }
            if is_checked && group_of(it).is_some() {
                errors.extend(self.message(it, parted, subject.kernel));
            }
        }
        calls
    }

    /// For each block, whether the threads that go there still count. They do not if all that is left
    /// for them is to panic or, if they `may_leave`, to return.
    fn counting(&self, flow: &Flow, may_leave: bool) -> Vec<bool> {
        let function = flow.function;
        let meets = |it: &Instruction| group_of(it).is_some() || !self.callees(it).is_empty();
        let goes_on = |block| {
            function.block(block).any(meets) || (!may_leave && function.end(block).op == Op::Return)
        };
        let ends = function.block_ids().filter(|&it| goes_on(it));
        let counting = HashSet::<_>::from_iter(closure(ends, |it| flow.predecessors[it].clone()));
        function.block_ids().map(|it| counting.contains(&it)).collect()
    }

    fn message(&self, it: &Instruction, parted: Option<Branch>, of: &Kernel) -> Option<String> {
        let (metadata, &Kernel { ref label, block, is_safe, .. }) = (self.metadata, of);
        let frames = crates(metadata, it);
        let (ours, theirs) =
            frames.split_at(frames.iter().take_while(|it| OURS.contains(&it.1)).count());
        let arrow = metadata.arrow(theirs.first().map(|it| it.0).or(it.location));
        let is_aligned = it.intrinsic().is_some_and(|it| it.contains("aligned"));
        if is_safe && is_aligned && !is_blocks_barrier(it) {
            return Some(format!(
                "the safe kernel `{label}` reaches `thread::sync_threads` or a variant of it, which is \
                 undefined if threads have diverged{arrow}\n  \
                 help: take a `Block` and call its `sync`, or make the kernel an `unsafe fn`"
            ));
        }
        let (branch, group) = (parted?, group_of(it)?);
        // What `unsafe` code does with a warp, or a raw kernel with a barrier, is its author's promise.
        let is_unsafe = ours.iter().all(|it| it.1 != "gpu_kernel");
        if (group != Group::Block || !is_safe) && block.is_some() && is_unsafe {
            return None;
        }
        let mut names = ours.iter().rev().filter_map(|it| metadata.name(it.0));
        let name = names.next().unwrap_or("sync");
        let help = |rest| help(branch, rest, group);
        let (owner, help) = match name {
            _ if block.is_none() => ("thread::", RAW_HELP.to_owned()),
            _ if group == Group::Warp => {
                ("block.", help("give it zeros for what is past the edge"))
            }
            "fill" | "fill_2d" => {
                // A tile's method calls the block's.
                let owner = if names.next() == Some("fill") { "tile." } else { "block." };
                (owner, help("test each slot's index in the closure"))
            }
            "sync" => ("block.", help("keep only the work inside")),
            _ => ("block.", help(NEUTRAL_HELP)),
        };
        let whose = if group == Group::Block { "block" } else { "warp" };
        let branch = metadata.place(branch.location).unwrap_or("an unknown line".to_owned());
        Some(format!(
            "`{owner}{name}` may be called by only some of the {whose}'s threads, in kernel `{label}`{arrow}\n  \
             it depends on the branch at {branch}, which can differ between threads\n  help: {help}"
        ))
    }
}

/// The way out for a safe kernel. `rest` is what to do besides moving the call.
fn help(branch: Branch, rest: &str, group: Group) -> String {
    let way = if branch.leaves_loop {
        "make the threads leave the loop together: go through `(0..len).step_by(threads)` and test \
         each thread's index inside, or end it on the result of a reduction"
            .to_owned()
    } else {
        format!("call it outside that branch and before any early `return`, and {rest}")
    };
    let uniform = match group {
        Group::Block => {
            "a whole block may branch on a parameter, on `block.index()`, on the result of \
             `block.reduce`, or on a tile's atomic if no thread writes that tile between the barriers \
             before and after the load"
        }
        Group::Lanes | Group::Warp => {
            "a whole warp may branch on what a whole block may, on `block.thread() / 32`, or on \
             the result of `block.warp_reduce`"
        }
    };
    format!("{way}\n  help: {uniform}")
}
