//! A stable radix sort: one launch counts every digit, and then one launch for each byte of the key,
//! lowest first, moves the elements. This is the Onesweep design of Adinets and Merrill (2022).
//!
//! In a pass, a block counts its tile's digits and publishes those counts at once. It sorts the tile in
//! shared memory, and by then the tiles before it can say where each digit's *run* goes. Each thread
//! does that bookkeeping for one digit.

use cuda_std::atomic::intrinsics::{atomic_load_relaxed_32_device, atomic_store_relaxed_32_device};
use cuda_std::thread;
use gpu_kernel::{Plain, kernel, shared};

use crate::chain::{Chain, HEADER};
use crate::count::{add, for_each, through_shared};
use crate::tile::{Items, Part, THREADS, Tiling, WARPS, across_warps, counted, widest};
use crate::warp::{self, LANES, unrolled};
use crate::{Key, MAX_ELEMENT};

/// The values of a digit.
pub const DIGITS: usize = THREADS;

/// The most elements: a tile publishes a count and two flags in one word.
pub const MAX_SORTED: usize = TOTAL as usize - 1;

const TOTAL: u32 = 1 << 30;
const PREFIX: u32 = 1 << 31;

/// With this many, two blocks fit in the 64 KiB of shared memory that sm_75 has.
const ROWS: usize = 22;

/// The tiling of a pass. `V` is `()` if there are no values.
pub const fn sort_tiling<K, V>() -> Tiling {
    assert!(size_of::<V>() <= MAX_ELEMENT, "an element may take at most 64 bytes");
    Tiling::stripes(widest::<K, V>(), if size_of::<V>() == 0 { ROWS } else { 18 })
}

/// How many links a pass needs. Each holds the words of two digits.
pub const fn sort_link_count(tiles: usize) -> usize {
    HEADER + tiles * DIGITS / 2
}

/// Which byte a pass sorts by, and in which order.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    /// The byte of each key that is its digit.
    pub byte: u32,
    /// Not 0 if the largest key comes first.
    pub descending: u32,
    /// The nanoseconds that a look-back waits for a tile that is not ready.
    pub pause: u32,
}

/// Adds to `counts[byte * DIGITS + digit]` how many keys have that digit in that byte.
///
/// # Safety
/// `counts` has `DIGITS` elements for each byte of `K`.
#[kernel(block_size = THREADS)]
pub unsafe fn count_digits<K: Key>(keys: &[K], count: &[u32], counts: *mut u32) {
    // SAFETY: the whole block is here, and each digit of each byte has a count.
    unsafe {
        through_shared::<{ 8 * DIGITS }>(counts, size_of::<K>() * DIGITS, |counts| {
            for_each(counted(keys, count), |key| {
                unrolled(size_of::<K>(), |byte| {
                    add(counts, byte * DIGITS + digit(key, byte as u32), 1)
                });
            });
        });
    }
}

/// Copies `keys` to `to` in the order of one byte, keeping the order of equals.
///
/// # Safety
/// There is a block for each tile. `to` is as long as `keys`, of which there are at most
/// [`MAX_SORTED`], and `counts` are their [`DIGITS`] counts for this byte. The links are zeroed.
#[kernel(block_size = THREADS, min_blocks = 3)]
pub unsafe fn sort_pass<K: Key>(
    keys: &[K],
    count: &[u32],
    to: *mut K,
    counts: &[u32],
    links: *mut u64,
    pass: Pass,
) {
    let tiling = const { sort_tiling::<K, ()>() };
    // SAFETY: the caller's promise.
    unsafe { move_keys(tiling, counted(keys, count), to, counts, links, pass) };
}

/// The same, and moves each value with its key.
///
/// # Safety
/// As for [`sort_pass`], and both arrays of values are as long as the keys.
#[kernel(block_size = THREADS, min_blocks = 3)]
#[expect(clippy::too_many_arguments)]
pub unsafe fn sort_pairs_pass<K: Key, V: Plain>(
    keys: &[K],
    count: &[u32],
    to: *mut K,
    values: &[V],
    values_to: *mut V,
    counts: &[u32],
    links: *mut u64,
    pass: Pass,
) {
    let (tiling, keys) = (const { sort_tiling::<K, V>() }, counted(keys, count));
    // SAFETY: the caller's promise, and the first barrier ends the keys' use of shared memory.
    unsafe {
        let Some(moves) = move_keys(tiling, keys, to, counts, links, pass) else { return };
        let (values, sorted) = (moves.part.load(values.as_ptr(), V::zeroed()), sorted::<V>());
        thread::sync_threads();
        unrolled(tiling.rows, |item| *sorted.add(moves.ranks[item] as usize) = values[item]);
        thread::sync_threads();
        unrolled(tiling.rows, |row| {
            let slot = (row * THREADS) as u32 + thread::thread_idx_x();
            if slot < moves.len {
                *values_to.add(moves.places[row] as usize) = *sorted.add(slot as usize);
            }
        });
    }
}

/// Where a tile's keys went.
struct Moves {
    part: Part,
    /// The keys in the tile.
    len: u32,
    /// The slot of each of this thread's items in the sorted tile.
    ranks: Items<u32>,
    /// The place in the output of each of its slots.
    places: Items<u32>,
}

/// The sorted tile.
#[inline(always)]
fn sorted<T>() -> *mut T {
    #[repr(C, align(64))]
    struct Buffer([[u32; ROWS]; THREADS]);
    shared::<Buffer, 0>().cast()
}

#[inline(always)]
fn digit<K: Key>(key: K, byte: u32) -> usize {
    let bits = key.ordered();
    let word = if size_of::<K>() > 4 && byte >= 4 { (bits >> 32) as u32 } else { bits as u32 };
    usize::from((word >> (byte % 4 * 8)) as u8)
}

/// Takes the next tile, if there is one, sorts it, and writes its keys.
///
/// # Safety
/// As for [`sort_pass`], and the whole block calls this together, once.
#[inline(always)]
unsafe fn move_keys<K: Key>(
    tiling: Tiling,
    keys: &[K],
    to: *mut K,
    counts: &[u32],
    links: *mut u64,
    Pass { byte, descending, pause }: Pass,
) -> Option<Moves> {
    // For each warp and digit: its count, and later its next slot in the sorted tile.
    let by_warp = shared::<[[u32; DIGITS]; WARPS], 1>();
    // For each digit: its run's start in the output, less its start in the sorted tile.
    let shifts = shared::<[u32; DIGITS], 1>();
    let t = thread::thread_idx_x() as usize % DIGITS;
    let (mine, last) = if descending == 0 { (t, K::ENDS[1]) } else { (DIGITS - 1 - t, K::ENDS[0]) };
    // SAFETY: between two barriers, each count belongs to one warp or to one digit's thread. The ranks
    // are a permutation of the tile, in which the padding comes last. The counts are those of the keys,
    // so the runs of all tiles fill the output and do not overlap.
    unsafe {
        unrolled(WARPS, |warp| (*by_warp)[warp][mine] = 0);
        let chain = Chain::join(links, pause, tiling, keys.len())?;
        let part = tiling.part(chain.tile * WARPS + warp::index(), keys.len());
        let items = part.load(keys.as_ptr(), last);
        let next = by_warp.cast::<u32>().add(warp::index() * DIGITS);
        unrolled(tiling.rows, |item| add(next, digit(items[item], byte), 1));
        thread::sync_threads();

        let (mut total, mut earlier) = (0, [0; WARPS]);
        unrolled(WARPS, |warp| (earlier[warp], total) = (total, total + (*by_warp)[warp][mine]));
        if chain.tile > 0 {
            atomic_store_relaxed_32_device(word(chain, chain.tile), TOTAL | total);
        }
        let start = sum_before(total);
        unrolled(WARPS, |warp| (*by_warp)[warp][mine] = start + earlier[warp]);
        thread::sync_threads();

        // Adding this zero hides that the digits are the same again. If many were kept, they would spill.
        let byte = if tiling.rows == ROWS { byte + start / TOTAL } else { byte };
        let mut ranks = [0; _];
        unrolled(tiling.rows, |item| {
            ranks[item] = take_slot(next, digit(items[item], byte));
            *sorted::<K>().add(ranks[item] as usize) = items[item];
        });
        let before = if chain.tile == 0 {
            sum_before(*counts.get_unchecked(mine))
        } else {
            look_back(chain)
        };
        atomic_store_relaxed_32_device(word(chain, chain.tile), PREFIX | (before + total));
        (*shifts)[mine] = before.wrapping_sub(start);
        thread::sync_threads();

        let len = (keys.len() - chain.tile * tiling.tile_len()).min(tiling.tile_len()) as u32;
        let mut places = [0; _];
        unrolled(tiling.rows, |row| {
            let slot = row * THREADS + t;
            let key = *sorted::<K>().add(slot);
            places[row] = (*shifts)[digit(key, byte)].wrapping_add(slot as u32);
            if (slot as u32) < len {
                *to.add(places[row] as usize) = key;
            }
        });
        Some(Moves { part, len, ranks, places })
    }
}

/// Gives each lane the next slot for its digit, in the order of the lanes.
///
/// # Safety
/// The whole warp calls this together, and nothing else uses the [`DIGITS`] elements of `next`.
#[inline(always)]
unsafe fn take_slot(next: *mut u32, digit: usize) -> u32 {
    // SAFETY: one lane writes each element, and the warp meets between that and the reads.
    unsafe {
        let alike = warp::match_byte(digit as u32);
        let slot = *next.add(digit) + warp::count_before(alike);
        warp::sync();
        if alike & !1 << warp::lane() == 0 {
            *next.add(digit) = slot + 1;
        }
        warp::sync();
        slot
    }
}

/// The sum of the values of the threads before this one.
///
/// # Safety
/// As for [`across_warps`].
#[inline(always)]
unsafe fn sum_before(value: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        let so_far = warp::scan(value, LANES, u32::wrapping_add);
        across_warps(so_far, u32::wrapping_add, |_| 0) + so_far - value
    }
}

/// The word in which a tile publishes the count of this thread's digit.
#[inline(always)]
fn word(chain: Chain, tile: usize) -> *mut u32 {
    let first = chain.links.wrapping_add(sort_link_count(tile)).cast::<u32>();
    first.wrapping_add(thread::thread_idx_x() as usize)
}

/// Where this tile's run of this thread's digit starts in the output.
///
/// # Safety
/// This is not the first tile, which publishes only a prefix.
#[inline(always)]
unsafe fn look_back(chain: Chain) -> u32 {
    let (mut before, mut tile) = (0, chain.tile - 1);
    loop {
        // SAFETY: the word is an earlier tile's, and is only used atomically.
        let seen = unsafe { atomic_load_relaxed_32_device(word(chain, tile)) };
        before += seen % TOTAL;
        match seen {
            PREFIX.. => return before,
            TOTAL.. => tile -= 1,
            _ => thread::nanosleep(chain.pause),
        }
    }
}
