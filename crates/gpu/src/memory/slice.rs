//! Borrowed ranges of a buffer.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use gpu_kernel::entry::alignment;

use crate::Plain;
use crate::driver::Access;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::allocation::{Allocation, Kind, Touch};

/// A range of an allocation, with its element type forgotten.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub address: u64,
    /// In elements.
    pub len: usize,
    /// In bytes.
    pub size: usize,
    /// Whether a safe launch may leave its unwritten bytes as they are.
    pub is_overwritten: bool,
}

impl<'a> Span<'a> {
    #[inline]
    pub fn touch(&self, writes: bool) -> Touch<'a> {
        let start = (self.address - self.allocation.address) as usize;
        (self.allocation, Access { bytes: start..start + self.size, writes })
    }

    pub fn is_on_host(&self) -> bool {
        matches!(self.allocation.kind, Kind::Pinned)
    }
}

impl fmt::Debug for Span<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {:#x}", self.len, self.address)
    }
}

/// Part of a [`Buffer`](super::Buffer) that queued work may read. A `&Buffer` converts into one.
#[derive(Debug, Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) span: Span<'a>,
    marker: PhantomData<&'a [T]>,
}

/// Part of a [`Buffer`](super::Buffer) that queued work may write. A `&mut Buffer` converts into one.
#[derive(Debug)]
pub struct SliceMut<'a, T> {
    pub(crate) span: Span<'a>,
    marker: PhantomData<&'a mut [T]>,
}

impl<'a, T: Copy> Slice<'a, T> {
    pub(crate) fn new(span: Span<'a>) -> Self {
        Self { span, marker: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// Whether two slices are the same memory.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        (self.span.address, self.span.size) == (other.span.address, other.span.size)
    }

    /// A range of these elements.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            let message = format!("{start}..{end} is not a range of {} elements", self.len());
            return Err(Error::here(ErrorKind::Invalid(message)));
        }
        let (address, len) = (self.span.address + (start * size_of::<T>()) as u64, end - start);
        Ok(Self::new(Span { address, len, size: len * size_of::<T>(), ..self.span }))
    }
}

impl<'a, T: Copy> SliceMut<'a, T> {
    pub(crate) fn new(span: Span<'a>) -> Self {
        Self { span, marker: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// A range of these elements.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        Ok(SliceMut::new(Slice::from(&*self).slice(range)?.span))
    }

    /// The same elements, for work that only reads them.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(self.span)
    }

    /// The first `middle` elements and the rest. Streams can write the two at the same time.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        let whole = Slice::<T>::new(self.span);
        Ok((Self::new(whole.slice(..middle)?.span), Self::new(whole.slice(middle..)?.span)))
    }
}

impl<'a, T: Plain> Slice<'a, T> {
    /// The same bytes as elements of another type. A safe kernel moves a `[f32; 4]` in one instruction.
    #[track_caller]
    pub fn cast<U: Plain>(self) -> Result<Slice<'a, U>> {
        const { assert!(size_of::<U>() > 0, "an element must have a size") };
        let (Span { address, size, len, .. }, each) = (self.span, size_of::<U>());
        let problem = if !size.is_multiple_of(each) {
            format!("they are {size} bytes, and each of those takes {each}")
        } else if size > 0 && !address.is_multiple_of(alignment::<U>() as u64) {
            format!("they do not start at a multiple of {} bytes", alignment::<U>())
        } else {
            let address = if size > 0 { address } else { self.span.allocation.address };
            return Ok(Slice::new(Span { address, len: size / each, ..self.span }));
        };
        let [from, to] = [type_name::<T>(), type_name::<U>()];
        Err(Error::invalid(format!("cannot see {len} elements of `{from}` as `{to}`: {problem}")))
    }
}

impl<'a, T: Plain> SliceMut<'a, T> {
    /// As [`Slice::cast`].
    #[track_caller]
    pub fn cast<U: Plain>(self) -> Result<SliceMut<'a, U>> {
        Ok(SliceMut::new(Slice::<T>::new(self.span).cast::<U>()?.span))
    }
}

impl<'a, T: Copy> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        Self::new(slice.span)
    }
}

impl<'a, T: Copy> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        Self::new(slice.span)
    }
}
