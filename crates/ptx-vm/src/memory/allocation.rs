//! One allocation, and the host's copies into and out of it.

use std::ptr;

use super::{Storage, Written};

/// What an allocation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Device memory that the host asked for.
    Device,
    /// Page-locked host memory.
    Pinned,
    /// Memory that the host and the device share.
    Managed,
    /// The caller's own memory; see [`Memory::register`](super::Memory::register).
    Registered,
    /// A module's `.global` variable.
    Variable,
    /// A module's `.const` variable, which kernels cannot write.
    Constant,
    /// What `malloc` returned in a kernel.
    Heap,
}

impl MemoryKind {
    /// Whether its address is also a host address.
    pub fn is_host_visible(self) -> bool {
        matches!(self, MemoryKind::Pinned | MemoryKind::Managed | MemoryKind::Registered)
    }
}

/// Where an allocation lies. It displays as `a 4000-byte allocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The address of its first byte.
    pub address: u64,
    /// In bytes.
    pub size: u64,
    /// What it is for.
    pub kind: MemoryKind,
}

impl Extent {
    /// The address after its last byte.
    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    /// 0 inside, 1 for the bytes on either side, and so on.
    pub(super) fn distance(&self, address: u64) -> u64 {
        let past = address.saturating_add(1).saturating_sub(self.end());
        past.max(self.address.saturating_sub(address))
    }
}

/// A block of memory. Offsets count from its start, and a range past its end panics.
#[derive(Debug)]
pub struct Allocation {
    pub(super) extent: Extent,
    pub(super) storage: Storage,
    /// Kept under [`Checks::All`](super::Checks::All), unless it is heap or the host can write unseen.
    pub(crate) written: Option<Written>,
}

impl Allocation {
    /// Its address, size and kind.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The address that kernels know it by.
    pub fn address(&self) -> u64 {
        self.extent.address
    }

    /// Copies bytes out.
    pub fn read(&self, offset: u64, into: &mut [u8]) {
        let from = self.at(offset, into.len() as u64);
        // SAFETY: `at` checked the range, and `copy` allows the two to overlap.
        unsafe { ptr::copy(from, into.as_mut_ptr(), into.len()) };
    }

    /// Copies bytes in.
    pub fn write(&self, offset: u64, bytes: &[u8]) {
        let to = self.at(offset, bytes.len() as u64);
        // SAFETY: as in `read`.
        unsafe { ptr::copy(bytes.as_ptr(), to, bytes.len()) };
        self.written.iter().for_each(|written| written.mark(offset..offset + bytes.len() as u64));
    }

    /// Writes `pattern`, `count` times in a row.
    pub fn fill(&self, offset: u64, pattern: &[u8], count: u64) {
        let len = count.saturating_mul(pattern.len() as u64);
        let tile = pattern.repeat(count.min(4096) as usize);
        for done in (0..len).step_by(tile.len().max(1)) {
            self.write(offset + done, &tile[..tile.len().min((len - done) as usize)]);
        }
    }

    /// Copies `len` bytes from `source`, which may be this allocation. Bytes that were never
    /// written there count as never written here.
    pub fn copy_from(&self, offset: u64, source: &Allocation, source_offset: u64, len: u64) {
        let (from, to) = (source.at(source_offset, len), self.at(offset, len));
        // SAFETY: as in `read`.
        unsafe { ptr::copy(from, to, len as usize) };
        let Some(written) = &self.written else { return };
        let range = source_offset..source_offset + len;
        let mut holes = Vec::<std::ops::Range<u64>>::new();
        for hole in source.written.iter().flat_map(|written| written.holes(range.clone())) {
            match holes.last_mut() {
                Some(last) if last.end == hole.start => last.end = hole.end,
                _ => holes.push(hole),
            }
        }
        written.mark(offset..offset + len);
        for hole in holes {
            written.forget(hole.start - source_offset + offset..hole.end - source_offset + offset);
        }
    }

    /// The offset of the first byte in a range that nothing has written, apart from the padding of
    /// structs that kernels stored. Always `None` under [`Checks::Bounds`](super::Checks::Bounds),
    /// and for memory that the host can write directly.
    pub fn first_unwritten(&self, offset: u64, len: u64) -> Option<u64> {
        self.written.as_ref()?.first_unwritten(offset..offset + len)
    }

    /// The host address of a range.
    pub(crate) fn at(&self, offset: u64, len: u64) -> *mut u8 {
        let size = self.extent.size;
        assert!(offset <= size && len <= size - offset, "{len} bytes at {offset} of {size}");
        self.storage.start().wrapping_add(offset as usize)
    }
}
