//! A block's threads working together.
//!
//! Shared memory is written only in a *write phase*: a barrier, this crate's own stores to slots that
//! the thread owns, and a second barrier. All other code, and so every read, runs between those.
//! The builder proves that the whole block comes to each barrier together.

use core::marker::PhantomData;

use cuda_std::{gpu_only, thread};
use plain_data::Plain;

use crate::form::by_form;
use crate::part::{self, Part};
use crate::place;
use crate::{hints, shared, warp};

/// A safe kernel's block of `X` by `Y` threads. As a parameter it fixes the block's size, and the
/// host passes nothing for it.
///
/// The whole block calls `sync`, `reduce`, `scan` and a tile's `fill` together. A call that only some
/// of its threads may reach is a build error.
#[derive(Clone, Copy, Debug)]
pub struct Block<const X: usize, const Y: usize = 1> {
    pub(crate) part: Option<Part>,
    pub(crate) marker: PhantomData<*const ()>,
}

/// One 32-bit word of each warp's value. A kernel keeps only the words that it uses.
#[repr(C, align(16))]
pub(crate) struct Words([u32; 32]);

impl<const X: usize, const Y: usize> Block<X, Y> {
    /// The number of threads.
    pub const THREADS: usize = X * Y;

    const WARPS: usize = Self::THREADS.div_ceil(32);

    /// `(X, Y)`.
    pub const SIZE: (usize, usize) = {
        assert!(0 < X * Y && X * Y <= 1024, "a block has 1 to 1024 threads");
        (X, Y)
    };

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
        let whole = place::block_index();
        if self.part.is_some() { by_form(part::number_in(self.part), whole) } else { whole }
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
        let (across, down) = (place::block_x(), place::block_y());
        if self.part.is_some() {
            (by_form(x, across), by_form(y, down), z)
        } else {
            (across, down, z)
        }
    }

    /// This thread's share of `0..len`: its own number, and then on by the size of the block.
    #[inline(always)]
    pub fn stride(self, len: usize) -> impl Iterator<Item = usize> {
        (self.thread()..len).step_by(Self::THREADS)
    }

    /// Waits for the block's other threads, so that their atomic operations are done.
    #[inline(always)]
    pub fn sync(self) {
        barrier();
    }

    /// All the threads' values, combined in their order by an associative `op`. Every thread gets
    /// the result. `T` has at most 16 bytes.
    #[inline(always)]
    pub fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        place::reduces();
        let (lane, lanes) = self.lanes();
        let words = self.publish(warp::sum_in_first(value, lane, lanes, &op), lane == 0);
        Self::fold(words, Self::WARPS, &op)
    }

    /// The values of the threads up to and including this one, combined as for
    /// [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let ((lane, lanes), warp) = (self.lanes(), self.thread() / 32);
        let in_warp = warp::running_sum(value, lane, lanes, &op);
        let words = self.publish(in_warp, lane == lanes - 1);
        if warp == 0 { in_warp } else { op(Self::fold(words, warp, &op), in_warp) }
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

    /// This thread's lane, and how many its warp has.
    #[inline(always)]
    fn lanes(self) -> (u32, u32) {
        let (me, threads) = (self.thread() as u32, Self::THREADS as u32);
        (me % 32, if threads % 32 == 0 || me < threads / 32 * 32 { 32 } else { threads % 32 })
    }

    /// Shows the block a value of each warp, which one of its threads `gives`, and says where they are.
    ///
    /// There are two places for them, so that a call need not wait for the last one's reads.
    #[inline(always)]
    fn publish<T: Plain>(self, value: T, gives: bool) -> [*mut Words; 4] {
        let words: [*mut Words; 4] = match hints::takes_turns() {
            true => [shared::<_, 0>(), shared::<_, 1>(), shared::<_, 2>(), shared::<_, 3>()],
            false => [shared::<_, 4>(), shared::<_, 5>(), shared::<_, 6>(), shared::<_, 7>()],
        };
        barrier();
        if gives {
            warp::map_words(value, |k, word| {
                // SAFETY: this is a write phase, and the slot is this warp's.
                unsafe { words[k].cast::<u32>().add(self.thread() / 32).write(word) };
                word
            });
        }
        barrier();
        words
    }

    /// Combines the values of the first `count` warps.
    #[inline(always)]
    fn fold<T: Plain>(words: [*mut Words; 4], count: usize, op: &impl Fn(T, T) -> T) -> T {
        // SAFETY: every warp has written its words, and this is not a write phase.
        let word = |k: usize, warp: usize| unsafe { *words[k].cast::<u32>().add(warp) };
        let load = |warp: usize| warp::map_words(T::zeroed(), |k, _| word(k, warp));
        (1..count).fold(load(0), |sum, warp| op(sum, load(warp)))
    }
}

/// Its number is 1, by which the builder knows it from `sync_threads`, and may do without it.
#[gpu_only]
#[inline(always)]
pub(crate) fn barrier() {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
        safe fn barrier(number: u32);
    }
    barrier(1);
}
