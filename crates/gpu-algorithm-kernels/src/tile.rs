//! How a block holds its part of an array, for reducing, scanning and selecting.
//!
//! A *tile* is a block's run of the array. Each warp has a run of the tile, cut into *rows*, and each
//! lane has one *vector* of neighbouring elements in each row. So a warp reads a row in one coalesced
//! access, and the elements' order is kept: an operation need not be commutative.

use core::mem::MaybeUninit;
use core::sync::atomic::{Ordering, compiler_fence};

use cuda_std::{address_space, thread};
use gpu_kernel::Plain;

use crate::MAX_ELEMENT;
use crate::warp::{self, LANES};

/// The threads in a block.
pub const TILE_THREADS: usize = 256;

pub const WARPS: usize = TILE_THREADS / LANES;
pub const MAX_ROWS: usize = 8;

/// The first [`width`] elements count.
pub type Vector<T> = [T; 4];

/// The elements in a vector, which one access can move if it is aligned.
pub const fn width<T>() -> usize {
    match size_of::<T>() {
        1 | 2 | 4 => 4,
        8 => 2,
        _ => 1,
    }
}

/// As many rows as fit in 32 of a thread's registers.
pub const fn rows<T>() -> usize {
    if size_of::<T>() <= 16 { MAX_ROWS } else { 128 / size_of::<T>() }
}

/// The elements in a tile.
pub const fn tile_len<T>() -> usize {
    TILE_THREADS * rows::<T>() * width::<T>()
}

/// This thread's part of one tile of an array.
#[derive(Clone, Copy)]
pub struct Part {
    /// The index of its first element in the array.
    first: usize,
    /// How many elements the array has from there on, up to a tile's length.
    left: u32,
    is_whole: bool,
}

impl Part {
    #[inline(always)]
    pub fn of<T>(tile: usize, len: usize) -> Self {
        let vector = warp::index() * rows::<T>() * LANES + warp::lane();
        let first = tile * tile_len::<T>() + vector * width::<T>();
        let left = len.saturating_sub(first).min(tile_len::<T>()) as u32;
        Self { first, left, is_whole: (tile + 1) * tile_len::<T>() <= len }
    }

    /// Whether the array reaches to element `i` of this thread's vector in `row`.
    #[inline(always)]
    pub fn has<T>(self, row: usize, i: usize) -> bool {
        ((row * LANES * width::<T>() + i) as u32) < self.left
    }

    /// This thread's vectors, with `padding` past the array's end.
    ///
    /// # Safety
    /// `array` has the length that this was made for.
    #[inline(always)]
    pub unsafe fn load<T: Plain>(self, array: &[T], padding: T) -> [Vector<T>; MAX_ROWS] {
        let mut vectors = [[padding; 4]; MAX_ROWS];
        let start = array.as_ptr().wrapping_add(self.first);
        // SAFETY: each element that is read is inside the array.
        self.each_access(start, |row, i, whole| unsafe {
            let from = start.add(row * LANES * width::<T>() + i);
            match (whole, width::<T>() * size_of::<T>()) {
                (true, 4) => vectors[row].as_mut_ptr().cast::<u32>().write_unaligned(*from.cast()),
                (true, 8) => vectors[row].as_mut_ptr().cast::<u64>().write_unaligned(*from.cast()),
                (true, _) => vectors[row].as_mut_ptr().cast::<Wide>().write_unaligned(*from.cast()),
                (false, _) => vectors[row][i] = *from,
            }
        });
        vectors
    }

    /// # Safety
    /// `array` has the length that this was made for, and no other thread uses this part of it.
    #[inline(always)]
    pub unsafe fn store<T: Plain>(self, array: *mut T, vectors: &[Vector<T>; MAX_ROWS]) {
        let start = array.wrapping_add(self.first);
        // SAFETY: each element that is written is inside the array.
        self.each_access(start, |row, i, whole| unsafe {
            let to = start.add(row * LANES * width::<T>() + i);
            match (whole, width::<T>() * size_of::<T>()) {
                (true, 4) => *to.cast() = vectors[row].as_ptr().cast::<u32>().read_unaligned(),
                (true, 8) => *to.cast() = vectors[row].as_ptr().cast::<u64>().read_unaligned(),
                (true, _) => *to.cast() = vectors[row].as_ptr().cast::<Wide>().read_unaligned(),
                (false, _) => *to = vectors[row][i],
            }
        });
    }

    /// Calls `access` with the row and the first element of each access, and whether it is of a whole
    /// aligned vector of 4, 8 or 16 bytes.
    #[inline(always)]
    fn each_access<T>(self, start: *const T, mut access: impl FnMut(usize, usize, bool)) {
        let bytes = width::<T>() * size_of::<T>();
        if matches!(bytes, 4 | 8 | 16) && self.is_whole && start.addr().is_multiple_of(bytes) {
            unrolled(rows::<T>(), |row| access(row, 0, true));
            // Otherwise the optimiser splits the last vector, to share an access with the other path.
            return compiler_fence(Ordering::SeqCst);
        }
        each_element::<T>(|row, i| {
            if self.has::<T>(row, i) {
                access(row, i, false);
            }
        });
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Wide([u32; 4]);

/// Calls `step` for each number below `count` with no loop, so that arrays stay in registers.
#[inline(always)]
pub fn unrolled(count: usize, mut step: impl FnMut(usize)) {
    for i in 0..count {
        cuda_std::unroll!();
        step(i);
    }
}

/// Calls `step` with the row and the place in its vector of each of a thread's elements, in order.
#[inline(always)]
pub fn each_element<T>(mut step: impl FnMut(usize, usize)) {
    unrolled(rows::<T>(), |row| unrolled(width::<T>(), |i| step(row, i)));
}

/// Gives each warp what `before` makes of the whole block's total, combined with the totals of the
/// warps before it. The first warp alone calls `before`.
///
/// # Safety
/// The whole block calls this together, once in a kernel. A warp's `total` is that of its last lane.
#[inline(always)]
pub unsafe fn across_warps<S: Plain>(
    total: S,
    identity: S,
    op: impl Fn(S, S) -> S + Copy,
    before: impl FnOnce(S) -> S,
) -> S {
    #[repr(align(64))]
    struct Slots(#[expect(dead_code)] [u8; MAX_ELEMENT * WARPS]);
    #[address_space(shared)]
    static mut SLOTS: MaybeUninit<Slots> = MaybeUninit::uninit();
    let (slots, lane) = ((&raw mut SLOTS).cast::<S>(), warp::lane());
    // SAFETY: a slot has one user between two barriers, and is written before it is read.
    unsafe {
        if lane == LANES - 1 {
            *slots.add(warp::index()) = total;
        }
        thread::sync_threads();
        if warp::index() == 0 {
            let so_far = warp::scan(if lane < WARPS { *slots.add(lane) } else { identity }, op);
            let before = before(warp::from_lane(so_far, WARPS - 1));
            let earlier = warp::from_below(so_far, 1);
            if lane < WARPS {
                *slots.add(lane) = if lane == 0 { before } else { op(before, earlier) };
            }
        }
        thread::sync_threads();
        *slots.add(warp::index())
    }
}
