//! Accesses that nothing orders.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering};

use cuda_std::{address_space, kernel, thread, warp};

use crate::index;

/// Swaps values between threads `gap` apart. The first `ordering` is none, the second is the warp's
/// barrier and the third is the block's.
#[kernel]
pub unsafe fn exchange(values: *mut u32, gap: usize, ordering: u32) {
    #[address_space(shared)]
    static mut SLOTS: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
    let slots = (&raw mut SLOTS).cast::<u32>();
    let t = index();
    slots.add(t).write(0);
    thread::sync_threads();

    slots.add(t).write(*values.add(t));
    match ordering {
        1 => warp::sync_warp(u32::MAX),
        2 => thread::sync_threads(),
        _ => {}
    }
    let theirs = slots.add(t ^ gap).read();
    values.add(t).write(theirs);
}

/// Each thread adds 1 to `count`. Its bug is a plain `+=`.
#[kernel]
pub unsafe fn count_threads(count: *mut u32, mended: bool) {
    if mended {
        AtomicU32::from_ptr(count).fetch_add(1, Ordering::Relaxed);
    } else {
        *count += 1;
    }
}

/// Numbers the elements. Its bug is an index that leaves out the block.
#[kernel]
pub unsafe fn number_by_thread(out: *mut u32, mended: bool) {
    let slot = if mended { index() } else { thread::thread_idx_x() as usize };
    out.add(slot).write(index() as u32);
}
