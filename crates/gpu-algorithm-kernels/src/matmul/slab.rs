//! What the two ways to multiply tiles have in common.
//!
//! Each takes the factors as `a` and the transpose of `b`, so that both have a *line* of terms for each
//! row or column of the product. The block's 128 lines of each pass through shared memory a *slab* of
//! terms at a time.

use cuda_std::unroll;
use gpu_kernel::tensor::Sums;
use gpu_kernel::{Block, View};

/// A lane's elements of its warp's patch, as `OwnPatch::update_band` counts them. A patch of 32 columns
/// has only the first 8 of each band.
pub type LaneSums<S> = [[S; 16]; 8];

/// The same, from the fragments that tensor cores have made.
#[inline(always)]
pub fn lane_sums(sums: [[Sums<f32, 16, 8>; 8]; 4]) -> LaneSums<f32> {
    let mut all = [[0.0; 16]; 8];
    for (i, sums) in sums.iter().enumerate() {
        unroll!();
        for (j, sums) in sums.iter().enumerate() {
            unroll!();
            let (y, x) = (2 * i, 2 * j);
            [all[y][x], all[y][x + 1], all[y + 1][x], all[y + 1][x + 1]] = sums.values();
        }
    }
    all
}

/// A block at work on a tile of the product.
#[derive(Clone, Copy)]
pub struct Threads<const X: usize> {
    pub block: Block<X, 2>,
    /// The tile's first line of each factor.
    pub corner: [usize; 2],
}

impl<const X: usize> Threads<X> {
    /// This warp's first line of each slab.
    #[inline(always)]
    pub fn warp_corner(self) -> [usize; 2] {
        let (x, y) = self.block.thread_2d();
        [64 * y, x / 32 * (128 * 32 / X)]
    }

    /// Whether any of this warp's patch is in the product.
    #[inline(always)]
    pub fn has_work<T>(self, [a, b]: [View<T, 2>; 2]) -> bool {
        let ([top, left], [row, column]) = (self.corner, self.warp_corner());
        top + row < a.shape()[0] && left + column < b.shape()[0]
    }
}

/// A thread's place in a factor: one term of four lines that are 32 apart.
pub struct Cursor<T> {
    pub places: [*const T; 4],
    /// The bytes from one slab to the next.
    step: isize,
}

impl<T: Copy> Cursor<T> {
    /// Each line past `last` is taken to be that one, since nothing keeps its sums.
    #[inline(always)]
    pub fn new(factor: View<T, 2>, [line, term]: [usize; 2], last: usize, depth: usize) -> Self {
        let place = |i: usize| factor.address([(line + 32 * i).min(last), term]);
        let step = stride(factor, [0, depth]);
        Self { places: [place(0), place(1), place(2), place(3)], step }
    }

    /// # Safety
    /// Its places are in the factor.
    #[inline(always)]
    pub unsafe fn read(&self) -> [T; 4] {
        let [a, b, c, d] = self.places;
        // SAFETY: the caller's promise.
        unsafe { [*a, *b, *c, *d] }
    }

    /// Moves on to the next slab.
    #[inline(always)]
    pub fn advance(&mut self) {
        let next = |i: usize| self.places[i].wrapping_byte_offset(self.step);
        self.places = [next(0), next(1), next(2), next(3)];
    }
}

/// The bytes from the first element to this index.
#[inline(always)]
pub fn stride<T>(matrix: View<T, 2>, index: [usize; 2]) -> isize {
    matrix.address(index).addr().wrapping_sub(matrix.address([0, 0]).addr()) as isize
}

/// Whether the elements of a row are next to each other.
#[inline(always)]
pub fn has_whole_rows<T>(matrix: View<T, 2>) -> bool {
    stride(matrix, [0, 1]) == size_of::<T>() as isize
}
