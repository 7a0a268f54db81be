//! Hides values from `llc`'s strength reduction behind a `freeze`, which costs no instruction.
//!
//! That pass cannot just be turned off: it shortens loops with a constant step, such as a matrix
//! product's. A `freeze` gives back any defined value unchanged, so a wrong match changes no result.

use crate::compile::ir::*;

/// The pass gives a grid-stride loop a second, 64-bit counter for the address. It does not know that
/// a GPU finds `base + size * i` as cheaply as it would step that counter, so the loop only gains
/// set-up code and registers.
pub fn keep_strided(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let [a, b] = it.of(Op::Add).filter(|_| matches!(it.ty, Type::Int(_)))?;
    // The sum goes round to `counter`, and `stride` is a parameter or was made before the loop.
    let steps = |counter: Value, stride: Value| {
        let phi = code.function.source(counter).filter(|phi| phi.op == Op::Phi);
        let is_earlier = !stride.is_constant() && stride.id() < counter.id();
        is_earlier && phi.is_some_and(|phi| phi.operands.contains(&it.value()))
    };
    (steps(a, b) || steps(b, a)).then(|| frozen(it, code))
}

/// It takes `i % 3` for `i - i / 3 * 3`, and multiplies that out again for each address in a ring of
/// buffers. Behind a `freeze`, the remainder is worked out once.
pub fn ring_index(it: &Instruction, code: &mut Editor) -> Option<Value> {
    it.of(Op::URem).filter(|[_, divisor]| divisor.int() >= Some(0)).map(|_| frozen(it, code))
}

fn frozen(it: &Instruction, code: &mut Editor) -> Value {
    let value = code.add(it.clone()).value();
    code.freeze(value)
}
