//! The driver's copies and memsets, on bare addresses.

use cust::sys::{self, CUresult, CUstream};

use crate::error::{Check, Fallible};

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub address: u64,
    pub on_host: bool,
}

/// # Safety
/// Both ends are valid for `size` bytes until the copy has run.
pub(crate) unsafe fn queue_copy(from: End, to: End, size: usize, stream: CUstream) -> CUresult {
    let (source, target) = (from.address, to.address);
    // SAFETY: the caller's promise.
    unsafe {
        match (from.on_host, to.on_host) {
            (true, false) => sys::cuMemcpyHtoDAsync_v2(target, source as _, size, stream),
            (false, true) => sys::cuMemcpyDtoHAsync_v2(target as _, source, size, stream),
            (false, false) => sys::cuMemcpyDtoDAsync_v2(target, source, size, stream),
            (true, true) => sys::cuMemcpyAsync(target, source, size, stream),
        }
    }
}

/// Repeats a `word` of 1, 2 or 4 bytes.
///
/// # Safety
/// `address` is aligned for the word, and valid for writes of `size` bytes until the memset has run.
pub(crate) unsafe fn queue_memset(
    address: u64,
    size: usize,
    word: &[u8],
    stream: CUstream,
) -> Fallible {
    let count = size / word.len();
    // SAFETY: the caller's promise.
    let result = unsafe {
        match *word {
            [a, b, c, d] => {
                sys::cuMemsetD32Async(address, u32::from_ne_bytes([a, b, c, d]), count, stream)
            }
            [a, b] => sys::cuMemsetD16Async(address, u16::from_ne_bytes([a, b]), count, stream),
            _ => sys::cuMemsetD8Async(address, word[0], count, stream),
        }
    };
    result.check()
}
