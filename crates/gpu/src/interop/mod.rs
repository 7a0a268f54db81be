//! Sharing memory and streams with other CUDA libraries.
//!
//! A [`Device`] uses its GPU's primary context, as the CUDA runtime, cudarc and cust do. So
//! addresses and streams mean the same to all of them. [`Device::borrow_raw`] and
//! [`Device::adopt_stream`] take theirs, and [`Stream::lend`] gives them ours.

mod cust_args;
#[cfg(feature = "ndarray")]
mod ndarray;

use std::ffi::c_void;

pub use cust::sys::CUstream;
use cust::sys::{self, CUpointer_attribute, CUresult};

pub use crate::memory::loan::Loan;

use crate::device::Device;
use crate::driver::{RawStream, Role, ledger};
use crate::error::{Check, ErrorKind, Fallible, Result, require};
use crate::memory::{Allocation, Buffer, Kind};
use crate::stream::{Stream, Work};

/// Marks device memory that another library owns.
#[derive(Debug)]
pub enum Foreign {}

impl Device {
    /// Borrows `len` elements of another library's device memory, to use like any buffer. Dropping
    /// the buffer waits for the work that uses it, and frees nothing.
    ///
    /// # Safety
    /// - The memory holds `len` values of `T`, and stays allocated until the buffer, and any graph
    ///   that uses it, has been dropped.
    /// - The owner's earlier work on it is finished, or was queued on the stream that ours is.
    /// - Meanwhile other code uses it only inside [`Stream::lend`], or both sides only read it.
    #[track_caller]
    pub unsafe fn borrow_raw<T: Copy>(
        &self,
        address: u64,
        len: usize,
    ) -> Result<Buffer<T, Foreign>> {
        self.run(|| {
            let size = Buffer::<T, Foreign>::size_of(len)?;
            if size == 0 {
                return Ok(Buffer::of(Allocation::new(self, Kind::Foreign, 0)?, 0));
            }
            let align = align_of::<T>() as u64;
            require!(address.is_multiple_of(align), "{address:#x} is not aligned to {align} bytes");
            for byte in [address, address.saturating_add(size as u64 - 1)] {
                require!(
                    device_of(byte)? == Some(self.ordinal()),
                    "the {size} bytes at {address:#x} are not memory of device {}",
                    self.ordinal()
                );
            }
            Ok(Buffer::of(Allocation::at(self, Kind::Foreign, address, size), len))
        })
    }

    /// Uses another library's stream as one of ours, so that work of both runs in the order in
    /// which it is queued. Dropping the result waits for the stream, and does not destroy it.
    ///
    /// # Safety
    /// `raw` is a live stream, or null for the default one. It stays so, and captures no graph,
    /// until the result and the pooled buffers made on it have been dropped.
    #[track_caller]
    pub unsafe fn adopt_stream(&self, raw: CUstream) -> Result<Stream> {
        /// `CU_STREAM_PER_THREAD`.
        const PER_THREAD: usize = 2;
        self.run(|| {
            require!(
                raw.addr() != PER_THREAD,
                "the per-thread stream is another stream on each thread, so it cannot be adopted"
            );
            let mut context = std::ptr::null_mut();
            // SAFETY: the caller's promise, and `context` outlives the call.
            unsafe { sys::cuStreamGetCtx(raw, &mut context) }.check()?;
            require!(
                context == self.context().as_raw(),
                "the stream is not of the primary context of device {}",
                self.ordinal()
            );
            Ok(Stream::new(self, RawStream::wrap(raw, self.context(), Role::Adopted)))
        })
    }
}

/// The ordinal of the device that an address belongs to, if the driver knows it.
fn device_of(address: u64) -> Fallible<Option<u32>> {
    let (mut ordinal, which) = (-1_i32, CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
    // SAFETY: this attribute is an `int`, and `ordinal` outlives the call.
    let asked =
        unsafe { sys::cuPointerGetAttribute((&raw mut ordinal).cast::<c_void>(), which, address) };
    match asked.check() {
        Err(ErrorKind::Driver(call)) if call.is(CUresult::CUDA_ERROR_INVALID_VALUE) => Ok(None),
        other => other.map(|()| u32::try_from(ordinal).ok()),
    }
}

impl Stream {
    /// Lends memory to work that another library queues on this stream. `work` gets the driver's
    /// handle and each loan's address, with this device's context current.
    ///
    /// What it queues there is ordered like our own work: it runs after what it conflicts with,
    /// later work waits for it, and the buffers outlive it. It must write only the mutable loans.
    #[track_caller]
    pub fn lend<const N: usize, R>(
        &self,
        loans: [Loan<'_>; N],
        work: impl FnOnce(CUstream, [u64; N]) -> R,
    ) -> Result<R> {
        let touches = loans.iter().map(|loan| loan.span.touch(loan.writes));
        self.device().run(|| {
            self.require_reachable(touches.clone())?;
            loans.iter().try_for_each(|loan| self.queue_zeroing(loan.span))?;
            self.submit(Work::default(), touches, |_| Ok(()))
        })?;
        let _returned = Return { stream: self, loans: &loans };
        Ok(work(self.as_raw(), loans.each_ref().map(|loan| loan.span.address)))
    }
}

/// Records foreign work once it has been queued, even if that ends in a panic. A wait for the
/// stream in the meantime has not waited for all of it.
struct Return<'a> {
    stream: &'a Stream,
    loans: &'a [Loan<'a>],
}

impl Drop for Return<'_> {
    fn drop(&mut self) {
        if self.stream.recording().is_none() {
            let mut ledger = ledger::lock();
            let mark = ledger.queues.get(self.stream.id()).advance(&[]);
            for (memory, access) in self.loans.iter().map(|loan| loan.span.touch(loan.writes)) {
                ledger.usage[memory.slot].note(&access, mark);
            }
        }
    }
}
