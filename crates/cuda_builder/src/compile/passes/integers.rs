//! Integer patterns for which `llc` picks wrong or needless instructions.

use std::collections::HashSet;

use crate::compile::ir::*;

/// `llc` takes the index of an `inbounds` address to be positive, and so turns `sext(i + 2)` into
/// `sext(i) + 2` even where the sum wraps. A sign-extended index therefore loses that flag.
pub fn signed_offset(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let is_signed = |it: &Instruction| it.op == Op::SExt || matches!(it.ty, Type::Int(..64));
    let mut indices = it.operands.iter().filter_map(|&index| code.function.source(index));
    if it.has(Flag::InBounds) && indices.any(is_signed) {
        code.change(it.id).flags.retain(|&flag| flag != Flag::InBounds);
    }
    None
}

/// `llc` moves an index's constant into its address even from under a `trunc`, though the narrowed
/// sum may wrap where the wide one does not. It cannot see through a `freeze` of that sum.
pub fn split_offsets(code: &mut Editor) {
    let (function, mut seen) = (code.function, HashSet::new());
    let ops = [Op::Add, Op::Sub, Op::Trunc, Op::SExt, Op::ZExt];
    let followed = |&it: &Value| function.source(it).filter(|it| ops.contains(&it.arithmetic()));
    let addresses = function.all().filter(|it| matches!(it.op, Op::GetElementPtr(_)));
    let mut pending: Vec<_> = addresses.flat_map(|it| &it.operands).filter_map(followed).collect();
    while let Some(it) = pending.pop() {
        let is_narrowed = it.op == Op::Trunc && it.ty != Type::I64;
        match followed(&it.operands[0]).filter(|_| is_narrowed) {
            _ if !seen.insert(it.id) => {}
            Some(wide) => code.change(it.id).operands[0] = code.at(it).freeze(wide.value()),
            None => pending.extend(it.operands.iter().filter_map(followed)),
        }
    }
}

/// A PTX shift by too much gives 0, so `llc` drops the guard of `if n < 64 { x >> n } else { 0 }`.
/// But the shift sees only 32 bits of `n`. Where a wider number is compared with a shift's width,
/// the amount goes through a `mov` in assembly, which hides it from `llc` and which ptxas removes.
pub fn guarded_shifts(code: &mut Editor) {
    let bound = |it: &Instruction| match (it.op, &it.operands[..]) {
        (Op::ICmp(_), &[_, Value::Int(Type::Int(33..), bound)]) => u32::try_from(bound).ok(),
        _ => None,
    };
    let bounds: HashSet<u32> = code.function.all().filter_map(bound).collect();
    for it in code.function.all().filter(|it| matches!(it.op, Op::Shl | Op::LShr)) {
        // PTX has no other widths, and `llc` keeps the guards of those.
        let (Type::Int(width @ (16 | 32 | 64)), amount) = (it.ty, it.operands[1]) else { continue };
        if !amount.is_constant() && (bounds.contains(&width) || bounds.contains(&(width - 1))) {
            let class = ["h", "r", "l"][width as usize / 32];
            let text = format!("mov.b{width} $0, $1;");
            let hidden =
                code.at(it).assembly(&text, &format!("={class},{class}"), amount.ty(), &[amount]);
            code.change(it.id).operands[1] = hidden;
        }
    }
}

/// `llc` widens `x << n` that does not overflow by multiplying with 2ⁿ as a signed number, which is
/// negative when `n` is the sign's place. A shift that may go that far loses its `nsw`.
pub fn sign_shift(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let [_, amount] = it.of(Op::Shl).filter(|_| it.has(Flag::Nsw))?;
    if !matches!(amount, Value::Int(Type::Int(bits), by @ 0..) if by + 1 < bits.into()) {
        code.change(it.id).flags.retain(|&flag| flag != Flag::Nsw);
    }
    None
}

/// `x.clamp(0, most)` reaches `llc` as a comparison, a minimum and a choice. A maximum and a minimum
/// give the same for any `most`, in one instruction less.
pub fn clamp(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let (function, [test, zero, minimum]) = (code.function, it.of(Op::Select)?);
    let [x, bound] = function.operands(test, Op::ICmp(Predicate::Slt))?;
    let minimum = function.source(minimum).filter(|it| it.intrinsic() == Some("umin"))?;
    let at = minimum.operands.iter().position(|&it| it == x && bound == zero)?;
    let most = zero.int().filter(|&it| it == 0).map(|_| minimum.operands[1 - at])?;
    let raised = code.intrinsic("smax", x, zero);
    Some(code.intrinsic("umin", raised, most))
}
