//! The shapes of copies and memsets. A plain one is a box with a single row.

use std::sync::Arc;

/// Bytes in a row, rows in a slice, and slices. None is zero.
pub(crate) type Size = [u64; 3];

/// The bytes from one row to the next, and from one slice to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strides(pub [u64; 2]);

impl Strides {
    /// The bytes from a box's first to its last, if that fits.
    pub fn span(self, [width, height, depth]: Size) -> Option<u64> {
        let rows = (height - 1).checked_mul(self.0[0])?;
        (depth - 1).checked_mul(self.0[1])?.checked_add(rows)?.checked_add(width)
    }

    /// Where each row starts.
    pub fn rows(self, start: u64, [_, height, depth]: Size) -> impl Iterator<Item = u64> {
        (0..depth)
            .flat_map(move |z| (0..height).map(move |y| start + z * self.0[1] + y * self.0[0]))
    }
}

/// The memory at one end of a copy or a memset.
#[derive(Clone)]
pub(crate) enum Place {
    /// An address in the simulator's address space. It is looked up again when the copy runs.
    Mapped(u64),
    /// Ordinary host memory, which is valid until the copy has run.
    Pageable(u64),
    /// A source's bytes as they were at the call.
    Staged(Arc<[u8]>),
    /// A memset's source: these bytes, over and over.
    Pattern(Vec<u8>),
}

#[derive(Clone)]
pub(crate) struct Transfer {
    pub to: (Place, Strides),
    pub from: (Place, Strides),
    pub size: Size,
}
