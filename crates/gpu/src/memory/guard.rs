//! The host's access to pinned and managed memory.

use std::fmt;
use std::ops::{Deref, DerefMut};

use cust::sys::{self, CUmemAttach_flags as Attach};

use crate::driver::{Access, RawStream, Role, ledger, lock, remove_one};
use crate::error::{Check, Fallible, Result};
use crate::memory::allocation::{Allocation, Kind};
use crate::memory::recording::Capturing;
use crate::memory::slice::Span;
use crate::memory::{Buffer, Managed, Pinned};

/// The kinds of memory that the host can read and write: [`Pinned`] and [`Managed`].
pub trait HostVisible: Sealed {}
impl HostVisible for Pinned {}
impl HostVisible for Managed {}

pub trait Sealed {}
impl Sealed for Pinned {}
impl Sealed for Managed {}

/// Keeps queued work away from some memory. Borrows alone cannot, since a graph borrows nothing.
pub(crate) struct Claim<'a> {
    allocation: &'a Allocation,
    access: Access,
    /// Whether it counts among the allocation's `host_attachments`.
    is_attached: bool,
}

impl<'a> Claim<'a> {
    /// A claim for the host to touch the memory itself. Work that conflicts is refused meanwhile.
    ///
    /// Without concurrent managed access, any running kernel keeps the host from all managed memory,
    /// unless that is attached to the host. The device must then not even read it.
    pub fn new(span: Span<'a>, writes: bool) -> Fallible<Self> {
        let Allocation { device, kind, size, .. } = &**span.allocation;
        let attaches = matches!(kind, Kind::Managed)
            && !device.properties().concurrent_managed_access
            && *size > 0;
        let (allocation, access) = span.touch(writes || attaches);
        Capturing::refuse_conflict(allocation, &access)?;
        // New work is kept away first, and then what is queued already is waited for.
        ledger::lock().usage[allocation.slot].guards.push(access.clone());
        let mut claim = Self { allocation, access, is_attached: false };
        allocation.wait_for(device.context(), &claim.access)?;
        if attaches {
            let mut attachments = lock(&allocation.host_attachments);
            (*attachments, claim.is_attached) = (*attachments + 1, true);
            let attached = allocation.attach(Attach::CU_MEM_ATTACH_HOST);
            drop(attachments);
            // Kernels that began earlier may still own it.
            attached.and(device.context().finish_all())?;
        }
        Ok(claim)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let allocation = self.allocation;
        if self.is_attached {
            let mut attachments = lock(&allocation.host_attachments);
            *attachments -= 1;
            if *attachments == 0 {
                allocation.device.release(|| allocation.attach(Attach::CU_MEM_ATTACH_GLOBAL));
            }
        }
        let mut ledger = ledger::lock();
        remove_one(&mut ledger.usage[allocation.slot].guards, &self.access);
        ledger::wake_sleepers(ledger);
    }
}

impl Allocation {
    /// Gives managed memory to the host or to the device, and waits until that has happened.
    fn attach(&self, to: Attach) -> Fallible {
        let mut stream = RawStream::create(self.device.context(), Role::Relay)?;
        // SAFETY: the stream is alive, and a length of 0 means the whole allocation.
        unsafe { sys::cuStreamAttachMemAsync(stream.handle, self.address, 0, to as u32) }
            .check()?;
        stream.synchronize().and(stream.destroy())
    }
}

/// A buffer's elements as a `&[T]`. While it lives, work that writes them is refused.
pub struct ReadGuard<'a, T> {
    values: *const [T],
    _claim: Claim<'a>,
}

/// A buffer's elements as a `&mut [T]`. While it lives, work that uses them is refused.
pub struct WriteGuard<'a, T> {
    values: *mut [T],
    _claim: Claim<'a>,
}

impl<T: Copy, M: HostVisible> Buffer<T, M> {
    /// Waits for the queued work that writes this buffer, and lends its elements.
    #[track_caller]
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        Ok(ReadGuard { _claim: self.claim(false)?, values: self.values() })
    }

    /// Waits for all queued work that uses this buffer, and lends its elements for writing.
    #[track_caller]
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        Ok(WriteGuard { _claim: self.claim(true)?, values: self.values() })
    }

    fn values(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.allocation.address as *mut T, self.len())
    }

    #[track_caller]
    fn claim(&self, writes: bool) -> Result<Claim<'_>> {
        self.device().wait(|| Claim::new(self.span(), writes))
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is borrowed, and the claim keeps the device from writing it.
        unsafe { &*self.values }
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is borrowed mutably, and the claim keeps the device away.
        unsafe { &*self.values }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.values }
    }
}

impl<T: fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
