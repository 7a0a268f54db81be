//! Moving data: copies and prefetches.

use cust::sys;

use crate::driver::{End, queue_copy};
use crate::error::{Check, ErrorKind, Fallible, Result, require};
use crate::memory::{Capturing, ManagedBuffer, Slice, SliceMut, Span};
use crate::stream::Stream;
use crate::stream::submit::Work;
use crate::stream::unwritten::zero_and_wait;
use crate::traffic::Traffic;

/// The prefetch target that stands for the host.
const CU_DEVICE_CPU: i32 = -1;

impl Stream {
    /// Queues a copy between buffers of any kinds and any devices, and returns at once. Only one
    /// from pinned memory to pinned memory blocks, since the host makes it.
    #[track_caller]
    pub fn copy<'a, T: Copy + 'a>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (from, to) = (from.into().span, to.into().span);
        self.device().run(|| {
            require_same_len(from.len, to.len)?;
            if from.len == 0 {
                return Ok(());
            }
            let traffic = traffic(from.is_on_host(), to.is_on_host(), from.size);
            let touches = [from.touch(false), to.touch(true)];
            let is_remote = |span: Span<'_>| {
                !span.is_on_host() && span.allocation.device.ordinal() != self.device().ordinal()
            };
            let between_devices = is_remote(from) || is_remote(to);
            if between_devices {
                self.require_not_capturing("a copy between devices")?;
                require!(
                    !from.is_on_host() && !to.is_on_host(),
                    "a copy between the host and another device goes on that device's stream"
                );
            }
            if is_remote(from) {
                zero_and_wait(self.device(), [(from.allocation, from.touch(false).1.bytes)])?;
            } else {
                self.queue_zeroing(from)?;
            }
            self.submit(Work { traffic, kernels: &[] }, touches, |stream| {
                // SAFETY: both spans have `size` bytes, and the ledger keeps them until it has run.
                unsafe {
                    match between_devices {
                        true => self.device().queue_peer_copy(from, to, stream),
                        false => queue_copy(from.into(), to.into(), from.size, stream).check(),
                    }
                }
            })
        })
    }

    /// Copies from ordinary host memory, and waits for it. For a copy that overlaps other work,
    /// use a pinned buffer and [`copy`](Self::copy).
    #[track_caller]
    pub fn upload<'a, T: Copy + 'a>(
        &self,
        from: &[T],
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let to = to.into().span;
        self.device().wait(|| {
            require_same_len(from.len(), to.len)?;
            // SAFETY: `from` is as long as `to`.
            unsafe { self.copy_and_wait(to, true, from.as_ptr() as u64) }
        })
    }

    /// Copies into ordinary host memory, and waits for it.
    #[track_caller]
    pub fn download<'a, T: Copy + 'a>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: &mut [T],
    ) -> Result<()> {
        let from = from.into().span;
        self.device().wait(|| {
            require_same_len(from.len, to.len())?;
            // SAFETY: `to` is as long as `from`, and is borrowed mutably.
            unsafe { self.copy_and_wait(from, false, to.as_mut_ptr() as u64) }
        })
    }

    /// Copies into a new `Vec`, and waits for it.
    #[track_caller]
    pub fn to_vec<'a, T: Copy + 'a>(&self, from: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let from = from.into().span;
        self.device().wait(|| {
            let mut values = room_for::<T>(from.len)?;
            // SAFETY: the vector has room for `from`, and the copy fills it before `set_len`.
            unsafe {
                self.copy_and_wait(from, false, values.as_mut_ptr() as u64)?;
                values.set_len(from.len);
            }
            Ok(values)
        })
    }

    /// Queues a move of managed memory to the device, so that kernels do not fault it in page by
    /// page. It is a hint, and does nothing on a device without concurrent managed access.
    #[track_caller]
    pub fn prefetch_to_device<T: Copy>(&self, buffer: &ManagedBuffer<T>) -> Result<()> {
        self.prefetch(buffer.span(), self.device().ordinal() as i32)
    }

    /// As [`prefetch_to_device`](Self::prefetch_to_device), the other way.
    #[track_caller]
    pub fn prefetch_to_host<T: Copy>(&self, buffer: &ManagedBuffer<T>) -> Result<()> {
        self.prefetch(buffer.span(), CU_DEVICE_CPU)
    }

    #[track_caller]
    fn prefetch(&self, span: Span<'_>, target: i32) -> Result<()> {
        if span.len == 0 || !self.device().properties().concurrent_managed_access {
            return Ok(());
        }
        let traffic = traffic(target != CU_DEVICE_CPU, target == CU_DEVICE_CPU, span.size);
        self.device().run(|| {
            self.require_not_capturing("a prefetch")?;
            self.require_reachable([span.touch(false)])?;
            self.submit(Work { traffic, kernels: &[] }, [span.touch(false)], |stream| {
                // SAFETY: the span is managed memory, and the ledger keeps it until this has run.
                unsafe { sys::cuMemPrefetchAsync(span.address, span.size, target, stream) }.check()
            })
        })
    }

    /// Queues a copy between `span` and host memory that the ledger does not know, into the span if `inward`.
    ///
    /// # Safety
    /// Until the copy has run, `host` is valid for `span.size` bytes: for reads if `inward`, else for writes.
    pub(crate) unsafe fn queue_host_copy(
        &self,
        span: Span<'_>,
        inward: bool,
        host: u64,
    ) -> Fallible {
        Capturing::refuse_conflict(span.allocation, &span.touch(inward).1)?;
        if !inward {
            self.queue_zeroing(span)?;
        }
        let host = End { address: host, on_host: true };
        let (from, to) = if inward { (host, span.into()) } else { (span.into(), host) };
        let traffic = traffic(from.on_host, to.on_host, span.size);
        self.submit(Work { traffic, kernels: &[] }, [span.touch(inward)], |stream| {
            // SAFETY: the ledger keeps the span, and the caller the other end.
            unsafe { queue_copy(from, to, span.size, stream) }.check()
        })
    }

    /// Copies between `span` and the host, into the span if `inward`. The ledger cannot guard a
    /// Rust slice, so the copy is over when this returns, whatever the result.
    ///
    /// # Safety
    /// `host` is valid for `span.size` bytes: for reads if `inward`, else for writes.
    unsafe fn copy_and_wait(&self, span: Span<'_>, inward: bool, host: u64) -> Fallible {
        self.require_not_capturing("a copy to or from ordinary host memory")?;
        self.require_reachable([span.touch(inward)])?;
        if span.len == 0 {
            return Ok(());
        }
        // Waiting here blames a fault in earlier work on the device that ran it.
        span.allocation.wait_for(self.device().context(), &span.touch(inward).1)?;
        // SAFETY: the caller keeps the host's end until `finish` returns. A call that fails has waited.
        unsafe { self.queue_host_copy(span, inward, host) }?;
        self.device().context().finish(self.id())
    }
}

/// An empty vector with room for `len` values, or an error where `Vec` would abort.
pub(crate) fn room_for<T>(len: usize) -> Fallible<Vec<T>> {
    let (mut values, size) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(ErrorKind::Invalid(format!("the host has no room for {size} bytes"))),
    }
}

impl From<Span<'_>> for End {
    fn from(span: Span<'_>) -> Self {
        Self { address: span.address, on_host: span.is_on_host() }
    }
}

fn traffic(from_host: bool, to_host: bool, size: usize) -> Traffic {
    let bytes_if = |crosses: bool| if crosses { size as u64 } else { 0 };
    Traffic {
        bytes_to_device: bytes_if(from_host && !to_host),
        bytes_to_host: bytes_if(to_host && !from_host),
        ..Traffic::default()
    }
}

fn require_same_len(from: usize, to: usize) -> Fallible {
    require!(from == to, "cannot copy {from} elements into {to}");
    Ok(())
}
