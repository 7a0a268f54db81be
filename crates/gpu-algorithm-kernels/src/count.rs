//! Counting elements in bins. A block counts in shared memory, and adds to the whole counts at its end.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cuda_std::thread;
use gpu_kernel::{Plain, kernel, shared};

use crate::tile::{THREADS, Tiling, WARPS, counted};
use crate::warp::{self, unrolled};

/// Up to this many bins are counted in shared memory first.
const SHARED_BINS: usize = 4096;

/// Adds 1 to `counts[bin(element)]` for each element, where there is such a bin.
///
/// # Safety
/// `counts` has `bins` elements.
#[kernel(block_size = THREADS)]
pub unsafe fn count_bins<T: Plain, F: Fn(T) -> usize + Copy>(
    input: &[T],
    count: &[u32],
    counts: *mut u32,
    bins: usize,
    bin: F,
) {
    let count_in = |counts: *mut u32| {
        for_each(counted(input, count), |element| match bin(element) {
            // SAFETY: the bin exists.
            bin if bin < bins => unsafe { add(counts, bin, 1) },
            _ => {}
        });
    };
    match bins {
        // SAFETY: the caller's promise, and the whole block takes the same branch.
        ..=SHARED_BINS => unsafe { through_shared::<SHARED_BINS>(counts, bins, count_in) },
        _ => count_in(counts),
    }
}

/// # Safety
/// `counts` has that bin, and all threads use it atomically.
#[inline(always)]
pub unsafe fn add(counts: *mut u32, bin: usize, count: u32) {
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(counts.add(bin)) }.fetch_add(count, Relaxed);
}

/// Calls `step` once with each element, in some thread of the grid.
#[inline(always)]
pub fn for_each<T: Plain>(input: &[T], step: impl Fn(T)) {
    let (tiling, mut number) =
        (const { Tiling::vectors(size_of::<T>(), 2) }, warp::index_in_grid());
    while number * tiling.part_len() < input.len() {
        let part = tiling.part(number, input.len());
        if tiling.rows > 1 && part.is_vectored(input.as_ptr()) {
            // SAFETY: the part was made for this array.
            let items = unsafe { part.load(input.as_ptr(), T::zeroed()) };
            unrolled(tiling.items(), |item| step(items[item]));
        } else {
            for i in part.indices() {
                cuda_std::unroll!(1);
                // SAFETY: the part was made for this array.
                step(unsafe { *input.get_unchecked(i) });
            }
        }
        number += thread::grid_dim_x() as usize * WARPS;
    }
}

/// Gives `count` zeroed bins in shared memory to [`add`] to, and then adds those to `counts`.
///
/// # Safety
/// The whole block calls this together, once in a kernel. `counts` has `bins` elements, at most `MOST`.
#[inline(always)]
pub unsafe fn through_shared<const MOST: usize>(
    counts: *mut u32,
    bins: usize,
    count: impl FnOnce(*mut u32),
) {
    let own = shared::<[u32; MOST], 0>().cast::<u32>();
    let mine = || (thread::thread_idx_x()..bins as u32).step_by(THREADS).map(|bin| bin as usize);
    // SAFETY: before the first barrier and after the second, each bin belongs to one thread.
    unsafe {
        mine().for_each(|bin| *own.add(bin) = 0);
        thread::sync_threads();
        count(own);
        thread::sync_threads();
        for (bin, count) in mine().map(|bin| (bin, *own.add(bin))).filter(|it| it.1 > 0) {
            add(counts, bin, count);
        }
    }
}
