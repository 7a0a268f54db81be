//! Takes out of a kernel the work of `gpu-kernel`'s tiles and reductions that it can do without.
//!
//! The library zeroes each tile, and puts a barrier on both sides of each write to shared memory. The whole
//! block comes to each of those together, so what can run between two of them shows which are needed.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::compile::analysis::{Flow, assembly, is_barrier, is_blocks_barrier, origins, written};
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
                let (tile, flow) = (origins(function, it.operands[0]), Flow::of(function));
                let unfilled =
                    flow.reach(it, true, fills).into_iter().filter(|it| name(it).is_none());
                let mut reads =
                    unfilled.flat_map(|it| Access::of(function, it)).filter(|it| it.reads);
                !function.is_kernel || reads.any(|it| it.place.is_none_or(|it| tile.contains(&it)))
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
    let (function, mut removed) = (code.function, HashSet::new());
    let flow = LazyCell::new(|| Flow::of(function));
    for barrier in function.all().filter(|it| function.is_kernel && is_blocks_barrier(it)) {
        let [before, after] = [false, true].map(|forward| {
            let all =
                flow.reach(barrier, forward, |it| is_barrier(it) && !removed.contains(&it.id));
            HashSet::<_>::from_iter(all.iter().flat_map(|it| Access::of(function, it)))
        });
        if !before.iter().any(|a| after.iter().any(|b| a.meets(b))) {
            removed.insert(barrier.id);
            code.replace(barrier.id, Value::TRUE);
        }
    }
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
                let only_moves = |it: &String| it.starts_with("mov") || it.starts_with('%');
                assembly::access(text).is_some()
                    || (!text.contains('[') && !it.attributes.contains(&"convergent"))
                    || assembly::mnemonics(text).iter().all(only_moves)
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
        let reads = it.op != Op::Store || it.has(Flag::Atomic);
        let writes = written(it).is_some() || matches!(it.op, Op::Call(_));
        let is_address = |pointer: &&Value| {
            matches!(pointer.ty(), Type::Pointer(_)) || Some(**pointer) == address(it)
        };
        let places = pointers.iter().filter(is_address).flat_map(|&it| origins(function, it));
        // Nothing writes an input, and a thread has an output's elements and its variables to itself.
        let places = places.filter_map(|origin| match (origin, function.source(origin)) {
            (Value::Parameter(Type::Pointer(_), at), _) if function.marks(at, "noalias") => None,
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
