//! The transposes of the profiler's manual page. The side is a multiple of 32, and a block is 32×32.

use core::mem::MaybeUninit;

use cuda_std::{address_space, kernel, thread};

/// Thread (x, y) of block (i, j) has column `32 * i + x` and row `32 * j + y`.
fn corner_and_thread() -> [usize; 4] {
    let corner = [thread::block_idx_x(), thread::block_idx_y()].map(|block| 32 * block as usize);
    [corner[0], corner[1], thread::thread_idx_x() as usize, thread::thread_idx_y() as usize]
}

/// Reads along rows, and writes down columns.
#[kernel]
pub unsafe fn naive(input: &[f32], output: *mut f32, side: usize) {
    let [left, top, x, y] = corner_and_thread();
    let value = input[(top + y) * side + left + x];
    output.add((left + x) * side + top + y).write(value);
}

/// Transposes each tile in shared memory, where its rows are `STRIDE` elements apart.
unsafe fn through_a_tile<const STRIDE: usize>(input: &[f32], output: *mut f32, side: usize) {
    #[address_space(shared)]
    static mut TILE: MaybeUninit<[f32; 32 * 33]> = MaybeUninit::uninit();
    let (tile, [left, top, x, y]) = ((&raw mut TILE).cast::<f32>(), corner_and_thread());
    tile.add(y * STRIDE + x).write(input[(top + y) * side + left + x]);
    thread::sync_threads();
    let value = tile.add(x * STRIDE + y).read();
    output.add((left + y) * side + top + x).write(value);
}

/// Reads and writes along rows.
#[kernel]
pub unsafe fn tiled(input: &[f32], output: *mut f32, side: usize) {
    through_a_tile::<32>(input, output, side);
}

/// The same, with a spare element after each row of the tile.
#[kernel]
pub unsafe fn padded(input: &[f32], output: *mut f32, side: usize) {
    through_a_tile::<33>(input, output, side);
}
