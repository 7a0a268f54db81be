//! Comparison and selection.

use ptx::Type::{self, B16, B32, B64, Bf16, Bf16x2, F16, F16x2, F32, F64, Pred};
use ptx::Type::{S16, S32, S64, U16, U32, U64};

use super::bits::bitwise;
use super::float::{self, Float};
use super::integer::{Int, sized};
use super::{Decoder, Result};
use crate::code::{Alu, Orderings, Rule, Slot};
use crate::soft::Rounding;

const TYPES: [Type; 15] =
    [B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64, F16, F16x2, Bf16, Bf16x2];
const SELECTABLE: &[Type] = TYPES.split_at(11).0;

const LT: u32 = Orderings::LESS;
const EQ: u32 = Orderings::EQUAL;
const GT: u32 = Orderings::GREATER;
const NAN: u32 = Orderings::UNORDERED;

const ORDERED: [(&str, u32); 6] =
    [("eq", EQ), ("ne", LT | GT), ("lt", LT), ("le", LT | EQ), ("gt", GT), ("ge", GT | EQ)];
const UNSIGNED: [(&str, u32); 4] = [("lo", LT), ("ls", LT | EQ), ("hi", GT), ("hs", GT | EQ)];
const UNORDERED: [(&str, u32); 8] = [
    ("equ", NAN | EQ),
    ("neu", NAN | LT | GT),
    ("ltu", NAN | LT),
    ("leu", NAN | LT | EQ),
    ("gtu", NAN | GT),
    ("geu", NAN | GT | EQ),
    ("num", LT | EQ | GT),
    ("nan", NAN),
];

/// Compares two values of `ty`; of a pair, the halves that start at bit `shift`.
fn comparison(ty: Type, accept: Orderings, flushes: bool, shift: u32) -> Alu {
    let (int, wide) = (Int::of(ty), ty.size() == 8);
    let rule = Rule::Compare { accept, signed: int.signed };
    match ty {
        B16 | B32 | B64 | U16 | U32 | U64 => {
            sized!(wide, u32, u64, binary, |a, b| accept.test(a, b)).with(rule)
        }
        S32 | S64 => sized!(wide, i32, i64, binary, |a, b| accept.test(a, b)).with(rule),
        S16 => Alu::scalar(move |[a, b, ..]| accept.test(a as i16, b as i16).into()),
        F32 | F64 if !flushes => sized!(wide, f32, f64, binary, |a, b| accept.test(a, b)),
        _ => {
            let float = Float::new(ty, flushes);
            let read = move |bits: u64| float.read(bits >> shift);
            Alu::scalar(move |[a, b, ..]| accept.test(read(a), read(b)).into())
        }
    }
}

fn select(wide: bool) -> Alu {
    let alu = match wide {
        true => Alu::ternary(|a: u64, b: u64, first: u32| if first != 0 { a } else { b }),
        false => Alu::ternary(|a: u32, b: u32, first: u32| if first != 0 { a } else { b }),
    };
    alu.with(Rule::Select)
}

impl Decoder<'_> {
    /// `setp` and `set`.
    pub(super) fn compare(&mut self, opcode: &str) -> Result {
        let result_ty = if opcode == "set" { self.ty(&TYPES)? } else { Pred };
        let ty = self.ty(&TYPES)?;
        let fits = match (result_ty, ty) {
            (Pred | U32 | S32, _) | (U16 | S16, F16 | Bf16) => true,
            (F16 | Bf16, F16) | (Bf16, Bf16) | (F16x2, F16x2) | (Bf16x2, Bf16x2) => true,
            (F16 | Bf16 | F32, _) => SELECTABLE.contains(&ty),
            _ => false,
        };
        if !fits {
            return Err(self.malformed("its types do not go together"));
        }
        let is_float = float::format(ty).is_some();
        let special = match ty {
            U16 | U32 | U64 => self.pick(&UNSIGNED),
            _ if is_float => self.pick(&UNORDERED),
            _ => None,
        };
        let plain = &ORDERED[..if matches!(ty, B16 | B32 | B64) { 2 } else { 6 }];
        let accept = special.map_or_else(|| self.require(plain), Ok)?;
        let flushes = is_float && self.take("ftz");
        let logic = self.pick(&[("and", "and"), ("or", "or"), ("xor", "xor")]);
        let (first, inputs) = self.inputs(&[ty, ty, Pred][..2 + usize::from(logic.is_some())])?;
        let (result, second) = self.result_pair(first, result_ty)?;

        // The second result is for the upper half of a pair, or else for the opposite test.
        let is_pair = float::is_pair(ty);
        let mut tests = vec![comparison(ty, Orderings(accept), flushes, 0)];
        if is_pair {
            tests.push(comparison(ty, Orderings(accept), flushes, 16));
        } else if second != Slot::NONE {
            tests.push(comparison(ty, Orderings(accept ^ 15), flushes, 0));
        } else if result_ty == Pred && logic.is_none() {
            self.alu(tests.remove(0), result, &inputs);
            return Ok(());
        }
        let mut answers = Vec::new();
        for test in tests {
            let answer = self.compute(test, Pred, &inputs[..2]);
            answers.push(match logic {
                Some(logic) => self.compute(bitwise(logic, false), Pred, &[answer, inputs[2]]),
                None => answer,
            });
        }
        if result_ty == Pred {
            for (result, answer) in [result, second].into_iter().zip(answers) {
                if result != Slot::NONE {
                    self.copy(result, answer);
                }
            }
            return Ok(());
        }
        let ones = if is_pair { 0xFFFF } else { Int::of(result_ty).mask() };
        let yes =
            float::format(result_ty).map_or(ones, |format| format.round(1.0, Rounding::Nearest));
        let upper = if is_pair { yes << 16 } else { 0 };
        self.alu(Alu::scalar(move |[a, b, ..]| (a * yes) | (b * upper)), result, &answers);
        Ok(())
    }

    /// `selp` and `slct`.
    pub(super) fn select(&mut self, opcode: &str) -> Result {
        let ty = self.ty(SELECTABLE)?;
        let condition = if opcode == "slct" { self.ty(&[S32, F32])? } else { Pred };
        let (result, mut inputs) = self.signature(ty, &[ty, ty, condition])?;
        if condition != Pred {
            let flushes = condition == F32 && self.take("ftz");
            let test = comparison(condition, Orderings(GT | EQ), flushes, 0);
            inputs[2] = self.compute(test, Pred, &[inputs[2], super::ZERO]);
        }
        self.alu(select(ty.size() == 8), result, &inputs);
        Ok(())
    }
}
