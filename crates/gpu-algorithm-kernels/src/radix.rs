//! A stable radix sort: one launch counts every digit, and then one launch for each byte of the key,
//! lowest first, moves the elements. This is the Onesweep design of Adinets and Merrill (2022).
//!
//! In a pass, a block ranks its tile by the digit, and learns from the tiles before it where each
//! digit's *run* goes. It sorts the tile in shared memory, so that it can write each run in one piece.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cuda_std::{address_space, kernel, thread};
use gpu_kernel::Plain;

use crate::MAX_ELEMENT;
use crate::chain::{LINKS_HEADER, next_tile};
use crate::key::Key;
use crate::tile::unrolled;
use crate::warp::{self, LANES};

/// The values of a digit.
pub const DIGITS: usize = 256;

/// The threads in a block.
pub const SORT_THREADS: usize = 512;

/// The most elements: a link keeps a count and two flags in one word.
pub const MAX_SORTED: usize = HAS_TOTAL as usize - 1;

const HAS_TOTAL: u32 = 1 << 30;
const HAS_PREFIX: u32 = 1 << 31;

const WARPS: usize = SORT_THREADS / LANES;
const MAX_ITEMS: usize = 16;

/// The elements in a tile, for keys `T` and values `V`.
pub const fn sort_tile_len<T, V>() -> usize {
    SORT_THREADS * items::<T, V>()
}

/// The elements that a thread holds.
const fn items<T, V>() -> usize {
    let widest = if size_of::<T>() > size_of::<V>() { size_of::<T>() } else { size_of::<V>() };
    assert!(widest <= MAX_ELEMENT, "an element may take at most 64 bytes");
    if widest <= 4 { MAX_ITEMS } else { MAX_ELEMENT / widest }
}

/// Adds to `counts[byte * DIGITS + digit]` how many keys have that digit in that byte.
///
/// # Safety
/// `counts` has `DIGITS` elements for each byte of `K`. The launch is 1D.
#[kernel]
pub unsafe fn count_digits<K: Key>(keys: &[K], counts: *mut u32) {
    #[address_space(shared)]
    static mut COUNTS: MaybeUninit<[AtomicU32; 8 * DIGITS]> = MaybeUninit::uninit();
    // SAFETY: all threads use the counts atomically, and each is set before the first barrier.
    let shared = unsafe { &*(&raw const COUNTS).cast::<[AtomicU32; 8 * DIGITS]>() };
    let (t, threads) = (thread::thread_idx_x() as usize, thread::block_dim_x() as usize);
    let my_bins = || (t..size_of::<K>() * DIGITS).step_by(threads);
    my_bins().for_each(|bin| shared[bin].store(0, Relaxed));
    thread::sync_threads();
    for i in gpu_kernel::stride(keys.len()) {
        let bytes = keys[i].ordered().to_le_bytes();
        unrolled(size_of::<K>(), |byte| {
            shared[byte * DIGITS + usize::from(bytes[byte])].fetch_add(1, Relaxed);
        });
    }
    thread::sync_threads();
    for (bin, count) in my_bins().map(|bin| (bin, shared[bin].load(Relaxed))) {
        if count > 0 {
            // SAFETY: the bin exists, and all threads use it atomically.
            unsafe { AtomicU32::from_ptr(counts.add(bin)) }.fetch_add(count, Relaxed);
        }
    }
}

/// Copies `keys` to `to` in the order of this byte, keeping the order of equals.
///
/// # Safety
/// There is a block of [`SORT_THREADS`] for each tile. `to` is as long as `keys`, of which there are
/// at most [`MAX_SORTED`], and `counts` are theirs for this byte.
/// `links` is zeroed, with [`DIGITS`] words for each tile after its header.
#[kernel(max_threads = 512)]
pub unsafe fn sort_pass<K: Key>(
    keys: &[K],
    to: *mut K,
    counts: &[u32],
    links: *mut u32,
    byte: u32,
) {
    // SAFETY: the caller's promise.
    unsafe { Ranked::new(keys, to, counts, links, byte, items::<K, K>()) };
}

/// The same, and moves each value with its key.
///
/// # Safety
/// As for [`sort_pass`], and both arrays of values are as long as the keys.
#[kernel(max_threads = 512)]
pub unsafe fn sort_pairs_pass<K: Key, V: Plain>(
    keys: &[K],
    to: *mut K,
    values: &[V],
    values_to: *mut V,
    counts: &[u32],
    links: *mut u32,
    byte: u32,
) {
    // SAFETY: the caller's promise, and the barrier ends the keys' use of shared memory.
    unsafe {
        let ranked = Ranked::new(keys, to, counts, links, byte, items::<K, V>());
        let values = ranked.tile.load(values);
        thread::sync_threads();
        ranked.write(&values, values_to);
    }
}

#[repr(C, align(64))]
struct Shared {
    /// The sorted tile. Before that, for each warp and digit, a `u16` count.
    buffer: [u8; SORT_THREADS * MAX_ELEMENT],
    /// The digit of each element of the sorted tile.
    digits: [u8; SORT_THREADS * MAX_ITEMS],
    /// For each digit, its run's start in the sorted tile.
    starts: [u32; DIGITS],
    /// For each digit, its run's start in the output, less its start in the sorted tile.
    shifts: [u32; DIGITS],
    by_warp: [u32; DIGITS / LANES],
}

#[inline(always)]
fn shared() -> *mut Shared {
    #[address_space(shared)]
    static mut SHARED: MaybeUninit<Shared> = MaybeUninit::uninit();
    (&raw mut SHARED).cast()
}

/// A block's run of the input. Each warp has a run of that, and its lanes take the elements in turn.
#[derive(Clone, Copy)]
struct SortTile {
    index: usize,
    /// Less than a whole tile only in the last.
    len: usize,
    items: usize,
}

impl SortTile {
    /// The place in the tile of this thread's element `item`.
    #[inline(always)]
    fn place(self, item: usize) -> usize {
        (warp::index() * self.items + item) * LANES + warp::lane()
    }

    /// # Safety
    /// The tile is inside `array`.
    #[inline(always)]
    unsafe fn load<T: Plain>(self, array: &[T]) -> [T; MAX_ITEMS] {
        let (mut loaded, start) =
            ([T::zeroed(); MAX_ITEMS], self.index * self.items * SORT_THREADS);
        unrolled(self.items, |item| {
            if self.place(item) < self.len {
                // SAFETY: the element is in the tile.
                loaded[item] = unsafe { *array.get_unchecked(start + self.place(item)) };
            }
        });
        loaded
    }
}

/// A tile, and where each of this thread's elements is once the tile is sorted.
struct Ranked {
    tile: SortTile,
    ranks: [u32; MAX_ITEMS],
}

impl Ranked {
    /// Takes the next tile, ranks it, and writes its keys.
    ///
    /// # Safety
    /// As for [`sort_pass`], and the whole block calls this together, once.
    #[inline(always)]
    unsafe fn new<K: Key>(
        from: &[K],
        to: *mut K,
        counts: &[u32],
        links: *mut u32,
        byte: u32,
        items: usize,
    ) -> Self {
        let (t, shared) = (thread::thread_idx_x() as usize, shared());
        // SAFETY: between two barriers, each count belongs to one warp or to one digit's thread. The
        // ranks are a permutation of the tile.
        unsafe {
            let by_warp = (&raw mut (*shared).buffer).cast::<[u16; DIGITS]>();
            let mine = by_warp.add(warp::index());
            unrolled(DIGITS / LANES, |i| (*mine)[i * LANES + warp::lane()] = 0);
            let index = next_tile(links);
            let len = (from.len() - index * items * SORT_THREADS).min(items * SORT_THREADS);
            let tile = SortTile { index, len, items };
            let elements = tile.load(from);

            // Each holds a rank above a digit. What is past the end gets the last digit, and so the
            // last ranks.
            let mut ranks = [0_u32; MAX_ITEMS];
            unrolled(items, |item| {
                let digit = (elements[item].ordered() >> (8 * byte)) as u8;
                let digit = if tile.place(item) < len { digit } else { u8::MAX };
                ranks[item] = rank_in_warp(mine, digit) << 8 | u32::from(digit);
            });
            thread::sync_threads();

            let mut total = 0;
            if t < DIGITS {
                unrolled(WARPS, |warp| {
                    total += u32::from((&raw mut (*by_warp.add(warp))[t]).replace(total as u16));
                });
                if index > 0 {
                    link(links, index, t).store(HAS_TOTAL | total, Relaxed);
                }
            }
            let start = sum_over_lower_digits(total);
            if t < DIGITS {
                (*shared).starts[t] = start;
            }
            thread::sync_threads();
            unrolled(items, |item| {
                let digit = usize::from(ranks[item] as u8);
                let rank = (*shared).starts[digit] + u32::from((*mine)[digit]) + (ranks[item] >> 8);
                *(&raw mut (*shared).digits).cast::<u8>().add(rank as usize) = digit as u8;
                ranks[item] = rank;
            });

            let before = if index == 0 {
                sum_over_lower_digits(if t < DIGITS { counts[t] } else { 0 })
            } else if t < DIGITS {
                look_back(links, index, t)
            } else {
                0
            };
            if t < DIGITS {
                link(links, index, t).store(HAS_PREFIX | (before + total), Relaxed);
                (*shared).shifts[t] = before.wrapping_sub(start);
            }
            thread::sync_threads();
            let ranked = Self { tile, ranks };
            ranked.write(&elements, to);
            ranked
        }
    }

    /// Sorts the block's `elements` in shared memory, and writes each run to its place in `to`.
    ///
    /// # Safety
    /// The whole block calls this together, while nothing else uses the shared buffer.
    #[inline(always)]
    unsafe fn write<T: Plain>(&self, elements: &[T; MAX_ITEMS], to: *mut T) {
        let (SortTile { len, items, .. }, shared) = (self.tile, shared());
        // SAFETY: the ranks differ, and the buffer has room for a tile. The counts are those of
        // the keys, so the runs of all tiles fill the output and do not overlap.
        unsafe {
            let sorted = (&raw mut (*shared).buffer).cast::<T>();
            let digits = (&raw const (*shared).digits).cast::<u8>();
            unrolled(items, |item| *sorted.add(self.ranks[item] as usize) = elements[item]);
            thread::sync_threads();

            let mut next = (warp::index() * items * LANES) as u32;
            let end = (next + (items * LANES) as u32).min(len as u32);
            let in_a_sector = (32 / size_of::<T>().next_power_of_two()).clamp(1, 8) as u32;
            while next < end {
                let i = (next + warp::lane() as u32).min(end - 1);
                let place = (*shared).shifts[usize::from(*digits.add(i as usize))].wrapping_add(i);
                // A 32-byte sector that the last lane would leave half written waits for the next iteration.
                let sector = (warp::from_lane(place, LANES - 1) + 1) / in_a_sector;
                let waits = next + (LANES as u32) < end && place / in_a_sector == sector;
                let writes = next + (warp::lane() as u32) < end && !waits;
                if writes {
                    *to.add(place as usize) = *sorted.add(i as usize);
                }
                next += warp::ballot(writes).count_ones();
            }
        }
    }
}

/// How many elements of this warp's have had this digit so far, in this lane or before it.
///
/// # Safety
/// The whole warp calls this together, and nothing else uses `counts`.
#[inline(always)]
unsafe fn rank_in_warp(counts: *mut [u16; DIGITS], digit: u8) -> u32 {
    // SAFETY: one lane writes each count, and the warp meets between that and the reads.
    unsafe {
        let mut alike = u32::MAX;
        unrolled(8, |bit| {
            let is_set = digit >> bit & 1 != 0;
            alike &= warp::ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
        });
        let count = &raw mut (*counts)[usize::from(digit)];
        let (earlier, below) =
            (u32::from(*count), (alike & !(u32::MAX << warp::lane())).count_ones());
        warp::sync();
        if below == 0 {
            *count = (earlier + alike.count_ones()) as u16;
        }
        warp::sync();
        earlier + below
    }
}

/// In each of the first [`DIGITS`] threads, the sum of the values of the threads before it.
///
/// # Safety
/// The whole block calls this together, with a barrier between two calls.
#[inline(always)]
unsafe fn sum_over_lower_digits(value: u32) -> u32 {
    // SAFETY: each warp has its own slot, and a barrier parts the writes from the reads.
    unsafe {
        let by_warp = &raw mut (*shared()).by_warp;
        let so_far = warp::scan(value, u32::wrapping_add);
        if warp::lane() == LANES - 1 && warp::index() < DIGITS / LANES {
            (*by_warp)[warp::index()] = so_far;
        }
        thread::sync_threads();
        let mut sum = so_far - value;
        unrolled(DIGITS / LANES, |other| {
            sum += if other < warp::index() { (*by_warp)[other] } else { 0 };
        });
        sum
    }
}

/// # Safety
/// `links` has such a tile, and is only used atomically.
#[inline(always)]
unsafe fn link<'a>(links: *mut u32, tile: usize, digit: usize) -> &'a AtomicU32 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(links.add(LINKS_HEADER + tile * DIGITS + digit)) }
}

/// Where this tile's run of `digit` starts in the output.
///
/// # Safety
/// As for [`link`]. `tile` is from `next_tile`, and is not the first, which gives only a prefix.
#[inline(always)]
unsafe fn look_back(links: *mut u32, mut tile: usize, digit: usize) -> u32 {
    let mut before = 0;
    loop {
        // SAFETY: the caller's promise.
        let seen = unsafe { link(links, tile - 1, digit) }.load(Relaxed);
        before += seen % HAS_TOTAL;
        if seen >= HAS_PREFIX {
            return before;
        }
        tile -= usize::from(seen >= HAS_TOTAL);
    }
}
