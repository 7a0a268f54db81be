//! Finds which values a group of threads share, and which blocks only some of them may reach.
//!
//! Values start as uniform, and are made to vary until nothing changes:
//!
//! - A thread's number, an atomic's result and whatever is computed from such values vary.
//! - So does a branch on such a value. Its *region* is all that lies between it and its immediate
//!   post-dominator, where the threads meet again. A `phi` in the region varies, and so does one that
//!   gets different values from it.
//! - A load from a uniform address is uniform, since code with no race gives all threads the same
//!   value. A thread's own variable is uniform until a store to it varies or is in a region.
//!
//! The proof is sound and not complete. Paths that only panic are left out, since a panic ends the
//! launch. Two things are known beyond plain data flow. Values that differ by a uniform amount, such
//! as a slice's start and end, compare alike in all threads. And a thread's number, divided by the
//! size of its group or compared with a multiple of that, is uniform.

use std::collections::{HashMap, HashSet};

use super::flow::{Dominators, Flow, reversed};
use super::pointers::{origins, written};
use super::threads::{Group, Threads, is_barrier};
use super::{assembly, closure};
use crate::compile::ir::*;
use crate::compile::symbols::DYNAMIC_SHARED;

pub struct Uniformity<'a> {
    flow: &'a Flow<'a>,
    threads: Threads,
    /// The parameters that vary.
    parameters: &'a [bool],
    /// The edges that count, and each block's immediate post-dominator by them.
    edges: Vec<Vec<BlockId>>,
    meetings: Vec<Option<BlockId>>,
    /// For each value that varies, the one that it is a uniform distance from. That may be itself.
    bases: Vec<Option<Value>>,
    /// The `phi`s and `alloca`s that are known to vary.
    varying: HashSet<Value>,
    /// The thread's own variables that hold something that varies.
    tainted: HashSet<Value>,
    /// For each block in a region, the block whose branch begins it.
    regions: HashMap<BlockId, BlockId>,
    /// The blocks that threads may come to by different ways.
    joins: HashSet<BlockId>,
}

impl<'a> Uniformity<'a> {
    /// Threads that go to a block that does not `count` are taken to have left the group.
    pub fn of(
        flow: &'a Flow<'a>,
        threads: Threads,
        parameters: &'a [bool],
        counts: &[bool],
    ) -> Self {
        let edges =
            |block| flow.successors(block).iter().copied().filter(|it| counts[it.0]).collect();
        let edges: Vec<Vec<BlockId>> = flow.function.block_ids().map(edges).collect();
        let mut this = Self {
            flow,
            threads,
            parameters,
            meetings: post_dominators(flow, &edges),
            edges,
            bases: vec![None; flow.function.instructions.len()],
            varying: HashSet::new(),
            tainted: HashSet::new(),
            regions: HashMap::new(),
            joins: HashSet::new(),
        };
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, this.facts()) != this.facts() {
            this.sweep(counts);
        }
        this
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.base(value).is_none()
    }

    /// The branch by which only some threads may come to `block`.
    pub fn divergence(&self, block: BlockId) -> Option<&'a Instruction> {
        self.regions.get(&block).map(|&it| self.flow.function.end(it))
    }

    fn facts(&self) -> usize {
        self.varying.len() + self.tainted.len() + self.regions.len() + self.joins.len()
    }

    fn base(&self, value: Value) -> Option<Value> {
        match value {
            Value::Result(_, id) => self.bases[id],
            Value::Parameter(_, at) => (self.parameters.get(at) == Some(&true)
                || self.varying.contains(&value))
            .then_some(value),
            _ => None,
        }
    }

    /// Goes through the function once, taking each loop's `phi`s to be what they are at its start.
    fn sweep(&mut self, counts: &[bool]) {
        let (flow, mut passed) = (self.flow, vec![false; counts.len()]);
        for &block in flow.tree.order.iter().filter(|it| counts[it.0]) {
            for it in flow.function.block(block) {
                let value = it.value();
                self.bases[it.id] = match it.op {
                    Op::Phi if self.regions.contains_key(&block) => Some(value),
                    _ if self.varying.contains(&value) => Some(value),
                    Op::Phi => self.common(it, |from| passed[from]).unwrap_or(Some(value)),
                    _ => self.result(it),
                };
                self.note_effects(it, block);
            }
            passed[block] = true;
            if flow.function.end(block).operands.first().is_some_and(|&it| !self.is_uniform(it)) {
                self.diverge(block);
            }
        }
        for phi in flow.function.all().filter(|it| it.op == Op::Phi && passed[flow.block_of[it.id]])
        {
            if self.bases[phi.id] != Some(phi.value())
                && self.common(phi, |from| passed[from]) != Some(self.bases[phi.id])
            {
                self.varying.insert(phi.value());
            }
        }
    }

    /// The base that a `phi`'s values from these blocks all have, if they have one.
    fn common(&self, phi: &Instruction, from: impl Fn(BlockId) -> bool) -> Option<Option<Value>> {
        let mut bases = defined(phi, from).map(|it| self.base(it));
        let first = bases.next().flatten();
        bases.all(|it| it == first).then_some(first)
    }

    /// Marks the region of a branch whose condition varies.
    fn diverge(&mut self, branch: BlockId) {
        let (meeting, ways) = (self.meetings[branch], &self.edges[branch]);
        // A region inside another adds nothing to it.
        if self.regions.contains_key(&branch) || ways.iter().all(|&it| it == ways[0]) {
            return;
        }
        let onward =
            |block: BlockId| self.edges[block].iter().copied().filter(|&it| Some(it) != meeting);
        let region = HashSet::<_>::from_iter(closure(onward(branch), onward));
        region.iter().for_each(|&block| _ = self.regions.entry(block).or_insert(branch));
        self.joins.extend(region.iter().chain(&meeting));
        let joined = meeting.into_iter().flat_map(|it| self.flow.function.block(it));
        for phi in joined.filter(|it| it.op == Op::Phi) {
            let values: HashSet<Value> =
                defined(phi, |from| from == branch || region.contains(&from)).collect();
            self.varying.extend((values.len() > 1).then(|| phi.value()));
        }
    }

    /// The thread's own variables that a pointer may point into.
    fn own(&self, pointer: Value) -> Vec<Value> {
        let function = self.flow.function;
        let is_own = |it: &Value| match *it {
            Value::Parameter(_, at) => function.marks(at, "byval"),
            _ => function.source(*it).is_some_and(|it| matches!(it.op, Op::Alloca(_))),
        };
        origins(function, pointer).into_iter().filter(is_own).collect()
    }

    /// Follows what an instruction does to the thread's own variables.
    fn note_effects(&mut self, it: &Instruction, block: BlockId) {
        if let Some(address) = written(it) {
            let is_copy = matches!(it.intrinsic(), Some("memcpy" | "memmove" | "memcpy.inline"));
            let is_uniform = it.operands.iter().all(|&it| self.is_uniform(it))
                && (!is_copy || self.holds_uniform(it.operands[1]));
            if self.regions.contains_key(&block) || !is_uniform {
                self.tainted.extend(self.own(address));
            }
        }
        // A variable whose address gets away could be changed by anything, and read through anything.
        let given = match it.op {
            Op::Store | Op::Return => &it.operands[..it.operands.len().min(1)],
            Op::AtomicRmw(_) | Op::CmpXchg => &it.operands[1..],
            Op::Call(_) if it.intrinsic().is_none() => &it.operands,
            _ => &[],
        };
        for own in given.iter().flat_map(|&it| self.own(it)).collect::<Vec<_>>() {
            self.varying.insert(own);
            self.tainted.insert(own);
        }
    }

    fn holds_uniform(&self, address: Value) -> bool {
        self.is_uniform(address) && self.own(address).iter().all(|it| !self.tainted.contains(it))
    }

    /// The base of an instruction's result.
    fn result(&self, it: &Instruction) -> Option<Value> {
        let bases: Vec<Option<Value>> = it.operands.iter().map(|&it| self.base(it)).collect();
        let has_uniform_inputs = bases.iter().all(Option::is_none);
        let is_uniform = match (it.op, &bases[..]) {
            (Op::Load, _) if it.has(Flag::Atomic) => has_uniform_inputs && self.is_settled(it),
            (Op::Load, _) => self.holds_uniform(it.operands[0]) && !it.has(Flag::Volatile),
            (Op::AtomicRmw(_) | Op::CmpXchg, _) => false,
            (Op::Call(Callee::Assembly(text, _)), _) => {
                has_uniform_inputs
                    && assembly::involves_one_thread(text)
                    && !text.contains(['%', '['])
            }
            (Op::Call(_), _) => self.call_is_uniform(it, &bases),
            _ if has_uniform_inputs => true,
            (Op::Sub | Op::ICmp(Predicate::Eq | Predicate::Ne), [a, b]) if a == b => true,
            (Op::ICmp(Predicate::Eq | Predicate::Ne), _)
                if matches!(it.operands[1], Value::Constant(_, "null")) =>
            {
                self.is_null_alike(it.operands[0])
            }
            (Op::Add, &[base, None] | &[None, base]) | (Op::Sub, &[base, None]) => return base,
            (Op::GetElementPtr(_), [base, rest @ ..]) if rest.iter().all(Option::is_none) => {
                return *base;
            }
            (Op::PtrToInt, &[base]) if it.ty == Type::I64 => return base,
            (Op::Select, &[None, yes, no]) if yes == no => return yes,
            _ => self.threads.drops_position(self.flow.function, it, &|it| self.base(it)),
        };
        (!is_uniform).then(|| it.value())
    }

    /// Whether a pointer is null in all threads or in none, as an `Option<&T>` may be.
    fn is_null_alike(&self, pointer: Value) -> bool {
        let is_at_join = |it: &Instruction| self.joins.contains(&self.flow.block_of[it.id]);
        // The pointers that one is made from, if it is null only where they are.
        let sources = |value| match self.flow.function.source(value)? {
            it if it.has(Flag::InBounds) => Some(&it.operands[..1]),
            it if it.op == Op::Select && self.is_uniform(it.operands[0]) => Some(&it.operands[1..]),
            it => (it.op == Op::Phi && !is_at_join(it)).then_some(&it.operands[..]),
        };
        let all = closure([pointer], |it| sources(it).unwrap_or_default().to_vec());
        all.into_iter().all(|it| sources(it).is_some() || self.is_uniform(it))
    }

    fn call_is_uniform(&self, it: &Instruction, bases: &[Option<Value>]) -> bool {
        let is_in_a_warp = self.threads.group != Group::Block || self.threads.is_one_warp();
        let Some(name) = it.intrinsic() else { return false };
        match (name.strip_prefix("nvvm."), bases) {
            (Some(_), _) if let Some(register) = it.register() => self.threads.share(register),
            // All lanes read one lane, if the warp is not cut into segments.
            (Some("shfl.sync.idx"), [None, _, None, None]) => {
                is_in_a_warp && it.operands[3].int() == Some(31)
            }
            (Some("match.any.sync"), [None, None]) => is_in_a_warp,
            (Some(name), _) if !name.contains("approx") => false,
            _ => bases.iter().all(Option::is_none),
        }
    }

    /// Whether an atomic load is from shared memory that nothing writes between the barriers round it.
    fn is_settled(&self, load: &Instruction) -> bool {
        let (flow, function) = (self.flow, self.flow.function);
        let read = origins(function, load.operands[0]);
        let may_write = |it: &Instruction| match written(it) {
            Some(address) => origins(function, address).iter().any(|it| {
                read.contains(it)
                    || function.source(*it).is_some_and(|it| !matches!(it.op, Op::Alloca(_)))
            }),
            None => matches!(it.op, Op::Call(_)) && it.intrinsic().is_none(),
        };
        let is_shared = |it: &Value| matches!(it, Value::Symbol(_, name) if name.starts_with("shared_") || *name == DYNAMIC_SHARED);
        let (before, first) =
            (flow.reach(load, false, is_barrier), function.all().next().map(|it| it.id));
        let follows_one = first != Some(load.id)
            && before.iter().all(|it| Some(it.id) != first || is_barrier(it));
        let barriers = before.into_iter().filter(|it| is_barrier(it));
        function.is_kernel
            && follows_one
            && read.iter().all(is_shared)
            && !barriers.flat_map(|it| flow.reach(it, true, is_barrier)).any(may_write)
    }
}

/// The values that a `phi` gets from these blocks, but for those that may be anything.
fn defined(phi: &Instruction, from: impl Fn(BlockId) -> bool) -> impl Iterator<Item = Value> {
    phi.incoming().filter(move |it| from(it.1) && !it.0.is_undefined()).map(|it| it.0)
}

/// Each block's immediate post-dominator. `None` stands for the function's end.
fn post_dominators(flow: &Flow, edges: &[Vec<BlockId>]) -> Vec<Option<BlockId>> {
    let end = BlockId(edges.len());
    let mut back = reversed(edges);
    back.push(flow.function.block_ids().filter(|it| edges[it.0].is_empty()).collect());
    // A loop with no way out is taken to end at its header. Outer loops come first.
    let mut tree = Dominators::of(&back, end);
    for natural in flow.loops().iter().rev() {
        if tree.parents[natural.header].is_none() {
            back[end].push(natural.header);
            tree = Dominators::of(&back, end);
        }
    }
    tree.parents.iter().map(|it| it.filter(|&it| it != end)).collect()
}
