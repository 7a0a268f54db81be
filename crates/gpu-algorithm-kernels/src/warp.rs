//! Steps that a whole warp takes together, on elements of any type.
//!
//! Every function here is unsafe for one reason: all 32 lanes must call it together.

use cuda_std::{thread, warp};
use gpu_kernel::Plain;

use crate::MAX_ELEMENT;

pub const LANES: usize = 32;

/// This thread's place in its warp. Blocks are 1D.
#[inline(always)]
pub fn lane() -> usize {
    thread::thread_idx_x() as usize % LANES
}

/// This warp's place in its block.
#[inline(always)]
pub fn index() -> usize {
    thread::thread_idx_x() as usize / LANES
}

/// A bit for each lane that passes `true`.
#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    // SAFETY: the whole warp is here.
    unsafe { warp::warp_vote_ballot(u32::MAX, vote) }
}

/// Orders the lanes' earlier accesses to memory before their later ones.
#[inline(always)]
pub unsafe fn sync() {
    // SAFETY: the whole warp is here.
    unsafe { warp::sync_warp(u32::MAX) }
}

/// The value of the lane `source`.
#[inline(always)]
pub unsafe fn from_lane<T: Plain>(value: T, source: usize) -> T {
    // SAFETY: the whole warp is here.
    by_words(value, |word| unsafe { warp::warp_shuffle_idx(u32::MAX, word, source as u32, 32).0 })
}

/// The value of the lane `distance` below, or this lane's own if there is none.
#[inline(always)]
pub unsafe fn from_below<T: Plain>(value: T, distance: usize) -> T {
    // SAFETY: the whole warp is here.
    by_words(value, |word| unsafe { warp::warp_shuffle_up(u32::MAX, word, distance as u32, 32).0 })
}

/// Combines the values of lanes 0 to this one, in their order.
#[inline(always)]
pub unsafe fn scan<T: Plain>(mut value: T, op: impl Fn(T, T) -> T) -> T {
    for step in 0..LANES.ilog2() {
        cuda_std::unroll!();
        // SAFETY: the whole warp is here.
        let below = unsafe { from_below(value, 1 << step) };
        if lane() >= 1 << step {
            value = op(below, value);
        }
    }
    value
}

/// Passes each 32-bit word of `value` through `step`.
#[inline(always)]
fn by_words<T: Plain>(value: T, step: impl Fn(u32) -> u32) -> T {
    const { assert!(size_of::<T>() <= MAX_ELEMENT, "an element may take at most 64 bytes") };
    let mut words = [0_u32; MAX_ELEMENT / 4];
    // SAFETY: `words` has room for a `T`, which has no padding and is valid with any bits.
    unsafe {
        words.as_mut_ptr().cast::<T>().write_unaligned(value);
        for word in &mut words[..size_of::<T>().div_ceil(4)] {
            cuda_std::unroll!();
            *word = step(*word);
        }
        words.as_ptr().cast::<T>().read_unaligned()
    }
}
