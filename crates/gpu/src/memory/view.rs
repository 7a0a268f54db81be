//! Views: a buffer's elements with a shape, and parts of those.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};

use gpu_kernel::layout::{Derived, Layout, last, padded};

use crate::error::{Error, Result};
use crate::memory::slice::Span;
use crate::memory::{Buffer, Slice, SliceMut};

/// Marks a view that queued work may only read.
#[derive(Debug, Clone, Copy)]
pub enum ReadOnly {}
/// Marks a view that queued work may write. No two of its indices lead to one element.
#[derive(Debug)]
pub enum Writable {}

/// Elements of a [`Buffer`] with `N` axes, from 1 to 4, in NumPy's order. It is the argument for a
/// kernel's `View<T, N>`. No method copies an element, and the names are `ndarray`'s.
#[derive(Clone, Copy)]
pub struct View<'a, T, const N: usize, Access = ReadOnly> {
    /// The slice that it was made of.
    whole: Span<'a>,
    /// Where in that slice the element is whose indices are all 0.
    first: usize,
    pub(crate) layout: Layout,
    /// Whether it comes from `split_at`, and so may have another view's elements between its own.
    pub(crate) is_split: bool,
    marker: PhantomData<(&'a mut [T], Access)>,
}

/// A [`View`] for a kernel's `Out`, or for its view of atomics.
pub type ViewMut<'a, T, const N: usize> = View<'a, T, N, Writable>;

impl<'a, T, const N: usize, Access> View<'a, T, N, Access> {
    #[track_caller]
    fn new(whole: Span<'a>, shape: [usize; N]) -> Result<Self> {
        match Layout::row_major(padded(shape, 1)).filter(|it| it.elements() == whole.len) {
            Some(layout) => {
                Ok(Self { whole, first: 0, layout, is_split: false, marker: PhantomData }
                    .with(0, layout))
            }
            None => Err(Error::invalid(format!(
                "{} elements do not make a view of shape {shape:?}",
                whole.len
            ))),
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        last(self.layout.shape)
    }

    /// For each axis, the elements from one index to the next.
    pub fn strides(&self) -> [isize; N] {
        std::array::from_fn(|axis| self.layout.strides[4 - N + axis])
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.elements()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in a range along each axis, such as the inside of a grid.
    #[track_caller]
    pub fn slice(self, ranges: [Range<usize>; N]) -> Result<Self> {
        let part =
            ranges.iter().enumerate().try_fold((0, self.layout), |(sum, layout), (axis, range)| {
                layout
                    .slice::<N>(axis, range.clone())
                    .map(|(offset, layout)| (sum + offset, layout))
            });
        self.derived(part, format_args!("has no part {ranges:?}"))
    }

    /// The elements whose index along `axis` is in `range`.
    #[track_caller]
    pub fn slice_axis(
        self,
        axis: usize,
        range: impl RangeBounds<usize> + fmt::Debug + Clone,
    ) -> Result<Self> {
        let part = self.layout.slice::<N>(axis, range.clone());
        self.derived(part, format_args!("has no range {range:?} along axis {axis}"))
    }

    /// Every `step`th element along `axis`. A negative step goes back from the last.
    #[track_caller]
    pub fn step_by(self, axis: usize, step: isize) -> Result<Self> {
        let part = self.layout.step::<N>(axis, step);
        self.derived(part, format_args!("cannot step by {step} along axis {axis}"))
    }

    /// The transpose, whose axes are in the opposite order.
    pub fn t(self) -> Self {
        Self { layout: self.layout.reverse_axes::<N>(), ..self }
    }

    /// A view whose axis `i` is this one's axis `order[i]`. `[0, 2, 1]` transposes each of a batch of
    /// matrices.
    #[track_caller]
    pub fn permuted_axes(self, order: [usize; N]) -> Result<Self> {
        let permuted = self.layout.permute(order);
        self.derived(permuted, format_args!("cannot have its axes in the order {order:?}"))
    }

    /// The same elements, for work that only reads them.
    pub fn view(&self) -> View<'_, T, N> {
        self.with(0, self.layout)
    }

    /// The elements as a slice, if they lie one after another with the last index varying fastest.
    pub fn as_slice(&self) -> Option<Slice<'_, T>>
    where
        T: Copy,
    {
        let Layout { shape, strides } = self.layout;
        let packed = Layout::row_major(shape)?.strides;
        let is_packed = (0..4).all(|axis| shape[axis] == 1 || strides[axis] == packed[axis]);
        (is_packed || self.is_empty()).then(|| Slice::new(self.memory().1))
    }

    /// The same elements, with new first axes of length 1.
    #[doc(hidden)]
    pub fn with_four_axes(self) -> View<'a, T, 4, Access> {
        self.with(0, self.layout)
    }

    /// The address of the first element, and the range of memory that has them all.
    #[inline]
    pub(crate) fn memory(&self) -> (u64, Span<'a>) {
        let (low, high) = if self.is_empty() { (0, -1) } else { self.layout.ends() };
        let (size, len) = (size_of::<T>(), (high + 1 - low) as usize);
        let address =
            |offset| self.whole.address + (self.first.strict_add_signed(offset) * size) as u64;
        (address(0), Span { address: address(low), len, size: len * size, ..self.whole })
    }

    #[inline]
    pub(crate) fn with<const M: usize, A>(
        &self,
        offset: isize,
        layout: Layout,
    ) -> View<'a, T, M, A> {
        // With no elements, any offset could be outside the buffer.
        let (first, strides) = match layout.elements() {
            0 => (0, [0; 4]),
            _ => (self.first.strict_add_signed(offset), layout.strides),
        };
        let (whole, is_split) = (self.whole, self.is_split);
        View { whole, first, layout: Layout { strides, ..layout }, is_split, marker: PhantomData }
    }

    #[track_caller]
    fn derived<const M: usize>(
        &self,
        derived: Derived,
        problem: fmt::Arguments<'_>,
    ) -> Result<View<'a, T, M, Access>> {
        match derived {
            Some((offset, layout)) => Ok(self.with(offset, layout)),
            None => Err(Error::invalid(format!("a view of shape {:?} {problem}", self.shape()))),
        }
    }
}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// Repeats the elements along new first axes, and along those of length 1.
    #[track_caller]
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<View<'a, T, M>> {
        let repeated = self.layout.broadcast::<N, M>(shape);
        self.derived(repeated, format_args!("cannot be broadcast to the shape {shape:?}"))
    }
}

impl<T, const N: usize> ViewMut<'_, T, N> {
    /// Borrows it, so that a part can be taken and the whole used again.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        self.with(0, self.layout)
    }

    /// As [`as_slice`](Self::as_slice), for work that writes them.
    pub fn as_slice_mut(&mut self) -> Option<SliceMut<'_, T>>
    where
        T: Copy,
    {
        self.as_slice().map(|slice| SliceMut::new(slice.span))
    }

    /// The elements before `index` along `axis`, and the rest. One launch can take both.
    #[track_caller]
    pub fn split_at(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        let this = Self { is_split: true, ..self };
        Ok((this.with(0, this.layout).slice_axis(axis, ..index)?, this.slice_axis(axis, index..)?))
    }
}

macro_rules! index_axis {
    ($($axes:literal $fewer:literal),*) => {$(
        impl<'a, T, Access> View<'a, T, $axes, Access> {
            /// The elements with this index along `axis`, as a view without that axis.
            #[track_caller]
            pub fn index_axis(self, axis: usize, index: usize) -> Result<View<'a, T, $fewer, Access>> {
                let part = self.layout.index::<$axes>(axis, index);
                self.derived(part, format_args!("has no index {index} along axis {axis}"))
            }
        }
    )*};
}

index_axis!(2 1, 3 2, 4 3);

impl<T, const N: usize, Access> fmt::Debug for View<'_, T, N, Access> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View of {:?} at {:#x}", self.shape(), self.memory().0)
    }
}

impl<T: Copy, M> Buffer<T, M> {
    /// Borrows all the elements with a shape, for work that reads them. The last index varies fastest.
    #[track_caller]
    pub fn view<const N: usize>(&self, shape: [usize; N]) -> Result<View<'_, T, N>> {
        Slice::from(self).view(shape)
    }

    /// As [`view`](Self::view), for work that writes them.
    #[track_caller]
    pub fn view_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<ViewMut<'_, T, N>> {
        SliceMut::from(self).view_mut(shape)
    }
}

impl<'a, T: Copy> Slice<'a, T> {
    /// As [`Buffer::view`].
    #[track_caller]
    pub fn view<const N: usize>(self, shape: [usize; N]) -> Result<View<'a, T, N>> {
        View::new(self.span, shape)
    }
}

impl<'a, T: Copy> SliceMut<'a, T> {
    /// As [`Buffer::view_mut`].
    #[track_caller]
    pub fn view_mut<const N: usize>(self, shape: [usize; N]) -> Result<ViewMut<'a, T, N>> {
        View::new(self.span, shape)
    }
}
