//! Which host values may be passed for which kernel parameters.

use std::ffi::c_void;
use std::marker::PhantomData;

use cust::memory::DeviceCopy;

use super::ledger::Touch;
use super::slice::Span;
use super::{Buffer, Slice, SliceMut};

/// A value that [`launch!`](super::launch) accepts for a kernel parameter of type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]`, `&T`, `*const T` | `&Buffer<T>` or `Slice<T>` |
/// | `*mut T` | `&mut Buffer<T>`, `SliceMut<T>` or `&mut SliceMut<T>` |
/// | any other `T: DeviceCopy` | a `T` |
#[diagnostic::on_unimplemented(
    message = "a kernel parameter of type `{P}` cannot take `{Self}`",
    label = "this kernel's parameter is `{P}`",
    note = "pass `&buffer` for `&[T]`, `&mut buffer` for `*mut T`, and other values as they are",
    note = "a kernel cannot reach ordinary host memory: copy it with `stream.to_device(..)`"
)]
pub trait Arg<P> {
    #[doc(hidden)]
    fn encode(&self) -> Encoded<'_>;
}

/// An argument in the form that the driver takes.
#[doc(hidden)]
pub struct Encoded<'a>(Form<'a>);

enum Form<'a> {
    Value { start: *const c_void, size: usize },
    Memory { span: Span<'a>, writes: bool, with_len: bool },
}

impl<'a> Encoded<'a> {
    /// The place and size of each PTX parameter. A slice is two: its address and its length.
    #[inline]
    pub(super) fn params(&self) -> impl Iterator<Item = (*const c_void, usize)> {
        let params = match &self.0 {
            Form::Value { start, size } => [(*start, *size), (*start, 0)],
            Form::Memory { span, with_len, .. } => [
                ((&raw const span.address).cast(), size_of::<u64>()),
                ((&raw const span.len).cast(), if *with_len { size_of::<usize>() } else { 0 }),
            ],
        };
        params.into_iter().filter(|&(_, size)| size > 0)
    }

    #[inline]
    pub(super) fn touch(&self) -> Option<Touch<'a>> {
        match self.0 {
            Form::Value { .. } => None,
            Form::Memory { span, writes, .. } => Some(span.touch(writes)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy> Arg<T> for T {
    #[inline]
    fn encode(&self) -> Encoded<'_> {
        Encoded(Form::Value { start: std::ptr::from_ref(self).cast(), size: size_of::<T>() })
    }
}

macro_rules! memory_args {
    ($([$($kind:ident)?] $arg:ty, $span:expr, writes: $writes:literal, $params:tt;)*) => {
        $(memory_args!(@each [$($kind)?] $arg, $span, $writes, $params);)*
    };
    (@each $kind:tt $arg:ty, $span:expr, $writes:literal, [$($param:ty => $with_len:literal),*]) => {
        $(memory_args!(@one $kind $arg, $span, $writes, $param, $with_len);)*
    };
    (@one [$($kind:ident)?] $arg:ty, $span:expr, $writes:literal, $param:ty, $with_len:literal) => {
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy $(, $kind)?> Arg<$param> for $arg {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                let span: for<'s> fn(&'s Self) -> Span<'s> = $span;
                Encoded(Form::Memory { span: span(self), writes: $writes, with_len: $with_len })
            }
        }
    };
}

memory_args! {
    [M] &Buffer<T, M>, |it| it.span(), writes: false, [&[T] => true, &T => false, *const T => false];
    [] Slice<'_, T>, |it| it.span, writes: false, [&[T] => true, &T => false, *const T => false];
    [M] &mut Buffer<T, M>, |it| it.span(), writes: true, [*mut T => false];
    [] SliceMut<'_, T>, |it| it.span, writes: true, [*mut T => false];
    [] &mut SliceMut<'_, T>, |it| it.span, writes: true, [*mut T => false];
}

/// An argument, tied to the parameter type `P` that the compiler infers from the kernel.
#[doc(hidden)]
pub struct Bound<A, P>(A, PhantomData<fn() -> P>);

impl<A, P> Bound<A, P> {
    #[inline]
    pub fn new(argument: A) -> Self {
        Self(argument, PhantomData)
    }

    /// Stands for the argument in a call of the kernel that is type-checked and never made.
    pub fn param(&self) -> P {
        unreachable!("kernels are not called on the host")
    }

    #[inline]
    pub fn encode(&self) -> Encoded<'_>
    where
        A: Arg<P>,
    {
        self.0.encode()
    }
}
