//! Which bytes have been written: one bit for each.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU64};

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

#[derive(Debug, Default)]
pub(crate) struct Written {
    bits: Box<[AtomicU64]>,
    /// The sizes of the fields that kernels have stored, all powers of two, or-ed together. The
    /// upper byte has the same for whole stores.
    stores: AtomicU16,
}

impl Written {
    pub(crate) fn new(size: u64) -> Written {
        Written::try_new(size).expect("the host has room for a block's memory")
    }

    /// `None` if the host has no room for it.
    pub(super) fn try_new(size: u64) -> Option<Written> {
        let mut bits = Vec::new();
        bits.try_reserve_exact(size.div_ceil(LINE) as usize).ok()?;
        bits.resize_with(size.div_ceil(LINE) as usize, AtomicU64::default);
        Some(Written { bits: bits.into(), stores: AtomicU16::new(0) })
    }

    pub(crate) fn clear(&mut self) {
        self.bits.iter_mut().for_each(|line| *line.get_mut() = 0);
        *self.stores.get_mut() = 0;
    }

    pub(crate) fn line(&self, line: usize) -> u64 {
        self.bits[line].load(Relaxed)
    }

    pub(crate) fn any(&self, range: Range<u64>) -> bool {
        lines(range).any(|(line, mask)| self.line(line) & mask != 0)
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

    /// Notes that a kernel stored `count` fields of this size at once.
    pub(crate) fn note_store(&self, field: u8, count: u8) {
        let sizes = u16::from_le_bytes([field, field * count]);
        if self.stores.load(Relaxed) & sizes != sizes {
            self.stores.fetch_or(sizes, Relaxed);
        }
    }

    /// The written bytes of a line, and those that may be padding.
    ///
    /// Fields of several sizes mean structs, so a written byte vouches for its aligned 16. With
    /// stores of several widths, a hole is taken for padding only if it recurs 16 bytes away.
    #[inline(always)]
    pub(crate) fn line_with_padding(&self, line: usize) -> u64 {
        let bits = self.line(line);
        if bits == u64::MAX {
            return bits;
        }
        let [fields, widths] = self.stores.load(Relaxed).to_le_bytes().map(u8::count_ones);
        let unit = |index: usize| (bits >> (16 * index)) as u16;
        let recurs = |index: usize| {
            let before = || line.checked_sub(1).map(|before| (self.line(before) >> 48) as u16);
            let previous = if index == 0 { before() } else { Some(unit(index - 1)) };
            previous == Some(unit(index)) || (index < 3 && unit(index + 1) == unit(index))
        };
        let padded = (0..4).filter(|&i| unit(i) != 0 && (fields > 1 || (widths > 1 && recurs(i))));
        padded.fold(bits, |all, index| all | 0xFFFF << (16 * index))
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
        if self.stores.load(Relaxed) == 0 {
            return Some(start);
        }
        let is_blank = |at: &u64| {
            lines(*at..at + size).all(|(line, mask)| mask & self.line_with_padding(line) == 0)
        };
        (start..range.end).step_by(size as usize).find(is_blank)
    }

    /// The ranges of unwritten bytes in a range, split at the ends of lines.
    pub(crate) fn holes(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        lines(range).flat_map(|(line, mask)| ranges(line, mask & !self.line_with_padding(line)))
    }
}

/// The ranges of set bits in a line's mask, as byte ranges.
pub(crate) fn ranges(line: usize, mut mask: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = u64::from((mask != 0).then(|| mask.trailing_zeros())?);
        let end = start + u64::from((mask >> start).trailing_ones());
        mask &= u64::MAX.unbounded_shl(end as u32);
        Some(line as u64 * LINE + start..line as u64 * LINE + end)
    })
}

#[cfg(test)]
mod tests;
