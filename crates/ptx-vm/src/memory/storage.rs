//! The host memory behind an allocation.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;

/// Every byte of fresh memory. As an `f32` it reads as about -4.3e8, which stands out.
pub(crate) const FRESH: u8 = 0xCD;

/// An atomic on a byte takes the aligned word round it, which may pass the end of an allocation.
pub(super) const WORD: usize = 4;

const HUGE_PAGE: usize = 2 << 20;

/// Bytes that any thread may read and write through raw pointers, as on a device.
#[derive(Debug)]
pub(crate) struct Storage {
    start: NonNull<u8>,
    /// `None` if the bytes are the caller's.
    layout: Option<Layout>,
}

// SAFETY: the bytes belong to no thread, and no reference to them is ever made.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

impl Storage {
    /// It is aligned and padded to a multiple of `unit`, which is at least [`WORD`].
    pub(super) fn new(size: usize, unit: usize) -> Option<Storage> {
        let align = if size >= 2 * HUGE_PAGE { HUGE_PAGE } else { unit.max(512) };
        let layout =
            Layout::from_size_align(size.max(1).checked_next_multiple_of(unit)?, align).ok()?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc(layout) })?;
        #[cfg(target_os = "linux")]
        if align == HUGE_PAGE {
            // Huge pages make the fill below several times faster. A refusal costs only that.
            // SAFETY: the range is ours and page-aligned, and the advice changes no byte.
            unsafe { libc::madvise(start.as_ptr().cast(), size, libc::MADV_HUGEPAGE) };
        }
        // SAFETY: at least that many bytes were just allocated there.
        unsafe { start.write_bytes(FRESH, size.next_multiple_of(WORD)) };
        Some(Storage { start, layout: Some(layout) })
    }

    /// For a block's own memory, whose size is limited.
    pub(crate) fn on_chip(size: usize) -> Storage {
        Storage::new(size, WORD).expect("the host has room for a block's memory")
    }

    pub(super) fn borrowed(start: NonNull<u8>) -> Storage {
        Storage { start, layout: None }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(layout) = self.layout {
            // SAFETY: `new` allocated it with this layout.
            unsafe { dealloc(self.start(), layout) };
        }
    }
}
