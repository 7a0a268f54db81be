//! `cuda_std::thread` and `cuda_std::misc`.

use cuda_std::{kernel, misc, thread};

use crate::put;

#[kernel]
pub unsafe fn indices(out: *mut [u32; 3]) {
    let flat = thread::index_2d();
    let row = [
        [thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z()],
        [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()],
        [thread::block_dim_x(), thread::block_dim_y(), thread::block_dim_z()],
        [thread::grid_dim_x(), thread::grid_dim_y(), thread::grid_dim_z()],
        thread::thread_idx().into_array(),
        thread::block_idx().into_array(),
        thread::block_dim().into_array(),
        thread::grid_dim().into_array(),
        thread::index_3d().into_array(),
        [flat.x, flat.y, thread::index_1d()],
        [thread::first().into(), thread::warp_size(), cuda_std::warp::lane_id()],
    ];
    put(out, row);
}

#[kernel]
pub unsafe fn block_votes(below: u32, out: *mut u32) {
    let vote = u32::from(thread::thread_idx_x() < below);
    let count = thread::sync_threads_count(vote);
    put(out, [count, thread::sync_threads_and(vote), thread::sync_threads_or(vote)]);
}

#[kernel]
pub unsafe fn fences_and_clocks(counter: u32, stop: bool, out: *mut u64) {
    let start = misc::clock();
    thread::grid_fence();
    thread::device_fence();
    thread::system_fence();
    thread::nanosleep(100);
    misc::profiler_counter(counter);
    if stop {
        misc::breakpoint();
    }
    put(out, [start, misc::clock()]);
}

/// The shape that jump threading turns into one barrier on each side of a branch.
#[inline(always)]
unsafe fn round_a_barrier(out: *mut u32, barrier: impl Fn()) {
    let t = thread::thread_idx_x() as usize;
    if t == 0 {
        *out = 40;
    }
    barrier();
    if t == 0 {
        *out.add(1) = 1;
    } else {
        *out.add(t + 1) = *out + t as u32;
    }
}

#[kernel]
pub unsafe fn barrier_between_branches(out: *mut u32) {
    round_a_barrier(out, thread::sync_threads);
}

#[inline(never)]
fn wait() {
    thread::sync_threads();
}

#[kernel]
pub unsafe fn barrier_in_helper(out: *mut u32) {
    round_a_barrier(out, wait);
}

#[kernel]
pub unsafe fn barrier_behind_pointer(out: *mut u32) {
    round_a_barrier(out, core::hint::black_box(wait as fn()));
}

#[cuda_std::gpu_only]
#[inline(always)]
unsafe fn wait_in_assembly() {
    core::arch::asm!("bar.sync 0;");
}

#[kernel]
pub unsafe fn barrier_in_assembly(out: *mut u32) {
    round_a_barrier(out, || wait_in_assembly());
}
