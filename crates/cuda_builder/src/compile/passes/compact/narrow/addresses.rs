//! Writes out each [`Address`].

use super::super::offsets::{Address, Start, Term};
use super::Narrow;
use crate::compile::analysis::Loop;
use crate::compile::ir::*;

const BY_BYTES: Op = Op::GetElementPtr(Type::Int(8));
/// The assembly that gives the bytes of an offset.
pub const WIDE_PRODUCT: &str = "mul.wide.s32 $0, $1, $2;";

impl Narrow<'_, '_, '_> {
    pub(super) fn address(&mut self, it: &Instruction) {
        let Some(address) = Address::of(it, self.flow, self.bounds) else { return };
        let Address { start, offset, constants, is_global } = address;
        let (op, looped) = (start.op, self.bounds.loop_of(self.flow.block_of[it.id]));
        let mut pointer = match looped.filter(|_| !start.step.is_empty()) {
            Some(looped) => self.stepped(looped, start),
            // LLVM would work the bytes out before the loop, and then take two instructions to add them.
            // The assembly hides a tile's alignment, though, without which its loads are not joined.
            None if is_global
                && let Some(looped) = looped
                    .filter(|it| !it.is_invariant(start.base) && !start.offset.is_empty()) =>
            {
                let bytes = self.at(looped.function.end(looped.preheader)).bytes(op, &start.offset);
                self.code.at(it).op(BY_BYTES, it.ty, &[start.base, bytes])
            }
            None => self.at(it).moved(start.base, op, &start.offset),
        };
        pointer = self.at(it).moved(pointer, op, &offset);
        for (op, by) in constants.into_iter().filter(|it| it.1.int() != Some(0)) {
            pointer = self.code.op(op, it.ty, &[pointer, by]);
        }
        self.code.replace(it.id, pointer);
    }

    pub(super) fn at(&mut self, it: &Instruction) -> &mut Self {
        self.code.at(it);
        self
    }

    fn sum(&mut self, terms: &[Term]) -> Option<Value> {
        let mut total = None;
        for Term { times, factors } in terms {
            let mut factors = Vec::from_iter(factors.iter().map(|&it| self.half(it)));
            factors.push(Type::I32.int(*times));
            let mut exactly = |op, a, b| self.code.flagged(op, &[Flag::Nsw], &[a, b]);
            let term = factors.into_iter().reduce(|a, b| exactly(Op::Mul, a, b));
            total = total.into_iter().chain(term).reduce(|a, b| exactly(Op::Add, a, b));
        }
        total
    }

    fn moved(&mut self, pointer: Value, op: Op, by: &[Term]) -> Value {
        let by = self.sum(by).map(|it| self.code.op(Op::SExt, Type::I64, &[it]));
        by.map_or(pointer, |by| self.code.op(op, pointer.ty(), &[pointer, by]))
    }

    /// The bytes by which `op` moves a pointer for a sum.
    fn bytes(&mut self, op: Op, sum: &[Term]) -> Value {
        let (count, size) =
            (self.sum(sum).unwrap_or(Type::I32.int(0)), self.code.bytes(op, Type::I64.int(1)));
        if sum.iter().all(|it| it.factors.is_empty()) {
            let count = self.code.op(Op::SExt, Type::I64, &[count]);
            return self.code.binary(Op::Mul, count, size);
        }
        // ptxas makes one instruction of this and the sum, but `llc` writes it only within a block.
        let size = self.code.op(Op::Trunc, Type::I32, &[size]);
        self.code.assembly(WIDE_PRODUCT, "=l,r,r", Type::I64, &[count, size])
    }

    /// A pointer that each iteration moves on.
    fn stepped(&mut self, looped: &Loop, start: Start) -> Value {
        if let Some(known) = self.pointers.iter().find(|it| it.0 == looped.header && it.1 == start)
        {
            return known.2;
        }
        let Loop { function, preheader, header, latch, .. } = *looped;
        let first = self.at(function.end(preheader)).moved(start.base, start.op, &start.offset);
        let step = self.bytes(start.op, &start.step);
        function.block(header).take(1).for_each(|it| _ = self.at(it));
        let phi = self.code.phi(&[(first, preheader), (first, latch)]).clone();
        let next = self.code.at(function.end(latch)).op(BY_BYTES, first.ty(), &[phi.value(), step]);
        self.code.change(phi.id).operands[1] = next;
        self.pointers.push((header, start, phi.value()));
        phi.value()
    }
}
