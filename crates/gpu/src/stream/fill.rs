//! Giving every element the same value.

use cust::memory::bytemuck;
use cust::sys::CUstream;

use crate::Plain;
use crate::driver::{End, queue_copy, queue_memset};
use crate::error::{Check, Fallible, Result};
use crate::memory::{SliceMut, Span};
use crate::stream::Stream;
use crate::stream::submit::Work;

impl Stream {
    /// Queues work that gives every element the same value. That is one memset if the value repeats
    /// every 1, 2 or 4 bytes. Any other is set once, and then doubled by copies.
    #[track_caller]
    pub fn fill<'a, T: Plain>(&self, to: impl Into<SliceMut<'a, T>>, value: T) -> Result<()> {
        self.fill_span(to.into().span, bytemuck::bytes_of(&value))
    }

    /// Queues a memset that zeroes every element.
    #[track_caller]
    pub fn zero<'a, T: Plain>(&self, to: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.fill_span(to.into().span, &[0])
    }

    #[track_caller]
    fn fill_span(&self, span: Span<'_>, value: &[u8]) -> Result<()> {
        if span.len == 0 {
            return Ok(());
        }
        self.device().run(|| {
            self.require_reachable([span.touch(true)])?;
            // SAFETY: the ledger keeps the span until the fill has run.
            let queue = |stream| unsafe { queue_fill(span.into(), span.size, value, stream) };
            self.submit(Work::default(), [span.touch(true)], queue)
        })
    }
}

/// # Safety
/// `to` is valid for writes of `size` bytes, which are one or more whole values, until this has run.
unsafe fn queue_fill(to: End, size: usize, value: &[u8], stream: CUstream) -> Fallible {
    let width = 1 << (to.address | value.len() as u64).trailing_zeros().min(2);
    let at = |offset: usize| End { address: to.address + offset as u64, ..to };
    // SAFETY: each call stays inside those bytes.
    unsafe {
        if value.chunks(width).all(|word| word == &value[..width]) {
            return queue_memset(to.address, size, &value[..width], stream);
        }
        for (index, word) in value.chunks(width).enumerate() {
            queue_memset(at(index * width).address, width, word, stream)?;
        }
        let mut done = value.len();
        while done < size {
            queue_copy(to, at(done), done.min(size - done), stream).check()?;
            done *= 2;
        }
    }
    Ok(())
}
