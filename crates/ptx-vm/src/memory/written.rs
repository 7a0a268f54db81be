//! Which bytes have been written: one bit for each.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

/// The bytes that one `u64` mask covers.
pub(crate) const LINE: u64 = 64;

/// Splits a byte range into the index of each line that it touches and a mask of its bytes there.
pub(crate) fn lines(range: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
    let end = if range.is_empty() { 0 } else { range.end.div_ceil(LINE) };
    (range.start / LINE..end).map(move |line| {
        let below = range.start.saturating_sub(line * LINE);
        let above = ((line + 1) * LINE).saturating_sub(range.end);
        (line as usize, (u64::MAX << below) & (u64::MAX >> above))
    })
}

#[derive(Debug)]
pub(crate) struct Written {
    bits: Box<[AtomicU64]>,
    /// The sizes of the fields that kernels have stored, all powers of two, or-ed together.
    field_sizes: AtomicU8,
}

impl Written {
    pub(crate) fn new(size: u64) -> Written {
        let bits = (0..size.div_ceil(LINE)).map(|_| AtomicU64::new(0)).collect();
        Written { bits, field_sizes: AtomicU8::new(0) }
    }

    pub(crate) fn clear(&mut self) {
        self.bits.iter_mut().for_each(|line| *line.get_mut() = 0);
        *self.field_sizes.get_mut() = 0;
    }

    pub(crate) fn line(&self, line: usize) -> u64 {
        self.bits[line].load(Relaxed)
    }

    pub(crate) fn mark(&self, range: Range<u64>) {
        for (line, mask) in lines(range) {
            if mask == u64::MAX {
                self.bits[line].store(mask, Relaxed);
            } else if self.line(line) & mask != mask {
                self.bits[line].fetch_or(mask, Relaxed);
            }
        }
    }

    pub(crate) fn forget(&self, range: Range<u64>) {
        for (line, mask) in lines(range) {
            self.bits[line].fetch_and(!mask, Relaxed);
        }
    }

    /// Notes that a kernel stored a field of this size.
    pub(crate) fn note_field(&self, size: u8) {
        if self.field_sizes.load(Relaxed) & size == 0 {
            self.field_sizes.fetch_or(size, Relaxed);
        }
    }

    /// The written bytes of a line, and those that may be padding.
    ///
    /// Fields of several sizes mean structs. Their padding shares an aligned unit, as large as
    /// their largest field, with some field: so one written byte vouches for its whole unit.
    pub(crate) fn line_with_padding(&self, line: usize) -> u64 {
        let (bits, sizes) = (self.line(line), self.field_sizes.load(Relaxed));
        if bits == u64::MAX || sizes.count_ones() < 2 {
            return bits;
        }
        let unit = 1 << sizes.ilog2();
        let units = (0..LINE).step_by(unit).map(|at| (u64::MAX >> (64 - unit)) << at);
        units.filter(|unit| bits & unit != 0).fold(0, |all, unit| all | unit)
    }

    pub(crate) fn first_unwritten(&self, range: Range<u64>) -> Option<u64> {
        lines(range).find_map(|(line, mask)| {
            let missing = mask & !self.line_with_padding(line);
            (missing != 0).then(|| line as u64 * LINE + u64::from(missing.trailing_zeros()))
        })
    }

    /// The start of the first read that finds nothing written, where lanes read `size` bytes each.
    ///
    /// Compilers copy structs in units wider than their fields. So where kernels have stored
    /// anything, one written byte vouches for a whole read.
    #[inline(always)]
    pub(crate) fn first_unwritten_read(&self, range: Range<u64>, size: u64) -> Option<u64> {
        let start = self.first_unwritten(range.clone())? / size * size;
        if self.field_sizes.load(Relaxed) == 0 {
            return Some(start);
        }
        let is_blank = |at: &u64| {
            lines(*at..at + size).all(|(line, mask)| mask & self.line_with_padding(line) == 0)
        };
        (start..range.end).step_by(size as usize).find(is_blank)
    }

    /// The runs of unwritten bytes in a range, split at the ends of lines.
    pub(crate) fn holes(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        lines(range).flat_map(|(line, mask)| runs(line, mask & !self.line_with_padding(line)))
    }
}

/// The runs of set bits in a line's mask, as byte ranges.
pub(crate) fn runs(line: usize, mut mask: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = u64::from((mask != 0).then(|| mask.trailing_zeros())?);
        let end = start + u64::from((mask >> start).trailing_ones());
        mask &= u64::MAX.unbounded_shl(end as u32);
        Some(line as u64 * LINE + start..line as u64 * LINE + end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_is_padding_only_among_fields_of_several_sizes() {
        let written = Written::new(32);
        written.note_field(4);
        written.mark(0..12);
        assert_eq!(written.first_unwritten(0..32), Some(12));
        written.note_field(8);
        assert_eq!(written.first_unwritten(0..32), Some(16));
    }
}
