//! Inputs with a shape.

use core::marker::PhantomData;
use core::ops::{Index, RangeBounds};

use crate::address;
use crate::layout::{Derived, Layout, last, padded};

/// An input with `N` axes, from 1 to 4. The host passes `buffer.view(shape)?`, or any part of that.
///
/// It is indexed as `view[[z, y, x]]`, with the axes in NumPy's order. Each index is checked against its
/// own axis. No method copies an element, and each panics on an axis, a range or a shape that does not
/// fit.
#[derive(Debug)]
pub struct View<'a, T, const N: usize> {
    /// The element whose indices are all 0.
    pub(crate) first: *const T,
    pub(crate) layout: Layout,
    pub(crate) marker: PhantomData<&'a [T]>,
}

impl<T, const N: usize> Clone for View<'_, T, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for View<'_, T, N> {}

// SAFETY: it gives only what a `&[T]` would.
unsafe impl<T: Sync, const N: usize> Sync for View<'_, T, N> {}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        last(self.layout.shape)
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.layout.elements()
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An element, unless an index is past the end of its axis.
    #[inline(always)]
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        let index = padded(index, 0);
        // SAFETY: the index is in range, so the element is in the memory that the host lent.
        self.layout.contains(index).then(|| unsafe { self.element(index) })
    }

    /// The elements whose index along `axis` is in `range`.
    #[inline(always)]
    #[track_caller]
    pub fn slice_axis(self, axis: usize, range: impl RangeBounds<usize>) -> Self {
        self.derived(self.layout.slice::<N>(axis, range), "the range is outside the view")
    }

    /// Every `step`th element along `axis`. A negative step goes back from the last.
    #[inline(always)]
    #[track_caller]
    pub fn step_by(self, axis: usize, step: isize) -> Self {
        self.derived(self.layout.step::<N>(axis, step), "there is no such axis, or the step is 0")
    }

    /// The transpose, whose axes are in the opposite order.
    #[inline(always)]
    pub fn t(self) -> Self {
        Self { layout: self.layout.reverse_axes::<N>(), ..self }
    }

    /// A view whose axis `i` is this one's axis `order[i]`.
    #[inline(always)]
    #[track_caller]
    pub fn permuted_axes(self, order: [usize; N]) -> Self {
        self.derived(self.layout.permute(order), "the order does not have each axis once")
    }

    /// Repeats the elements along new first axes, and along those of length 1.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> View<'a, T, M> {
        self.derived(self.layout.broadcast::<N, M>(shape), "the view does not fit that shape")
    }

    /// # Safety
    /// The index is in range.
    #[inline(always)]
    unsafe fn element(&self, index: [usize; 4]) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { &*address::element(self.first, self.layout.offset(index)) }
    }

    #[inline(always)]
    #[track_caller]
    fn derived<const M: usize>(self, derived: Derived, problem: &str) -> View<'a, T, M> {
        let (offset, layout) = derived.expect(problem);
        // An empty view has no element to point to, so this may wrap.
        let first = self.first.wrapping_offset(offset);
        View { first, layout, marker: PhantomData }
    }
}

macro_rules! index_axis {
    ($($axes:literal $fewer:literal),*) => {$(
        impl<'a, T> View<'a, T, $axes> {
            /// The elements with this index along `axis`, as a view without that axis.
            #[inline(always)]
            #[track_caller]
            pub fn index_axis(self, axis: usize, index: usize) -> View<'a, T, $fewer> {
                self.derived(self.layout.index::<$axes>(axis, index), OUTSIDE)
            }
        }
    )*};
}

index_axis!(2 1, 3 2, 4 3);

const OUTSIDE: &str = "the index is outside the view";

impl<'a, T> View<'a, T, 2> {
    /// A row, as a slice. Where a row's elements may lie apart, take `index_axis(0, row)`.
    ///
    /// # Panics
    /// If there is no such row, or its elements are not next to each other, as in a transpose.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, row: usize) -> &'a [T] {
        let View { first, layout, .. } = self.index_axis(0, row);
        assert!(layout.has_whole_rows(), "the row's elements lie apart: take `index_axis(0, row)`");
        // SAFETY: these are the row's elements. The host gives an empty view strides of 0, so even
        // then `first` is aligned and not null.
        unsafe { core::slice::from_raw_parts(first, layout.shape[3]) }
    }
}

impl<'a, T> View<'a, T, 1> {
    /// The elements, in order.
    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator + Clone {
        // SAFETY: the index is in range.
        (0..self.layout.shape[3]).map(move |i| unsafe { self.element([0, 0, 0, i]) })
    }
}

impl<T, const N: usize> Index<[usize; N]> for View<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        let index = padded(index, 0);
        assert!(self.layout.contains(index), "the index is outside the view");
        // SAFETY: the index is in range.
        unsafe { self.element(index) }
    }
}

impl<T> Index<usize> for View<'_, T, 1> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self[[index]]
    }
}
