//! Kernels with deliberate bugs. Where the bug is in the kernel, `control` switches it off.

#![no_std]
#![allow(
    clippy::missing_safety_doc,
    unsafe_op_in_unsafe_fn,
    reason = "these kernels are unsound on purpose"
)]

pub mod memory;
pub mod progress;
pub mod races;
pub mod sound;
pub mod transpose;

use cuda_std::thread;

fn index() -> usize {
    (thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x()) as usize
}
