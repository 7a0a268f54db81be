//! A tile of a product whose slabs pass through registers: by fused multiply-adds, in the order of the
//! terms, or for `Tf32` on tensor cores.
//!
//! While one slab is multiplied, the next is on its way to registers. The slabs take two places in
//! turn, so each needs one barrier. A safe `Tile` would need two, and is filled in one fixed order,
//! which suits only one layout of a factor.

use cuda_std::unroll;
use gpu_kernel::tensor::{A, B, Sums, Tf32};
use gpu_kernel::{Plain, View, shared};

use super::slab::{Cursor, LaneSums, Threads, has_whole_rows, lane_sums};

/// The terms in a slab.
const DEPTH: usize = 8;

/// The slots for each term: one for each line, and four that put a line's terms in different banks.
const PITCH: usize = 128 + 4;

#[repr(C, align(16))]
struct Slab<T>([T; DEPTH * PITCH]);

/// One thread's share of moving a factor.
struct Mover<T> {
    cursor: Cursor<T>,
    /// The slot of its first value, and its values of the next slab.
    slot: usize,
    values: [T; 4],
}

impl<T: Plain> Mover<T> {
    /// Loads the first slab. Among each 32 slots, `line` gives the line that a slot holds.
    ///
    /// Only that slab lacks terms, and it begins with zeros for those, so the main loop tests none.
    ///
    /// # Safety
    /// The factor has lines.
    #[inline(always)]
    unsafe fn new(
        factor: View<T, 2>,
        first: usize,
        thread: usize,
        line: impl Fn(usize) -> usize,
    ) -> Self {
        let (slot, term) = match has_whole_rows(factor) {
            true => (thread / DEPTH, thread % DEPTH),
            false => (thread % 32, thread / 32),
        };
        let [lines, terms] = factor.shape();
        let start = term.wrapping_sub(terms.wrapping_neg() % DEPTH);
        let cursor = Cursor::new(factor, [first + line(slot), start], lines - 1, DEPTH);
        // SAFETY: the caller's promise, and the test.
        let values = if start < terms { unsafe { cursor.read() } } else { [T::zeroed(); 4] };
        Self { cursor, slot: term * PITCH + slot, values }
    }

    /// # Safety
    /// The factor has another slab.
    #[inline(always)]
    unsafe fn load_next(&mut self) {
        self.cursor.advance();
        // SAFETY: the caller's promise.
        self.values = unsafe { self.cursor.read() };
    }

    /// # Safety
    /// No thread is reading the slab.
    #[inline(always)]
    unsafe fn store(&self, slab: *mut Slab<T>) {
        for (i, value) in self.values.into_iter().enumerate() {
            unroll!();
            // SAFETY: the caller's promise, and no other thread has this slot.
            unsafe { (*slab).0[self.slot + 32 * i] = value };
        }
    }
}

/// # Safety
/// As for `Factor::multiply`.
#[inline(always)]
pub unsafe fn multiply<T: Plain, const X: usize>(
    factors: [View<T, 2>; 2],
    threads: Threads<X>,
    add_product: impl Fn(T, T, T) -> T,
) -> LaneSums<T> {
    let ([row, column], thread) = (threads.warp_corner(), threads.block.thread());
    let (row, column) = (row + thread % 32 / 4 * 4, column + thread % 4 * 8);
    // The lines that a lane multiplies lie apart, and these give them neighbouring slots.
    let a_line = |slot: usize| slot / 4 + slot % 4 * 8;
    let b_line = |slot: usize| slot / 8 * 2 + slot / 2 % 4 * 8 + slot % 2;
    let mut sums = [[T::zeroed(); 16]; 8];
    let add = |Slab(a): &Slab<T>, Slab(b): &Slab<T>| {
        for term in 0..DEPTH {
            unroll!();
            let (a, b) = (&a[term * PITCH..], &b[term * PITCH..]);
            for (i, sums) in sums.iter_mut().enumerate() {
                unroll!();
                for (j, sum) in sums[..8].iter_mut().enumerate() {
                    unroll!();
                    *sum = add_product(a[row + i / 4 * 32 + i % 4], b[column + j], *sum);
                }
            }
        }
    };
    // SAFETY: the caller's promise.
    unsafe { for_each_slab(factors, threads, [a_line, b_line], add) };
    sums
}

/// # Safety
/// As for `Factor::multiply`.
#[inline(always)]
pub unsafe fn multiply_tf32<const X: usize>(
    factors: [View<Tf32, 2>; 2],
    threads: Threads<X>,
) -> LaneSums<f32> {
    let ([top, left], mut sums) = (threads.warp_corner(), [[Sums::zero(); 8]; 4]);
    // Each lane takes two neighbouring terms, which keeps the lanes in different banks.
    let slot = |line: usize, term: usize| (term % 4 * 2 + term / 4) * PITCH + line;
    let add = |Slab(a): &Slab<Tf32>, Slab(b): &Slab<Tf32>| {
        let b = [0, 1, 2, 3].map(|j| B::<_, 8, 8>::load(|term, x| b[slot(left + 8 * j + x, term)]));
        for (i, sums) in sums.iter_mut().enumerate() {
            unroll!();
            let a = A::<_, 16, 8>::load(|y, term| a[slot(top + 16 * i + y, term)]);
            for (sums, b) in sums.iter_mut().zip(&b) {
                unroll!();
                // SAFETY: `for_each_slab` has the whole warp here.
                unsafe { sums.mma(&a, b) };
            }
        }
    };
    // SAFETY: the caller's promise.
    unsafe { for_each_slab(factors, threads, [|slot| slot; 2], add) };
    lane_sums(sums)
}

/// Gives each pair of slabs to all lanes of the warps that have work. `a_line` and `b_line` give
/// the line that a slot holds.
///
/// # Safety
/// As for `Factor::multiply`.
#[inline(always)]
unsafe fn for_each_slab<T: Plain, const X: usize>(
    [a, b]: [View<T, 2>; 2],
    threads: Threads<X>,
    [a_line, b_line]: [fn(usize) -> usize; 2],
    mut add: impl FnMut(&Slab<T>, &Slab<T>),
) {
    let ([top, left], thread) = (threads.corner, threads.block.thread());
    let has_work = threads.has_work([a, b]);
    let steps = a.shape()[1].div_ceil(DEPTH);
    // SAFETY: the corner is in both factors.
    let (mut a, mut b) =
        unsafe { (Mover::new(a, top, thread, a_line), Mover::new(b, left, thread, b_line)) };
    for step in 0..steps {
        unroll!(1);
        // SAFETY: the last reads of this place were two steps ago, before the last barrier.
        let [a_slab, b_slab] = unsafe {
            let slabs = &raw mut (*shared::<[[Slab<T>; 2]; 2], 0>())[step % 2];
            a.store(&raw mut (*slabs)[0]);
            b.store(&raw mut (*slabs)[1]);
            if step + 1 < steps {
                a.load_next();
                b.load_next();
            }
            [&raw const (*slabs)[0], &raw const (*slabs)[1]]
        };
        threads.block.sync();
        if has_work {
            // SAFETY: the barrier has completed both slabs.
            unsafe { add(&*a_slab, &*b_slab) };
        }
    }
}
