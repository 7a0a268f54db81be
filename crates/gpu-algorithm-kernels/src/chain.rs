//! Passes a running total from tile to tile within one launch, so that a scan reads its input once.
//!
//! This is the decoupled look-back of Merrill and Garland (2016). A tile publishes its own *total* at
//! once, and its *prefix*, the total of all tiles up to it, when it knows that. A tile looks back to
//! the nearest prefix, and adds the totals after it one by one from the left. So the result has the
//! same bits whichever prefix it finds, and a float scan repeats.
//!
//! Each 32 bits of a published value share one *link* with their kind, so no fence is needed.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cuda_std::atomic::intrinsics::{atomic_load_relaxed_64_device, atomic_store_relaxed_64_device};
use cuda_std::thread;
use gpu_kernel::{Plain, shared};

use crate::tile::Tiling;
use crate::warp::{self, LANES, from_words, to_words, unrolled, word_count};

/// The links before those of the first tile. They keep the count of tiles in a cache line of its own.
pub const HEADER: usize = 16;

const TOTAL: u32 = 1;
const PREFIX: u32 = 2;

/// How many links a launch needs, if its tiles pass on an `S`.
pub const fn link_count<S>(tiles: usize) -> usize {
    HEADER + tiles * word_count::<S>()
}

/// A block's tile, and its way to the others.
#[derive(Clone, Copy)]
pub struct Chain {
    pub tile: usize,
    /// Whether the array ends in this tile.
    pub is_last: bool,
    pub links: *mut u64,
    /// The nanoseconds to wait before a link is read again.
    pub pause: u32,
}

impl Chain {
    /// Hands out tiles in the order in which blocks start, so that none waits for one that cannot run.
    /// It gives none past the array's end, but an empty array has one.
    ///
    /// # Safety
    /// The whole block calls this together, once in a kernel. `links` were zeroed for this launch.
    #[inline(always)]
    pub unsafe fn join(links: *mut u64, pause: u32, tiling: Tiling, len: usize) -> Option<Self> {
        let slot = shared::<u32, 0>();
        // SAFETY: the counter is only used atomically, and a barrier parts the write from the reads.
        let tile = unsafe {
            if thread::thread_idx_x() == 0 {
                *slot = AtomicU32::from_ptr(links.cast()).fetch_add(1, Relaxed);
            }
            thread::sync_threads();
            *slot as usize
        };
        let start = tile * tiling.tile_len();
        let is_last = start + tiling.tile_len() >= len;
        (tile == 0 || start < len).then_some(Self { tile, is_last, links, pause })
    }

    /// Publishes this tile's `total`, and gives the combined totals of all tiles before it.
    ///
    /// # Safety
    /// One whole warp of each block calls this together, once. There are [`link_count`] links.
    #[inline(always)]
    pub unsafe fn look_back<S: Plain>(self, total: S, identity: S, op: impl Fn(S, S) -> S) -> S {
        let lane = warp::lane();
        // SAFETY: the whole warp stays together, and reads only the links of earlier tiles.
        unsafe {
            self.publish(TOTAL, total);
            // The warp reads the 32 tiles before `end`. It goes back to a prefix, and then forward.
            let (mut end, mut before, mut has_prefix) = (self.tile as isize, identity, false);
            loop {
                let (kind, value) = match usize::try_from(end - (LANES - lane) as isize) {
                    Ok(tile) => self.wait_for(tile),
                    Err(_) => (PREFIX, identity),
                };
                let nearest = warp::ballot(kind == PREFIX).checked_ilog2();
                if nearest.is_some() {
                    (before, has_prefix) = (identity, true);
                } else if !has_prefix {
                    end -= LANES as isize;
                    continue;
                }
                let first = nearest.unwrap_or(0) as usize;
                let value = if lane < first { identity } else { value };
                for group in first / 8..LANES / 8 {
                    cuda_std::unroll!(1);
                    unrolled(8, |i| before = op(before, warp::from_lane(value, 8 * group + i)));
                }
                if end == self.tile as isize {
                    break;
                }
                end += LANES as isize;
            }
            self.publish(PREFIX, op(before, total));
            before
        }
    }

    #[inline(always)]
    unsafe fn publish<S: Plain>(self, kind: u32, value: S) {
        if warp::lane() == 0 {
            // SAFETY: these are this tile's links, which are only used atomically.
            unrolled(word_count::<S>(), |i| unsafe {
                let link = u64::from(kind) << 32 | u64::from(to_words(value)[i]);
                atomic_store_relaxed_64_device(
                    self.links.add(link_count::<S>(self.tile) + i),
                    link,
                );
            });
        }
    }

    /// What a tile has published, once all its links are of one kind.
    #[inline(always)]
    unsafe fn wait_for<S: Plain>(self, tile: usize) -> (u32, S) {
        loop {
            let mut kind = TOTAL | PREFIX;
            let value = from_words(|i| {
                // SAFETY: these are that tile's links, which are only used atomically.
                let link = unsafe {
                    atomic_load_relaxed_64_device(self.links.add(link_count::<S>(tile) + i))
                };
                kind &= (link >> 32) as u32;
                link as u32
            });
            if kind != 0 {
                return (kind, value);
            }
            thread::nanosleep(self.pause);
        }
    }
}
