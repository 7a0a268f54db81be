//! Typed, owned memory: on the device, pinned, or managed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::Plain;
use crate::device::Device;
use crate::error::{Fallible, Result, require};
use crate::memory::allocation::{ALIGNMENT, Allocation, Kind};
use crate::memory::slice::Span;
use crate::memory::{Slice, SliceMut};

/// Marks memory that only the device can reach.
#[derive(Debug)]
pub enum OnDevice {}
/// Marks host memory that is locked in place, so that copies are fast and asynchronous.
#[derive(Debug)]
pub enum Pinned {}
/// Marks memory that the driver moves to whichever side touches it.
#[derive(Debug)]
pub enum Managed {}

/// An array in device memory.
pub type DeviceBuffer<T> = Buffer<T, OnDevice>;
/// An array in pinned host memory.
pub type PinnedBuffer<T> = Buffer<T, Pinned>;
/// An array in managed memory.
pub type ManagedBuffer<T> = Buffer<T, Managed>;

/// An array of `T` in memory of kind `M`. It may be dropped at any time: the memory is freed only
/// after the queued work that uses it.
pub struct Buffer<T, M = OnDevice> {
    pub(crate) allocation: Arc<Allocation>,
    len: usize,
    marker: PhantomData<(T, M)>,
}

impl<T: Copy, M> Buffer<T, M> {
    /// Unwritten memory reads as zeros, so `T` must be [`Plain`](trait@Plain) unless the caller fills it.
    pub(crate) fn allocate(device: &Device, kind: Kind, len: usize) -> Fallible<Self> {
        Ok(Self::of(Allocation::new(device, kind, Self::size_of(len)?)?, len))
    }

    pub(crate) fn of(allocation: Arc<Allocation>, len: usize) -> Self {
        Self { allocation, len, marker: PhantomData }
    }

    /// The bytes in `len` elements.
    pub(crate) fn size_of(len: usize) -> Fallible<usize> {
        const {
            assert!(
                size_of::<T>() > 0 && align_of::<T>() <= ALIGNMENT,
                "an element must have a size, and an alignment of at most 256"
            )
        };
        require!(
            len <= isize::MAX as usize / size_of::<T>(),
            "{len} elements of {} bytes are more than any memory holds",
            size_of::<T>()
        );
        Ok(len * size_of::<T>())
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows a range of elements, for work that reads them.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::from(self).slice(range)
    }

    /// Borrows a range of elements, for work that writes them.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        Ok(SliceMut::new(self.slice(range)?.span))
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        let (allocation, Allocation { address, size, .. }) = (&self.allocation, &*self.allocation);
        Span { allocation, address: *address, len: self.len, size: *size, is_overwritten: false }
    }
}

impl<T: Plain, M> Buffer<T, M> {
    /// Borrows the same bytes as elements of another type, as [`Slice::cast`] does.
    #[track_caller]
    pub fn cast<U: Plain>(&self) -> Result<Slice<'_, U>> {
        Slice::from(self).cast()
    }

    /// As [`cast`](Self::cast), for work that writes them.
    #[track_caller]
    pub fn cast_mut<U: Plain>(&mut self) -> Result<SliceMut<'_, U>> {
        SliceMut::from(self).cast()
    }
}

impl<T, M> fmt::Debug for Buffer<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer of {} at {:#x}", self.len, self.allocation.address)
    }
}

impl<'a, T: Copy, M> From<&'a Buffer<T, M>> for Slice<'a, T> {
    fn from(buffer: &'a Buffer<T, M>) -> Self {
        Self::new(buffer.span())
    }
}

impl<'a, T: Copy, M> From<&'a mut Buffer<T, M>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T, M>) -> Self {
        Self::new(buffer.span())
    }
}
