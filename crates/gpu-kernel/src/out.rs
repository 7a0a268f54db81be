//! Outputs, of which each thread can reach only its own share.

use core::marker::PhantomData;

use cuda_std::thread;

use crate::grid_stride::stride_from;
use crate::layout::{Layout, last};
use crate::part::{self, Part};
use crate::rule::{Axes, BlockRow, Each, Element, Pixel, Row, Stride, WarpRow};
use crate::share::Share;
use crate::{address, place};

/// A buffer that a safe kernel writes. The rule `By` says how it is shared out among the threads, and so
/// how many the launch has. `mine` uses it up, and gives this thread's share.
///
/// | Rule | A thread gets | The host passes |
/// |---|---|---|
/// | [`Element`], the default | One element | `&mut buffer` |
/// | [`Stride`] | Elements a whole grid apart | `&mut buffer` |
/// | [`Each<N>`](Each), [`Voxel`](crate::Voxel) | One element of `N` axes, or of 3 | `buffer.view_mut(shape)?` |
/// | [`Pixel`] | One element of an image | That, or `(&mut buffer, width)` |
/// | [`Row`] | One row | The same |
/// | [`WarpRow`], [`BlockRow`] | Some elements of its warp's row, or of its block's | The same |
/// | [`Patch<R, C>`](crate::Patch) | `R` rows of `C` elements | `buffer.view_mut(shape)?` |
/// | [`WarpPatch<R, C>`](crate::WarpPatch) | Its lane's elements of such a patch | The same |
#[derive(Debug)]
pub struct Out<'a, T, By = Element> {
    /// The element whose indices are all 0.
    pub(crate) first: *mut T,
    pub(crate) len: usize,
    pub(crate) layout: Layout,
    pub(crate) part: Option<Part>,
    pub(crate) marker: PhantomData<(&'a mut [T], By)>,
}

impl<T, By> Out<'_, T, By> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape<const N: usize>(&self) -> [usize; N]
    where
        By: Axes<N>,
    {
        last(if N == 1 && !By::SHARING.has_parts() {
            [1, 1, 1, self.len]
        } else {
            self.layout.shape
        })
    }

    /// The elements in a row: 1, unless the host gave a width or a shape.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.layout.shape[3]
    }

    /// The length of the axis before the last, which for two axes is the number of rows.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.layout.shape[2]
    }

    /// The rows along all its axes but the last.
    #[inline(always)]
    fn rows(&self) -> usize {
        self.layout.shape[0] * self.layout.shape[1] * self.height()
    }

    /// The address of an element, unless the index is out of range.
    #[inline(always)]
    pub(crate) fn element(&self, index: [usize; 4]) -> Option<*mut T> {
        // SAFETY: the element is in the memory that the host lent.
        self.layout
            .contains(index)
            .then(|| unsafe { address::element(self.first, self.layout.offset(index)) })
    }

    /// Where a patch of this size starts, if the launch has `lanes` threads for each. `block` and `thread`
    /// are a place along x, y and z. Two patches that differ in it do not overlap.
    #[inline(always)]
    pub(crate) fn corner<const N: usize>(
        &self,
        [rows, columns]: [u32; 2],
        lanes: u32,
        thread: [u32; 3],
    ) -> [usize; 4] {
        let block = part::block_in(self.part);
        let sizes = [thread::block_dim_x(), thread::block_dim_y(), thread::block_dim_z()];
        let along = |axis: usize, lanes: u32, side: u32| {
            let place = block[axis] * sizes[axis] as usize + thread[axis] as usize;
            place / lanes as usize * side as usize
        };
        let y = if N > 1 { along(1, 1, rows) } else { 0 };
        let z = if N > 2 { along(2, 1, 1) } else { 0 };
        let depth = self.layout.shape[1].max(1);
        let (w, z) = if N > 3 { (z / depth, z % depth) } else { (0, z) };
        [w, z, y, along(0, lanes, columns)]
    }

    /// Every `step`th element of a row from column `first` on, or none if there is no such row.
    ///
    /// # Safety
    /// No other thread has those elements.
    #[inline(always)]
    unsafe fn columns<'a>(
        &self,
        row: usize,
        first: u32,
        step: u32,
    ) -> Share<'a, T, impl Iterator<Item = usize> + Clone + use<T, By>> {
        let (row, end) = if row < self.rows() { (row, self.width()) } else { (0, 0) };
        let [depth, height] = [self.layout.shape[1].max(1), self.height().max(1)];
        let index = match self.layout.shape {
            [1, 1, ..] => [0, 0, row, 0],
            _ => [row / height / depth, row / height % depth, row % height, 0],
        };
        // SAFETY: it is in the range. The optimiser then drops a kernel's own checks against the width.
        let is_in = move |&column: &usize| unsafe { core::hint::assert_unchecked(column < end) };
        let columns = (first as usize..end).step_by(step as usize).inspect(is_in);
        // SAFETY: the row and the columns are in range, and the rest is the caller's promise.
        unsafe {
            let start = self.first.offset(self.layout.offset(index));
            Share::new(start, self.layout.strides[3], columns)
        }
    }
}

impl<'a, T> Out<'a, T, Element> {
    /// This thread's index and element, unless it is past the end.
    #[inline(always)]
    pub fn mine(self) -> Option<(usize, &'a mut T)> {
        let i = place::own_x_in_32_bits();
        // SAFETY: `i` is in range. The launch is 1D, with at most 2³² threads, so no other has it.
        (i < self.len).then(|| (i, unsafe { &mut *self.first.add(i) }))
    }
}

impl<'a, T> Out<'a, T, Stride> {
    /// This thread's elements, each with its index.
    #[inline(always)]
    pub fn mine(self) -> Share<'a, T, impl Iterator<Item = usize> + Clone> {
        // SAFETY: the indices are in range, and the launch is 1D, so no other thread has them.
        unsafe { Share::new(self.first, 1, stride_from(place::own_x(), self.len)) }
    }
}

impl<'a, T, const N: usize> Out<'a, T, Each<N>> {
    /// This thread's index and element, unless it is outside the view.
    #[inline(always)]
    #[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
    pub fn mine(self) -> Option<([usize; N], &'a mut T)> {
        let index = self.corner::<N>([1, 1], 1, part::thread_in_block());
        // SAFETY: the launch goes along no more axes than the view, so no other thread has the element.
        self.element(index).map(|element| (last(index), unsafe { &mut *element }))
    }
}

impl<'a, T> Out<'a, T, Pixel> {
    /// This thread's `(x, y)` and element, unless it is outside the image.
    #[inline(always)]
    #[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
    pub fn mine(self) -> Option<((usize, usize), &'a mut T)> {
        let index @ [.., y, x] = self.corner::<2>([1, 1], 1, part::thread_in_block());
        // SAFETY: the launch is at most 2D, so no other thread has the pixel.
        self.element(index).map(|pixel| ((x, y), unsafe { &mut *pixel }))
    }
}

impl<'a, T> Out<'a, T, Row> {
    /// This thread's index and row, unless it is past the last.
    #[inline(always)]
    pub fn mine(self) -> Option<(usize, &'a mut [T])> {
        let row = place::own_x();
        // SAFETY: the row is in range, and the launch has checked that its elements are next to each
        // other. The launch is 1D, so no other thread has it.
        (row < self.height()).then(|| unsafe {
            let start = self.first.offset(row as isize * self.layout.strides[2]);
            (row, core::slice::from_raw_parts_mut(start, self.width()))
        })
    }
}

impl<'a, T, const N: usize> Out<'a, T, WarpRow<N>> {
    /// The number of this warp's row, unless it is past the last, and this thread's elements of it, each
    /// with its column.
    #[inline(always)]
    pub fn mine(self) -> Option<(usize, Share<'a, T, impl Iterator<Item = usize> + Clone>)> {
        let ([x, y, _], across) = (part::thread_in_block(), thread::block_dim_x() / 32);
        let warps = (across * thread::block_dim_y()) as usize;
        let row = part::number_in(self.part) * warps + (y * across + x / 32) as usize;
        // SAFETY: each row of a block is whole warps, and a block has no z, so no other warp has the row.
        (row < self.rows()).then(|| (row, unsafe { self.columns(row, x % 32, 32) }))
    }
}

impl<'a, T, const N: usize> Out<'a, T, BlockRow<N>> {
    /// This thread's elements of its block's row, each with its column.
    #[inline(always)]
    pub fn mine(self) -> Share<'a, T, impl Iterator<Item = usize> + Clone> {
        let ([x, y, _], across) = (part::thread_in_block(), thread::block_dim_x());
        let (row, threads) = (part::number_in(self.part), across * thread::block_dim_y());
        // SAFETY: no other block has the row. A block has no z, so no other thread has the columns.
        unsafe { self.columns(row, y * across + x, threads) }
    }
}
