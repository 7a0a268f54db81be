//! The barrier at which a safe kernel's entry waits for shared memory to be zeroed.

use std::collections::HashSet;

use crate::compile::analysis::{assembly, is_barrier, origins};
use crate::compile::ir::*;

/// Its number, which `gpu-kernel` gives to no other barrier.
const AT_ENTRY: i128 = 2;

/// Removes it if no thread can touch shared memory before the next barrier, as when a tile is filled first.
pub fn spare_at_entry(code: &mut Editor) {
    let function = code.function;
    let is_first = |it: &&Instruction| is_barrier(it) && it.operands[0].int() == Some(AT_ENTRY);
    let mut blocks = function.block_ids().filter(|_| function.is_kernel);
    let Some((block, first)) = blocks.find_map(|it| Some((it, function.block(it).find(is_first)?)))
    else {
        return;
    };
    let is_elsewhere = |pointer: &Value| {
        origins(function, *pointer).iter().all(|&it| match function.source(it) {
            Some(source) => matches!(source.op, Op::Alloca(_)),
            None => matches!(it, Value::Parameter(..)),
        })
    };
    let is_harmless = |it: &Instruction| match it.op {
        Op::Call(Callee::Assembly(text, _)) => {
            assembly::involves_one_thread(text) && !text.contains('[')
        }
        Op::Call(_) if it.is_trap() => true,
        Op::Call(_) if it.intrinsic().is_none() => false,
        Op::Load | Op::Store | Op::AtomicRmw(_) | Op::CmpXchg | Op::Call(_) => {
            it.operands.iter().filter(|it| matches!(it.ty(), Type::Pointer(_))).all(is_elsewhere)
        }
        _ => true,
    };
    let (mut seen, mut pending) = (HashSet::new(), vec![(block, Some(first.id))]);
    while let Some((block, after)) = pending.pop() {
        let all = Vec::from_iter(function.block(block));
        let rest = &all[all.iter().position(|it| Some(it.id) == after).map_or(0, |at| at + 1)..];
        let end = rest.iter().position(|it| is_barrier(it));
        if !rest[..end.unwrap_or(rest.len())].iter().all(|it| is_harmless(it)) {
            return;
        }
        let next =
            function.end(block).blocks.iter().filter(|&&it| end.is_none() && seen.insert(it));
        pending.extend(next.map(|&it| (it, None)));
    }
    code.replace(first.id, Value::TRUE);
}
