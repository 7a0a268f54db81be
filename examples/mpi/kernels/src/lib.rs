//! The stencil of the heat example.

#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cuda_std::{kernel, thread};

/// One step of diffusion: each cell of `new` becomes the mean of its four neighbours in `old`,
/// which has one more row above and one more below. Beyond the left and right edges it is 0.
///
/// `*residual` rises to the bits of the largest change. A maximum is the same in any order.
///
/// # Safety
/// `new` has room for `old.len() - 2 * width` cells and does not overlap `old`. `residual` points
/// to an initialised `u32`. The launch is 1D.
#[kernel]
pub unsafe fn diffuse(old: &[f32], new: *mut f32, width: u32, residual: *mut u32) {
    let i = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    let (x, i, row) = (i % width, i as usize, width as usize);
    if i + 2 * row >= old.len() {
        return;
    }
    let here = i + row;
    let left = if x > 0 { old[here - 1] } else { 0.0 };
    let right = if x + 1 < width { old[here + 1] } else { 0.0 };
    let value = 0.25 * ((left + right) + (old[i] + old[here + row]));
    // Floats that are not negative are ordered as their bits are.
    let change = (value - old[here]).abs().to_bits();

    // SAFETY: cell `i` is in range and this thread's alone, and `residual` is only used atomically.
    unsafe {
        new.add(i).write(value);
        let residual = AtomicU32::from_ptr(residual);
        if change > residual.load(Relaxed) {
            residual.fetch_max(change, Relaxed);
        }
    }
}
