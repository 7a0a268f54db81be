//! A tiled matrix product.

#![no_std]

use core::mem::MaybeUninit;

use cuda_std::{address_space, kernel, thread};

const TILE: usize = 16;

/// `c = a × b`, for square matrices of side `n`.
///
/// # Safety
/// Each matrix has `n * n` elements, `n` is a multiple of 16, and 16×16 blocks cover `c` exactly.
#[kernel]
pub unsafe fn multiply(a: &[f32], b: &[f32], c: *mut f32, n: usize) {
    #[address_space(shared)]
    static mut TILES: [MaybeUninit<f32>; 2 * TILE * TILE] = [MaybeUninit::uninit(); _];
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let column = thread::block_idx_x() as usize * TILE + x;
    let row = thread::block_idx_y() as usize * TILE + y;

    // SAFETY: `x` and `y` are below `TILE`, and barriers part the tiles' writes from their reads.
    unsafe {
        let left = (&raw mut TILES).cast::<f32>();
        let right = left.add(TILE * TILE);
        let mut sum = 0.0;
        for start in (0..n).step_by(TILE) {
            *left.add(y * TILE + x) = a[row * n + start + x];
            *right.add(y * TILE + x) = b[(start + y) * n + column];
            thread::sync_threads();
            for k in 0..TILE {
                sum += *left.add(y * TILE + k) * *right.add(k * TILE + x);
            }
            thread::sync_threads();
        }
        c.add(row * n + column).write(sum);
    }
}
