//! Steps that a whole warp takes together, on elements of any type.
//!
//! Every unsafe function here is so for one reason: all 32 lanes must call it together.

use cuda_std::{thread, warp};
use gpu_kernel::Plain;

use crate::MAX_ELEMENT;

/// The threads in a warp.
pub const LANES: usize = 32;

/// A value's bytes. There is room for an element and a count.
pub type Words = [u32; MAX_ELEMENT / 4 + 1];

/// Calls `step` for each number below `count` with no loop, so that arrays stay in registers.
#[inline(always)]
pub fn unrolled(count: usize, mut step: impl FnMut(usize)) {
    for i in 0..count {
        cuda_std::unroll!();
        step(i);
    }
}

/// How many of its [`Words`] a value takes.
pub const fn word_count<T>() -> usize {
    assert!(size_of::<T>() <= size_of::<Words>(), "an element may take at most 64 bytes");
    size_of::<T>().div_ceil(4)
}

#[inline(always)]
pub fn to_words<T: Plain>(value: T) -> Words {
    const { word_count::<T>() };
    let mut words: Words = [0; _];
    // SAFETY: the words have room for a `T`, which has no padding.
    unsafe { (&raw mut words).cast::<T>().write_unaligned(value) };
    words
}

#[inline(always)]
pub fn from_words<T: Plain>(mut word: impl FnMut(usize) -> u32) -> T {
    let mut words: Words = [0; _];
    unrolled(const { word_count::<T>() }, |i| words[i] = word(i));
    // SAFETY: the words have room for a `T`, which is valid with any bits.
    unsafe { (&raw const words).cast::<T>().read_unaligned() }
}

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

/// This warp's place in the grid.
#[inline(always)]
pub fn index_in_grid() -> usize {
    thread::block_idx_x() as usize * (thread::block_dim_x() as usize / LANES) + index()
}

/// How many of these lanes come before this one.
#[inline(always)]
pub fn count_before(lanes: u32) -> u32 {
    (lanes & !(u32::MAX << lane())).count_ones()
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
    let words = to_words(value);
    // SAFETY: the whole warp is here.
    from_words(|i| unsafe { warp::warp_shuffle_idx(u32::MAX, words[i], source as u32, 32).0 })
}

/// The value of the lane `distance` below, or this lane's own if there is none.
#[inline(always)]
pub unsafe fn from_below<T: Plain>(value: T, distance: usize) -> T {
    let words = to_words(value);
    // SAFETY: the whole warp is here.
    from_words(|i| unsafe { warp::warp_shuffle_up(u32::MAX, words[i], distance as u32, 32).0 })
}

/// Combines the values of lanes 0 to this one, in their order. Only the first `lanes` get that.
#[inline(always)]
pub unsafe fn scan<T: Plain>(mut value: T, lanes: usize, op: impl Fn(T, T) -> T) -> T {
    unrolled(lanes.ilog2() as usize, |step| {
        // SAFETY: the whole warp is here.
        let below = unsafe { from_below(value, 1 << step) };
        if lane() >= 1 << step {
            value = op(below, value);
        }
    });
    value
}

/// Combines the values of each group of `lanes`, which is a power of two, pairwise.
#[inline(always)]
pub unsafe fn reduce<T: Plain>(mut value: T, lanes: usize, op: impl Fn(T, T) -> T) -> T {
    unrolled(LANES.ilog2() as usize, |step| {
        if 1 << step < lanes {
            let words = to_words(value);
            // SAFETY: the whole warp is here.
            let word = |i| unsafe { warp::warp_shuffle_xor(u32::MAX, words[i], 1 << step, 32).0 };
            let (other, is_left) = (from_words(word), lane() & 1 << step == 0);
            value = op(if is_left { value } else { other }, if is_left { other } else { value });
        }
    });
    value
}
