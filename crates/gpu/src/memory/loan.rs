//! A buffer or a slice of any type, with whether it is written.

use crate::memory::slice::Span;
use crate::memory::{Buffer, Slice, SliceMut};

/// Memory for [`lend`](crate::Stream::lend) or [`zero_unwritten`](crate::Stream::zero_unwritten): to be
/// read, from `&buffer`, or written, from `&mut buffer`.
#[derive(Debug)]
pub struct Loan<'a> {
    pub(crate) span: Span<'a>,
    pub(crate) writes: bool,
}

impl<'a, T: Copy, M> From<&'a Buffer<T, M>> for Loan<'a> {
    fn from(buffer: &'a Buffer<T, M>) -> Self {
        Self { span: buffer.span(), writes: false }
    }
}

impl<'a, T: Copy, M> From<&'a mut Buffer<T, M>> for Loan<'a> {
    fn from(buffer: &'a mut Buffer<T, M>) -> Self {
        Self { span: buffer.span(), writes: true }
    }
}

impl<'a, T> From<Slice<'a, T>> for Loan<'a> {
    fn from(slice: Slice<'a, T>) -> Self {
        Self { span: slice.span, writes: false }
    }
}

impl<'a, T> From<SliceMut<'a, T>> for Loan<'a> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        Self { span: slice.span, writes: true }
    }
}

impl<'a, T> From<&'a SliceMut<'_, T>> for Loan<'a> {
    fn from(slice: &'a SliceMut<'_, T>) -> Self {
        Self { span: slice.span, writes: false }
    }
}

impl<'a, T> From<&'a mut SliceMut<'_, T>> for Loan<'a> {
    fn from(slice: &'a mut SliceMut<'_, T>) -> Self {
        Self { span: slice.span, writes: true }
    }
}
