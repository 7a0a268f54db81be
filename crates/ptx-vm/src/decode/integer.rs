//! Integer arithmetic.

use ptx::Type::{self, S16, S32, S64, U16, U32, U64};

use super::{Decoder, ONLY_B32, Result, ZERO};
use crate::code::{Alu, Orderings, Rule};

pub(super) const INTEGERS: [Type; 6] = [U16, U32, U64, S16, S32, S64];

/// An integer type, for operations that work on all sizes alike.
#[derive(Clone, Copy)]
pub(super) struct Int {
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    pub(super) fn of(ty: Type) -> Int {
        Int { bits: ty.size() as u32 * 8, signed: matches!(ty, Type::S8 | S16 | S32 | S64) }
    }

    pub(super) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The number that the low bits stand for.
    pub(super) fn value(self, bits: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.signed {
            ((bits << unused) as i64 >> unused).into()
        } else {
            (bits & self.mask()).into()
        }
    }

    pub(super) fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    pub(super) fn clamp(self, value: i128) -> i128 {
        let max = i128::from(self.mask() >> u32::from(self.signed));
        value.clamp(if self.signed { -max - 1 } else { 0 }, max)
    }

    /// An operation on the numbers that three inputs stand for, whose result wraps.
    fn alu(self, f: fn(i128, i128, i128) -> i128) -> Alu {
        Alu::scalar(move |[a, b, c, _]| self.wrap(f(self.value(a), self.value(b), self.value(c))))
    }
}

/// Makes a vectorised op for the 32- or the 64-bit type of a pair, whichever `$wide` says.
macro_rules! sized {
    ($wide:expr, $narrow_ty:ty, $wide_ty:ty, $make:ident, |$($input:ident),*| $body:expr) => {
        if $wide {
            Alu::$make(move |$($input: $wide_ty),*| $body)
        } else {
            Alu::$make(move |$($input: $narrow_ty),*| $body)
        }
    };
}
pub(super) use sized;

pub(super) fn add(wide: bool) -> Alu {
    sized!(wide, u32, u64, binary, |a, b| a.wrapping_add(b)).with(Rule::Add)
}

fn sub(wide: bool) -> Alu {
    sized!(wide, u32, u64, binary, |a, b| a.wrapping_sub(b)).with(Rule::Sub)
}

/// The vectorised form of a two-input operation on 32 or 64 bits.
fn vector(opcode: &str, Int { bits, signed }: Int) -> Alu {
    let wide = bits == 64;
    let choose = |accept| Rule::Choose { accept: Orderings(accept | Orderings::EQUAL), signed };
    let (least, greatest) = (choose(Orderings::LESS), choose(Orderings::GREATER));
    // What dividing by zero gives is unspecified, but it is no fault.
    match (opcode, signed) {
        ("add", _) => add(wide),
        ("sub", _) => sub(wide),
        ("min", false) => sized!(wide, u32, u64, binary, |a, b| a.min(b)).with(least),
        ("min", true) => sized!(wide, i32, i64, binary, |a, b| a.min(b)).with(least),
        ("max", false) => sized!(wide, u32, u64, binary, |a, b| a.max(b)).with(greatest),
        ("max", true) => sized!(wide, i32, i64, binary, |a, b| a.max(b)).with(greatest),
        ("div", false) if !wide => Alu::binary(|a: u32, b: u32| a.checked_div(b).unwrap_or(!0)),
        ("rem", false) if !wide => Alu::binary(|a: u32, b: u32| a.checked_rem(b).unwrap_or(a)),
        ("div", false) => Alu::scalar(|[a, b, ..]| a.checked_div(b).unwrap_or(!0)),
        ("rem", false) => Alu::scalar(|[a, b, ..]| a.checked_rem(b).unwrap_or(a)),
        _ => scalar(opcode, Int { bits, signed }),
    }
}

fn scalar(opcode: &str, int: Int) -> Alu {
    int.alu(match opcode {
        "add" => |a, b, _| a + b,
        "sub" => |a, b, _| a - b,
        "min" => |a, b, _| a.min(b),
        "max" => |a, b, _| a.max(b),
        "div" => |a, b, _| if b == 0 { -1 } else { (a as i64).wrapping_div(b as i64).into() },
        _ => |a, b, _| if b == 0 { a } else { (a as i64).wrapping_rem(b as i64).into() },
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Low,
    High,
    Wide,
}

const HALVES: [(&str, Half); 3] = [("lo", Half::Low), ("hi", Half::High), ("wide", Half::Wide)];

impl Decoder<'_> {
    pub(super) fn integer(&mut self, opcode: &str) -> Result {
        let is_unary = matches!(opcode, "abs" | "neg");
        let ty = self.ty(if is_unary { &[S16, S32, S64] } else { &INTEGERS })?;
        let int = Int::of(ty);
        let alu = match opcode {
            "neg" if int.bits > 16 => {
                let (result, inputs) = self.signature(ty, &[ty])?;
                let zero = self.constant(0, ty);
                self.alu(sub(int.bits == 64), result, &[zero, inputs[0]]);
                return Ok(());
            }
            "neg" => return self.simple(int.alu(|a, _, _| -a), ty, &[ty]),
            "abs" if ty == S32 => return self.simple(Alu::unary(i32::wrapping_abs), ty, &[ty]),
            "abs" => return self.simple(int.alu(|a, _, _| a.abs()), ty, &[ty]),
            "sad" => return self.simple(int.alu(|a, b, c| (a - b).abs() + c), ty, &[ty; 3]),
            "add" if ty == S32 && self.take("sat") => int.alu(|a, b, _| Int::of(S32).clamp(a + b)),
            "sub" if ty == S32 && self.take("sat") => int.alu(|a, b, _| Int::of(S32).clamp(a - b)),
            "min" if ty == S32 && self.take("relu") => int.alu(|a, b, _| a.min(b).max(0)),
            "max" if ty == S32 && self.take("relu") => int.alu(|a, b, _| a.max(b).max(0)),
            _ if int.bits == 16 => scalar(opcode, int),
            _ => vector(opcode, int),
        };
        self.simple(alu, ty, &[ty; 2])
    }

    /// An operation on each half of a 32-bit register.
    pub(super) fn integer_pair(&mut self, opcode: &str, half: Type) -> Result {
        let rectifies = half == S16 && opcode != "add" && self.take("relu");
        let one = scalar(opcode, Int::of(half));
        let alu = Alu::scalar(move |[a, b, ..]| {
            let at = |shift: u32| match one.one([a >> shift & 0xFFFF, b >> shift & 0xFFFF, 0, 0]) {
                0x8000.. if rectifies => 0,
                bits => bits << shift,
            };
            at(0) | at(16)
        });
        self.simple(alu, ONLY_B32, &[ONLY_B32; 2])
    }

    pub(super) fn multiply(&mut self, opcode: &str) -> Result {
        let (adds, is_24) = (opcode.starts_with("mad"), opcode.ends_with("24"));
        let ty = self.ty(if is_24 { &[U32, S32] } else { &INTEGERS })?;
        let half = self.require(&HALVES[..if is_24 || ty.size() == 8 { 2 } else { 3 }])?;
        let saturates = adds && half == Half::High && ty == S32 && self.take("sat");
        let result_ty = match (half, ty) {
            (Half::Wide, U16) => U32,
            (Half::Wide, S16) => S32,
            (Half::Wide, U32) => U64,
            (Half::Wide, S32) => S64,
            _ => ty,
        };
        let (int, out, wide) = (Int::of(ty), Int::of(result_ty), ty.size() == 8);
        let widening = Rule::MadWide { signed: int.signed };
        let alu = match (half, ty) {
            (Half::Low, U32 | S32 | U64 | S64) if !is_24 => {
                sized!(wide, u32, u64, ternary, |a, b, c| a.wrapping_mul(b).wrapping_add(c))
                    .with(Rule::Mad)
            }
            (Half::Wide, U32) => {
                Alu::ternary(|a: u32, b: u32, c: u64| c.wrapping_add(u64::from(a) * u64::from(b)))
                    .with(widening)
            }
            (Half::Wide, S32) => {
                Alu::ternary(|a: i32, b: i32, c: i64| c.wrapping_add(i64::from(a) * i64::from(b)))
                    .with(widening)
            }
            (Half::High, U32) if !is_24 => Alu::ternary(|a: u32, b: u32, c: u32| {
                c.wrapping_add(((u64::from(a) * u64::from(b)) >> 32) as u32)
            }),
            _ => {
                let factor = Int { bits: if is_24 { 24 } else { int.bits }, ..int };
                let high = if is_24 { 16 } else { int.bits };
                let shift = if half == Half::High { high } else { 0 };
                Alu::scalar(move |[a, b, c, _]| {
                    let sum = (factor.value(a).wrapping_mul(factor.value(b)) >> shift)
                        .wrapping_add(out.value(c));
                    out.wrap(if saturates { out.clamp(sum) } else { sum })
                })
            }
        };
        let (result, mut inputs) =
            self.signature(result_ty, &[ty, ty, result_ty][..2 + usize::from(adds)])?;
        inputs.resize(3, self.constant(0, result_ty));
        self.alu(alu, result, &inputs);
        Ok(())
    }

    /// `add.cc`, `addc` and their kin.
    pub(super) fn with_carry(&mut self, opcode: &str) -> Result {
        let ty = self.ty(&[U32, S32, U64, S64])?;
        let (int, sets) = (Int::of(ty), self.take("cc"));
        let (multiplies, subtracts) = (opcode.starts_with("mad"), opcode.starts_with("sub"));
        let high = multiplies && self.require(&HALVES[..2])? == Half::High;
        let (result, mut inputs) = self.signature(ty, &[ty; 3][..2 + usize::from(multiplies)])?;
        inputs.resize(3, ZERO);
        // A subtraction adds the complement, so its flag is set when it does not borrow. nvcc's
        // 128-bit division reads that flag with `addc`.
        let first = self.constant(subtracts.into(), Type::Pred);
        inputs.push(if opcode.ends_with('c') { self.carry } else { first });
        let total = move |[a, b, c, carry]: [u64; 4]| -> i128 {
            let (left, right) = if multiplies {
                let product = int.value(a).wrapping_mul(int.value(b));
                (int.wrap(if high { product >> int.bits } else { product }), c)
            } else {
                (a, b)
            };
            let right = if subtracts { !right & int.mask() } else { right };
            i128::from(left) + i128::from(right) + i128::from(carry)
        };
        let carry = Alu::scalar(move |inputs| u64::from(total(inputs) >> int.bits != 0));
        let carry = sets.then(|| self.compute(carry, Type::Pred, &inputs));
        self.alu(Alu::scalar(move |inputs| int.wrap(total(inputs))), result, &inputs);
        if let Some(carry) = carry {
            self.copy(self.carry, carry);
        }
        Ok(())
    }

    pub(super) fn dot_product(&mut self, opcode: &str) -> Result {
        let (left, right) = (self.ty(&[U32, S32])?, self.ty(&[U32, S32])?);
        let count = if opcode == "dp4a" { 4 } else { 2 };
        let skip = if count == 2 && self.require(&HALVES[..2])? == Half::High { 16 } else { 0 };
        let (x, y) = (Int { bits: 32 / count, ..Int::of(left) }, Int { bits: 8, ..Int::of(right) });
        let alu = Alu::scalar(move |[a, b, c, _]| {
            let term = |i| x.value(a >> (i * x.bits)) * y.value(b >> (skip + i * 8));
            c.wrapping_add((0..count).map(term).sum::<i128>() as u64)
        });
        self.simple(alu, U32, &[U32; 3])
    }
}
