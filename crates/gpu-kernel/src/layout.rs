//! Where a view's elements lie. The host's views and a kernel's both do their arithmetic here.
//!
//! A layout always has four axes, so that one type serves all. A view of `N` has the last `N`, and the
//! others have a length of 1. There are no loops over axes, so a kernel keeps each number in a register,
//! and the builder can tell which of them all threads share.

use core::ops::{Bound, RangeBounds};

use crate::form::by_form;

/// The length of each axis, and the elements from one index to the next along it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Layout {
    pub shape: [usize; 4],
    pub strides: [isize; 4],
}

/// Another view of the same memory: the offset of its first element, and its layout.
pub type Derived = Option<(isize, Layout)>;

#[inline(always)]
fn each<T>(value: impl Fn(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

#[inline(always)]
fn all(test: impl Fn(usize) -> bool) -> bool {
    test(0) & test(1) & test(2) & test(3)
}

/// A value for each of four axes, from those of the last `N`.
#[inline(always)]
pub fn padded<T: Copy, const N: usize>(values: [T; N], filler: T) -> [T; 4] {
    const { assert!(1 <= N && N <= 4, "a view has 1 to 4 axes") };
    each(|axis| if axis + N < 4 { filler } else { values[axis + N - 4] })
}

/// The values of the last `N` axes.
#[inline(always)]
pub fn last<const N: usize>(values: [usize; 4]) -> [usize; N] {
    const { assert!(1 <= N && N <= 4, "a view has 1 to 4 axes") };
    // SAFETY: the last `N` values are in the array.
    unsafe { values.as_ptr().add(4 - N).cast::<[usize; N]>().read() }
}

/// Whether any product of these lengths fits in an `isize`.
#[inline(always)]
fn is_countable(shape: [usize; 4]) -> bool {
    let [a, b, c, d] = each(|axis| shape[axis].max(1));
    a.saturating_mul(b).saturating_mul(c).saturating_mul(d) <= isize::MAX as usize
}

impl Layout {
    /// Elements one after another, with the last index varying fastest.
    #[inline(always)]
    pub fn row_major(shape: [usize; 4]) -> Option<Self> {
        let [_, b, c, d] = each(|axis| shape[axis] as isize);
        is_countable(shape).then(|| Self { shape, strides: [b * c * d, c * d, d, 1] })
    }

    #[inline(always)]
    pub fn elements(&self) -> usize {
        self.shape[0] * self.shape[1] * self.shape[2] * self.shape[3]
    }

    /// Whether the elements of a row are next to each other.
    #[inline(always)]
    pub fn has_whole_rows(&self) -> bool {
        self.strides[3] == 1 || self.shape[3] <= 1
    }

    /// The offsets of the lowest and the highest element, of which there is at least one.
    #[inline]
    pub fn ends(&self) -> (isize, isize) {
        let reach = each(|axis| (self.shape[axis] - 1) as isize * self.strides[axis]);
        (reach.iter().map(|&it| it.min(0)).sum(), reach.iter().map(|&it| it.max(0)).sum())
    }

    /// The same layout, written so that the optimiser sees what is known of it. Only its last `axes` can
    /// differ from 1 in length, and a kernel's compact form is given only whole rows.
    #[inline(always)]
    pub(crate) fn known(self, axes: usize) -> Self {
        let ([a, b, c, last], length) = (self.strides, |axis| self.shape[axis]);
        let shape = each(|axis| if axis + axes < 4 { 1 } else { length(axis) });
        Self { shape, strides: [a, b, c, by_form(last as usize, 1) as isize] }
    }

    #[inline(always)]
    pub(crate) fn contains(&self, index: [usize; 4]) -> bool {
        all(|axis| index[axis] < self.shape[axis])
    }

    /// How far an element is from the first.
    #[inline(always)]
    pub(crate) fn offset(&self, index: [usize; 4]) -> isize {
        let [a, b, c, d] = each(|axis| index[axis] as isize * self.strides[axis]);
        a + b + c + d
    }

    /// Each method from here on is for a view of `N` axes, and gives `None` for a bad argument.
    #[inline(always)]
    pub fn slice<const N: usize>(mut self, axis: usize, range: impl RangeBounds<usize>) -> Derived {
        let axis = among::<N>(axis)?;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.checked_add(1)?,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.shape[axis],
        };
        self.shape[axis] = end.checked_sub(start).filter(|_| end <= self.shape[axis])?;
        Some((if start == end { 0 } else { start as isize * self.strides[axis] }, self))
    }

    #[inline(always)]
    pub fn step<const N: usize>(mut self, axis: usize, step: isize) -> Derived {
        let axis = among::<N>(axis).filter(|_| step != 0)?;
        let (length, stride) = (self.shape[axis], self.strides[axis]);
        self.shape[axis] = length.div_ceil(step.unsigned_abs());
        self.strides[axis] = if self.shape[axis] > 1 { stride * step } else { stride };
        Some((if step < 0 { length.saturating_sub(1) as isize * stride } else { 0 }, self))
    }

    #[inline(always)]
    pub fn permute<const N: usize>(self, order: [usize; N]) -> Derived {
        let order = padded(order, 0);
        let from = each(|axis| if axis + N < 4 { axis } else { order[axis].saturating_add(4 - N) });
        let is_used = |axis| !all(|other| from[other] != axis);
        all(is_used).then(|| (0, self.picked(from)))
    }

    #[inline(always)]
    pub fn reverse_axes<const N: usize>(self) -> Self {
        self.picked(each(|axis| if axis + N < 4 { axis } else { 7 - N - axis }))
    }

    #[inline(always)]
    pub fn broadcast<const N: usize, const M: usize>(self, shape: [usize; M]) -> Derived {
        const { assert!(M >= N, "broadcasting cannot take an axis away") };
        let shape = padded(shape, 1);
        let strides = each(|axis| if self.shape[axis] == 1 { 0 } else { self.strides[axis] });
        let fits = all(|axis| self.shape[axis] == 1 || self.shape[axis] == shape[axis]);
        (fits && is_countable(shape)).then_some((0, Self { shape, strides }))
    }

    #[inline(always)]
    pub fn index<const N: usize>(mut self, axis: usize, index: usize) -> Derived {
        let axis = among::<N>(axis).filter(|&axis| index < self.shape[axis])?;
        self.shape[axis] = 1;
        // That axis becomes the first, which no view of fewer than four has.
        let from = each(|to| if to == 0 { axis } else { to - usize::from(to <= axis) });
        Some((index as isize * self.strides[axis], self.picked(from)))
    }

    #[inline(always)]
    fn picked(self, from: [usize; 4]) -> Self {
        let shape = each(|axis| self.shape[from[axis]]);
        Self { shape, strides: each(|axis| self.strides[from[axis]]) }
    }
}

/// Which of the four is this axis of a view of `N`.
#[inline(always)]
fn among<const N: usize>(axis: usize) -> Option<usize> {
    (axis < N).then(|| axis + 4 - N)
}
