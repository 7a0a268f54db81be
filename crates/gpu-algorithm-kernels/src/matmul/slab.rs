//! What the two ways to multiply tiles have in common.
//!
//! Each takes the factors as `a` and the transpose of `b`, so that both have a *line* of terms for each
//! row or column of the product. The block's 128 lines of each pass through shared memory a *slab* of
//! terms at a time.

use gpu_kernel::{Block, View};

/// A lane's elements of its warp's 64 by 32, in the order of `OwnPatch::update_band`.
pub type LaneSums<S> = [[S; 8]; 8];

/// A block at work on a tile of the product.
#[derive(Clone, Copy)]
pub struct Threads {
    pub block: Block<128, 2>,
    /// The tile's first line of each factor.
    pub corner: [usize; 2],
    /// Whether any of this warp's patch is in the product.
    pub has_work: bool,
}

impl Threads {
    /// This warp's first line of each slab.
    #[inline(always)]
    pub fn warp_corner(self) -> [usize; 2] {
        let (x, y) = self.block.thread_2d();
        [64 * y, x / 32 * 32]
    }
}

/// The address of an element, or 0 if there is none.
#[inline(always)]
pub fn address<T>(matrix: View<T, 2>, index: [usize; 2]) -> usize {
    matrix.get(index).map_or(0, |element| core::ptr::from_ref(element).addr())
}

/// Whether the rows have several elements, which are next to each other.
#[inline(always)]
pub fn has_whole_rows<T>(matrix: View<T, 2>) -> bool {
    address(matrix, [0, 1]) == address(matrix, [0, 0]) + size_of::<T>()
}
