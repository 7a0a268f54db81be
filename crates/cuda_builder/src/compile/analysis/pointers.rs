//! Where pointers point.

use std::collections::HashSet;

use super::{assembly, closure};
use crate::compile::ir::*;

/// What a pointer may have been made from: parameters, variables, `alloca`s, and the loads and calls
/// that give it.
pub fn origins(function: &Function, pointer: Value) -> Vec<Value> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = pending.pop() {
        let Some(it) = function.source(value) else {
            found.extend(value.references().into_iter().map(Value::symbol));
            found.extend((!value.is_constant()).then_some(value));
            continue;
        };
        match it.op {
            _ if !seen.insert(it.id) => {}
            Op::GetElementPtr(_) => pending.push(it.operands[0]),
            Op::Select => pending.extend(&it.operands[1..]),
            Op::Load | Op::Alloca(_) | Op::AtomicRmw(_) | Op::CmpXchg => found.push(value),
            Op::Call(_) if it.intrinsic().is_none() => {
                found.push(value);
                pending.extend(it.operands.iter().filter(|it| matches!(it.ty(), Type::Pointer(_))));
            }
            _ => pending.extend(&it.operands),
        }
    }
    found
}

/// The address at which an instruction writes, unless it is a call of a function.
pub fn written(it: &Instruction) -> Option<Value> {
    let writes = |text| assembly::access(text).is_some_and(|words| words[0] != "ld");
    match it.op {
        Op::Store => Some(it.operands[1]),
        Op::AtomicRmw(_) | Op::CmpXchg => Some(it.operands[0]),
        Op::Call(Callee::Assembly(text, _)) if writes(text) => it.operands.first().copied(),
        _ => it.intrinsic().filter(|name| name.starts_with("mem")).map(|_| it.operands[0]),
    }
}

/// Whether this is a plain load from a kernel's input, which nothing writes while the kernel runs.
pub fn reads_input(function: &Function, it: &Instruction) -> bool {
    let is_read_only = |at| function.marks(at, "noalias") && function.marks(at, "readonly");
    let is_input = |it: &Value| matches!(*it, Value::Parameter(_, at) if is_read_only(at));
    let origins = || Some(origins(function, it.operands[0])).filter(|it| !it.is_empty());
    it.op == Op::Load
        && it.flags.is_empty()
        && origins().is_some_and(|all| all.iter().all(is_input))
}

/// The instructions that compute these values, and so on back through those that `follows` accepts.
pub fn sources(
    function: &Function,
    values: impl IntoIterator<Item = Value>,
    follows: impl Fn(&Instruction) -> bool,
) -> Vec<&Instruction> {
    let followed = |value| function.source(value).filter(|it| follows(it));
    let all = closure(values, |it| followed(it).into_iter().flat_map(|it| it.operands.clone()));
    all.into_iter().filter_map(|it| function.source(it)).collect()
}

/// The loads that a value is computed from, not looking through a `phi` or into a load's address.
pub fn loads(function: &Function, value: Value) -> Vec<&Instruction> {
    let all = sources(function, [value], |it| !matches!(it.op, Op::Phi | Op::Load));
    all.into_iter().filter(|it| it.op == Op::Load).collect()
}
