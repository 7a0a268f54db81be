//! A block's place in a grid that may be launched in parts.

use cuda_std::thread::{thread_idx_x, thread_idx_y, thread_idx_z};

use crate::form::by_form;
use crate::place::{own_block, own_block_x, own_block_y, own_block_z};

/// The blocks that one launch of a kernel's general form has, of a grid that may be too large for one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Part {
    /// Its first block's x, y and z.
    pub first: [usize; 3],
    /// The whole grid's blocks along x and y.
    pub grid: [usize; 2],
}

/// This block's x, y and z in the whole grid.
#[inline(always)]
pub(crate) fn block_in(part: Option<Part>) -> [usize; 3] {
    let [x, y, z] = part.map_or([0, 0, 0], |it| it.first);
    let [a, b, c] = [own_block_x(), own_block_y(), own_block_z()];
    if part.is_some() {
        [by_form(x + a, a), by_form(y + b, b), by_form(z + c, c)]
    } else {
        [a, b, c]
    }
}

/// This block's number in the whole grid, row by row.
#[inline(always)]
pub(crate) fn number_in(part: Option<Part>) -> usize {
    let (Some(Part { grid: [across, down], .. }), [x, y, z]) = (part, block_in(part)) else {
        return own_block();
    };
    by_form((z * down + y) * across + x, own_block())
}

#[inline(always)]
pub(crate) fn thread_in_block() -> [u32; 3] {
    [thread_idx_x(), thread_idx_y(), thread_idx_z()]
}
