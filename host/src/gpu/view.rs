//! The host's access to pinned and managed memory.

use std::fmt;
use std::ops::{Deref, DerefMut};

use cust::memory::DeviceCopy;

use super::allocation::{Allocation, Kind};
use super::error::{Fallible, Result};
use super::slice::Span;
use super::usage::Access;
use super::{Buffer, Managed, Pinned};

/// The kinds of memory that the host can read and write: [`Pinned`] and [`Managed`].
pub trait HostVisible: Sealed {}
impl HostVisible for Pinned {}
impl HostVisible for Managed {}

pub trait Sealed {}
impl Sealed for Pinned {}
impl Sealed for Managed {}

/// Keeps queued work away from some memory. Borrows alone cannot, since a graph borrows nothing.
pub(super) struct Claim<'a> {
    allocation: &'a Allocation,
    access: Access,
    /// Whether the whole device must stay idle.
    exclusive: bool,
}

impl<'a> Claim<'a> {
    /// Refuses new work that conflicts, then waits for what is queued already.
    pub fn new(span: Span<'a>, writes: bool, exclusive: bool) -> Fallible<Self> {
        let (allocation, access) = span.touch(writes);
        let mut ledger = allocation.device.ledger();
        ledger.usage[allocation.slot].views.push(access.clone());
        ledger.exclusive_views += usize::from(exclusive);
        drop(ledger);
        let claim = Self { allocation, access, exclusive };
        match exclusive {
            true => allocation.device.finish_all()?,
            false => allocation.wait_for(&claim.access)?,
        }
        Ok(claim)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut ledger = self.allocation.device.ledger();
        ledger.exclusive_views -= usize::from(self.exclusive);
        let views = &mut ledger.usage[self.allocation.slot].views;
        if let Some(index) = views.iter().position(|view| *view == self.access) {
            views.swap_remove(index);
        }
    }
}

/// A buffer's elements as a `&[T]`. While it lives, work that writes them is refused.
pub struct View<'a, T> {
    values: *const [T],
    _claim: Claim<'a>,
}

/// A buffer's elements as a `&mut [T]`. While it lives, work that uses them is refused.
pub struct ViewMut<'a, T> {
    values: *mut [T],
    _claim: Claim<'a>,
}

impl<T: DeviceCopy, M: HostVisible> Buffer<T, M> {
    /// Waits for the queued work that writes this buffer, and lends its elements.
    #[track_caller]
    pub fn read(&self) -> Result<View<'_, T>> {
        Ok(View { _claim: self.claim(false)?, values: self.values() })
    }

    /// Waits for all queued work that uses this buffer, and lends its elements for writing.
    #[track_caller]
    pub fn write(&mut self) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut { _claim: self.claim(true)?, values: self.values() })
    }

    fn values(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.allocation.address as *mut T, self.len())
    }

    #[track_caller]
    fn claim(&self, writes: bool) -> Result<Claim<'_>> {
        let Allocation { device, kind, .. } = &*self.allocation;
        let exclusive =
            matches!(kind, Kind::Managed) && !device.properties().concurrent_managed_access;
        device.wait(|| Claim::new(self.span(), writes, exclusive))
    }
}

impl<T> Deref for View<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is borrowed, and the claim keeps the device from writing it.
        unsafe { &*self.values }
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is borrowed mutably, and the claim keeps the device away.
        unsafe { &*self.values }
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.values }
    }
}

impl<T: fmt::Debug> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
