//! A thread's place in the grid.
//!
//! The builder tells a launch how many threads a kernel needs, from which of these functions the
//! kernel calls and what it does with their results. So each has no arguments, gives a `usize`, and
//! is still a call when rustc has finished.

use cuda_std::thread::*;

macro_rules! places {
    ($($(#[$docs:meta])* $visibility:vis fn $name:ident = $value:expr;)*) => {$(
        $(#[$docs])*
        #[inline(always)]
        #[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
        $visibility fn $name() -> usize {
            $value
        }
    )*};
}

places! {
    /// This thread's number along x, in the whole grid.
    pub fn index = own_x();
    /// This block's number in the grid, row by row.
    pub(crate) fn block_index = own_block();
    pub(crate) fn block_x = own_block_x();
    pub(crate) fn block_y = own_block_y();
    pub(crate) fn start_of_stride = own_x();
    pub(crate) fn grid_width = grid_dim_x() as usize * block_dim_x() as usize;
    /// Only marks a reduction.
    pub(crate) fn reduces = 0;

    // An `Out` finds its part by these.
    pub(crate) fn own_x = block_idx_x() as usize * block_dim_x() as usize + thread_idx_x() as usize;
    pub(crate) fn own_x_in_32_bits = (block_idx_x() * block_dim_x() + thread_idx_x()) as usize;
    pub(crate) fn own_block_x = block_idx_x() as usize;
    pub(crate) fn own_block_y = block_idx_y() as usize;
    pub(crate) fn own_block_z = block_idx_z() as usize;
    // A grid has fewer than 2¹⁶ blocks along y and along z, so the number of a row of them cannot wrap.
    pub(crate) fn own_block = (block_idx_z() * grid_dim_y() + block_idx_y()) as usize
        * grid_dim_x() as usize
        + own_block_x();
}
