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
pub unsafe fn count_threads(count: *mut u32, control: bool) {
    if control {
        AtomicU32::from_ptr(count).fetch_add(1, Ordering::Relaxed);
    } else {
        *count += 1;
    }
}

/// Numbers the elements. Its bug is an index that leaves out the block.
#[kernel]
pub unsafe fn number_by_thread(out: *mut u32, control: bool) {
    let slot = if control { index() } else { thread::thread_idx_x() as usize };
    out.add(slot).write(index() as u32);
}

/// Adds up a warp's values in volatile shared memory. Its bug is to trust that they move in step.
#[kernel]
pub unsafe fn sum_in_step(values: *mut u32, control: bool) {
    #[address_space(shared)]
    static mut SUMS: [MaybeUninit<u32>; 32] = [MaybeUninit::uninit(); 32];
    let (sums, t) = ((&raw mut SUMS).cast::<u32>(), index());
    let mut sum = *values.add(t);
    for gap in [16, 8, 4, 2, 1] {
        sums.add(t).write_volatile(sum);
        if control {
            warp::sync_warp(u32::MAX);
        }
        sum += sums.add(t ^ gap).read_volatile();
        warp::sync_warp(u32::MAX);
    }
    values.add(t).write(sum);
}

/// Adds up `n` values, a warp at a time. Its bug is that spare threads skip the shuffles.
#[kernel]
pub unsafe fn sum_by_shuffles(values: *const u32, n: usize, sums: *mut u32, control: bool) {
    let i = index();
    if i < n || control {
        let mut sum = if i < n { *values.add(i) } else { 0 };
        for gap in [16, 8, 4, 2, 1] {
            sum += warp::warp_shuffle_down(u32::MAX, sum, gap, 32).0;
        }
        if i.is_multiple_of(32) {
            sums.add(i / 32).write(sum);
        }
    }
}

/// Counts each block's threads in shared memory, and adds that to `total`. Its bug is to read the
/// count with no barrier first.
#[kernel]
pub unsafe fn count_by_blocks(total: *mut u32, control: bool) {
    #[address_space(shared)]
    static mut COUNT: MaybeUninit<u32> = MaybeUninit::uninit();
    let (count, is_first) =
        (AtomicU32::from_ptr((&raw mut COUNT).cast()), thread::thread_idx_x() == 0);
    if is_first {
        count.store(0, Ordering::Relaxed);
    }
    thread::sync_threads();
    count.fetch_add(1, Ordering::Relaxed);
    if control {
        thread::sync_threads();
    }
    if is_first {
        AtomicU32::from_ptr(total).fetch_add(count.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}
