//! Loops in their simple form: their induction variables, their exits, and what is known inside them.

use std::collections::BTreeSet;

use super::flow::Flow;
use crate::compile::ir::{Predicate::*, *};

/// A condition, and the value that it has.
pub type Claim = (Value, bool);

/// A loop as LLVM's `loop-simplify` leaves it: one block leads in, and one goes back.
pub struct Loop<'a> {
    pub flow: &'a Flow<'a>,
    pub function: &'a Function,
    pub preheader: BlockId,
    pub header: BlockId,
    pub latch: BlockId,
    pub blocks: BTreeSet<BlockId>,
    pub is_innermost: bool,
}

/// An induction variable: an integer to which each iteration adds the same amount.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Its value in this iteration, and in the next.
    pub now: Value,
    pub next: Value,
    pub start: Value,
    pub step: Value,
}

/// A branch that can leave a loop.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: BlockId,
    pub condition: Value,
    /// The value of the condition that stays in the loop.
    pub stays: bool,
    /// Whether the other value ends the kernel with a panic.
    pub is_check: bool,
}

impl<'a> Loop<'a> {
    /// Those of a function's loops that have this form. A loop comes before those that it is in.
    pub fn all(flow: &'a Flow<'a>) -> Vec<Self> {
        let (mut loops, mut headers) = (Vec::new(), BTreeSet::new());
        for natural in flow.loops() {
            let (header, blocks, function) = (natural.header, natural.blocks, flow.function);
            let is_innermost = blocks.is_disjoint(&headers);
            headers.insert(header);
            if let (&[latch], &[a, b]) = (&natural.latches[..], &flow.predecessors[header][..]) {
                let preheader = if a == latch { b } else { a };
                loops.push(Self { flow, function, preheader, header, latch, blocks, is_innermost });
            }
        }
        loops.retain(|it| flow.successors(it.preheader).len() == 1);
        loops
    }

    pub fn has(&self, block: BlockId) -> bool {
        self.blocks.contains(&block)
    }

    /// The instruction of this loop that computes `value`.
    pub fn source(&self, value: Value) -> Option<&'a Instruction> {
        self.function.source(value).filter(|it| self.has(self.flow.block_of[it.id]))
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.source(value).is_none()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &'a Instruction> {
        self.blocks.iter().flat_map(|&block| self.function.block(block))
    }

    /// The values that it carries from one iteration to the next.
    pub fn phis(&self) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.function.block(self.header).take_while(|it| it.op == Op::Phi)
    }

    /// The first and the next value of a `phi`, if it is one of the header's.
    pub fn ends(&self, phi: &Instruction) -> Option<(Value, Value)> {
        let from = |block| phi.incoming().find(|it| phi.op == Op::Phi && it.1 == block);
        Some((from(self.preheader)?.0, from(self.latch)?.0))
    }

    /// What each iteration adds to a `phi`, if that is always the same: a value, and a constant to multiply it by.
    pub fn step(&self, phi: Value) -> Option<(Value, i128)> {
        let next = self.source(self.ends(self.source(phi)?)?.1)?;
        let found = match (next.arithmetic(), &next.operands[..]) {
            (Op::Add, &[same, step] | &[step, same]) if same == phi => (step, 1),
            (Op::Sub, &[same, step]) if same == phi => (step, -1),
            (Op::GetElementPtr(of), &[same, step]) if same == phi && step.ty() == Type::I64 => {
                (step, of.bytes()?)
            }
            _ => return None,
        };
        self.is_invariant(found.0).then_some(found)
    }

    pub fn counters(&self) -> Vec<Counter> {
        let counter = |phi: &Instruction| {
            let (now, (start, next)) = (phi.value(), self.ends(phi)?);
            let step = self.function.addend(next, now).filter(|&it| self.is_invariant(it))?;
            Some(Counter { now, next, start, step })
        };
        self.phis().filter_map(counter).collect()
    }

    /// The counter that goes up by 1 without wrapping, the invariant that ends the loop when the counter has reached
    /// it, and whether those are signed.
    pub fn range(&self) -> Option<(Counter, Value, bool)> {
        let exit = self.exit(self.latch)?;
        let test = self.test(exit.condition, exit.stays)?;
        matches!(test.predicate, Ne | Ult | Slt).then_some(())?;
        let is_tested = |it: &Counter| it.next == test.left && it.step.int() == Some(1);
        let counter = self.counters().into_iter().find(is_tested)?;
        let next = self.function.source(counter.next)?;
        let is_signed = test.predicate == Slt || (test.predicate == Ne && !next.has(Flag::Nuw));
        (test.predicate != Ne || next.has(Flag::Nuw) || next.has(Flag::Nsw))
            .then_some((counter, test.right, is_signed))
    }

    /// What is so when `condition` has this `value`, if that compares with an invariant, which is on the right.
    pub fn test(&self, condition: Value, value: bool) -> Option<Comparison> {
        let forms = Comparison::of(self.function, condition, value)?.forms();
        forms.into_iter().find(|it| self.is_invariant(it.right))
    }

    /// The exit at the end of one of its blocks, if there is one.
    pub fn exit(&self, block: BlockId) -> Option<Exit> {
        let (condition, yes, no) = self.flow.branch(block)?;
        let stays = self.has(yes);
        let is_check = self.flow.panic(if stays { no } else { yes }).is_some();
        (stays != self.has(no)).then_some(Exit { block, condition, stays, is_check })
    }

    /// What the `if`s around `block` have found in this iteration. Checks are left out.
    pub fn guards(&self, block: BlockId) -> Vec<Comparison> {
        let taken = self.flow.taken(block).take_while(|it| it.0 != self.header && self.has(it.0));
        let ifs = taken.filter(|&(.., other)| self.has(other) || self.flow.panic(other).is_none());
        let parts = ifs.flat_map(|(_, (test, value), _)| parts(self.function, test, value));
        parts.filter_map(|(it, value)| Comparison::of(self.function, it, value)).collect()
    }
}

/// Conditions with their values, which are all so just when `condition` has this `value`.
pub fn parts(function: &Function, condition: Value, value: bool) -> Vec<Claim> {
    let both = |a, b| [parts(function, a, value), parts(function, b, value)].concat();
    match (value, function.source(condition).map(|it| (it.op, &it.operands[..]))) {
        (_, Some((Op::Xor, &[a, Value::TRUE]))) => parts(function, a, !value),
        (_, Some((Op::Freeze, &[a]))) => parts(function, a, value),
        (true, Some((Op::And, &[a, b]) | (Op::Select, &[a, b, Value::FALSE]))) => both(a, b),
        (false, Some((Op::Or, &[a, b]) | (Op::Select, &[a, Value::TRUE, b]))) => both(a, b),
        _ => vec![(condition, value)],
    }
}

/// The `a` and `b` of `a / b + (a % b != 0)`, as `step_by` counts its trips.
pub fn divided_up(function: &Function, sum: Value) -> Option<(Value, Value)> {
    let [left, right] = function.operands(sum, Op::Add)?;
    [(left, right), (right, left)].into_iter().find_map(|(quotient, extra)| {
        let [inexact] = function.operands(extra, Op::ZExt)?;
        let [remainder, zero] = function.operands(inexact, Op::ICmp(Ne))?;
        // LLVM may write `a % b != 0` as `a != a / b * b`.
        if let Some([a, b]) = function.operands(quotient, Op::UDiv)
            && (remainder, function.operands(zero, Op::Mul)) == (a, Some([quotient, b]))
        {
            return Some((a, b));
        }
        zero.int().filter(|&it| it == 0)?;
        if let Some([a, Value::Int(ty, shift @ 0..32)]) = function.operands(quotient, Op::LShr) {
            let (masked, step) = (function.operands(remainder, Op::And)?, 1 << shift);
            return (masked == [a, ty.int(step - 1)]).then(|| (a, ty.int(step)));
        }
        let [a, b] = function.operands(quotient, Op::UDiv)?;
        let is_remainder = match function.operands(remainder, Op::Sub) {
            Some([whole, part]) => whole == a && function.operands(part, Op::Mul)? == [quotient, b],
            None => function.operands(remainder, Op::URem)? == [a, b],
        };
        is_remainder.then_some((a, b))
    })
}

/// A comparison of integers or pointers.
#[derive(Clone, Copy, PartialEq)]
pub struct Comparison {
    pub predicate: Predicate,
    pub left: Value,
    pub right: Value,
}

impl Comparison {
    /// What is so when `condition` has this `value`.
    pub fn of(function: &Function, condition: Value, value: bool) -> Option<Self> {
        let it = function.source(condition)?;
        let (Op::ICmp(predicate), &[left, right]) = (it.op, &it.operands[..]) else { return None };
        Some(Self { predicate: if value { predicate } else { predicate.negated() }, left, right })
    }

    /// Both ways of writing it.
    pub fn forms(self) -> [Self; 2] {
        [self, Self { predicate: self.predicate.swapped(), left: self.right, right: self.left }]
    }

    /// Whether it bounds its left from above, and what takes its right to the last value that passes.
    pub fn limit(self) -> Option<(bool, i32)> {
        let limits = [(Ult, (true, -1)), (Ule, (true, 0)), (Ugt, (false, 1)), (Uge, (false, 0))];
        Some(limits.iter().find(|it| it.0 == self.predicate.unsigned())?.1)
    }
}
