//! Giving every element the same value.

use std::ops::Range;
use std::sync::Arc;

use cust::memory::bytemuck;

use crate::Plain;
use crate::driver::{Access, End, queue_copy, queue_memset};
use crate::error::{Check, Fallible, Result};
use crate::memory::{Allocation, Kind, SliceMut, Span};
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
        let (memory, access) = span.touch(true);
        self.device().run(|| {
            self.require_reachable([span.touch(true)])?;
            self.fill_bytes(memory, access.bytes, value)
        })
    }

    /// `bytes` are one or more whole values, inside `memory`.
    fn fill_bytes(&self, memory: &Arc<Allocation>, bytes: Range<usize>, value: &[u8]) -> Fallible {
        let (start, size) = (memory.address + bytes.start as u64, bytes.len());
        let width = 1 << (start | value.len() as u64).trailing_zeros().min(2);
        let (first, at) = (&value[..width], |offset: usize| start + offset as u64);
        let end =
            |offset| End { address: at(offset), on_host: matches!(memory.kind, Kind::Pinned) };
        // SAFETY: each call stays inside `bytes`, which the ledger keeps until they have all run.
        let queue = |stream| unsafe {
            if value.chunks(width).all(|word| word == first) {
                return queue_memset(start, size, first, stream);
            }
            for (index, word) in value.chunks(width).enumerate() {
                queue_memset(at(index * width), width, word, stream)?;
            }
            let mut done = value.len();
            while done < size {
                queue_copy(end(0), end(done), done.min(size - done), stream).check()?;
                done *= 2;
            }
            Ok(())
        };
        self.submit(Work::default(), [(memory, Access { bytes, writes: true })], queue)
    }
}
