//! Proves facts about a loop by adding code before it, and gathers the conditions that they need.
//!
//! Every value that is reasoned about is kept within 32 signed bits, by conditions that are tested
//! with the rest. So the loop's own arithmetic does not wrap, and this code's, which is all in 64
//! bits, cannot overflow. It runs whether or not the conditions hold, so it must be safe for any values.

mod ranges;
mod trips;

use std::collections::HashMap;

use super::loops::Loop;
use crate::compile::ir::*;
use ranges::Range;
pub use trips::Trips;

pub struct Prover<'a, 'f> {
    looped: &'a Loop<'a>,
    code: &'a mut Editor<'f>,
    /// What must be true for all that has been proved.
    conditions: Vec<Value>,
    /// The values of the loop that have been shown to fit.
    pub ranges: HashMap<Value, Range>,
    trips: Option<Trips>,
}

/// An `i64` constant.
fn number(value: impl Into<i128>) -> Value {
    Type::I64.int(value)
}

impl<'a, 'f> Prover<'a, 'f> {
    pub fn new(looped: &'a Loop<'a>, code: &'a mut Editor<'f>) -> Self {
        code.at(looped.function.end(looped.preheader)).location = None;
        Self { looped, code, conditions: Vec::new(), ranges: HashMap::new(), trips: None }
    }

    /// The one condition under which all that has been proved is so.
    pub fn conclusion(&mut self) -> Value {
        self.conditions.drain(..).fold(Value::TRUE, |all, one| self.code.binary(Op::And, all, one))
    }

    /// Tries `step`, and leaves no trace if it fails.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = (self.code.mark(), self.conditions.len(), self.ranges.clone(), self.trips);
        step(self).or_else(|| {
            self.code.undo(before.0);
            self.conditions.truncate(before.1);
            (_, _, self.ranges, self.trips) = before;
            None
        })
    }

    /// The low half of an `i64`.
    pub fn narrowed(&mut self, value: Value) -> Value {
        self.code.op(Op::Trunc, Type::I32, &[value])
    }

    /// An operation on `i64`s. Sums of constants stay constants, so that a step's sign is known.
    fn op(&mut self, op: Op, a: Value, b: Value) -> Value {
        match (op, a.int(), b.int()) {
            (Op::Add, Some(a), Some(b)) => number((a + b) as i64),
            (Op::Sub, Some(a), Some(b)) => number((a - b) as i64),
            _ => self.code.binary(op, a, b),
        }
    }

    fn require(&mut self, predicate: Predicate, a: Value, b: Value) {
        self.conditions.push(self.code.compare(predicate, a, b));
    }

    fn require_natural(&mut self, value: Value) {
        self.require(Predicate::Sge, value, number(0));
    }

    /// A range that must fit.
    fn fitting(&mut self, least: Value, most: Value) -> Range {
        self.require(Predicate::Sge, least, number(i32::MIN));
        self.require(Predicate::Sle, most, number(i32::MAX));
        (least, most)
    }

    /// A value that must fit.
    fn fit(&mut self, value: Value) -> Value {
        self.fitting(value, value).1
    }

    /// An invariant as an `i64`. The loop may never have used it, so it could be poison.
    fn widened(&mut self, value: Value, extension: Op) -> Option<Value> {
        let conversion = match (value.ty(), value.int()) {
            (Type::I32 | Type::I64, Some(it)) if extension == Op::SExt => return Some(number(it)),
            (Type::I64, _) => return Some(self.code.freeze(value)),
            (Type::I32, _) => extension,
            (Type::Pointer(0), _) => Op::PtrToInt,
            _ => return None,
        };
        let frozen = self.code.freeze(value);
        Some(self.code.op(conversion, Type::I64, &[frozen]))
    }

    /// An invariant that must fit.
    fn point(&mut self, value: Value) -> Option<Value> {
        self.widened(value, Op::SExt).map(|value| self.fit(value))
    }
}
