//! Finds a loop's trip count before it starts.

use super::{Prover, number};
use crate::compile::analysis::{Comparison, Exit};
use crate::compile::ir::*;

/// The `start` and `step` of a value that is `start + iteration * step`, but for wrapping in its own
/// type. Both are `i64`s.
type Affine = (Value, Value);

/// When a loop will leave by one of its exits, unless it has left by another.
#[derive(Clone, Copy)]
pub struct Trips {
    pub exit: Exit,
    /// How often it passes that exit first: an `i64` below 2³¹.
    pub repeats: Value,
    /// Whether what the exit tests has a constant step, so that LLVM can count the trips too.
    pub is_plain: bool,
}

impl Prover<'_, '_> {
    /// By the last exit that every iteration passes and that can be foreseen.
    pub fn count_trips(&mut self) -> Option<Trips> {
        if self.trips.is_none() {
            let looped = self.looped;
            let passed = looped.flow.tree.above(looped.latch).take_while(|&it| looped.has(it));
            // A check that is to be dropped cannot be what ends the loop.
            let mut ends = passed.filter_map(|block| looped.exit(block)).filter(|it| !it.is_check);
            self.trips = ends.find_map(|exit| self.attempt(|it| it.trips_to(exit)));
        }
        self.trips
    }

    fn trips_to(&mut self, exit: Exit) -> Option<Trips> {
        let looped = self.looped;
        let test = looped.test(exit.condition, exit.stays)?;
        // A slice's iterator finds how many items are left by dividing their bytes exactly.
        let quotient = looped.function.source(test.left).filter(|it| it.has(Flag::Exact));
        let is_unsigned = test.limit().is_some() && !test.predicate.is_signed();
        let affine = match quotient.and_then(|it| it.of(Op::LShr)) {
            Some([bytes, shift @ Value::Int(Type::I64, 0..32)]) if is_unsigned => {
                let (start, step) = self.affine(bytes)?;
                (self.op(Op::LShr, start, shift), self.op(Op::AShr, step, shift))
            }
            _ => self.affine(test.left)?,
        };
        let is_plain = affine.1.int().is_some();
        let (distance, size) = match test.predicate {
            Predicate::Ne => self.distance_to(affine, test)?,
            _ => self.distance_past(affine, test)?,
        };
        self.require(Predicate::Ule, distance, number(i32::MAX));
        let (distance, size) = (self.narrowed(distance), self.narrowed(size));
        let size = self.code.intrinsic("umax", size, Type::I32.int(1));
        let repeats = self.code.binary(Op::UDiv, distance, size);
        Some(Trips { exit, repeats: self.code.op(Op::ZExt, Type::I64, &[repeats]), is_plain })
    }

    /// A distance and a step's size, whose quotient is the steps that take `affine` to the bound.
    fn distance_to(&mut self, affine: Affine, test: Comparison) -> Option<(Value, Value)> {
        let step = affine.1.int().filter(|step| (1..=i32::MAX.into()).contains(&step.abs()))?;
        let (size, bound) = (number(step.abs()), self.widened(test.right, Op::SExt)?);
        let (from, to) = if step > 0 { (affine.0, bound) } else { (bound, affine.0) };
        let distance = self.op(Op::Sub, to, from);
        let over = self.op(Op::URem, distance, size);
        self.require(Predicate::Eq, over, number(0));
        Some((distance, size))
    }

    /// The same, for the steps that take it past the bound.
    fn distance_past(&mut self, affine: Affine, test: Comparison) -> Option<(Value, Value)> {
        let (rises, inward) = test.limit().filter(|_| matches!(test.left.ty(), Type::Int(_)))?;
        let (start, step) = (self.fit(affine.0), self.fit(affine.1));
        let size = if rises { step } else { self.op(Op::Sub, number(0), step) };
        self.require(Predicate::Sgt, size, number(0));
        let bound = self.point(test.right)?;
        // No value that is tested may wrap, and none is beyond a step from the last that stays.
        let staying = self.op(Op::Add, bound, number(inward));
        let past = self.op(Op::Add, staying, step);
        let past = self.fit(past);
        if !test.predicate.is_signed() {
            [start, bound, past].into_iter().for_each(|it| self.require_natural(it));
        }
        let (from, to) = if rises { (start, past) } else { (past, start) };
        let distance = self.op(Op::Sub, to, from);
        Some((self.code.intrinsic("smax", distance, number(0)), size))
    }

    pub(super) fn affine(&mut self, value: Value) -> Option<Affine> {
        let looped = self.looped;
        let Some(it) = looped.source(value) else {
            return Some((self.widened(value, Op::SExt)?, number(0)));
        };
        match it.op {
            Op::PtrToInt if it.ty == Type::I64 => self.affine(it.operands[0]),
            Op::Phi => {
                let (start, next) = looped.ends(it)?;
                let (op, element, step) = match sum(looped.function.source(next)?)? {
                    (op, element, same, step) if same == value => (op, element, step),
                    (Op::Add, None, step, same) if same == value => (Op::Add, None, step),
                    _ => return None,
                };
                let step = self.term(element, looped.is_invariant(step).then_some(step)?)?.0;
                Some((self.affine(start)?.0, self.op(op, number(0), step)))
            }
            _ => {
                let (op, element, a, b) = sum(it)?;
                let (a, b) = (self.affine(a)?, self.term(element, b)?);
                Some((self.op(op, a.0, b.0), self.op(op, a.1, b.1)))
            }
        }
    }

    /// What is added to an integer, or to a pointer in bytes.
    fn term(&mut self, element: Option<Type>, value: Value) -> Option<Affine> {
        let affine = <[_; 2]>::from(self.affine(value)?).map(|count| match element {
            Some(element) if element != Type::Int(8) && count != number(0) => {
                self.code.bytes(Op::GetElementPtr(element), count)
            }
            _ => count,
        });
        Some(affine.into())
    }
}

/// `add` or `sub`, the type that a pointer's offset counts, and the two operands.
fn sum(it: &Instruction) -> Option<(Op, Option<Type>, Value, Value)> {
    match (it.arithmetic(), &it.operands[..]) {
        (op @ (Op::Add | Op::Sub), &[a, b]) => Some((op, None, a, b)),
        (Op::GetElementPtr(of), &[a, b]) if b.ty() == Type::I64 => Some((Op::Add, Some(of), a, b)),
        _ => None,
    }
}
