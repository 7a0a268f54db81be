//! A table's values, in a type that holds them: `f64`, or 64-bit integers where those are needed.

use crate::element::{ByteOrder, Element};
use crate::format::stored::Stored;
use crate::precision::Numbers;
use crate::{Cause, Shape};

/// Below this, `f64` holds the sum of any two integers.
const LONG: f64 = (1_u64 << 52) as f64;

/// The cells so far.
#[derive(Default)]
pub(super) struct Values {
    /// The bytes of the nearest `f64` to each.
    nearest: Vec<[u8; 8]>,
    /// The place and value of each integer from [`LONG`] up whose size fits 64 bits.
    long: Vec<(usize, i128)>,
    /// Whether there is such an integer, or a still larger one.
    has_long: bool,
    /// Whether a cell is anything but an integer of up to 64 bits.
    fractions: bool,
    /// The line and text of the first integer that `f64` would round.
    rounded: Option<(usize, String)>,
}

impl Values {
    pub fn len(&self) -> usize {
        self.nearest.len()
    }

    /// Takes a cell on line `line`, whose nearest `f64` is `value`.
    pub fn push(&mut self, line: usize, cell: &str, value: f64) -> Result<(), Cause> {
        let text = cell.trim_start_matches(['+', '-', '\u{2212}']);
        if value.is_infinite() && !text.starts_with(['i', 'I']) {
            return Err(Cause::Unsupported(format!(
                "on line {line}, `{cell:.40}` is too large for f64"
            )));
        }
        let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
        let whole = !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && fraction.bytes().all(|byte| byte == b'0');
        self.fractions |= !whole;
        if whole && value.abs() >= LONG {
            let digits = digits.trim_start_matches('0');
            let magnitude = digits.parse::<u64>().map(i128::from);
            self.long.extend(
                magnitude.iter().map(|it| (self.nearest.len(), it * value.signum() as i128)),
            );
            self.fractions |= magnitude.is_err();
            let exact = format!("{:.0}", value.abs()) == digits;
            self.has_long |= magnitude.is_ok() || (exact && !text.contains('.'));
            // Past 64 bits, programs write a float as its shortest digits and then zeros.
            let is_float = magnitude.is_err() && value.abs().to_string() == digits;
            if !exact && !is_float {
                self.rounded.get_or_insert_with(|| (line, cell.to_owned()));
            }
        }
        self.nearest.push(value.to_le_bytes());
        Ok(())
    }

    pub fn stored(mut self, shape: Shape) -> Result<Stored, Cause> {
        let numbers = Numbers {
            whole: !self.fractions,
            long: self.has_long,
            signed: self.nearest.iter().any(|&bytes| f64::from_le_bytes(bytes) < 0.0),
        };
        let fits_i64 = self.long.iter().all(|&(_, value)| i64::try_from(value).is_ok());
        let element = if numbers.whole && numbers.long && (fits_i64 || !numbers.signed) {
            for bytes in &mut self.nearest {
                *bytes = (f64::from_le_bytes(*bytes) as i64).to_le_bytes();
            }
            // Both types take the low 64 bits.
            for (at, value) in self.long {
                self.nearest[at] = (value as i64).to_le_bytes();
            }
            if fits_i64 { Element::I64 } else { Element::U64 }
        } else if let Some((line, cell)) = self.rounded {
            return Err(Cause::Unsupported(format!(
                "on line {line}, f64 would round the integer `{cell:.40}`, and no 64-bit integer \
                 type holds the whole table; to have it rounded, write it with an exponent, as \
                 in `{cell:.40}e0`"
            )));
        } else {
            Element::F64
        };
        let bytes = self.nearest.into_flattened();
        Ok(Stored { numbers, ..Stored::decoded(shape, element, ByteOrder::Little, bytes) })
    }
}
