//! The bytes of device memory that nothing has written. Safe code must find zeros there.
//!
//! Zeroing every allocation would cost a pass over it, and hide a raw kernel's reads of unwritten
//! memory from the simulator. So bytes are zeroed only when a safe call is about to read them, or to
//! leave them as they are. A byte that has been written never becomes unwritten again.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::panic::Location;
use std::sync::{Arc, Mutex};

use crate::device::{Backend, Device};
use crate::driver::{Access, lock, queue_memset};
use crate::error::{Fallible, Result};
use crate::memory::{Allocation, Loan, Slice, SliceMut, Span};
use crate::stream::Stream;
use crate::stream::submit::Work;

impl Stream {
    /// Zeroes the elements that nothing has written yet, as a safe launch does. It is for safe
    /// functions that launch raw kernels. Pass an input as `&buffer`, and as `&mut buffer` an output
    /// that the kernel adds to or only partly writes.
    #[track_caller]
    pub fn zero_unwritten<'a>(&self, memory: impl Into<Loan<'a>>) -> Result<()> {
        let (Loan { span, writes }, caller) = (memory.into(), Location::caller());
        if span.allocation.unwritten.is_empty() && self.recording().is_none() {
            return Ok(());
        }
        self.device().run(|| {
            self.require_reachable([span.touch(false)])?;
            if !writes {
                self.note_unwritten(span, format_args!("an input"), caller);
            }
            self.queue_zeroing(span)
        })
    }

    /// [`zero_unwritten`](Self::zero_unwritten), for memory that this device can reach.
    #[inline]
    pub(crate) fn queue_zeroing(&self, span: Span<'_>) -> Fallible {
        let (memory, access) = span.touch(false);
        if let Some(recording) = self.recording() {
            // What that takes is settled when the capture ends.
            lock(recording).touches.push((Arc::clone(memory), access));
            return Ok(());
        }
        let runs = memory.unwritten.among(&access.bytes);
        runs.into_iter().try_for_each(|run| self.zero_run(memory, run))
    }

    /// Zeroes what is still unwritten of `run`, once no other thread can be writing it.
    fn zero_run(&self, memory: &Arc<Allocation>, run: Range<usize>) -> Fallible {
        let access = Access { bytes: run.clone(), writes: true };
        self.submit(Work::default(), [(memory, access)], |stream| {
            memory.unwritten.among(&run).into_iter().try_for_each(|left| {
                // SAFETY: the bytes are inside the allocation, which the ledger keeps meanwhile.
                unsafe {
                    queue_memset(memory.address + left.start as u64, left.len(), &[0], stream)
                }
            })
        })
    }

    /// With all the simulator's checks on, points out an input that is about to be zeroed, once for
    /// each line of the program.
    #[inline]
    pub(crate) fn note_unwritten(
        &self,
        span: Span<'_>,
        what: fmt::Arguments,
        at: &'static Location<'static>,
    ) {
        static NOTED: Mutex<BTreeSet<&Location>> = Mutex::new(BTreeSet::new());
        let (memory, access) = span.touch(false);
        let count: usize = memory.unwritten.among(&access.bytes).iter().map(Range::len).sum();
        if count > 0
            && self.recording().is_none()
            && self.device().backend() == Backend::Sim
            && driver_loader::has_all_checks()
            && lock(&NOTED).insert(at)
        {
            let _ = writeln!(
                std::io::stderr(),
                "note: nothing has written {count} of the {} bytes of {what}, so they are zeros\n  \
                 --> {}:{}\n  help: is an upload or a launch missing? If not, call `stream.zero`",
                span.size,
                at.file(),
                at.line()
            );
        }
    }
}

/// Zeroes the unwritten ones of these bytes, each on its own device, and waits for that.
pub(crate) fn zero_and_wait<'a>(
    current: &Device,
    ranges: impl IntoIterator<Item = (&'a Arc<Allocation>, Range<usize>)>,
) -> Fallible {
    for (memory, bytes) in ranges {
        let (runs, device) = (memory.unwritten.among(&bytes), &memory.device);
        if !runs.is_empty() {
            current.context().visit(device.context(), || {
                let stream = Stream::create(device)?;
                runs.into_iter().try_for_each(|run| stream.zero_run(memory, run))
            })?;
        }
    }
    Ok(())
}

impl<T> Slice<'_, T> {
    /// The device address of the first element, for calls through `cust::sys`. Work that is queued
    /// that way is not tracked, so this first zeroes all of the buffer that nothing has written.
    pub fn address(&self) -> u64 {
        let memory = self.span.allocation;
        if !memory.unwritten.is_empty() {
            memory.device.release(|| zero_and_wait(&memory.device, [(memory, 0..memory.size)]));
        }
        self.span.address
    }
}

impl<T> SliceMut<'_, T> {
    /// Spares new memory the zeroing that a safe launch with this slice would begin with.
    ///
    /// # Safety
    /// That kernel writes every element, and reads none before it has written it.
    pub unsafe fn overwritten(mut self) -> Self {
        self.span.is_overwritten = true;
        self
    }
}
