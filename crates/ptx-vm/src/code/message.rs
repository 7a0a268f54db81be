//! The message of a panic, and how Rust would write the values in it.

use std::fmt::{Debug, Display, LowerExp};

/// Some text, and perhaps a value after it.
pub(crate) struct Piece {
    pub text: String,
    pub value: Option<Placeholder>,
}

/// How to write a value. It is `{TYPE TRAIT}` or `{TYPE TRAIT FLAGS WIDTH PRECISION}` in a template.
pub(crate) struct Placeholder {
    shown: Shown,
    style: String,
    flags: u32,
    width: usize,
    precision: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    Integer {
        bits: u32,
        signed: bool,
    },
    F32,
    F64,
    Bool,
    Char,
    /// An address and a length.
    Str,
    /// The start and the end of a range, and the length of the slice that lacks it.
    Range,
    /// The length of a slice, for an index that is outside it.
    Index,
}

// The flags of `core::fmt`. Below them is the character that fills, and above them the alignment.
const PLUS: u32 = 1 << 21;
const ALTERNATE: u32 = 1 << 23;
const ZEROS: u32 = 1 << 24;
const DEBUG_HEX: u32 = 3 << 25;
const HAS_PRECISION: u32 = 1 << 28;

impl Piece {
    pub(crate) fn shows(&self, shown: Shown) -> bool {
        self.value.as_ref().is_some_and(|value| value.shown == shown)
    }
}

impl Placeholder {
    pub(crate) fn parse(text: &str) -> Option<Placeholder> {
        let (ty, style, [flags, width, precision]) = match Vec::from_iter(text.split(' '))[..] {
            [ty, style] => (ty, style, ["0"; 3]),
            [ty, style, flags, width, precision] => (ty, style, [flags, width, precision]),
            _ => return None,
        };
        let shown = match &*ty.replace("size", "64") {
            "f32" => Shown::F32,
            "f64" => Shown::F64,
            "bool" => Shown::Bool,
            "char" => Shown::Char,
            "str" => Shown::Str,
            "range" => Shown::Range,
            "index" => Shown::Index,
            ty => {
                let bits = ty.strip_prefix(['i', 'u'])?.parse().ok();
                let bits = bits.filter(|bits| (8..=128).contains(bits))?;
                Shown::Integer { bits, signed: ty.starts_with('i') }
            }
        };
        let [width, precision] = [width, precision].map(|it| it.parse::<u16>().map(usize::from));
        let (style, flags) = (style.into(), flags.parse().ok()?);
        Some(Placeholder { shown, style, flags, width: width.ok()?, precision: precision.ok()? })
    }

    pub(crate) fn operands(&self) -> usize {
        match self.shown {
            Shown::Range => 3,
            Shown::Str | Shown::Integer { bits: 65.., .. } => 2,
            _ => 1,
        }
    }

    /// `string` is the text of a [`Shown::Str`]. A [`Shown::Index`] is followed by what was compared.
    pub(crate) fn write(&self, [a, b, c]: [u64; 3], string: &str) -> String {
        let text = match self.shown {
            Shown::Integer { bits, signed } => {
                return self.integer(
                    (u128::from(b) << 64 | u128::from(a)) << (128 - bits),
                    bits,
                    signed,
                );
            }
            Shown::F32 => return self.number("", &self.decimal(f32::from_bits(a as u32))),
            Shown::F64 => return self.number("", &self.decimal(f64::from_bits(a))),
            Shown::Bool => self.plain(a & 1 == 1),
            Shown::Char => self.plain(char::from_u32(a as u32).unwrap_or_default()),
            Shown::Str => self.plain(string),
            // The compiler may have rewritten the check, so that it compares other numbers.
            Shown::Index if c == a && b >= a => match u32::try_from(b) {
                Ok(low) if &*self.style == "Signed" => (low as i32 as u64).to_string(),
                _ => b.to_string(),
            },
            Shown::Index => format!("{a} or more"),
            Shown::Range if a > c => {
                format!("range start index {a} out of range for slice of length {c}")
            }
            Shown::Range if a > b && b <= c => format!("slice index starts at {a} but ends at {b}"),
            Shown::Range => format!("range end index {b} out of range for slice of length {c}"),
        };
        self.pad(&text, false)
    }

    /// The value is in the `bits` highest bits of `high`.
    fn integer(&self, high: u128, bits: u32, signed: bool) -> String {
        let value = high >> (128 - bits);
        let (prefix, digits) = match (&*self.style, (self.flags & DEBUG_HEX) >> 25) {
            ("LowerHex", _) | ("Debug", 1) => ("0x", format!("{value:x}")),
            ("UpperHex", _) | ("Debug", 2) => ("0x", format!("{value:X}")),
            ("Binary", _) => ("0b", format!("{value:b}")),
            ("Octal", _) => ("0o", format!("{value:o}")),
            _ if signed => ("", self.decimal(high as i128 >> (128 - bits))),
            _ => ("", self.decimal(value)),
        };
        self.number(if self.flags & ALTERNATE == 0 { "" } else { prefix }, &digits)
    }

    fn decimal(&self, value: impl Debug + Display + LowerExp) -> String {
        let text = match (self.style.ends_with("Exp"), self.flags & HAS_PRECISION) {
            (false, _) => return self.plain(value),
            (true, 0) => format!("{value:e}"),
            (true, _) => format!("{value:.*e}", self.precision),
        };
        if self.style == "UpperExp" { text.replace('e', "E") } else { text }
    }

    fn plain(&self, value: impl Debug + Display) -> String {
        match (self.style == "Debug", self.flags & HAS_PRECISION) {
            (true, 0) => format!("{value:?}"),
            (true, _) => format!("{value:.*?}", self.precision),
            (false, 0) => format!("{value}"),
            (false, _) => format!("{value:.*}", self.precision),
        }
    }

    fn number(&self, prefix: &str, text: &str) -> String {
        let plus = if self.flags & PLUS == 0 || text == "NaN" { "" } else { "+" };
        let (sign, digits) = text.strip_prefix('-').map_or((plus, text), |digits| ("-", digits));
        let least = if self.flags & ZEROS == 0 { 0 } else { self.width };
        let least = least.saturating_sub(sign.len() + prefix.len());
        self.pad(&format!("{sign}{prefix}{digits:0>least$}"), true)
    }

    fn pad(&self, text: &str, is_number: bool) -> String {
        let spare = self.width.saturating_sub(text.chars().count());
        let before =
            [0, spare, spare / 2, spare * usize::from(is_number)][self.flags as usize >> 29 & 3];
        let fill = char::from_u32(self.flags & (PLUS - 1)).unwrap_or(' ').to_string();
        [&fill.repeat(before), text, &fill.repeat(spare - before)].concat()
    }
}
