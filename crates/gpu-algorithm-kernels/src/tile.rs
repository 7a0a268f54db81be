//! How a warp holds its part of an array.
//!
//! A *tile* is a block's run of the array, and a *part* is a warp's run of that. A part is cut into
//! *rows*, and each lane has one *vector* of neighbouring elements in each row. So a warp reads a row
//! in one coalesced access, and the elements' order is kept: an operation need not be commutative. A
//! thread's *items* are the elements of its vectors, row after row.

use core::sync::atomic::{Ordering, compiler_fence};

use cuda_std::thread;
use gpu_kernel::{Plain, shared};

use crate::warp::{self, LANES, Words, from_words, to_words, unrolled, word_count};

/// The threads in a block.
pub const THREADS: usize = 256;

pub const WARPS: usize = THREADS / LANES;

/// A thread's items, and room for more.
pub type Items<T> = [T; 32];

/// The size of the larger of two types.
pub const fn widest<A, B>() -> usize {
    if size_of::<A>() > size_of::<B>() { size_of::<A>() } else { size_of::<B>() }
}

/// The first `count[0]` elements, or all of them if there is no count.
#[inline(always)]
pub fn counted<'a, T>(array: &'a [T], count: &[u32]) -> &'a [T] {
    &array[..count.first().map_or(array.len(), |&count| array.len().min(count as usize))]
}

/// The shape of a kernel's parts.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// The rows in a part.
    pub rows: usize,
    /// The elements in a vector.
    pub width: usize,
}

impl Tiling {
    /// Vectors of about 16 bytes, for elements of this size. Wider elements get fewer `rows`.
    pub const fn vectors(size: usize, rows: usize) -> Self {
        match size.next_power_of_two() {
            ..=4 => Self { rows, width: 4 },
            8 => Self { rows, width: 2 },
            size => Self { rows: rows.div_ceil(size / 16), width: 1 },
        }
    }

    /// One element a lane in each row. Elements of over 4 bytes get fewer `rows`.
    pub const fn stripes(size: usize, rows: usize) -> Self {
        let rows = if size <= 4 { rows } else { 4 * rows / size };
        Self { rows: if rows == 0 { 1 } else { rows }, width: 1 }
    }

    /// The elements that a thread holds.
    pub const fn items(self) -> usize {
        self.rows * self.width
    }

    /// The elements in a part.
    pub const fn part_len(self) -> usize {
        LANES * self.items()
    }

    /// The elements in a tile.
    pub const fn tile_len(self) -> usize {
        WARPS * self.part_len()
    }

    /// Part `number` of an array of `len` elements.
    #[inline(always)]
    pub fn part(self, number: usize, len: usize) -> Part {
        let start = number * self.part_len();
        let len = len.saturating_sub(start).min(self.part_len()) as u32;
        Part { tiling: self, start, len }
    }
}

/// A warp's part of an array.
#[derive(Clone, Copy)]
pub struct Part {
    tiling: Tiling,
    start: usize,
    /// Less than the tiling's length where the array ends.
    len: u32,
}

impl Part {
    /// The index in the array of one of this thread's items.
    #[inline(always)]
    pub fn index(self, item: usize) -> usize {
        self.start + self.place(item)
    }

    /// Whether the array reaches to that item.
    #[inline(always)]
    pub fn has(self, item: usize) -> bool {
        (self.place(item) as u32) < self.len
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.len as usize == self.tiling.part_len()
    }

    /// Whether each vector of `array` can be moved in the widest accesses.
    #[inline(always)]
    pub fn is_vectored<T>(self, array: *const T) -> bool {
        let access = self.access::<T>();
        self.is_whole() && (access <= align_of::<T>() || array.addr().is_multiple_of(access))
    }

    /// This thread's share of the part, if lanes take one element at a time, in a loop.
    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (warp::lane() as u32..self.len).step_by(LANES).map(move |at| self.start + at as usize)
    }

    /// This thread's items, with `padding` past the array's end.
    ///
    /// # Safety
    /// `array` has the length that this was made for.
    #[inline(always)]
    pub unsafe fn load<T: Plain>(self, array: *const T, padding: T) -> Items<T> {
        let mut items = [padding; _];
        // SAFETY: the elements are inside both arrays, and `array` is aligned for the access.
        self.each_access(array, |item, whole| unsafe {
            let (from, to) = (array.add(self.index(item)), &raw mut items[item]);
            if whole { self.copy_vector::<T, true>(from, to) } else { *to = *from }
        });
        items
    }

    /// # Safety
    /// `array` has the length that this was made for, and no other thread uses this part of it.
    #[inline(always)]
    pub unsafe fn store<T: Plain>(self, array: *mut T, items: &Items<T>) {
        // SAFETY: the elements are inside both arrays, and `array` is aligned for the access.
        self.each_access(array, |item, whole| unsafe {
            let (from, to) = (items.as_ptr().add(item), array.add(self.index(item)));
            if whole { self.copy_vector::<T, false>(from, to) } else { *to = *from }
        });
    }

    #[inline(always)]
    fn place(self, item: usize) -> usize {
        let width = self.tiling.width;
        (item / width * LANES + warp::lane()) * width + item % width
    }

    /// The bytes of the widest access that a vector can be cut into.
    #[inline(always)]
    fn access<T>(self) -> usize {
        1 << ((self.tiling.width * size_of::<T>()) | 16).trailing_zeros()
    }

    /// Calls `access` with the first item of each access, and whether that is of a whole vector.
    #[inline(always)]
    fn each_access<T>(self, array: *const T, mut access: impl FnMut(usize, bool)) {
        if self.is_vectored(array) {
            unrolled(self.tiling.rows, |row| access(row * self.tiling.width, true));
            // Otherwise the optimiser splits the last vector, to share an access with the other path.
            return compiler_fence(Ordering::SeqCst);
        }
        unrolled(self.tiling.items(), |item| {
            if self.has(item) {
                access(item, false);
            }
        });
    }

    /// # Safety
    /// Both hold a vector. `from` is aligned for its accesses if this `LOADS`, and otherwise `to` is.
    #[inline(always)]
    unsafe fn copy_vector<T, const LOADS: bool>(self, from: *const T, to: *mut T) {
        #[repr(C, align(16))]
        struct Wide([u32; 4]);

        macro_rules! copy {
            ($word:ty) => {
                // SAFETY: the caller's promise.
                unrolled(self.tiling.width * size_of::<T>() / size_of::<$word>(), |i| unsafe {
                    let (from, to) = (from.cast::<$word>().add(i), to.cast::<$word>().add(i));
                    match LOADS {
                        true => to.write_unaligned(from.read()),
                        false => to.write(from.read_unaligned()),
                    }
                })
            };
        }
        match self.access::<T>() {
            16 => copy!(Wide),
            8 => copy!(u64),
            4 => copy!(u32),
            2 => copy!(u16),
            _ => copy!(u8),
        }
    }
}

/// Gives each warp what `before` makes of the whole block's total, combined with the totals of the
/// warps before it. The first warp alone calls `before`.
///
/// # Safety
/// The whole block calls this together, with a barrier between two calls. A warp's `total` is that of
/// its last lane.
#[inline(always)]
pub unsafe fn across_warps<S: Plain>(
    total: S,
    op: impl Fn(S, S) -> S + Copy,
    before: impl FnOnce(S) -> S,
) -> S {
    let (slots, lane) = (shared::<[Words; WARPS], 0>(), warp::lane());
    // SAFETY: a slot has one user between two barriers, and is written before it is read.
    unsafe {
        let get = |slot: usize| from_words::<S>(|i| (*slots)[slot][i]);
        let set = |slot: usize, value: S| {
            unrolled(word_count::<S>(), |i| (*slots)[slot][i] = to_words(value)[i]);
        };
        if lane == LANES - 1 {
            set(warp::index(), total);
        }
        thread::sync_threads();
        if warp::index() == 0 {
            // The later lanes repeat the last slot, and combine nothing.
            let only_slots = |left, right| if lane < WARPS { op(left, right) } else { right };
            let so_far = warp::scan(get(lane.min(WARPS - 1)), WARPS, only_slots);
            let before = before(warp::from_lane(so_far, WARPS - 1));
            let earlier = warp::from_below(so_far, 1);
            warp::sync();
            if lane < WARPS {
                set(lane, if lane == 0 { before } else { op(before, earlier) });
            }
        }
        thread::sync_threads();
        get(warp::index())
    }
}
