//! Which host values may be passed for which kernel parameters.

use std::ffi::c_void;

use gpu_kernel::entry::{Layout, Part, Sharing, alignment};

use crate::kernel::Atomic;
use crate::memory::{Buffer, Slice, SliceMut, Span, Touch, View, ViewMut};
use crate::module::Parameter;

/// A value that [`launch!`](crate::launch) accepts for a kernel parameter of type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `&[T]`, `&T`, `*const T` | `&Buffer<T>` or `Slice<T>` |
/// | `*mut T` | `&mut Buffer<T>`, `SliceMut<T>` or `&mut SliceMut<T>` |
/// | Any of those four of an [`Atomic`], such as `&[AtomicU32]` | As for `*mut u32` |
/// | Any of those four of any type | [`Untyped`] |
/// | `View<T, N>` | [`View<T, N>`](View) or `&View<T, N>`, or a [`ViewMut`] if `T` is an [`Atomic`] |
/// | `Out<T>`, `Out<T, Stride>` | As for `*mut T` |
/// | Any other `Out<T, _>` | [`ViewMut<T, N>`](ViewMut) or `&mut ViewMut<T, N>`, with the rule's axes |
/// | An `Out<T, _>` of two axes | Also a pair of what `*mut T` takes and the width |
/// | Any other `T`, such as a number, a struct or a closure of the kernel crate | A `T` |
///
/// cust's `DeviceBuffer`, `DeviceSlice`, `DeviceBox` and `UnifiedBuffer` pass as a `Buffer` does.
/// `Via` only keeps implementations apart, and the compiler infers it.
#[diagnostic::on_unimplemented(
    message = "a kernel parameter of type `{P}` cannot take `{Self}`",
    label = "this kernel's parameter is `{P}`",
    note = "pass `&buffer` for `&[T]`, `&mut buffer` for `Out<T>`, `*mut T` and atomics, and other values as they are; the types must match exactly",
    note = "a `View` takes `buffer.view(shape)?`, and any other `Out` takes `buffer.view_mut(shape)?`, with as many axes as it has",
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

/// What a kernel's entry is told about an `Out`, besides its address.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub sharing: Sharing,
    pub len: usize,
    pub layout: Layout,
}

/// The most PTX parameters that one argument is.
pub(crate) const MOST_PARAMS: usize = 6;

/// An argument in the form that the driver takes.
#[doc(hidden)]
pub struct Encoded<'a> {
    kind: Kind,
    region: Region<'a>,
    /// What the kernel is given, which a view may have anywhere in its region.
    first: u64,
    /// What `first` must be a multiple of: for a raw kernel, and for one whose launches are checked.
    alignment: [usize; 2],
    /// Whether another argument's elements may lie between its own.
    pub(crate) is_split: bool,
    /// Whether a safe launch can take it. If not, the launch's caller vouches for the memory.
    pub(crate) is_checked: bool,
    pub(crate) flaw: Option<&'static str>,
    /// The host's idea of the parameter, to compare with the PTX's.
    pub(crate) describe: fn() -> Parameter<'static>,
}

pub(crate) enum Kind {
    /// Its place and size.
    Value(*const c_void, usize),
    Pointer(Pointer, usize),
    View(Layout),
    Output(Output),
}

/// The memory behind a parameter. A value has none.
#[derive(Clone, Copy, Default)]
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
        let kind = Kind::Value(std::ptr::from_ref(value).cast(), size_of::<P>());
        let describe = Parameter::value::<P>;
        Self { is_checked: true, describe, ..Self::new::<P, u8>(Region::default(), kind) }
    }

    /// A parameter `P` that points to one `T` or to many.
    #[inline]
    pub(crate) fn memory<P, T>(region: Region<'a>, pointer: Pointer) -> Self {
        let len = region.size.checked_div(size_of::<T>()).unwrap_or(0);
        let mut arg = Self::new::<P, T>(region, Kind::Pointer(pointer, len));
        if pointer != Pointer::Slice {
            arg.alignment[1] = align_of::<T>();
        }
        let is_short = pointer == Pointer::Reference && region.size < size_of::<T>();
        Self { flaw: is_short.then_some("holds no value for it to refer to"), ..arg }
    }

    /// A parameter `P` whose elements are `T`, from a view.
    #[inline]
    pub(crate) fn view<P, T, const N: usize>(
        view: &View<'a, impl Sized, N, impl Sized>,
        writes: bool,
        kind: Kind,
    ) -> Self {
        let (first, span) = view.memory();
        Self { first, is_split: view.is_split, ..Self::new::<P, T>(Region::of(span, writes), kind) }
    }

    /// A parameter `P` whose elements are `T`.
    #[inline]
    pub(crate) fn new<P, T>(region: Region<'a>, kind: Kind) -> Self {
        Self {
            kind,
            region,
            first: region.address,
            alignment: [align_of::<T>(), alignment::<T>()],
            is_split: false,
            is_checked: region.tracked.is_some(),
            flaw: None,
            describe: Parameter::pointer::<P, T>,
        }
    }

    /// The place and size of each PTX parameter, as `#[kernel]` declares them. A closure that captures
    /// nothing has none.
    #[inline]
    pub(crate) fn params(&self, part: *const Part) -> impl Iterator<Item = (*const c_void, usize)> {
        fn of<T>(value: *const T) -> (*const c_void, usize) {
            (value.cast(), size_of::<T>())
        }
        let (first, none) = (of(&self.first), of(&()));
        let params: [_; MOST_PARAMS] = match &self.kind {
            Kind::Value(start, size) => [(*start, *size), none, none, none, none, none],
            Kind::Pointer(Pointer::Slice, len) => [first, of(len), none, none, none, none],
            Kind::Pointer(..) => [first, none, none, none, none, none],
            Kind::View(layout) => [first, of(layout), none, none, none, none],
            Kind::Output(Output { sharing, len, layout }) => {
                let [.., height, width] = &layout.shape;
                let is_flat = matches!(sharing, Sharing::Element | Sharing::Stride);
                let layout = if is_flat { none } else { of(layout) };
                let part = if sharing.has_parts() { of(part) } else { none };
                [first, of(len), of(width), of(height), layout, part]
            }
        };
        params.into_iter().filter(|&(_, size)| size > 0)
    }

    /// The size of each PTX parameter.
    #[inline]
    pub(crate) fn sizes(&self) -> impl Iterator<Item = usize> {
        self.params(std::ptr::null()).map(|(_, size)| size)
    }

    /// The value of each PTX parameter, if it is a length or an integer. A layout gives its last axis.
    pub(crate) fn integers(&self) -> impl Iterator<Item = Option<f64>> {
        let name = (self.describe)().name;
        let is_signed = matches!(name, "i8" | "i16" | "i32" | "i64" | "isize");
        let is_unsigned = matches!(name, "u8" | "u16" | "u32" | "u64" | "usize");
        let is_integer = is_signed || is_unsigned || !matches!(self.kind, Kind::Value(..));
        self.params(std::ptr::null()).map(move |(start, size)| {
            if size > size_of::<u64>() {
                return self.layout().map(|it| it.shape[3] as f64);
            }
            // SAFETY: an integer has no padding.
            let bytes =
                is_integer.then(|| unsafe { std::slice::from_raw_parts(start.cast(), size) })?;
            let sign = -i128::from(is_signed && bytes[size - 1] >= 0x80);
            Some(bytes.iter().rfold(sign, |value, &byte: &u8| value << 8 | i128::from(byte)) as f64)
        })
    }

    #[inline]
    pub(crate) fn touch(&self) -> Option<Touch<'a>> {
        self.region.tracked.map(|(span, writes)| span.touch(writes))
    }

    /// The memory whose present contents the kernel may read, or leave as they are, and whether it
    /// is written.
    #[inline]
    pub(crate) fn contents(&self) -> Option<(Span<'a>, bool)> {
        self.region.tracked.filter(|(span, _)| !span.is_overwritten)
    }

    #[inline]
    pub(crate) fn output(&self) -> Option<&Output> {
        if let Kind::Output(output) = &self.kind { Some(output) } else { None }
    }

    /// The layout of a view or an output that can be any view.
    #[inline]
    pub(crate) fn layout(&self) -> Option<&Layout> {
        match &self.kind {
            Kind::View(layout) => Some(layout),
            Kind::Output(output) => output.sharing.has_parts().then_some(&output.layout),
            Kind::Value(..) | Kind::Pointer(..) => None,
        }
    }

    /// The elements of a slice, a view or an output, along each of four axes.
    #[inline]
    pub(crate) fn shape(&self) -> Option<[usize; 4]> {
        match self.kind {
            Kind::Value(..) => None,
            Kind::Pointer(pointer, len) => (pointer == Pointer::Slice).then_some([1, 1, 1, len]),
            Kind::Output(Output { sharing: Sharing::Element | Sharing::Stride, len, .. }) => {
                Some([1, 1, 1, len])
            }
            Kind::View(layout) | Kind::Output(Output { layout, .. }) => Some(layout.shape),
        }
    }

    /// Why the memory will not do for the parameter. `is_checked` is whether the kernel's launches are.
    #[inline]
    pub(crate) fn flaw(&self, is_checked: bool) -> Option<&'static str> {
        let Self { region, first, alignment, flaw, .. } = self;
        // An alignment is a power of two.
        let is_aligned = *first as usize & (alignment[usize::from(is_checked)] - 1) == 0;
        flaw.or((region.size > 0 && !is_aligned).then_some("is not aligned for it"))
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

/// Each row is `[generics] argument, whether it is written, Via;`.
macro_rules! view_args {
    ($([$($generics:tt)*] $arg:ty, $writes:literal, $via:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, const N: usize, $($generics)*> Arg<gpu_kernel::View<'a, T, N>, $via> for $arg {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                Encoded::view::<gpu_kernel::View<'a, T, N>, T, N>(self, $writes, Kind::View(self.layout))
            }
        }
    )*};
}

view_args! {
    [T] View<'_, T, N>, false, ();
    [T] &View<'_, T, N>, false, ();
    [T: Atomic<Value = U>, U] ViewMut<'_, U, N>, true, Special;
    [T: Atomic<Value = U>, U] &mut ViewMut<'_, U, N>, true, Special;
}

macro_rules! untyped_args {
    ($($pointer:ident $param:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Arg<$param> for Untyped<'_> {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                let typed = Encoded::memory::<$param, T>(Region::of(self.0, true), Pointer::$pointer);
                Encoded { is_checked: false, ..typed }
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
