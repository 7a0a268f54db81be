//! Which host values may be passed for which kernel parameters.

use std::ffi::c_void;

use crate::kernel::Atomic;
use crate::memory::{Buffer, Slice, SliceMut, Span, Touch};
use crate::module::Parameter;

/// A value that [`launch!`](crate::launch) accepts for a kernel parameter of type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]`, `&T`, `*const T` | `&Buffer<T>` or `Slice<T>` |
/// | `*mut T` | `&mut Buffer<T>`, `SliceMut<T>` or `&mut SliceMut<T>` |
/// | Any of those four of an [`Atomic`], such as `&[AtomicU32]` | As for `*mut u32` |
/// | Any of those four of any type | [`Untyped`] |
/// | `Out<T>`, `Out<T, Stride>` | As for `*mut T` |
/// | `Out<T, Pixel>`, `Out<T, Row>`, `Out<T, BlockRow>` | A pair of that and the width |
/// | Any other `T`, such as a number, a struct or a closure of the kernel crate | A `T` |
///
/// cust's `DeviceBuffer`, `DeviceSlice`, `DeviceBox` and `UnifiedBuffer` pass as a `Buffer` does.
/// `Via` only keeps implementations apart, and the compiler infers it.
#[diagnostic::on_unimplemented(
    message = "a kernel parameter of type `{P}` cannot take `{Self}`",
    label = "this kernel's parameter is `{P}`",
    note = "pass `&buffer` for `&[T]`, `&mut buffer` for `Out<T>`, `*mut T` and atomics, and other values as they are; the types must match exactly",
    note = "an `Out` by `Pixel`, `Row` or `BlockRow` takes `(&mut buffer, width)`",
    note = "a kernel cannot reach ordinary host memory: copy it with `stream.to_device(..)`"
)]
pub trait Arg<P, Via = ()> {
    #[doc(hidden)]
    fn encode(&self) -> Encoded<'_>;
}

/// The `Via` of an implementation that the compiler cannot tell from the general one.
#[doc(hidden)]
#[derive(Debug)]
pub enum Special {}

/// The `Via` of a value that is passed as it is.
#[doc(hidden)]
#[derive(Debug)]
pub enum ByValue {}

/// How an `Out` is shared out among the threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum By {
    Element,
    Stride,
    Pixel,
    Row,
    BlockRow,
}

/// What a kernel's entry is told about an `Out`, besides its address.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub by: By,
    pub len: usize,
    pub width: usize,
    pub height: usize,
}

/// The most PTX parameters that one argument is.
pub(crate) const MOST_PARAMS: usize = 4;

/// An argument in the form that the driver takes.
#[doc(hidden)]
pub struct Encoded<'a> {
    form: Form<'a>,
    /// Whether the launch's caller must vouch for the memory's type.
    is_untyped: bool,
    /// The host's idea of the parameter, to compare with the PTX's.
    pub(crate) describe: fn() -> Parameter<'static>,
}

enum Form<'a> {
    Value { start: *const c_void, size: usize },
    Memory { region: Region<'a>, len: usize, pointer: Pointer, flaw: Option<&'static str> },
    Output { region: Region<'a>, rows: Rows },
}

/// The memory behind a pointer parameter.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub address: u64,
    /// In bytes.
    pub size: usize,
    /// The memory and whether it is written, if the ledger knows it.
    pub tracked: Option<(Span<'a>, bool)>,
}

impl<'a> Region<'a> {
    #[inline]
    pub fn of(span: Span<'a>, writes: bool) -> Self {
        Self { address: span.address, size: span.size, tracked: Some((span, writes)) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pointer {
    Slice,
    Reference,
    Raw,
}

impl<'a> Encoded<'a> {
    /// A parameter that is passed by value.
    #[inline]
    pub(crate) fn value<P: Copy>(value: &'a P) -> Self {
        let form = Form::Value { start: std::ptr::from_ref(value).cast(), size: size_of::<P>() };
        Self { form, is_untyped: false, describe: Parameter::value::<P> }
    }

    /// A parameter `P` that points to one `T` or to many.
    #[inline]
    pub(crate) fn memory<P, T>(region: Region<'a>, pointer: Pointer) -> Self {
        let len = region.size.checked_div(size_of::<T>()).unwrap_or(0);
        let flaw = if pointer == Pointer::Reference && region.size < size_of::<T>() {
            Some("holds no value for it to refer to")
        } else if region.size > 0 && !region.address.is_multiple_of(align_of::<T>() as u64) {
            Some("is not aligned for it")
        } else {
            None
        };
        let form = Form::Memory { region, len, pointer, flaw };
        Self { form, is_untyped: false, describe: Parameter::pointer::<P, T> }
    }

    /// A parameter `P` that is an `Out` of `T`.
    #[inline]
    pub(crate) fn output<P, T>(region: Region<'a>, rows: Rows) -> Self {
        let form = Form::Output { region, rows };
        Self { form, is_untyped: false, describe: Parameter::pointer::<P, T> }
    }

    /// The place and size of each PTX parameter. A slice is two: its address and its length. An
    /// `Out` also has its width and height. A closure that captures nothing has none.
    #[inline]
    pub(crate) fn params(&self) -> impl Iterator<Item = (*const c_void, usize)> {
        fn of<T>(value: &T) -> (*const c_void, usize) {
            (std::ptr::from_ref(value).cast(), size_of::<T>())
        }
        let none = of(&());
        let params: [_; MOST_PARAMS] = match &self.form {
            Form::Value { start, size } => [(*start, *size), none, none, none],
            Form::Memory { region, len, pointer, .. } => {
                let len = if *pointer == Pointer::Slice { of(len) } else { none };
                [of(&region.address), len, none, none]
            }
            Form::Output { region, rows } => {
                [of(&region.address), of(&rows.len), of(&rows.width), of(&rows.height)]
            }
        };
        params.into_iter().filter(|&(_, size)| size > 0)
    }

    /// The value of each PTX parameter, if it is a length or an integer.
    pub(crate) fn integers(&self) -> impl Iterator<Item = Option<f64>> {
        let name = (self.describe)().name;
        let is_signed = matches!(name, "i8" | "i16" | "i32" | "i64" | "isize");
        let is_unsigned = matches!(name, "u8" | "u16" | "u32" | "u64" | "usize");
        let is_integer = is_signed || is_unsigned || self.region().is_some();
        self.params().map(move |(start, size)| {
            // SAFETY: an integer has no padding.
            let bytes =
                is_integer.then(|| unsafe { std::slice::from_raw_parts(start.cast(), size) })?;
            let sign = -i128::from(is_signed && bytes[size - 1] >= 0x80);
            Some(bytes.iter().rfold(sign, |value, &byte: &u8| value << 8 | i128::from(byte)) as f64)
        })
    }

    #[inline]
    fn region(&self) -> Option<Region<'a>> {
        match self.form {
            Form::Value { .. } => None,
            Form::Memory { region, .. } | Form::Output { region, .. } => Some(region),
        }
    }

    #[inline]
    pub(crate) fn touch(&self) -> Option<Touch<'a>> {
        self.region()?.tracked.map(|(span, writes)| span.touch(writes))
    }

    /// The memory whose present contents the kernel may read, or leave as they are, and whether it
    /// is written.
    #[inline]
    pub(crate) fn contents(&self) -> Option<(Span<'a>, bool)> {
        self.region()?.tracked.filter(|(span, _)| !span.is_overwritten)
    }

    /// Whether a safe launch can take it.
    #[inline]
    pub(crate) fn is_checked(&self) -> bool {
        !self.is_untyped && self.region().is_none_or(|region| region.tracked.is_some())
    }

    #[inline]
    pub(crate) fn rows(&self) -> Option<Rows> {
        match self.form {
            Form::Output { rows, .. } => Some(rows),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn slice_len(&self) -> Option<usize> {
        match self.form {
            Form::Memory { len, pointer: Pointer::Slice, .. } => Some(len),
            _ => None,
        }
    }

    /// Why the memory will not do for the parameter.
    #[inline]
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        match self.form {
            Form::Value { .. } => None,
            Form::Memory { flaw, .. } => flaw,
            Form::Output { rows: Rows { len, width, height, .. }, .. } => {
                (width * height != len).then_some("is not a whole number of rows of that width")
            }
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Arg<T, ByValue> for T {
    #[inline]
    fn encode(&self) -> Encoded<'_> {
        Encoded::value(self)
    }
}

/// Each row is `[generics] argument, |it| its region, [parameters of T], Via;`.
macro_rules! memory_args {
    ($($generics:tt $arg:ty, |$it:ident| $region:expr, $params:tt, $via:ty;)*) => {
        $(memory_args!(@each $generics $arg, $it, $region, $params, $via);)*
    };
    (@each $generics:tt $arg:ty, $it:ident, $region:expr, [$($pointer:ident $param:ty),*], $via:ty) => {
        $(memory_args!(@one $generics $arg, $it, $region, $pointer, $param, $via);)*
    };
    (@one [$($generics:tt)*] $arg:ty, $it:ident, $region:expr, $pointer:ident, $param:ty, $via:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::kernel::Arg<$param, $via> for $arg {
            #[inline]
            fn encode(&self) -> $crate::kernel::arg::Encoded<'_> {
                let $it = self;
                $crate::kernel::arg::Encoded::memory::<$param, T>($region, $crate::kernel::arg::Pointer::$pointer)
            }
        }
    };
}
pub(crate) use memory_args;

memory_args! {
    [T: Copy, M] &Buffer<T, M>, |it| Region::of(it.span(), false),
        [Slice &[T], Reference &T, Raw *const T], ();
    [T: Copy] Slice<'_, T>, |it| Region::of(it.span, false),
        [Slice &[T], Reference &T, Raw *const T], ();
    [T: Copy] &Slice<'_, T>, |it| Region::of(it.span, false),
        [Slice &[T], Reference &T, Raw *const T], ();

    [T: Copy, M] &mut Buffer<T, M>, |it| Region::of(it.span(), true), [Raw *mut T], ();
    [T: Copy] SliceMut<'_, T>, |it| Region::of(it.span, true), [Raw *mut T], ();
    [T: Copy] &mut SliceMut<'_, T>, |it| Region::of(it.span, true), [Raw *mut T], ();

    [T: Atomic<Value = U>, U: Copy, M] &mut Buffer<U, M>, |it| Region::of(it.span(), true),
        [Slice &[T], Reference &T, Raw *const T, Raw *mut T], Special;
    [T: Atomic<Value = U>, U] SliceMut<'_, U>, |it| Region::of(it.span, true),
        [Slice &[T], Reference &T, Raw *const T, Raw *mut T], Special;
    [T: Atomic<Value = U>, U] &mut SliceMut<'_, U>, |it| Region::of(it.span, true),
        [Slice &[T], Reference &T, Raw *const T, Raw *mut T], Special;
}

macro_rules! untyped_args {
    ($($pointer:ident $param:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Arg<$param> for Untyped<'_> {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                let typed = Encoded::memory::<$param, T>(Region::of(self.0, true), Pointer::$pointer);
                Encoded { is_untyped: true, ..typed }
            }
        }
    )*};
}

untyped_args!(Slice &[T], Reference &T, Raw *const T, Raw *mut T);

/// A buffer's bytes, for a parameter that points to a type which no buffer can hold, such as a
/// struct of atomics. It is ordered as a write. The launch's caller promises that the bytes are
/// valid for the kernel's type, and afterwards for the buffer's.
#[derive(Debug)]
pub struct Untyped<'a>(Span<'a>);

impl<'a, T: Copy, M> From<&'a mut Buffer<T, M>> for Untyped<'a> {
    fn from(buffer: &'a mut Buffer<T, M>) -> Self {
        Self(buffer.span())
    }
}

impl<'a, T> From<SliceMut<'a, T>> for Untyped<'a> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        Self(slice.span)
    }
}
