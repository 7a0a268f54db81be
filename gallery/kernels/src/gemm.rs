//! A batch of matrix products, in which each thread keeps a patch of one product in its registers.

use gpu_kernel::{Block, Out, Patch, Tile, View, kernel};

/// A thread's patch, and a block's threads.
const ROWS: usize = 8;
const COLUMNS: usize = 4;
const ACROSS: usize = 32;
const DOWN: usize = 8;
/// The terms of each sum that pass through shared memory at a time.
const DEPTH: usize = 8;

/// `c[i] = a[i] × b[i]`, for matrices of any size.
#[kernel]
pub fn gemm(
    #[shape(batch, m, k)] a: View<f32, 3>,
    #[shape(batch, k, n)] b: View<f32, 3>,
    #[shape(batch, m, n)] c: Out<f32, Patch<ROWS, COLUMNS, 3>>,
    block: Block<ACROSS, DOWN>,
    a_tile: Tile<f32, DEPTH, { DOWN * ROWS }>,
    b_tile: Tile<f32, { ACROSS * COLUMNS }, DEPTH>,
) {
    let mut patch = c.mine();
    let ([batch, top, left], (tx, ty)) = (patch.block_corner(), block.thread_2d());
    let mut sums = [[0.0; COLUMNS]; ROWS];
    for start in (0..a.shape()[2]).step_by(DEPTH) {
        block.fill((
            a_tile.with_2d(|x, y| a.get([batch, top + y, start + x]).copied().unwrap_or(0.0)),
            b_tile.with_2d(|x, y| b.get([batch, start + y, left + x]).copied().unwrap_or(0.0)),
        ));
        for i in 0..DEPTH {
            for (row, sums) in sums.iter_mut().enumerate() {
                let factor = a_tile.get_2d(i, ty * ROWS + row);
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum = factor.mul_add(b_tile.get_2d(tx * COLUMNS + column, i), *sum);
                }
            }
        }
    }
    patch.store(sums);
}
