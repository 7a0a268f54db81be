//! `vprintf`. As with a GPU, the host's C library writes each number.

use std::ffi::{CString, c_int};

use super::{Block, Result, racy};
use crate::Access;
use crate::code::Addressing;

/// The largest width or precision that is honoured.
const MAX_FIELD: usize = 4096;

impl Block<'_> {
    /// The number at a generic address, as one lane sees it.
    pub(super) fn read(&mut self, lane: usize, address: u64, size: u64) -> Result<u64> {
        let region = self.region(Addressing::Generic, address);
        self.admit(&region, lane, address, size, Access::Read)?;
        // SAFETY: `admit` checked the range.
        Ok(unsafe { racy::read(region.host(address, lane), size as usize) })
    }

    /// A C string, or its first `limit` bytes.
    pub(super) fn string(&mut self, lane: usize, address: u64, limit: usize) -> Result<Vec<u8>> {
        let bytes = (0..limit as u64).map(|at| self.read(lane, address.wrapping_add(at), 1));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).map(|byte| Ok(byte? as u8)).collect()
    }

    /// The text, and how many arguments went into it.
    pub(super) fn printf(&mut self, lane: usize, format: u64, list: u64) -> Result<(Vec<u8>, u64)> {
        let (format, mut text) = (self.string(lane, format, usize::MAX)?, Vec::new());
        let mut cursor = Cursor { block: self, lane, format: &format, arguments: list, count: 0 };
        while let whole @ [byte, rest @ ..] = cursor.format {
            cursor.format = rest;
            match if *byte == b'%' { cursor.conversion()? } else { None } {
                Some(converted) => text.extend(converted),
                None => text.extend(&whole[..whole.len() - cursor.format.len()]),
            }
        }
        Ok((text, cursor.count))
    }
}

/// What remains of one lane's format and of its arguments.
struct Cursor<'a, 'b> {
    block: &'a mut Block<'b>,
    lane: usize,
    format: &'a [u8],
    arguments: u64,
    count: u64,
}

impl<'a> Cursor<'a, '_> {
    fn take(&mut self, allowed: &[u8]) -> &'a [u8] {
        let len = self.format.iter().take_while(|byte| allowed.contains(byte)).count();
        self.format.split_off(..len).unwrap_or_default()
    }

    fn argument(&mut self, size: u64) -> Result<u64> {
        let address = self.arguments.wrapping_add(size - 1) & !(size - 1);
        (self.arguments, self.count) = (address.wrapping_add(size), self.count + 1);
        self.block.read(self.lane, address, size)
    }

    /// A width or a precision.
    fn number(&mut self) -> Result<c_int> {
        let limit = MAX_FIELD as c_int;
        if !self.take(b"*").is_empty() {
            return Ok((self.argument(4)? as c_int).clamp(-limit, limit));
        }
        let digits = self.take(b"0123456789").iter();
        Ok(digits.fold(0, |all, digit| (all * 10 + c_int::from(digit - b'0')).min(limit)))
    }

    /// What follows a `%`. `None` if it is no conversion.
    fn conversion(&mut self) -> Result<Option<Vec<u8>>> {
        let (flags, width) = (self.take(b"-+ #0"), self.number()?);
        let precision = if self.take(b".").is_empty() { -1 } else { self.number()? };
        let length = self.take(b"hlzjt");
        let Some(&kind) = self.format.split_off_first() else { return Ok(None) };
        let spec =
            |tail: &[u8]| CString::new([b"%", flags, b"*.*", tail].concat()).unwrap_or_default();
        let mut text = vec![0_u8; 2 * MAX_FIELD];
        macro_rules! print_as {
            ($tail:expr, $value:expr) => {{
                let (spec, value) = (spec($tail), $value);
                let (to, room) = (text.as_mut_ptr().cast(), text.len());
                // SAFETY: the format takes two `int`s and then a value of this type.
                unsafe { libc::snprintf(to, room, spec.as_ptr(), width, precision, value) }
            }};
        }
        let len = match kind {
            b'%' => return Ok(Some(vec![b'%'])),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let bits = match length {
                    b"hh" => 8,
                    b"h" => 16,
                    b"" => 32,
                    _ => 64,
                };
                let high = self.argument(if bits == 64 { 8 } else { 4 })? << (64 - bits);
                match kind {
                    b'd' | b'i' => print_as!(&[b'l', b'l', kind], high as i64 >> (64 - bits)),
                    _ => print_as!(&[b'l', b'l', kind], high >> (64 - bits)),
                }
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                print_as!(&[kind], f64::from_bits(self.argument(8)?))
            }
            b'c' | b's' | b'p' => {
                let limit = precision.try_into().unwrap_or(usize::MAX);
                let body = match (kind, self.argument(if kind == b'c' { 4 } else { 8 })?) {
                    (b'c', byte) => vec![byte as u8],
                    (b'p', address) => format!("{address:#x}").into_bytes(),
                    (_, 0) => b"(null)".to_vec(),
                    (_, address) => self.block.string(self.lane, address, limit)?,
                };
                let padding =
                    vec![b' '; (width.unsigned_abs() as usize).saturating_sub(body.len())];
                let is_left = width < 0 || flags.contains(&b'-');
                return Ok(Some(if is_left { [body, padding] } else { [padding, body] }.concat()));
            }
            _ => return Ok(None),
        };
        text.truncate(usize::try_from(len).unwrap_or(0));
        Ok(Some(text))
    }
}
