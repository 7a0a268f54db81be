//! A block's threads working together.
//!
//! Shared memory is written only in a *write phase*: a barrier, this crate's own stores to slots that
//! the thread owns, and a second barrier. All other code, and so every read, runs between those.
//! The builder proves that the whole block comes to each barrier together.

use core::marker::PhantomData;

use cuda_std::{gpu_only, thread};
use plain_data::Plain;

use crate::part::{self, Part};
use crate::place;
use crate::{shared, warp};

/// The threads whose values one thread combines, in a reduction or a scan.
const GROUP: usize = 16;

/// A safe kernel's block of `X` by `Y` threads. As a parameter it fixes the block's size, and the
/// host passes nothing for it.
///
/// The whole block calls `sync`, `reduce`, `scan` and a tile's `fill` together. A call that only some
/// of its threads may reach is a build error.
#[derive(Clone, Copy, Debug)]
pub struct Block<const X: usize, const Y: usize = 1> {
    part: Option<Part>,
    marker: PhantomData<*const ()>,
}

/// One 32-bit word of each thread's value. A kernel keeps only the words that it reads.
#[repr(C, align(16))]
struct Words<const X: usize, const Y: usize>([[u32; X]; Y]);

impl<const X: usize, const Y: usize> Block<X, Y> {
    /// The number of threads.
    pub const THREADS: usize = X * Y;

    /// `(X, Y)`.
    pub const SIZE: (usize, usize) = {
        assert!(0 < X * Y && X * Y <= 1024, "a block has 1 to 1024 threads");
        (X, Y)
    };

    /// # Safety
    /// As for [`entry::block`](crate::entry::block).
    #[inline(always)]
    pub(crate) unsafe fn new(part: Option<Part>) -> Self {
        let block = Self { part, marker: PhantomData };
        // SAFETY: nothing reads before the entry's barrier.
        unsafe { block.store([0_u32; 4]) };
        block
    }

    /// This thread's number in the block, row by row.
    #[inline(always)]
    pub fn thread(self) -> usize {
        let (x, y) = self.thread_2d();
        y * X + x
    }

    /// This thread's `(x, y)` in the block.
    #[inline(always)]
    pub fn thread_2d(self) -> (usize, usize) {
        let x = thread::thread_idx_x() as usize;
        let y = if Y == 1 { 0 } else { thread::thread_idx_y() as usize };
        // SAFETY: the launch has checked the block's size.
        unsafe { core::hint::assert_unchecked(x < X && y < Y) };
        (x, y)
    }

    /// This block's number in the grid, row by row and then plane by plane.
    #[inline(always)]
    pub fn index(self) -> usize {
        if self.part.is_some() { part::number_in(self.part) } else { place::block_index() }
    }

    /// This block's `(x, y)` in the grid.
    #[inline(always)]
    pub fn index_2d(self) -> (usize, usize) {
        let (x, y, _) = self.index_3d();
        (x, y)
    }

    /// This block's `(x, y, z)` in the grid. A block lies in one plane, so `z` is also its threads'.
    #[inline(always)]
    pub fn index_3d(self) -> (usize, usize, usize) {
        let [x, y, z] = part::block_in(self.part);
        if self.part.is_some() { (x, y, z) } else { (place::block_x(), place::block_y(), z) }
    }

    /// This thread's share of `0..len`: its own number, and then on by the size of the block.
    #[inline(always)]
    pub fn stride(self, len: usize) -> impl Iterator<Item = usize> {
        (self.thread()..len).step_by(Self::THREADS)
    }

    /// Waits for the block's other threads, so that their atomic operations are done.
    #[inline(always)]
    pub fn sync(self) {
        self.write_phase(|| {});
    }

    /// All the threads' values, combined in their order by an associative `op`. Every thread gets
    /// the result. `T` has at most 16 bytes.
    #[inline(always)]
    pub fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        place::reduces();
        let (me, groups) = (self.thread(), Self::THREADS.div_ceil(GROUP));
        self.publish(value);
        let mut part = value;
        if me < groups {
            let whole = Self::THREADS.is_multiple_of(GROUP);
            let count = if whole { GROUP } else { GROUP.min(Self::THREADS - me * GROUP) };
            part = self.fold(me * GROUP, 1, count, &op);
        }
        self.publish(part);
        self.fold(0, 1, groups, &op)
    }

    /// The values of the threads up to and including this one, combined as for
    /// [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let (group, seat) = (self.thread() / GROUP, self.thread() % GROUP);
        self.publish(value);
        let in_group = self.fold(group * GROUP, 1, seat + 1, &op);
        self.publish(in_group);
        if group == 0 { in_group } else { op(self.fold(GROUP - 1, GROUP, group, &op), in_group) }
    }

    /// As [`reduce`](Self::reduce), over the threads of this warp that make the call. One may skip it
    /// only if it makes no call of a block's or a warp's afterwards.
    #[inline(always)]
    pub fn warp_reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T + Sync) -> T {
        place::reduces();
        warp::combine::<T, true>(value, op)
    }

    /// As [`scan`](Self::scan), over the threads of [`warp_reduce`](Self::warp_reduce).
    #[inline(always)]
    pub fn warp_scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T + Sync) -> T {
        warp::combine::<T, false>(value, op)
    }

    /// `write` must be this crate's own code, and only store to this thread's slots.
    #[inline(always)]
    fn write_phase(self, write: impl FnOnce()) {
        barrier();
        write();
        barrier();
    }

    #[inline(always)]
    fn publish<T: Plain>(self, value: T) {
        // SAFETY: this is a write phase.
        self.write_phase(|| unsafe { self.store(value) });
    }

    #[inline(always)]
    fn words() -> [*mut u32; 4] {
        [
            shared::<Words<X, Y>, 0>().cast(),
            shared::<Words<X, Y>, 1>().cast(),
            shared::<Words<X, Y>, 2>().cast(),
            shared::<Words<X, Y>, 3>().cast(),
        ]
    }

    /// # Safety
    /// No thread is reading the words.
    #[inline(always)]
    unsafe fn store<T: Plain>(self, value: T) {
        let (words, me) = (Self::words(), self.thread());
        warp::map_words(value, |k, word| {
            // SAFETY: the slot is this thread's, whatever the type.
            unsafe { words[k].add(me).write(word) };
            word
        });
    }

    /// Combines the values of `count` threads, from `first` on, that are `step` apart.
    #[inline(always)]
    fn fold<T: Plain>(self, first: usize, step: usize, count: usize, op: &impl Fn(T, T) -> T) -> T {
        let words = Self::words();
        // SAFETY: the callers stay inside the block, and words are written only in a write phase.
        let load = |of: usize| warp::map_words(T::zeroed(), |k, _| unsafe { *words[k].add(of) });
        (1..count).fold(load(first), |sum, i| op(sum, load(first + i * step)))
    }
}

/// Unlike `sync_threads`, this does not need a warp's threads to arrive in step.
#[inline(always)]
pub(crate) fn barrier() {
    numbered_barrier::<1>();
}

/// `sync_threads` has number 0. The entry has 2, by which the builder finds it and may do without it.
#[gpu_only]
#[inline(always)]
pub(crate) fn numbered_barrier<const NUMBER: u32>() {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
        safe fn barrier(number: u32);
    }
    barrier(NUMBER);
}
