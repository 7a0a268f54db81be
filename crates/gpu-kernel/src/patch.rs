//! Rectangles of an output, which a thread or a warp works out in its registers.

use cuda_std::unroll;
use plain_data::Plain;

use crate::address::{alignment, assume_aligned};
use crate::layout::last;
use crate::rule::{Axes, Patch, WarpPatch};
use crate::tensor::{Fragment, Sums, group_and_member};
use crate::{Out, part};

// The host may pass one matrix for a batch, since a layout's missing axes have a length of 1.
impl<const R: usize, const C: usize> Axes<2> for Patch<R, C, 3> {}
impl<const R: usize, const C: usize> Axes<2> for WarpPatch<R, C, 3> {}

/// What `mine` gives for a [`Patch`] or a [`WarpPatch`]. At the output's edge, some or all of a patch is
/// outside it, and its methods leave those elements out.
#[derive(Debug)]
pub struct OwnPatch<'a, T, By, const N: usize> {
    out: Out<'a, T, By>,
    corner: [usize; 4],
    block_corner: [usize; 4],
}

impl<'a, T, By, const N: usize> OwnPatch<'a, T, By, N> {
    #[inline(always)]
    fn new<const R: usize, const C: usize>(out: Out<'a, T, By>, lanes: u32) -> Self {
        let corner = |thread| out.corner::<N>([R as u32, C as u32], lanes, thread);
        Self { corner: corner(part::thread_in_block()), block_corner: corner([0, 0, 0]), out }
    }

    /// The index in the output of its first element, as `[.., row, column]`.
    #[inline(always)]
    pub fn corner(&self) -> [usize; N] {
        last(self.corner)
    }

    /// The corner of its block's first patch. A block's patches lie side by side, as its threads do.
    #[inline(always)]
    pub fn block_corner(&self) -> [usize; N] {
        last(self.block_corner)
    }

    /// Calls `change` for an element of the patch, if it is in the output.
    ///
    /// # Safety
    /// The element is this thread's.
    #[inline(always)]
    unsafe fn change(
        &mut self,
        row: usize,
        column: usize,
        change: impl FnOnce([usize; N], &mut T),
    ) {
        let [w, z, y, x] = self.corner;
        let index = [w, z, y + row, x + column];
        if let Some(element) = self.out.element(index) {
            // SAFETY: the caller's promise.
            change(last(index), unsafe { &mut *element });
        }
    }
}

impl<'a, T, const R: usize, const C: usize, const N: usize> Out<'a, T, Patch<R, C, N>> {
    /// This thread's patch.
    #[inline(always)]
    pub fn mine(self) -> OwnPatch<'a, T, Patch<R, C, N>, N> {
        OwnPatch::new::<R, C>(self, 1)
    }
}

impl<T: Plain, const R: usize, const C: usize, const N: usize> OwnPatch<'_, T, Patch<R, C, N>, N> {
    /// Calls `update(index, element, value)` for each of its elements, with the index in the output.
    #[inline(always)]
    pub fn update<V: Copy>(
        &mut self,
        values: [[V; C]; R],
        mut update: impl FnMut([usize; N], &mut T, V),
    ) {
        // Unrolled, so that the values stay in registers.
        for (row, values) in values.iter().enumerate() {
            unroll!();
            for (column, &value) in values.iter().enumerate() {
                unroll!();
                // SAFETY: the launch goes along no more axes than the view, so no other thread has
                // this patch.
                unsafe { self.change(row, column, |index, it| update(index, it, value)) };
            }
        }
    }

    /// Sets its elements, a whole row at a time where that is aligned.
    #[inline(always)]
    pub fn store(&mut self, values: [[T; C]; R]) {
        let Some((first, stride)) = self.aligned_rows() else {
            return self.update(values, |_, element, value| *element = value);
        };
        for (row, &values) in values.iter().enumerate() {
            unroll!();
            // SAFETY: the row is aligned and in the output, and is this thread's, as in `update`.
            unsafe {
                let row = first.offset(row as isize * stride).cast::<[T; C]>();
                assume_aligned(row);
                row.write(values);
            }
        }
    }

    /// Its first element and the stride of its rows, if it is all in the output, and can take wide stores.
    #[inline(always)]
    fn aligned_rows(&self) -> Option<(*mut T, isize)> {
        let ([w, z, y, x], [.., stride, step]) = (self.corner, self.out.layout.strides);
        let is_wide = const { alignment::<[T; C]>() > alignment::<T>() } && step == 1;
        let is_whole = self.out.layout.contains([w, z, y + R - 1, x + C - 1]);
        let first = self.out.element(self.corner).filter(|_| is_wide && is_whole)?;
        let bits = first.addr() | (stride as usize).wrapping_mul(size_of::<T>());
        bits.is_multiple_of(alignment::<[T; C]>()).then_some((first, stride))
    }
}

impl<'a, T, const R: usize, const C: usize, const N: usize> Out<'a, T, WarpPatch<R, C, N>> {
    /// This thread's elements of its warp's patch.
    #[inline(always)]
    pub fn mine(self) -> OwnPatch<'a, T, WarpPatch<R, C, N>, N> {
        OwnPatch::new::<R, C>(self, 32)
    }
}

impl<T, const R: usize, const C: usize, const N: usize> OwnPatch<'_, T, WarpPatch<R, C, N>, N> {
    /// Lays `sums` on the patch, from `[row, column]` of the patch on, and calls
    /// `update(index, element, sum)` for each of this lane's sums, with the index in the output.
    ///
    /// # Panics
    /// If `row` or `column` is not a multiple of 8, or the sums reach past the patch.
    #[inline(always)]
    #[track_caller]
    pub fn update<S: Copy + Default, const ROWS: usize>(
        &mut self,
        [row, column]: [usize; 2],
        sums: &Sums<S, ROWS, 8>,
        mut update: impl FnMut([usize; N], &mut T, S),
    ) where
        Sums<S, ROWS, 8>: Fragment,
    {
        const { assert!(ROWS <= R, "the sums have more rows than the patch") };
        assert!((row | column).is_multiple_of(8), "sums lie at multiples of 8 in a patch");
        assert!(row <= R - ROWS && column < C, "the sums reach past the patch");
        // SAFETY: no other warp has this patch. In every square of 8 by 8, each shape of sums gives a lane
        // the same two elements, which no other lane has.
        sums.store(|y, x, sum| unsafe {
            self.change(row + y, column + x, |index, it| update(index, it, sum));
        });
    }

    /// Calls `update(i, index, element)` for this lane's elements of the 8 rows from `row` of the patch
    /// on. They are all in one row, two in every 8 columns, and `i` counts them from the left.
    ///
    /// # Panics
    /// If `row` is not a multiple of 8, or is past the patch.
    #[inline(always)]
    #[track_caller]
    pub fn update_band(&mut self, row: usize, mut update: impl FnMut(usize, [usize; N], &mut T)) {
        assert!(row.is_multiple_of(8) && row < R, "a band starts at a multiple of 8 in a patch");
        let (group, member) = group_and_member();
        for i in 0..C / 4 {
            unroll!();
            let column = i / 2 * 8 + 2 * member + i % 2;
            // SAFETY: these are the elements that `update` gives this lane.
            unsafe { self.change(row + group, column, |index, it| update(i, index, it)) };
        }
    }
}
