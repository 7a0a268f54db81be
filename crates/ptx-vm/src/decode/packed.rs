//! Conversions to and from several small numbers in one register.

use ptx::Type::{B16, B32, F16x2, F32, S32, U32};

use super::integer::Int;
use super::{Decoder, Result};
use crate::code::Alu;
use crate::soft::{Format, Rounding};

/// An 8-bit float.
#[derive(Clone, Copy, PartialEq)]
enum Fp8 {
    /// It has no infinity.
    E4m3,
    E5m2,
}

const PAIRS: [(&str, Fp8); 2] = [("e4m3x2", Fp8::E4m3), ("e5m2x2", Fp8::E5m2)];
const NAN: u64 = 0x7F;

pub(super) fn is_fp8(name: &str) -> bool {
    PAIRS.iter().any(|(pair, _)| *pair == name)
}

impl Fp8 {
    /// The nearest finite one.
    fn round(self, value: f64) -> u64 {
        let magnitude = match self {
            _ if value.is_nan() => return NAN,
            Fp8::E4m3 => Format::E5M3.round(value.abs().min(448.0) / 256.0, Rounding::Nearest),
            Fp8::E5m2 => Format::E5M2.round(value.abs().min(57_344.0), Rounding::Nearest),
        };
        magnitude | u64::from(value.is_sign_negative()) << 7
    }

    /// Of the low byte.
    fn value(self, bits: u64) -> f64 {
        match self {
            Fp8::E4m3 if bits & NAN == NAN => f64::NAN,
            Fp8::E4m3 => Format::F16.value((bits & 0x80) << 8 | (bits & 0x7F) << 7) * 256.0,
            Fp8::E5m2 => Format::F16.value((bits & 0xFF) << 8),
        }
    }
}

impl Decoder<'_> {
    pub(super) fn convert_fp8(&mut self) -> Result {
        let widens = self.modifiers.iter().find(|name| name.ends_with("x2")) == Some(&"f16x2");
        let fp8 = self.require(&PAIRS)?;
        self.one_of(&["rn"])?;
        let rectifies = self.take("relu");
        let rectify = move |value: f64| if rectifies && value <= 0.0 { 0.0 } else { value };
        if widens {
            self.ty(&[F16x2])?;
            let one = move |bits| Format::F16.round(rectify(fp8.value(bits)), Rounding::Nearest);
            let alu = Alu::scalar(move |[a, ..]| one(a >> 8) << 16 | one(a));
            return self.simple(alu, F16x2, &[B16]);
        }
        self.one_of(&["satfinite"])?;
        let one = move |format: Format, bits| fp8.round(rectify(format.value(bits)));
        if self.ty(&[F32, F16x2])? == F32 {
            let alu = Alu::scalar(move |[a, b, ..]| one(Format::F32, a) << 8 | one(Format::F32, b));
            self.simple(alu, B16, &[F32; 2])
        } else {
            let alu =
                Alu::scalar(move |[a, ..]| one(Format::F16, a >> 16) << 8 | one(Format::F16, a));
            self.simple(alu, B16, &[F16x2])
        }
    }

    /// `cvt.pack`.
    pub(super) fn pack_integers(&mut self) -> Result {
        self.one_of(&["sat"])?;
        if self.modifiers.first() == Some(&"s32") {
            return Err(self.malformed("its result's type must come first"));
        }
        let name = self.one_of(&["u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"])?;
        let int = Int { bits: name[1..].parse().unwrap_or(16), signed: name.starts_with('s') };
        self.ty(&[S32])?;
        let inputs = if int.bits == 16 { vec![S32; 2] } else { vec![S32, S32, self.ty(&[B32])?] };
        self.require_target(if int.bits < 8 { 75 } else { 72 })?;
        let one = move |bits| int.wrap(int.clamp(Int::of(S32).value(bits)));
        let alu = Alu::scalar(move |[a, b, c, _]| (c << int.bits | one(a)) << int.bits | one(b));
        self.simple(alu, U32, &inputs)
    }
}
