//! A tile of a product by fused multiply-adds, in the order of the terms.
//!
//! While one slab is multiplied, the next is on its way to registers. The slabs take two places in
//! turn, so each needs one barrier. A safe `Tile` would need two, and is filled in one fixed order,
//! which suits only one layout of a factor.

use cuda_std::unroll;
use gpu_kernel::{Plain, View, shared};

use super::slab::{LaneSums, Threads, has_whole_rows};

/// The terms in a slab.
const DEPTH: usize = 8;

/// For each term, a slot for each line. Four spare slots put a line's terms in different banks.
#[repr(C, align(16))]
struct Slab<T>([[T; 128 + 4]; DEPTH]);

/// One thread's share of moving a factor: one term of four lines that are 32 apart.
struct Mover<'a, T> {
    factor: View<'a, T, 2>,
    lines: [usize; 4],
    term: usize,
    slot: usize,
}

impl<'a, T: Plain> Mover<'a, T> {
    /// Among each 32 slots, `line` gives the line that a slot holds.
    #[inline(always)]
    fn new(factor: View<'a, T, 2>, first: usize, thread: usize, line: fn(usize) -> usize) -> Self {
        let (slot, term) = match has_whole_rows(factor) {
            true => (thread / DEPTH, thread % DEPTH),
            false => (thread % 32, thread / 32),
        };
        // Past the edge any line will do, since nothing keeps its sums.
        let line = |i: usize| (first + 32 * i + line(slot)).min(factor.shape()[0] - 1);
        Self { factor, lines: [line(0), line(1), line(2), line(3)], term, slot }
    }

    /// Its values of the slab that begins with term `start`, or zeros past the last term.
    #[inline(always)]
    fn load(&self, start: usize) -> [T; 4] {
        let term = start + self.term;
        if term >= self.factor.shape()[1] {
            return [T::zeroed(); 4];
        }
        // SAFETY: the factor has this term, and `new` chose among its lines.
        let value =
            |i: usize| unsafe { *self.factor.get([self.lines[i], term]).unwrap_unchecked() };
        [value(0), value(1), value(2), value(3)]
    }

    /// # Safety
    /// No thread is reading the slab.
    #[inline(always)]
    unsafe fn store(&self, values: [T; 4], slab: *mut Slab<T>) {
        for (i, value) in values.into_iter().enumerate() {
            unroll!();
            // SAFETY: the caller's promise, and no other thread has this slot of this term.
            unsafe { (*slab).0[self.term][self.slot + 32 * i] = value };
        }
    }
}

/// # Safety
/// As for `Factor::multiply`.
#[inline(always)]
pub unsafe fn multiply<T: Plain>(
    [a, b]: [View<T, 2>; 2],
    threads: Threads,
    add_product: impl Fn(T, T, T) -> T,
) -> LaneSums<T> {
    let ([top, left], thread) = (threads.corner, threads.block.thread());
    // The lines that a lane multiplies lie apart, and these give them neighbouring slots.
    let a = Mover::new(a, top, thread, |slot| slot / 4 + slot % 4 * 8);
    let b = Mover::new(b, left, thread, |slot| slot / 8 * 2 + slot / 2 % 4 * 8 + slot % 2);
    let [row, column] = threads.warp_corner();
    let (row, column) = (row + thread % 32 / 4 * 4, column + thread % 4 * 8);

    let (mut sums, mut next) = ([[T::zeroed(); 8]; 8], (a.load(0), b.load(0)));
    for step in 0..a.factor.shape()[1].div_ceil(DEPTH) {
        unroll!(1);
        // SAFETY: the last reads of this place were two steps ago, before the last barrier.
        let [a_slab, b_slab] = unsafe {
            let slabs = &raw mut (*shared::<[[Slab<T>; 2]; 2], 0>())[step % 2];
            a.store(next.0, &raw mut (*slabs)[0]);
            b.store(next.1, &raw mut (*slabs)[1]);
            threads.block.sync();
            [&raw const (*slabs)[0], &raw const (*slabs)[1]]
        };
        next = (a.load((step + 1) * DEPTH), b.load((step + 1) * DEPTH));
        if threads.has_work {
            for term in 0..DEPTH {
                unroll!();
                // SAFETY: the barrier has completed both slabs.
                let (a, b) = unsafe { (&(*a_slab).0[term], &(*b_slab).0[term]) };
                for (i, sums) in sums.iter_mut().enumerate() {
                    unroll!();
                    for (j, sum) in sums.iter_mut().enumerate() {
                        unroll!();
                        *sum = add_product(a[row + i / 4 * 32 + i % 4], b[column + j], *sum);
                    }
                }
            }
        }
    }
    sums
}
