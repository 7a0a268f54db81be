//! Barriers, fences, and the operations that a warp does together.

use ptx::Operand;
use ptx::Type::{B32, B64, Pred, S32, U32};

use super::memory::SCOPES;
use super::{Decoder, Result, ZERO};
use crate::code::{Alu, Barrier, Collective, Kind, Reduction, Shuffle, Slot, Special};

impl Decoder<'_> {
    pub(super) fn barrier(&mut self, opcode: &str) -> Result {
        if self.take("cluster") {
            return Err(self.unsupported("clusters are"));
        } else if opcode == "bar" && self.take("warp") {
            self.one_of(&["sync"])?;
            let [members] = self.operands()?;
            let members = self.input(members, U32)?;
            self.emit(Kind::Warp(Collective::Sync), &[], &[members]);
            return Ok(());
        }
        self.take("cta");
        let aligned = opcode == "bar" || self.take("aligned") || self.target() < 70;
        let modes = [("sync", (true, false)), ("arrive", (false, false)), ("red", (true, true))];
        let (waits, reduces) = self.require(&modes)?;
        let (result, numbers, vote) = match self.instruction.operands.as_slice() {
            [result, numbers @ .., vote] if reduces => {
                (Some(result), numbers, self.input(vote, Pred)?)
            }
            _ if reduces => return Err(self.malformed("it needs a result and a predicate")),
            numbers => (None, numbers, ZERO),
        };
        if let [Operand::Int(number @ (..0 | 16..)), ..] = numbers {
            return Err(self.malformed(format_args!("there is no barrier {number}")));
        }
        if matches!(numbers, [_, Operand::Int(count)] if count % 32 != 0) {
            return Err(self.malformed("its thread count must be a multiple of 32"));
        }
        let (number, count) = match numbers {
            [number] if waits => (self.input(number, U32)?, None),
            [number, count] => (self.input(number, U32)?, Some(self.input(count, U32)?)),
            _ => return Err(self.malformed("it needs a barrier's number and a thread count")),
        };
        let barrier = Barrier { counted: count.is_some(), waits, aligned, reduces };
        self.emit(Kind::Barrier(barrier), &[], &[number, count.unwrap_or(ZERO), vote]);
        let Some(result) = result else { return Ok(()) };

        // The barrier leaves how many votes were true, and whether all were.
        let name = self.one_of(&["popc", "and", "or"])?;
        let ty = self.ty(&[if name == "popc" { U32 } else { Pred }])?;
        let result = self.result(result, ty)?;
        match name {
            "popc" => self.emit(Kind::Collect, &[result], &[]),
            "and" => self.emit(Kind::Collect, &[Slot::NONE, result], &[]),
            _ => self.collect_through(Alu::scalar(|[count, ..]| u64::from(count != 0)), result),
        }
        Ok(())
    }

    /// Sets `result` to `alu` of the value and the predicate that were left.
    fn collect_through(&mut self, alu: Alu, result: Slot) {
        let left = [self.temporary(U32), self.temporary(Pred)];
        self.emit(Kind::Collect, &left, &[]);
        self.alu(alu, result, &left);
    }

    pub(super) fn collective(&mut self, opcode: &str) -> Result {
        if opcode == "activemask" {
            self.ty(&[B32])?;
            let (result, _) = self.signature(B32, &[])?;
            self.emit(Kind::Special(Special::ActiveMask), &[result], &[]);
            return Ok(());
        } else if !self.take("sync") {
            return Err(self.unsupported("the form without `.sync`, which sm_70 dropped, is"));
        }
        let mut vote: Option<fn(bool, bool) -> bool> = None;
        let (collective, operands) = match opcode {
            "shfl" => {
                use Shuffle::{Butterfly, Down, Index, Up};
                let modes = [("up", Up), ("down", Down), ("bfly", Butterfly), ("idx", Index)];
                (Collective::Shuffle(self.require(&modes)?), vec![self.ty(&[B32])?; 3])
            }
            "vote" => {
                vote = self.require(&[
                    ("ballot", None::<fn(bool, bool) -> bool>),
                    ("all", Some(|any, agree| any && agree)),
                    ("any", Some(|any, _| any)),
                    ("uni", Some(|_, agree| agree)),
                ])?;
                self.ty(&[if vote.is_some() { Pred } else { B32 }])?;
                (Collective::Ballot, vec![Pred])
            }
            "match" => {
                let modes = [("any", Collective::MatchAny), ("all", Collective::MatchAll)];
                (self.require(&modes)?, vec![self.ty(&[B32, B64])?])
            }
            _ if self.take("f32") => return Err(self.unsupported("a reduction of floats is")),
            _ => {
                let ty = self.ty(&[U32, S32, B32])?;
                let signed = ty == S32;
                use Reduction::{Add, And, Max, Min, Or, Xor};
                let reduction = self.require(&match ty {
                    B32 => [("and", And), ("or", Or), ("xor", Xor)],
                    _ => [("add", Add), ("min", Min { signed }), ("max", Max { signed })],
                })?;
                (Collective::Reduce(reduction), vec![ty])
            }
        };
        let (result, mut inputs) = self.inputs(&[operands, vec![U32]].concat())?;
        inputs.rotate_right(1);
        self.emit(Kind::Warp(collective), &[], &inputs);
        if let Some(vote) = vote {
            let result = self.result(result, Pred)?;
            let alu = Alu::scalar(move |[bits, agree, ..]| vote(bits != 0, agree != 0).into());
            self.collect_through(alu, result);
        } else {
            let ty = if matches!(opcode, "match" | "redux") { U32 } else { B32 };
            let (value, predicate) = self.result_pair(result, ty)?;
            self.emit(Kind::Collect, &[value, predicate], &[]);
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, opcode: &str) -> Result {
        if self.take("proxy") {
            return Err(self.unsupported("a proxy fence is"));
        }
        if opcode == "fence" {
            self.ignore(&["sc", "acq_rel", "acquire", "release"]);
        }
        self.one_of(if opcode == "fence" { &SCOPES } else { &["cta", "gl", "sys"] })?;
        self.operands::<0>().map(|_| self.emit(Kind::Fence, &[], &[]))
    }

    /// `nanosleep`, and `pmevent`, which only a profiler sees.
    pub(super) fn pause(&mut self, opcode: &str) -> Result {
        let [amount] = self.operands()?;
        match (opcode, amount) {
            ("nanosleep", _) => _ = self.ty(&[U32])?,
            (_, Operand::Int(0..=0xFFFF)) if self.take("mask") => {}
            (_, Operand::Int(0..16)) => {}
            _ => return Err(self.malformed("there is no such event")),
        }
        self.input(amount, U32).map(|amount| self.emit(Kind::Pause, &[], &[amount]))
    }
}
