//! Integer patterns for which `llc` picks wrong or needless instructions.

use std::collections::HashSet;

use crate::compile::ir::*;

/// `llc` takes the index of an `inbounds` address to be positive, and so turns `sext(i + 2)` into
/// `sext(i) + 2` even where the sum wraps. A sign-extended index therefore loses that flag.
pub fn signed_offset(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let function = code.function;
    let is_signed = |&index: &Value| {
        function
            .source(index)
            .is_some_and(|it| it.op == Op::SExt || matches!(it.ty, Type::Int(..64)))
    };
    if it.has(Flag::InBounds) && it.operands.iter().any(is_signed) {
        code.change(it.id).flags.retain(|&flag| flag != Flag::InBounds);
    }
    None
}

/// `llc` moves an index's constant into its address even from under a `trunc`, though the narrowed
/// sum may wrap where the wide one does not. It cannot see through a `freeze` of that sum.
pub fn split_offsets(code: &mut Editor) {
    let (function, mut seen) = (code.function, HashSet::new());
    let is_followed = |it: &&Instruction| {
        it.has(Flag::Disjoint)
            || matches!(it.op, Op::Add | Op::Sub | Op::Trunc | Op::SExt | Op::ZExt)
    };
    let addresses = function.all().filter(|it| matches!(it.op, Op::GetElementPtr(_)));
    let mut pending: Vec<Value> = addresses.flat_map(|it| it.operands[1..].to_vec()).collect();
    while let Some(index) = pending.pop() {
        let Some(it) = function.source(index).filter(|it| is_followed(it) && seen.insert(it.id))
        else {
            continue;
        };
        match function.source(it.operands[0]).filter(is_followed) {
            Some(wide) if it.op == Op::Trunc && it.ty != Type::I64 => {
                code.change(it.id).operands[0] = code.at(it).freeze(wide.value())
            }
            _ => pending.extend(&it.operands),
        }
    }
}

/// A PTX shift by too much gives 0, so `llc` drops the guard of `if n < 64 { x >> n } else { 0 }`.
/// But the shift sees only 32 bits of `n`. Where a wider number is compared with a shift's width,
/// the amount goes through a `mov` in assembly, which hides it from `llc` and which ptxas removes.
pub fn guarded_shifts(code: &mut Editor) {
    let function = code.function;
    let bound = |it: &Instruction| match (it.op, &it.operands[..]) {
        (Op::ICmp(_), &[_, Value::Int(Type::Int(33..), bound)]) => u32::try_from(bound).ok(),
        _ => None,
    };
    let bounds: HashSet<u32> = function.all().filter_map(bound).collect();
    for it in function.all().filter(|it| matches!(it.op, Op::Shl | Op::LShr)) {
        // PTX has no other widths, and `llc` keeps the guards of those.
        let (Type::Int(width @ (16 | 32 | 64)), amount) = (it.ty, it.operands[1]) else { continue };
        if !amount.is_constant() && (bounds.contains(&width) || bounds.contains(&(width - 1))) {
            let class = ["h", "r", "l"][width as usize / 32];
            let (text, constraints) =
                (format!("mov.b{width} $0, $1;"), format!("={class},{class}"));
            let hidden = code.at(it).assembly(&text, &constraints, Some(amount));
            hidden.attributes.push("memory(none)");
            code.change(it.id).operands[1] = hidden.value();
        }
    }
}

/// `llc` widens `x << n` that does not overflow by multiplying with 2ⁿ as a signed number, which is
/// negative when `n` is the sign's place. A shift that may go that far loses its `nsw`.
pub fn sign_shift(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let [_, amount] = it.of(Op::Shl).filter(|_| it.has(Flag::Nsw))?;
    if !matches!(amount, Value::Int(Type::Int(bits), by) if (0..i128::from(bits) - 1).contains(&by))
    {
        code.change(it.id).flags.retain(|&flag| flag != Flag::Nsw);
    }
    None
}

/// `x.clamp(0, most)` reaches `llc` as a comparison, a minimum and a choice. A maximum and a minimum
/// give the same for any `most`, in one instruction less.
pub fn clamp(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let function = code.function;
    let [test, zero, minimum] =
        it.of(Op::Select).filter(|operands| operands[1].int() == Some(0))?;
    let [x, _] = function.operands(test, Op::ICmp(Predicate::Slt)).filter(|it| it[1] == zero)?;
    let most =
        match function.source(minimum).filter(|it| it.intrinsic() == Some("umin"))?.operands[..] {
            [same, most] | [most, same] if same == x => most,
            _ => return None,
        };
    let raised = code.intrinsic("smax", x, zero);
    Some(code.intrinsic("umin", raised, most))
}
