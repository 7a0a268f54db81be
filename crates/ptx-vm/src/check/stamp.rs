//! What a record knows of an access.

use crate::code::Class;

/// Who made an access, when and where.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub block: u32,
    pub time: u32,
    pub site: u32,
    pub class: Class,
    /// Log₂ of the bytes for each lane, or [`TOGETHER`].
    pub shift: u8,
    /// The lane that has, or would have, the line's first byte.
    pub first: i16,
    pub last: i16,
}

/// All lanes from the first to the last used the same bytes.
pub(super) const TOGETHER: u8 = 6;

impl Stamp {
    pub(super) fn new(block: u32, time: u32, class: Class, site: u32) -> Stamp {
        Stamp { block, time, site, class, shift: TOGETHER, first: 0, last: 0 }
    }

    /// The first and the last of the lanes that used a byte of the line.
    #[inline(always)]
    pub(super) fn lanes(&self, byte: u32) -> (usize, usize) {
        let step = (byte >> self.shift) as i16;
        ((self.first + step) as usize, (self.last + step) as usize)
    }

    /// Whether each of `bytes` was used by one lane, the same in both.
    #[inline(always)]
    pub(super) fn same_lanes(&self, other: &Stamp, bytes: u64) -> bool {
        let (low, high) = (bytes.trailing_zeros(), bytes.ilog2());
        self.first == self.last
            && self.lanes(low) == other.lanes(low)
            && (self.shift == other.shift
                || [self.lanes(high), other.lanes(high)] == [self.lanes(low); 2])
    }
}
