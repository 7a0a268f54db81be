//! Logic, shifts and bit fields.

use ptx::Operand;
use ptx::Type::{B16, B32, B64, Pred, S16, S32, S64, U16, U32, U64};

use super::integer::{Int, sized};
use super::{Decoder, Result};
use crate::code::{Alu, Rule};

/// `and`, `or` or `xor`.
pub(super) fn bitwise(opcode: &str, wide: bool) -> Alu {
    match opcode {
        "and" => sized!(wide, u32, u64, binary, |a, b| a & b).with(Rule::And),
        "or" => sized!(wide, u32, u64, binary, |a, b| a | b).with(Rule::Disjoint),
        _ => sized!(wide, u32, u64, binary, |a, b| a ^ b).with(Rule::Disjoint),
    }
}

/// The lowest `count` bits.
fn low(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}

fn extract(int: Int, [a, start, len, _]: [u64; 4]) -> u64 {
    let (start, len) = ((start & 0xFF) as u32, (len & 0xFF) as u32);
    let field = (int.value(a) >> start.min(64)) as u64;
    if len == 0 { 0 } else { int.wrap(Int { bits: len.min(int.bits), ..int }.value(field)) }
}

/// The byte that one of `prmt`'s named modes picks for position `i`.
type Permutation = fn(u64, u64) -> u64;

const PERMUTATIONS: [(&str, Permutation); 6] = [
    ("f4e", |selector, i| selector + i),
    ("b4e", |selector, i| (selector + 8 - i) % 8),
    ("rc8", |selector, _| selector),
    ("ecl", |selector, i| selector.max(i)),
    ("ecr", |selector, i| selector.min(i)),
    ("rc16", |selector, i| selector % 2 * 2 + i % 2),
];

fn permute(a: u32, b: u32, selectors: u32) -> u32 {
    let byte = |i: u32| {
        let selector = selectors >> (4 * i);
        let byte = (if selector & 4 == 0 { a } else { b }) >> (8 * (selector & 3)) & 0xFF;
        (if selector & 8 == 0 { byte } else { (byte >> 7) * 0xFF }) << (8 * i)
    };
    byte(0) | byte(1) | byte(2) | byte(3)
}

/// The position of the `offset`th set bit, counting from `base` in the offset's direction.
fn nth_set([mask, base, offset, _]: [u64; 4]) -> u64 {
    let (offset, is_set) = (offset as i32, |bit: &u64| *bit < 32 && mask >> bit & 1 == 1);
    let skip = (offset.unsigned_abs() as usize).saturating_sub(1);
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skip),
        _ => (0..=base.min(31)).rev().filter(is_set).nth(skip),
    };
    found.unwrap_or(u64::MAX)
}

impl Decoder<'_> {
    pub(super) fn logic(&mut self, opcode: &str) -> Result {
        let ty = self.ty(&[Pred, B16, B32, B64][usize::from(opcode == "cnot")..])?;
        match opcode {
            "cnot" => self.simple(Alu::scalar(|[a, ..]| u64::from(a == 0)), ty, &[ty]),
            "not" => {
                let (result, inputs) = self.signature(ty, &[ty])?;
                let ones = self.constant(u64::MAX, ty);
                let rule = if ty.size() >= 4 { Rule::Not } else { Rule::Opaque };
                self.alu(bitwise("xor", ty == B64).with(rule), result, &[inputs[0], ones]);
                Ok(())
            }
            "or" if ty == Pred => {
                self.simple(bitwise("or", false).with(Rule::Either), ty, &[ty; 2])
            }
            _ => self.simple(bitwise(opcode, ty == B64), ty, &[ty; 2]),
        }
    }

    pub(super) fn shift(&mut self, opcode: &str) -> Result {
        let types = [B16, B32, B64, U16, U32, U64, S16, S32, S64];
        let left = opcode == "shl";
        let ty = self.ty(if left { &types[..3] } else { &types })?;
        let int = Int::of(ty);
        let alu = match (left, int.bits, int.signed) {
            (true, 16, _) => Alu::binary(|a: u32, n: u32| a.unbounded_shl(n) & 0xFFFF),
            (true, 32, _) => Alu::binary(u32::unbounded_shl),
            (true, ..) => Alu::binary(u64::unbounded_shl),
            (false, 16, true) => Alu::scalar(move |[a, n, ..]| int.wrap(int.value(a) >> n.min(16))),
            (false, 32, true) => Alu::binary(|a: i32, n: u32| a >> n.min(31)),
            (false, _, true) => Alu::binary(|a: i64, n: u32| a >> n.min(63)),
            (false, 64, false) => Alu::binary(u64::unbounded_shr),
            (false, ..) => Alu::binary(u32::unbounded_shr),
        };
        let rule = if left { Rule::Shl } else { Rule::Shr { signed: int.signed } };
        self.simple(alu.with(if int.bits > 16 { rule } else { Rule::Extract }), ty, &[ty, U32])
    }

    pub(super) fn bit_field(&mut self, opcode: &str) -> Result {
        let is_typed = matches!(opcode, "bfind" | "bfe");
        let ty = self.ty(if is_typed { &[U32, U64, S32, S64] } else { &[B32, B64] })?;
        let (int, as_shift) = (Int::of(ty), opcode == "bfind" && self.take("shiftamt"));
        let unused = 64 - int.bits;
        let alu = match opcode {
            "popc" => Alu::scalar(|[a, ..]| a.count_ones().into()),
            "clz" => Alu::scalar(move |[a, ..]| (a.leading_zeros() - unused).into()),
            "brev" => Alu::scalar(move |[a, ..]| a.reverse_bits() >> unused),
            "bfind" => Alu::scalar(move |[a, ..]| {
                let top = int.value(a).max(!int.value(a)).checked_ilog2();
                top.map_or(u32::MAX, |top| if as_shift { int.bits - 1 - top } else { top }).into()
            }),
            "bfe" if ty == U32 => Alu::ternary(|a: u32, start: u32, len: u32| {
                a.unbounded_shr(start & 0xFF) & !u32::MAX.unbounded_shl(len & 0xFF)
            }),
            "bfe" => Alu::scalar(move |inputs| extract(int, inputs)),
            _ => Alu::scalar(|[a, b, start, len]| {
                let place = |bits: u64| bits.unbounded_shl(start as u32 & 0xFF);
                let mask = place(low(len & 0xFF));
                b & !mask | place(a) & mask
            }),
        };
        let is_no_byte = |operand: &Operand| matches!(operand, Operand::Int(..0 | 256..));
        match opcode {
            "bfe" | "bfi" if self.instruction.operands.iter().rev().take(2).any(is_no_byte) => {
                Err(self.malformed("a field's start and length must be from 0 to 255"))
            }
            "bfe" => self.simple(alu.with(Rule::Extract), ty, &[ty, U32, U32]),
            "bfi" => self.simple(alu, ty, &[ty, ty, U32, U32]),
            _ => self.simple(alu, if opcode == "brev" { ty } else { U32 }, &[ty]),
        }
    }

    /// The operations that exist for 32 bits only.
    pub(super) fn bit_word(&mut self, opcode: &str) -> Result {
        let ty = self.ty(if opcode == "szext" { &[U32, S32] } else { &[B32] })?;
        let has_mode = matches!(opcode, "shf" | "bmsk" | "szext");
        let clamps = has_mode && self.require(&[("clamp", true), ("wrap", false)])?;
        let limit = move |n: u32| if clamps { n.min(32) } else { n % 32 };
        let int = Int::of(ty);
        let alu = match opcode {
            "shf" => {
                let left = self.require(&[("l", true), ("r", false)])?;
                Alu::ternary(move |a: u32, b: u32, n: u32| {
                    let right = if left { 32 - limit(n) } else { limit(n) };
                    a.unbounded_shr(right) | b.unbounded_shl(32 - right)
                })
            }
            "prmt" if let Some(mode) = self.pick(&PERMUTATIONS) => {
                Alu::scalar(move |[a, b, c, _]| {
                    let selectors: u64 = (0..4).map(|i| mode(c & 3, i) << (4 * i)).sum();
                    permute(a as u32, b as u32, selectors as u32).into()
                })
            }
            "prmt" => Alu::ternary(permute).with(Rule::Extract),
            "fns" => Alu::scalar(nth_set),
            "bmsk" => Alu::scalar(move |[a, n, ..]| low(limit(n as u32).into()) << limit(a as u32)),
            "szext" => {
                Alu::scalar(move |[a, n, ..]| extract(int, [a, 0, limit(n as u32).into(), 0]))
            }
            _ => return self.lookup(),
        };
        match opcode {
            "bmsk" => self.simple(alu, U32, &[U32; 2]),
            "szext" => self.simple(alu, ty, &[ty, U32]),
            _ => self.simple(alu, ty, &[B32, B32, if opcode == "shf" { U32 } else { B32 }]),
        }
    }

    /// `lop3`.
    fn lookup(&mut self) -> Result {
        if self.take("and") || self.take("or") {
            return Err(self.unsupported("a predicate result here is"));
        }
        let Some(&Operand::Int(table)) = self.instruction.operands.last() else {
            return Err(self.malformed("its last operand must be a constant"));
        };
        let alu = Alu::scalar(move |[a, b, c, _]| {
            let pick = |value: u64, wanted: i64| if wanted == 0 { !value } else { value };
            let rows = (0..8).filter(|row| table >> row & 1 == 1);
            rows.fold(0, |all, row| all | pick(a, row & 4) & pick(b, row & 2) & pick(c, row & 1))
        });
        self.simple(alu, B32, &[B32; 4])
    }
}
