//! What it takes to tell whether an operation has made a NaN or an infinity.

use ptx::Type;

use crate::FindingKind;
use crate::soft::Format;

/// An instruction or a function of the maths library that has a float for its result.
///
/// Among its types, `B64` stands for two `f32`s, and `B32` for a `bf16` in the upper half.
pub(crate) struct Arithmetic {
    pub name: String,
    pub result: Type,
    pub operands: Vec<Type>,
}

impl Arithmetic {
    /// The finding, if these bits of a result and its operands call for one.
    pub(crate) fn judge(&self, result: u64, operands: &[u64]) -> Option<FindingKind> {
        let is_pair = |ty| matches!(ty, Type::F16x2 | Type::Bf16x2 | Type::B64);
        (0..1 + u32::from(is_pair(self.result))).find_map(|half| {
            let result = Some(value(self.result, result, half)).filter(|it| !it.is_finite())?;
            let mut all = Vec::from_iter(self.operands.iter().zip(operands));
            if is_pair(self.result) && all.len() == 2 && !is_pair(self.operands[0]) {
                // It converts two values, and the first goes to the upper half.
                all.remove(half as usize);
            }
            let values = all.into_iter().map(|(&ty, &bits)| (ty, value(ty, bits, half)));
            not_finite(&self.name, result, &Vec::from_iter(values))
        })
    }
}

/// A NaN counts unless an operand is one. An infinity counts if all operands are finite.
pub(crate) fn not_finite(name: &str, result: f64, operands: &[(Type, f64)]) -> Option<FindingKind> {
    let explains = |it: &(_, f64)| it.1.is_nan() || (it.1.is_infinite() && result.is_infinite());
    let show = |&(ty, value): &(Type, f64)| match ty {
        Type::F64 => format!("{value:?}"),
        _ if integer(ty, 0).is_some() => format!("{value}"),
        _ => format!("{:?}", value as f32),
    };
    (!result.is_finite() && !operands.iter().any(explains)).then(|| FindingKind::NotFinite {
        operation: name.into(),
        operands: operands.iter().map(show).collect(),
        result: result.to_string(),
    })
}

/// The number in a register, or in one half of a pair.
pub(crate) fn value(ty: Type, bits: u64, half: u32) -> f64 {
    match ty {
        Type::F16 => Format::F16.value(bits & 0xFFFF),
        Type::Bf16 => Format::BF16.value(bits & 0xFFFF),
        Type::F16x2 => value(Type::F16, bits >> (16 * half), 0),
        Type::Bf16x2 => value(Type::Bf16, bits >> (16 * half), 0),
        Type::B32 => value(Type::Bf16, bits >> 16, 0),
        Type::B64 => value(Type::F32, bits >> (32 * half), 0),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => integer(ty, bits).unwrap_or(f64::from_bits(bits)),
    }
}

fn integer(ty: Type, bits: u64) -> Option<f64> {
    let spare = 64 - 8 * ty.size().min(8);
    match ty {
        Type::S8 | Type::S16 | Type::S32 | Type::S64 => {
            Some(((bits << spare) as i64 >> spare) as f64)
        }
        Type::U8 | Type::U16 | Type::U32 | Type::U64 => Some((bits << spare >> spare) as f64),
        _ => None,
    }
}
