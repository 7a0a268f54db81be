//! Passes a running total from tile to tile within one launch, so that a scan reads its input once.
//!
//! This is the decoupled look-back of Merrill and Garland (2016). A tile publishes its own *total* at
//! once, and its *prefix*, the total of all tiles up to it, when it knows that. A tile looks back to
//! the nearest prefix, and adds the totals after it one by one from the left. So the result has the
//! same bits whichever prefix it finds, and a float scan repeats.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering};

use cuda_std::{address_space, thread};
use gpu_kernel::Plain;

use crate::warp::{self, LANES};

/// A launch's *links* are zeroed words: this many for `next_tile`, and then those of each tile.
pub const LINKS_HEADER: usize = 8;

const NOTHING: u32 = 0;
const TOTAL: u32 = 1;
const PREFIX: u32 = 2;

/// Hands out tiles in the order in which blocks start, so that none waits for one that cannot run.
///
/// # Safety
/// The whole block calls this together, once in a kernel. `links` starts with a zeroed word.
#[inline(always)]
pub unsafe fn next_tile(links: *mut u32) -> usize {
    #[address_space(shared)]
    static mut TILE: MaybeUninit<u32> = MaybeUninit::uninit();
    let tile = (&raw mut TILE).cast::<u32>();
    // SAFETY: the counter is only used atomically, and a barrier parts the write from the reads.
    unsafe {
        if thread::thread_idx_x() == 0 {
            *tile = AtomicU32::from_ptr(links).fetch_add(1, Ordering::Relaxed);
        }
        thread::sync_threads();
        *tile as usize
    }
}

/// Publishes this tile's `total`, and gives the combined totals of all tiles before it.
///
/// # Safety
/// One whole warp of each block calls this together, once, with its tile from [`next_tile`]. For each
/// tile, `links` has a word after its header, and `sums` has two elements.
#[inline(always)]
pub unsafe fn look_back<S: Plain>(
    (links, sums): (*mut u32, *mut S),
    tile: usize,
    total: S,
    identity: S,
    op: impl Fn(S, S) -> S,
) -> S {
    let lane = warp::lane();
    // SAFETY: a sum is written once, before its state says so, and read only after.
    unsafe {
        let state = |tile: usize| AtomicU32::from_ptr(links.add(LINKS_HEADER + tile));
        let sum = |tile: usize, kind: u32| sums.add(2 * tile + usize::from(kind == PREFIX));
        let publish = |kind: u32, value: S| {
            if lane == 0 {
                *sum(tile, kind) = value;
                state(tile).store(kind, Ordering::Release);
            }
        };
        if tile == 0 {
            publish(PREFIX, total);
            return identity;
        }
        publish(TOTAL, total);

        // The first tile always gives a prefix, so this ends.
        let mut end = tile;
        let nearest = loop {
            let mut seen = NOTHING;
            while lane < end && seen == NOTHING {
                seen = state(end - 1 - lane).load(Ordering::Acquire);
            }
            match warp::ballot(seen == PREFIX) {
                0 => end -= LANES,
                lanes => break end - 1 - lanes.trailing_zeros() as usize,
            }
        };
        warp::sync();

        let mut before = *sum(nearest, PREFIX);
        for start in (nearest + 1..tile).step_by(LANES) {
            let mine = if start + lane < tile { *sum(start + lane, TOTAL) } else { identity };
            for source in 0..LANES.min(tile - start) {
                before = op(before, warp::from_lane(mine, source));
            }
        }
        publish(PREFIX, op(before, total));
        before
    }
}
