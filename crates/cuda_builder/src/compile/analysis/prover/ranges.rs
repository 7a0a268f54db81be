//! Finds, before a loop, the least and the greatest that its indices will be.

use super::{Prover, number};
use crate::compile::analysis::{Comparison, Exit, parts};
use crate::compile::ir::*;

/// The least and the greatest that a value can be, as `i64`s.
pub type Range = (Value, Value);

const ANY_I32: Range = (Value::Int(Type::I64, i32::MIN as _), Value::Int(Type::I64, i32::MAX as _));

impl Prover<'_, '_> {
    /// Requires what it takes for the loop never to leave by `exit`.
    pub fn prove(&mut self, exit: Exit) -> Option<()> {
        let mut parts = parts(self.looped.function, exit.condition, exit.stays).into_iter();
        parts.try_for_each(|(condition, value)| self.prove_part(condition, value, exit.block))
    }

    fn prove_part(&mut self, condition: Value, value: bool, at: BlockId) -> Option<()> {
        let looped = self.looped;
        if looped.is_invariant(condition) {
            let frozen = self.code.freeze(condition);
            self.require(Predicate::Eq, frozen, Type::BOOL.int(value));
            return Some(());
        }
        let test = looped.test(condition, value)?;
        let (least, most) = self.range(test.left, at)?;
        let is_unsigned = test.limit().is_some() && !test.predicate.is_signed();
        if is_unsigned {
            self.require_natural(least);
        }
        let bound = self.widened(test.right, if is_unsigned { Op::ZExt } else { Op::SExt })?;
        if test.predicate == Predicate::Ne {
            let below = self.code.compare(Predicate::Slt, most, bound);
            let above = self.code.compare(Predicate::Sgt, least, bound);
            self.conditions.push(self.code.binary(Op::Or, below, above));
        } else {
            self.require(test.predicate, if test.limit()?.0 { most } else { least }, bound);
        }
        Some(())
    }

    /// The range of `value` in the block `at`.
    pub fn range(&mut self, value: Value, at: BlockId) -> Option<Range> {
        let looped = self.looped;
        matches!(value.ty(), Type::I32 | Type::I64).then_some(())?;
        let Some(source) = looped.source(value) else {
            return self.point(value).map(|it| (it, it));
        };
        let mut range = self.ranges.get(&value).copied();
        if range.is_none() {
            range = self.attempt(|it| it.computed(source, looped.flow.block_of[source.id]));
            self.ranges.extend(range.map(|range| (value, range)));
        }
        let guards = looped.guards(at).into_iter().flat_map(Comparison::forms);
        for guard in guards.filter(|it| it.left == value && looped.is_invariant(it.right)) {
            range = self.attempt(|it| it.guarded(range, guard)).or(range);
        }
        range
    }

    /// The part of a range that passes `guard`. If none does, the result's least is over its most,
    /// and it stands for values that the loop never has.
    fn guarded(&mut self, range: Option<Range>, guard: Comparison) -> Option<Range> {
        let ((is_upper, inward), is_unsigned) = (guard.limit()?, !guard.predicate.is_signed());
        let is_enough = guard.left.ty() == Type::I32 || (is_unsigned && is_upper);
        let (mut least, mut most) = range.or(is_enough.then_some(ANY_I32))?;
        let bound = self.point(guard.right)?;
        if is_unsigned {
            self.require_natural(bound);
            match is_upper {
                true => least = self.code.intrinsic("smax", least, number(0)),
                // A negative number would pass, as a large one.
                false => self.require_natural(least),
            }
        }
        let passing = self.op(Op::Add, bound, number(inward));
        match is_upper {
            true => most = self.code.intrinsic("smin", most, passing),
            false => least = self.code.intrinsic("smax", least, passing),
        }
        Some((least, most))
    }

    /// The range of a value that must not be negative.
    fn natural(&mut self, value: Value, at: BlockId) -> Option<Range> {
        self.range(value, at).inspect(|range| self.require_natural(range.0))
    }

    fn computed(&mut self, it: &Instruction, at: BlockId) -> Option<Range> {
        let op = it.arithmetic();
        let (a, b) = match (op, &it.operands[..]) {
            (Op::Phi, _) => return self.counted(it.value()),
            (Op::ZExt, &[value]) => return self.natural(value, at),
            (Op::SExt | Op::Trunc, &[value]) => return self.range(value, at),
            (Op::Select, &[_, yes, no]) => {
                let (a, b) = (self.range(yes, at)?, self.range(no, at)?);
                return Some(self.extremes(["smin", "smax"], a, b));
            }
            (_, &[a, b]) => (a, b),
            _ => return None,
        };
        let intrinsic = it.intrinsic().unwrap_or_default();
        let is_extreme = matches!(intrinsic, "umin" | "smin" | "smax");
        let commutes = is_extreme || matches!(op, Op::Add | Op::Mul | Op::And);
        let (a, b) = if commutes && self.looped.is_invariant(a) { (b, a) } else { (a, b) };
        match (op, intrinsic) {
            // These are there to keep an index in bounds, whatever it was.
            (Op::And | Op::URem, _) | (_, "umin") if self.looped.is_invariant(b) => {
                let most = self.natural(b, at)?.1;
                let most = if op == Op::URem { self.op(Op::Sub, most, number(1)) } else { most };
                Some((number(0), most))
            }
            (_, "usub.sat") => {
                self.natural(a, at).and_then(|_| self.natural(b, at))?;
                let difference = self.arithmetic(Op::Sub, a, b, at)?;
                Some(self.extremes(["smax"; 2], difference, (number(0), number(0))))
            }
            (_, "smin" | "smax") => {
                let anything = (a.ty() == Type::I32).then_some(ANY_I32);
                let (a, b) = (self.attempt(|it| it.range(a, at)).or(anything)?, self.range(b, at)?);
                Some(self.extremes([intrinsic; 2], a, b))
            }
            _ => self.arithmetic(op, a, b, at),
        }
    }

    /// One intrinsic of two ranges' least values, and another of their greatest.
    fn extremes(&mut self, [low, high]: [&str; 2], a: Range, b: Range) -> Range {
        (self.code.intrinsic(low, a.0, b.0), self.code.intrinsic(high, a.1, b.1))
    }

    fn arithmetic(&mut self, op: Op, a: Value, b: Value, at: BlockId) -> Option<Range> {
        let (a, b) = match (op, b.int()) {
            (Op::Add | Op::Sub, _) => (self.range(a, at)?, self.range(b, at)?),
            (Op::Mul, _) => (self.natural(a, at)?, self.natural(b, at)?),
            (Op::Shl | Op::LShr, Some(by @ 0..32)) | (Op::UDiv, Some(by @ 1..0x8000_0000)) => {
                (self.natural(a, at)?, (number(by), number(by)))
            }
            _ => return None,
        };
        let (low, high) = if op == Op::Sub { (b.1, b.0) } else { b };
        let (least, most) = (self.op(op, a.0, low), self.op(op, a.1, high));
        Some(self.fitting(least, most))
    }

    /// The range of a counter, over the iterations that the loop can make.
    fn counted(&mut self, counter: Value) -> Option<Range> {
        let (start, step) = self.affine(counter).map(|it| (self.fit(it.0), self.fit(it.1)))?;
        let repeats = self.count_trips()?.repeats;
        let distance = self.op(Op::Mul, repeats, step);
        let last = self.op(Op::Add, start, distance);
        let (least, most) = match step.int() {
            Some(0..) => (start, last),
            Some(_) => (last, start),
            None => self.extremes(["smin", "smax"], (start, start), (last, last)),
        };
        Some(self.fitting(least, most))
    }
}
