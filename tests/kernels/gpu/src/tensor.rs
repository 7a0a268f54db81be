//! Tensor cores, asynchronous copies and the grid barrier. This module is compiled for sm_80.

use cuda_std::{bf16, f16, kernel, thread};
use gpu_kernel::tensor::{A, B, Sums, Tf32};
use gpu_kernel::{Block, Out, Tile, View, WarpPatch};
use gpu_kernel::{async_copy, grid, shared};

/// `c += a × b` in one warp, from numbers that every element type holds exactly.
macro_rules! products {
    ($($name:ident: $factor:ty, $sum:ty, $m:literal, $k:literal, $convert:expr;)*) => {$(
        #[kernel]
        pub unsafe fn $name(a: &[f32], b: &[f32], c: *mut f32) {
            let a = A::<$factor, $m, $k>::load(|row, col| $convert(a[row * $k + col]));
            let b = B::<$factor, $k, 8>::load(|row, col| $convert(b[row * 8 + col]));
            let mut sums = Sums::<$sum, $m, 8>::load(|row, col| *c.add(row * 8 + col) as $sum);
            sums.mma(&a, &b);
            sums.store(|row, col, sum| *c.add(row * 8 + col) = sum as f32);
        }
    )*};
}

products! {
    product_f16: f16, f32, 16, 16, f16::from_f32;
    product_bf16: bf16, f32, 16, 16, bf16::from_f32;
    product_tf32: Tf32, f32, 16, 8, Tf32::from;
    product_i8: i8, i32, 16, 32, (|x| x as i8);
    product_u8: u8, i32, 16, 32, (|x| x as u8);
    product_f64: f64, f64, 8, 4, f64::from;
}

/// Reverses 32 elements through shared memory, with zeros past the input's end.
#[kernel]
pub unsafe fn reverse_async<T: Copy>(input: &[T], out: *mut T) {
    #[repr(align(16))]
    struct Slots<T>([T; 32]);
    let (tile, t) = (shared::<Slots<T>, 0>().cast::<T>(), thread::thread_idx_x() as usize);
    async_copy::start(tile.add(t), input.get(t).map(core::ptr::from_ref));
    async_copy::commit();
    async_copy::wait::<0>();
    thread::sync_threads();
    *out.add(t) = *tile.add(31 - t);
}

gpu_kernel::instances! {
    reverse_async::<u32>(_, _);
    reverse_async::<u64>(_, _);
}

/// Moves each value one block down, `iterations` times.
#[kernel]
pub unsafe fn rotate_blocks(values: *mut u32, iterations: u32) {
    let (i, len) = (thread::index_1d(), thread::grid_dim_x() * thread::block_dim_x());
    for _ in 0..iterations {
        let next = *values.add(((i + thread::block_dim_x()) % len) as usize);
        grid::sync();
        *values.add(i as usize) = next;
        grid::sync();
    }
}

/// A safe product of any size. A block makes 32 by 32 of it, and each of its warps 16 by 16.
#[kernel]
pub fn safe_product(
    #[shape(m, k)] a: View<f16, 2>,
    #[shape(k, n)] b: View<f16, 2>,
    #[shape(m, n)] c: Out<f32, WarpPatch<16, 16>>,
    block: Block<64, 2>,
    a_tile: Tile<f16, 16, 32, 8>,
    b_tile: Tile<f16, 32, 16, 8>,
) {
    let mut patch = c.mine();
    let ([top, left], [row, column]) = (patch.block_corner(), patch.corner());
    let mut sums = [Sums::<f32, 16, 8>::zero(); 2];
    for start in (0..a.shape()[1]).step_by(16) {
        block.fill((
            a_tile.with_2d(|x, y| a.get([top + y, start + x]).copied().unwrap_or(f16::ZERO)),
            b_tile.with_2d(|x, y| b.get([start + y, left + x]).copied().unwrap_or(f16::ZERO)),
        ));
        // A whole warp may skip its products.
        if row < a.shape()[0] && column < b.shape()[1] {
            let a = block.load_a(&a_tile, 0, row - top);
            let [first, second] = block.load_b_pair(&b_tile, column - left, 0);
            block.mma(&mut sums[0], &a, &first);
            block.mma(&mut sums[1], &a, &second);
        }
    }
    patch.update([0, 0], &sums[0], |_, it, sum| *it += sum);
    patch.update([0, 8], &sums[1], |_, it, sum| *it += sum);
}
