//! Atomics that `llc` would get wrong, or abort on.

use std::collections::HashSet;

use crate::compile::analysis::{References, assembly, origins};
use crate::compile::ir::*;

/// `llc` drops the ordering of `atomicrmw`, so it becomes a relaxed one between fences.
pub fn between_fences(it: &Instruction, code: &mut Editor) -> Option<Value> {
    use Ordering::*;
    let (before, after) = match (it.op, &it.orderings[..]) {
        (Op::AtomicRmw(_), [Acquire]) => (None, Some(Acquire)),
        (Op::AtomicRmw(_), [Release]) => (Some(Release), None),
        (Op::AtomicRmw(_), [AcqRel]) => (Some(Release), Some(Acquire)),
        (Op::AtomicRmw(_), [SeqCst]) => (Some(SeqCst), Some(Acquire)),
        _ => return None,
    };
    let fence = |code: &mut Editor, ordering| {
        code.add(Instruction::new(Op::Fence, Type::Void, &[])).orderings.push(ordering);
    };
    before.into_iter().for_each(|ordering| fence(code, ordering));
    let relaxed = code.add(Instruction { orderings: vec![Relaxed], ..it.clone() }).value();
    after.into_iter().for_each(|ordering| fence(code, ordering));
    Some(relaxed)
}

/// `llc` aborts on a fence that only the compiler is to heed. Empty assembly does that job.
pub fn compiler_fence(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let is_one = it.op == Op::Fence && it.scope == "syncscope(\"singlethread\")";
    is_one.then(|| code.assembly("", "~{memory}", Type::Void, &[]))
}

/// A GPU has no atomics on a thread's own variables, and needs none. An atomic whose address may be
/// of one tests for that, and then is plain code.
pub fn on_locals(module: &mut Module) {
    let is_local = |it: &Instruction| matches!(it.op, Op::Alloca(_));
    let owners = module.functions.iter().filter(|it| it.all().any(is_local)).map(|it| it.name);
    let exposed = HashSet::<_>::from_iter(References::of(module).reached(owners));
    for function in module.functions.iter_mut().filter(|it| exposed.contains(it.name)) {
        function.rewrite(|it, code| {
            let (atomic, function) = (atomic(it)?, code.function);
            let (origins, in_kernel) = (origins(function, atomic.1), function.is_kernel);
            let is_own = |&it: &Value| function.source(it).is_some_and(is_local);
            let may_be = |it: &&Value| it.id().is_some() || !(it.is_constant() || in_kernel);
            origins.iter().find(may_be)?;
            if origins.iter().all(is_own) {
                return Some(plain(it.ty, atomic, code));
            }
            let is_local = code.call(Type::BOOL, "llvm.nvvm.isspacep.local", &[atomic.1]);
            Some(code.choose(is_local, |code, is_local| match is_local {
                true => plain(it.ty, atomic, code),
                false => code.add(it.clone()).value(),
            }))
        });
    }
}

/// An atomic's operation as LLVM calls it, its generic address and its other operands.
type Atomic<'a> = (Text, Value, &'a [Value]);

/// `cuda_std`'s atomic floats are assembly.
fn atomic(it: &Instruction) -> Option<Atomic<'_>> {
    let (&first, rest) = it.operands.split_first()?;
    let (operation, address, operands) = match it.op {
        Op::AtomicRmw(operation) => (operation, first, rest),
        Op::CmpXchg => ("cmpxchg", first, rest),
        Op::Load if it.has(Flag::Atomic) => ("load", first, rest),
        Op::Store if it.has(Flag::Atomic) => ("store", rest[0], &it.operands[..1]),
        Op::Call(Callee::Assembly(text, _)) => match (&assembly::access(text)?[..], rest.len()) {
            (["ld", "relaxed" | "acquire", _, _], 0) => ("load", first, rest),
            (["st", "relaxed" | "release", _, _], 1) => ("store", first, rest),
            (["atom", .., "add", "f32" | "f64"], 1) => ("fadd", first, rest),
            (["atom", .., "exch", _], 1) => ("xchg", first, rest),
            (["atom", .., word @ ("add" | "and" | "or" | "xor"), _], 1) => (*word, first, rest),
            _ => return None,
        },
        _ => return None,
    };
    (address.ty() == Type::Pointer(0)).then_some((operation, address, operands))
}

fn plain(ty: Type, (operation, address, operands): Atomic, code: &mut Editor) -> Value {
    let old = code.op(Op::Load, operands.first().map_or(ty, |it| it.ty()), &[address]);
    let (new, result) = match *operands {
        [expected, new] => {
            let is_same = code.compare(Predicate::Eq, old, expected);
            (code.op(Op::Select, new.ty(), &[is_same, new, old]), code.pair(ty, old, is_same))
        }
        [operand] => (updated(operation, old, operand, code), old),
        _ => return old,
    };
    let store = code.op(Op::Store, Type::Void, &[new, address]);
    if ty == Type::Void { store } else { result }
}

/// What an atomic leaves in memory.
fn updated(operation: Text, old: Value, operand: Value, code: &mut Editor) -> Value {
    match (operation, Op::parse(operation)) {
        ("xchg" | "store", _) => operand,
        (_, Some(op)) => code.binary(op, old, operand),
        ("nand", _) => {
            let both = code.binary(Op::And, old, operand);
            code.binary(Op::Xor, both, old.ty().int(-1))
        }
        ("min" | "max", _) => code.intrinsic(&format!("s{operation}"), old, operand),
        _ => code.intrinsic(operation, old, operand),
    }
}

/// An atomic of 8 or 16 bits is a loop of compare-and-swap on its word. `llc`'s loop begins
/// with a plain load of that word, which races with writes to the other bytes. This one loads only
/// its own, and learns the others from the swap that fails.
pub fn narrow(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let (operation, address, operands) = atomic(it).filter(|it| it.0 != "store")?;
    let ty = Some(operands.first()?.ty()).filter(|ty| matches!(ty, Type::Int(8 | 16)))?;
    let first = code.op(Op::Load, ty, &[address]);
    code.change(first.id()?).flags.push(Flag::Volatile);
    // These take one instruction. The load still tells the simulator which bytes they are about.
    if matches!(operation, "and" | "or" | "xor") {
        return None;
    }
    let word = code.call(address.ty(), "llvm.ptrmask.p0.i64", &[address, Type::I64.int(-4)]);
    let low = code.op(Op::PtrToInt, Type::I32, &[address]);
    let byte = code.binary(Op::And, low, Type::I32.int(3));
    let shift = code.binary(Op::Shl, byte, Type::I32.int(3));
    let part = |code: &mut Editor, whole| {
        let shifted = code.binary(Op::LShr, whole, shift);
        code.op(Op::Trunc, ty, &[shifted])
    };
    let placed = |code: &mut Editor, value| {
        let wide = code.op(Op::ZExt, Type::I32, &[value]);
        code.binary(Op::Shl, wide, shift)
    };
    let (mut result, first, pair) = (None, placed(code, first), Type::Other("{ i32, i1 }"));
    code.repeat(first, |code, guess| {
        let old = part(code, guess);
        let computed = |_| [old, updated(operation, old, operands[0], code)];
        let values = operands.try_into().unwrap_or_else(computed);
        let [expected, new] = values.map(|value| {
            let change = code.binary(Op::Xor, old, value);
            let change = placed(code, change);
            code.binary(Op::Xor, guess, change)
        });
        let swap = Instruction::new(Op::CmpXchg, pair, &[word, expected, new]);
        let orderings = vec![it.orderings[0], it.orderings[it.orderings.len() - 1]];
        let swap = code.add(Instruction { orderings, ..swap }).value();
        let seen = code.field(Op::ExtractValue, Type::I32, &[swap], 0);
        let (swapped, found) = (code.compare(Predicate::Eq, seen, expected), part(code, seen));
        // A compare-exchange is also over if its own bytes differ.
        let wanted = if it.op == Op::CmpXchg { values[0] } else { found };
        let differs = code.compare(Predicate::Ne, found, wanted);
        result = Some(if it.op == Op::CmpXchg { code.pair(it.ty, found, swapped) } else { found });
        (seen, code.binary(Op::Or, swapped, differs))
    });
    result
}
