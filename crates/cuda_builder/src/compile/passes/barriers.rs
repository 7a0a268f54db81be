//! Takes out of a kernel the work of `gpu-kernel`'s tiles and reductions that it can do without.
//!
//! The library zeroes each tile, and puts a barrier on both sides of each write to shared memory. The whole
//! block comes to each of those together, so what can run between two of them shows which are needed.

use std::collections::HashSet;

use crate::compile::analysis::{assembly, is_barrier, is_blocks_barrier, origins, written};
use crate::compile::ir::*;

/// The function of `gpu_kernel::hints` that a symbol is a copy of.
fn hint(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("gpu_kernel$hints$")?.split('$').next()
}

/// Keeps the optimiser from looking into the hints, and from moving or merging their calls.
pub fn hide_hints(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|it| hint(it.name).is_some()) {
        function.attributes =
            vec!["nounwind", "willreturn", "convergent", "memory(inaccessiblemem: readwrite)"];
        (function.linkage, function.blocks, function.scope) = (Linkage::Visible, Vec::new(), None);
    }
}

pub fn answer_hints(code: &mut Editor) {
    let (function, mut turns) = (code.function, [true, false].into_iter().cycle());
    let name = |it: &Instruction| it.callee().and_then(hint);
    for it in function.all() {
        let answer = match name(it) {
            Some("is_read_unfilled") => {
                let fills = |other: &Instruction| {
                    name(other) == Some("filled") && other.operands == it.operands
                };
                let tile = origins(function, it.operands[0]);
                let reads = |it: &Instruction| {
                    name(it).is_none()
                        && Access::of(function, it)
                            .any(|it| it.reads && it.place.is_none_or(|it| tile.contains(&it)))
                };
                !function.is_kernel || reach(function, it, &fills).into_iter().any(reads)
            }
            Some("takes_turns") => turns.next().unwrap_or_default(),
            Some(_) => true,
            None => continue,
        };
        code.replace(it.id, Type::BOOL.int(answer));
    }
}

/// Removes each barrier for which nothing that threads do before it could meet what they do after it.
pub fn remove_spare(code: &mut Editor) {
    let function = code.function;
    let mut kept = Vec::from_iter(function.all().filter(|it| is_barrier(it)));
    let ours = kept.clone().into_iter().filter(|it| is_blocks_barrier(it));
    for barrier in ours.filter(|_| function.is_kernel) {
        let stops = |it: &Instruction| is_barrier(it) && kept.iter().any(|kept| kept.id == it.id);
        let accesses = |all: Vec<&Instruction>| {
            HashSet::<_>::from_iter(all.iter().flat_map(|it| Access::of(function, it)))
        };
        // Threads may be anywhere in a stretch that leads to it, since they all take the same barriers.
        let starts = kept.iter().map(|&it| reach(function, it, &stops)).chain([reach_from(
            function,
            BlockId(0),
            0,
            &stops,
        )]);
        let before = starts.filter(|all| all.iter().any(|it| it.id == barrier.id)).flatten();
        let (before, after) =
            (accesses(before.collect()), accesses(reach(function, barrier, &stops)));
        if !before.iter().any(|a| after.iter().any(|b| a.meets(b))) {
            kept.retain(|it| it.id != barrier.id);
            code.replace(barrier.id, Value::TRUE);
        }
    }
}

/// What can run after an instruction, up to and including those that `stop`.
fn reach<'a>(
    function: &'a Function,
    from: &Instruction,
    stops: &dyn Fn(&Instruction) -> bool,
) -> Vec<&'a Instruction> {
    let place = |block| Some((block, function.block(block).position(|it| it.id == from.id)?));
    function
        .block_ids()
        .find_map(place)
        .map_or(Vec::new(), |(block, at)| reach_from(function, block, at + 1, stops))
}

fn reach_from<'a>(
    function: &'a Function,
    block: BlockId,
    at: usize,
    stops: &dyn Fn(&Instruction) -> bool,
) -> Vec<&'a Instruction> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![(block, at)]);
    while let Some((block, at)) = pending.pop() {
        let is_stopped = function.block(block).skip(at).inspect(|it| found.push(*it)).any(stops);
        let next = function.end(block).blocks.iter().filter(|&&it| !is_stopped && seen.insert(it));
        pending.extend(next.map(|&it| (it, 0)));
    }
    found
}

/// A use of memory that other threads can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    /// A variable or a parameter. `None` may be any memory.
    place: Option<Value>,
    reads: bool,
    writes: bool,
}

impl Access {
    fn of(function: &Function, it: &Instruction) -> impl Iterator<Item = Self> {
        let is_known = match it.op {
            Op::Call(Callee::Assembly(text, _)) => {
                assembly::access(text).is_some()
                    || (!text.contains('[') && !it.attributes.contains(&"convergent"))
                    || assembly::mnemonics(text)
                        .iter()
                        .all(|it| it.starts_with("mov") || it.starts_with('%'))
            }
            Op::Call(_) => it.intrinsic().is_some() || it.is_trap(),
            _ => true,
        };
        let pointers = match it.op {
            Op::Store => &it.operands[1..],
            Op::Load | Op::AtomicRmw(_) | Op::CmpXchg => &it.operands[..1],
            Op::Call(_) if !it.is_trap() => &it.operands,
            _ => &[],
        };
        let (reads, writes) = (
            it.op != Op::Store || it.has(Flag::Atomic),
            written(it).is_some() || matches!(it.op, Op::Call(_)),
        );
        let is_address = |pointer: &&Value| {
            matches!(pointer.ty(), Type::Pointer(_)) || Some(**pointer) == address(it)
        };
        let places = pointers.iter().filter(is_address).flat_map(|&it| origins(function, it));
        // Nothing writes an input, and a thread has an output's elements and its variables to itself.
        let places = places.filter_map(|origin| match (origin, function.source(origin)) {
            (Value::Parameter(Type::Pointer(_), at), _)
                if function.parameters[at].1.contains(&"noalias") =>
            {
                None
            }
            (_, Some(it)) if matches!(it.op, Op::Alloca(_)) => None,
            _ => Some(matches!(origin, Value::Symbol(..)).then_some(origin)),
        });
        let all = places.map(move |place| Self { place, reads, writes });
        all.chain((!is_known).then_some(Self { place: None, reads: true, writes: true }))
    }

    fn meets(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && (self.place == other.place || self.place.and(other.place).is_none())
    }
}

/// The operand that a load or a store in assembly takes its address from, which may be an integer.
fn address(it: &Instruction) -> Option<Value> {
    let Op::Call(Callee::Assembly(text, _)) = it.op else { return None };
    assembly::access(text).and(it.operands.first().copied())
}
