//! Moves and conversions.

use ptx::Operand;
use ptx::Type::{self, B8, B16, B32, B64, Bf16, Bf16x2, F16, F16x2, F32, F64, Pred};
use ptx::Type::{S8, S16, S32, S64, U8, U16, U32, U64};

use super::bits::bitwise;
use super::float::{self, Float, ROUNDINGS, canonical};
use super::integer::Int;
use super::modifiers::lists;
use super::{Decoder, ONLY_B32, Result};
use crate::code::{Alu, Rule, Slot};
use crate::soft::{Format, Rounding};

const MOVABLE: [Type; 12] = [Pred, B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
const CONVERTIBLE: [Type; 14] =
    [U8, U16, U32, U64, S8, S16, S32, S64, F16, Bf16, F32, F64, F16x2, Bf16x2];
const TO_INTEGER: [(&str, Rounding); 4] = [
    ("rni", Rounding::Nearest),
    ("rzi", Rounding::Zero),
    ("rmi", Rounding::Down),
    ("rpi", Rounding::Up),
];

/// The vectorised form of a common conversion that has no modifier but its rounding.
fn vector(to: Type, from: Type, mode: Rounding, whole: bool) -> Option<Alu> {
    Some(match (to, from, mode, whole) {
        (F32, S32, Rounding::Nearest, _) => Alu::unary(|a: i32| a as f32),
        (F32, U32, Rounding::Nearest, _) => Alu::unary(|a: u32| a as f32),
        (F64, S32, ..) => Alu::unary(|a: i32| f64::from(a)),
        (F64, F32, _, false) => Alu::unary(|a: f32| f64::from(a)),
        (F32, F64, Rounding::Nearest, false) => Alu::unary(|a: f64| canonical(a as f32)),
        (F32, F32, Rounding::Nearest, true) => Alu::unary(|a: f32| canonical(a.round_ties_even())),
        (S32, F32, Rounding::Nearest, _) => Alu::unary(|a: f32| a.round_ties_even() as i32),
        (S32, F32, Rounding::Zero, _) => Alu::unary(|a: f32| a as i32),
        _ => return None,
    })
}

impl<'a> Decoder<'a> {
    pub(super) fn mov(&mut self) -> Result {
        let ty = self.ty(&MOVABLE)?;
        let count = self.vector_size();
        match self.operands()? {
            [to, from] if count > 1 => {
                // Through temporaries, since the two vectors may share registers.
                let mut values = Vec::new();
                for element in self.elements(from, count)? {
                    let value = self.temporary(ty);
                    self.assign(value, element, ty)?;
                    values.push(value);
                }
                for (element, value) in self.elements(to, count)?.iter().zip(values) {
                    let result = self.result(element, ty)?;
                    self.copy(result, value);
                }
                Ok(())
            }
            [to, Operand::Vector(parts)] => self.pack(to, parts, ty),
            [Operand::Vector(parts), from] => self.unpack(parts, from, ty),
            [to, from] => {
                let result = self.result(to, ty)?;
                self.assign(result, from, ty)
            }
        }
    }

    /// Takes `.v2` or `.v4`.
    pub(super) fn vector_size(&mut self) -> usize {
        self.pick(&[("v2", 2), ("v4", 4)]).unwrap_or(1)
    }

    pub(super) fn elements(&self, operand: &'a Operand, count: usize) -> Result<&'a [Operand]> {
        let needs_braces = lists("mma wmma ldmatrix stmatrix", &self.instruction.opcode);
        match operand {
            Operand::Vector(elements) if elements.len() == count => Ok(elements),
            _ if count == 1 && !needs_braces => Ok(std::slice::from_ref(operand)),
            _ => Err(self.malformed(format_args!("it needs a vector of {count}"))),
        }
    }

    fn part_type(&self, whole: Type, count: usize) -> Result<Type> {
        match (whole, count) {
            (B16 | B32 | B64, 1) => Ok(whole),
            (B16, 2) | (B32, 4) => Ok(B8),
            (B32, 2) | (B64, 4) => Ok(B16),
            (B64, 2) => Ok(B32),
            _ => Err(self.malformed(format_args!("it cannot be made of {count} parts"))),
        }
    }

    fn pack(&mut self, to: &Operand, parts: &[Operand], ty: Type) -> Result {
        let part = self.part_type(ty, parts.len())?;
        let inputs = parts.iter().map(|operand| self.input(operand, part));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let bits = Int::of(part).bits;
        let alu = match (ty, part) {
            (B64, B32) => Alu::binary(|low: u32, high: u32| u64::from(high) << 32 | u64::from(low)),
            (B32, B16) => Alu::binary(|low: u32, high: u32| high << 16 | low),
            _ => Alu::scalar(move |parts| {
                parts.iter().rev().fold(0, |all: u64, part| all.unbounded_shl(bits) | part)
            }),
        };
        let result = self.result(to, ty)?;
        self.alu(alu, result, &inputs);
        Ok(())
    }

    fn unpack(&mut self, parts: &[Operand], from: &Operand, ty: Type) -> Result {
        let part = self.part_type(ty, parts.len())?;
        let (input, int) = (self.input(from, ty)?, Int::of(part));
        for (index, operand) in (0..).zip(parts) {
            let result = self.result(operand, part)?;
            let alu = match (ty, part, index) {
                (B64, B32, 0) => Alu::copy(result, input),
                (B64, B32, _) => Alu::unary(|whole: u64| (whole >> 32) as u32).with(Rule::Extract),
                (B32, ..) => {
                    let (shift, mask) = (index * int.bits, int.mask() as u32);
                    Alu::unary(move |whole: u32| whole >> shift & mask).with(Rule::Extract)
                }
                _ => Alu::scalar(move |[whole, ..]| whole >> (index * int.bits) & int.mask())
                    .with(Rule::Extract),
            };
            self.alu(alu, result, &[input]);
        }
        Ok(())
    }

    /// Extends or truncates the low `from` bits of `input`, as `from`'s sign says.
    pub(super) fn resize(&mut self, result: Slot, to: Type, input: Slot, from: Type) {
        let (to, from) = (Int::of(to), Int::of(from));
        let extends_sign = from.signed && to.bits > from.bits;
        let kept = to.bits.min(from.bits);
        let alu = match (kept, input.is_wide(), result.is_wide()) {
            (32, false, true) if extends_sign => {
                Alu::unary(|a: i32| i64::from(a)).with(Rule::Widen { signed: true })
            }
            (64, ..) | (32, false, _) | (32, _, false) => Alu::copy(result, input),
            (_, false, false) if !extends_sign => {
                let mask = self.constant((1 << kept) - 1, U32);
                return self.alu(bitwise("and", false), result, &[input, mask]);
            }
            _ => Alu::scalar(move |[a, ..]| to.wrap(from.value(a))).with(Rule::Extract),
        };
        self.alu(alu, result, &[input]);
    }

    /// A result whose register may be wider than `ty`. [`Decoder::widen`] completes it.
    pub(super) fn widening_result(&mut self, operand: &Operand, ty: Type) -> Result<Widening> {
        let held = self.widened(operand, ty);
        let register = self.result(operand, held)?;
        let fits = held == ty || (!Int::of(ty).signed && !register.is_wide());
        Ok(Widening { slot: if fits { register } else { self.temporary(ty) }, ty, register, held })
    }

    pub(super) fn widen(&mut self, Widening { slot, ty, register, held }: Widening) {
        if slot != register {
            self.resize(register, held, slot, ty);
        }
    }

    /// Reads an operand whose register may be wider than `ty`. Bits above `ty`'s may remain.
    pub(super) fn narrowing_input(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        let input = self.input(operand, self.widened(operand, ty))?;
        if input.is_wide() == (ty.size() == 8) {
            return Ok(input);
        }
        let low = self.temporary(U32);
        self.copy(low, input);
        Ok(low)
    }

    pub(super) fn convert(&mut self) -> Result {
        if self.take("tf32") {
            return self.narrow_floats(ONLY_B32, Format::TF32, 13);
        }
        let to = self.ty(&CONVERTIBLE)?;
        if float::is_pair(to) {
            return self.narrow_floats(to, Float::new(to, false).format, 0);
        }
        let from = self.ty(&CONVERTIBLE[..12])?;
        let [result, input] = self.operands()?;
        let is_float = [to, from].map(|ty| float::format(ty).is_some());
        if matches!(input, Operand::Special(_)) && is_float != [false; 2] {
            return Err(self.malformed("a special register converts only to an integer"));
        }
        let (input, result) =
            (self.narrowing_input(input, from)?, self.widening_result(result, to)?);
        if is_float != [false; 2] {
            let alu = self.float_conversion(to, from)?;
            self.alu(alu, result.slot, &[input]);
        } else if self.take("sat") {
            let (to, from) = (Int::of(to), Int::of(from));
            let ends = [i128::MIN, i128::MAX].map(|end| from.clamp(end));
            if ends.iter().all(|&end| to.clamp(end) == end) {
                return Err(self.malformed("`.sat` is not allowed where every value fits"));
            }
            let alu = Alu::scalar(move |[a, ..]| to.wrap(to.clamp(from.value(a))));
            self.alu(alu, result.slot, &[input]);
        } else {
            self.resize(result.slot, to, input, from);
        }
        self.widen(result);
        Ok(())
    }

    fn float_conversion(&mut self, to: Type, from: Type) -> Result<Alu> {
        let (flushes, saturates) = (self.take("ftz"), self.take("sat"));
        let is_brain = to == Bf16 || from == Bf16;
        let halves = from == F32 && matches!(to, F16 | Bf16) && !flushes && !saturates;
        let (rectifies, finite) = (halves && self.take("relu"), halves && self.take("satfinite"));
        if is_brain && (saturates || to.size() == 1 || from.size() == 1) {
            return Err(self.malformed("`.bf16` goes with neither `.sat` nor 8-bit integers"));
        } else if is_brain && from != F32 && (flushes || to != F32) {
            self.require_target(90)?;
        }
        let (to_float, from_float) = (float::format(to).is_some(), float::format(from).is_some());
        let (mode, whole) = if !to_float {
            (self.require(&TO_INTEGER)?, true)
        } else if !from_float || to.size() < from.size() {
            (self.require(&ROUNDINGS[..if rectifies || finite { 2 } else { 4 }])?, false)
        } else if to == from {
            self.pick(&TO_INTEGER).map_or((Rounding::Nearest, false), |mode| (mode, true))
        } else {
            (is_brain.then(|| self.pick(&ROUNDINGS)).flatten().unwrap_or(Rounding::Nearest), false)
        };
        let plain = !(flushes || saturates || rectifies || finite);
        if let Some(alu) = vector(to, from, mode, whole).filter(|_| plain) {
            return Ok(alu);
        }
        let input = Float::new(from, flushes && from == F32);
        let output = Float { saturates, rectifies, ..Float::new(to, flushes && to == F32) };
        let (to, from) = (Int::of(to), Int::of(from));
        Ok(if !from_float {
            Alu::scalar(move |[a, ..]| output.finish(output.format.integer(from.value(a), mode)))
        } else if to_float {
            Alu::scalar(move |[a, ..]| {
                let value = if whole { mode.to_integer(input.read(a)) } else { input.read(a) };
                narrow(output, value, mode, finite)
            })
        } else {
            let nan = if from.bits == 64 || to.bits == 64 { 1 << (to.bits - 1) } else { 0 };
            Alu::scalar(move |[a, ..]| match mode.to_integer(input.read(a)) {
                value if value.is_nan() => nan,
                value => to.wrap(to.clamp(value as i128)),
            })
        })
    }

    /// Converts one `f32` to `tf32`, which lies `shift` bits up, or two to a pair.
    fn narrow_floats(&mut self, to: Type, format: Format, shift: u32) -> Result {
        self.ty(&[F32])?;
        let mode = if self.take("rna") { Rounding::Away } else { self.require(&ROUNDINGS[..2])? };
        let output =
            Float { format, flushes: false, saturates: false, rectifies: self.take("relu") };
        let finite = self.take("satfinite");
        let one = move |bits| narrow(output, Format::F32.value(bits), mode, finite);
        let is_pair = format != Format::TF32;
        self.require_target(if is_pair || mode == Rounding::Away {
            80
        } else if finite {
            100
        } else {
            90
        })?;
        if is_pair {
            self.simple(Alu::scalar(move |[a, b, ..]| one(a) << 16 | one(b)), to, &[F32; 2])
        } else {
            self.simple(Alu::scalar(move |[a, ..]| one(a) << shift), to, &[F32])
        }
    }
}

/// A result that is made in `slot` as a `ty`, and ends up in `register` as a `held`.
#[derive(Clone, Copy)]
pub(super) struct Widening {
    pub slot: Slot,
    ty: Type,
    register: Slot,
    held: Type,
}

fn narrow(output: Float, value: f64, mode: Rounding, finite: bool) -> u64 {
    let bits = output.result(|format| format.round(value, mode));
    bits - u64::from(finite && bits & !output.format.sign() == output.format.infinity())
}
