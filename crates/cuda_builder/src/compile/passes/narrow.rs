//! Tests of indices that have 31 bits, as a view's do in a kernel's compact form.
//!
//! Rust compares them as `usize`, which takes a GPU two instructions, and two more for `x + 1`.

use crate::compile::analysis::{Comparison, Flow, parts};
use crate::compile::ir::*;

/// So small a constant leaves a sum with 31 bits far inside what 32 can tell apart.
const SMALL: i128 = 1 << 30;

/// A 64-bit value that is a constant, plus perhaps an `i32` that is not negative.
#[derive(Clone, Copy)]
struct Index {
    base: Option<Value>,
    plus: i128,
}

impl Index {
    fn of(function: &Function, value: Value) -> Option<Self> {
        let index = match (value, function.source(value)) {
            (Value::Int(Type::I64, plus), _) => Self { base: None, plus },
            (_, Some(it)) if it.ty != Type::I64 => return None,
            (_, Some(it)) if it.op == Op::ZExt && it.has(Flag::NNeg) => Self {
                base: Some((it.operands[0].ty() == Type::I32).then_some(it.operands[0])?),
                plus: 0,
            },
            (_, Some(it)) if it.arithmetic() == Op::Add => {
                let (more, index) = (it.operands[1].int()?, Self::of(function, it.operands[0])?);
                Self { plus: index.plus + more, ..index }
            }
            _ => return None,
        };
        (index.plus.abs() < SMALL).then_some(index)
    }

    fn fits_signed(self) -> bool {
        self.base.is_none() || self.plus <= 0
    }

    fn low_half(self, code: &mut Editor) -> Value {
        match (self.base, Type::I32.int(self.plus)) {
            (Some(base), _) if self.plus == 0 => base,
            (Some(base), plus) => code.binary(Op::Add, base, plus),
            (None, plus) => plus,
        }
    }
}

pub fn comparisons(code: &mut Editor) {
    let (function, flow) = (code.function, Flow::of(code.function));
    for it in function.all() {
        let (Op::ICmp(predicate), &[left, right]) = (it.op, &it.operands[..]) else { continue };
        let Some((a, b)) = Index::of(function, left).zip(Index::of(function, right)) else {
            continue;
        };
        let holds = |answer: &bool| {
            let mut forms = Comparison::of(function, it.value(), *answer)
                .into_iter()
                .flat_map(Comparison::forms);
            forms.any(|form| is_below(&flow, flow.block_of[it.id], form) == Some(true))
        };
        // One of the two ways to widen 32 bits must give both values back.
        let (are_signed, are_natural) =
            (a.fits_signed() && b.fits_signed(), a.plus >= 0 && b.plus >= 0);
        if let Some(answer) = [true, false].into_iter().find(holds) {
            code.replace(it.id, Type::BOOL.int(answer));
        } else if are_signed || are_natural {
            let predicate = if are_signed { predicate } else { predicate.unsigned() };
            let [a, b] = [a, b].map(|side| side.low_half(code.at(it)));
            let narrow = code.compare(predicate, a, b);
            code.replace(it.id, narrow);
        }
    }
}

/// Whether the branches that lead to `block` show an index to be below its limit. LLVM does not see that
/// `x + 1 < n` follows from `x < n` and `x != n - 1`, which is how a stencil tests for an edge.
fn is_below(flow: &Flow, block: BlockId, test: Comparison) -> Option<bool> {
    let function = flow.function;
    let (index, limit) = (Index::of(function, test.left)?, Index::of(function, test.right)?);
    (test.predicate == Predicate::Ult && index.plus >= 0).then_some(())?;
    // What a fact adds to one of the two bases. It may have compared them before they were widened.
    let plus = |value: Value, of: Index| match of.base == Some(value) {
        true => Some(0),
        false => Index::of(function, value).filter(|it| it.base == of.base).map(|it| it.plus),
    };
    let conditions =
        flow.taken(block).flat_map(|(_, (condition, value), _)| parts(function, condition, value));
    let facts =
        conditions.filter_map(|(condition, value)| Comparison::of(function, condition, value));
    // These are about the index's base less the limit's.
    let (mut most, mut excluded) = (i128::MAX, Vec::new());
    for fact in facts.flat_map(Comparison::forms) {
        let Some((left, right)) = plus(fact.left, index).zip(plus(fact.right, limit)) else {
            continue;
        };
        match fact.limit() {
            // To an unsigned test, a negative limit is a large one.
            Some((true, inward)) if right >= 0 || fact.predicate.is_signed() => {
                most = most.min(right - left + i128::from(inward));
            }
            _ => excluded.extend((fact.predicate == Predicate::Ne).then_some(right - left)),
        }
    }
    while excluded.contains(&most) {
        most -= 1;
    }
    Some(most < limit.plus - index.plus)
}
