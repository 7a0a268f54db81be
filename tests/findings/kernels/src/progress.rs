//! Kernels that panic, or never end.

use core::sync::atomic::{AtomicU32, Ordering};

use cuda_std::{kernel, thread, warp};

use crate::index;

/// Looks up one element a thread, with Rust's own bounds check.
#[kernel]
pub unsafe fn look_up(table: &[u32], out: *mut u32) {
    let value = table[index()];
    out.add(index()).write(value);
}

/// Asserts that no element is zero.
#[kernel]
pub unsafe fn require_positive(values: *const u32) {
    let value = values.add(index()).read();
    assert!(value > 0);
}

/// Counts the links from element 1 to element 0.
#[kernel]
pub unsafe fn follow(next: *const u32, out: *mut u32) {
    let (mut at, mut links) = (1, 0);
    while at != 0 {
        (at, links) = (next.add(at).read() as usize, links + 1);
    }
    out.write(links);
}

/// The same, by recursion.
#[kernel]
pub unsafe fn follow_recursively(next: *const u32, out: *mut u32) {
    #[inline(never)]
    unsafe fn visit(next: *const u32, at: usize, out: *mut u32) {
        if at != 0 {
            visit(next, next.add(at).read() as usize, out);
            *out += 1;
        }
    }
    visit(next, 1, out);
}

/// Each block counts itself under a lock. Its bug is never to give the lock back.
#[kernel]
pub unsafe fn count_under_lock(lock: *mut u32, count: *mut u32, control: bool) {
    let lock = AtomicU32::from_ptr(lock);
    while lock.swap(1, Ordering::Relaxed) != 0 {}
    thread::device_fence();
    *count += 1;
    thread::device_fence();
    if control {
        lock.store(0, Ordering::Relaxed);
    }
}

/// Half of a warp waits for the lanes in `mask`, while the other half waits for the block.
#[kernel]
pub unsafe fn meet(mask: u32) {
    if index() < 16 {
        warp::sync_warp(mask);
    }
    thread::sync_threads();
}

/// Rotates `n` elements in place. Its bug is that spare threads return before the barrier.
#[kernel]
pub unsafe fn rotate(values: *mut u32, n: usize, control: bool) {
    let i = index();
    if i >= n && !control {
        return;
    }
    let next = values.add((i + 1) % n).read();
    thread::sync_threads();
    if i < n {
        values.add(i).write(next);
    }
}

/// Passes a barrier in each round. Its bug is that the second warp runs one round more.
#[kernel]
pub unsafe fn rounds(values: *mut u32, count: usize, control: bool) {
    let extra = if control { 0 } else { index() / 32 };
    for _ in 0..count + extra {
        *values.add(index()) += 1;
        thread::sync_threads();
    }
}
