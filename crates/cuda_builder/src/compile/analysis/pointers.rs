//! Where pointers point.

use std::collections::HashSet;

use crate::compile::ir::*;
use crate::compile::isa;

/// What a pointer may have been made from: parameters, variables, `alloca`s, and the loads and calls
/// that give it.
pub fn origins(function: &Function, pointer: Value) -> Vec<Value> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = pending.pop() {
        let Some(it) = function.source(value) else {
            match value {
                Value::Parameter(..) => found.push(value),
                _ => found.extend(value.references().into_iter().map(Value::symbol)),
            }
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
    let operand = match it.op {
        Op::Store => 1,
        Op::AtomicRmw(_) | Op::CmpXchg => 0,
        Op::Call(Callee::Assembly(code, _))
            if isa::access(code).is_some_and(|it| it[0] != "ld") =>
        {
            0
        }
        _ => it.intrinsic().filter(|name| name.starts_with("mem")).map(|_| 0)?,
    };
    it.operands.get(operand).copied()
}

/// The functions that a call is known to lead to. One through a pointer may lead to others too.
pub fn callees(function: &Function, call: &Instruction) -> Vec<Text> {
    match (call.op, call.operands.last()) {
        (Op::Call(Callee::Pointer), Some(&pointer)) => {
            origins(function, pointer).into_iter().flat_map(Value::references).collect()
        }
        _ => Vec::from_iter(call.callee()),
    }
}
