//! A buffer or a slice of any type, with whether it is written.

use crate::memory::slice::Span;
use crate::memory::{Buffer, Slice, SliceMut, View, ViewMut};

/// Memory for [`lend`](crate::Stream::lend) or [`zero_unwritten`](crate::Stream::zero_unwritten): to be
/// read, from `&buffer`, or written, from `&mut buffer`.
#[derive(Debug)]
pub struct Loan<'a> {
    pub(crate) span: Span<'a>,
    pub(crate) writes: bool,
}

/// Each row is `[generics] what is lent, |it| its span, whether it is written;`.
macro_rules! loans {
    ($([$($generics:tt)*] $lent:ty, |$it:ident| $span:expr, $writes:literal;)*) => {$(
        impl<'a, $($generics)*> From<$lent> for Loan<'a> {
            fn from($it: $lent) -> Self {
                Self { span: $span, writes: $writes }
            }
        }
    )*};
}

loans! {
    [T: Copy, M] &'a Buffer<T, M>, |it| it.span(), false;
    [T: Copy, M] &'a mut Buffer<T, M>, |it| it.span(), true;
    [T] Slice<'a, T>, |it| it.span, false;
    [T] SliceMut<'a, T>, |it| it.span, true;
    [T] &'a SliceMut<'_, T>, |it| it.span, false;
    [T] &'a mut SliceMut<'_, T>, |it| it.span, true;
    [T, const N: usize] View<'a, T, N>, |it| it.memory().1, false;
    [T, const N: usize] &'a mut ViewMut<'_, T, N>, |it| it.memory().1, true;
}
