//! A tile of a product on tensor cores. The next two slabs are on their way while one is multiplied.
//!
//! A slab is four squares of 32 lines and 32 terms. Each is kept as it lies in global memory, so its
//! rows are lines or else terms, and `ldmatrix` transposes it where that is needed.

use cuda_std::unroll;
use gpu_kernel::tensor::{A, B, Factor, Fragment, Sums};
use gpu_kernel::{Plain, View, async_copy, shared};

use super::slab::{Cursor, LaneSums, Threads, has_whole_rows, lane_sums, stride};

/// The side of a square, and so the terms in a slab.
const SIDE: usize = 32;
/// The elements that one async copy moves.
const CHUNK: usize = 8;
const STAGES: u32 = 3;

#[repr(C, align(128))]
struct Slab<T>([T; 4 * SIDE * SIDE]);

/// Where an element of a slab is, counting rows from row `top`, which is a multiple of 8. A row's chunks
/// are shuffled, so that the same chunk of eight rows lies in different banks.
#[inline(always)]
fn place<T>(slab: *mut Slab<T>, top: usize, row: usize, column: usize) -> *mut T {
    let within = row * SIDE + (column ^ (row / 2 % 4 * CHUNK));
    slab.cast::<T>().wrapping_add(within).wrapping_add(top * SIDE)
}

/// One thread's share of moving a factor: a chunk of each square.
struct Mover<'a, T> {
    factor: View<'a, T, 2>,
    first_line: usize,
    rows_are_lines: bool,
    /// Whether each chunk of a slab that has all its terms is 16 aligned bytes of the factor.
    has_chunks: bool,
    chunks: Cursor<T>,
}

impl<'a, T: Plain> Mover<'a, T> {
    #[inline(always)]
    fn new(factor: View<'a, T, 2>, first_line: usize, thread: usize) -> Self {
        let (rows_are_lines, lines) = (has_whole_rows(factor), factor.shape()[0]);
        let (row, column) = (thread / 4, thread % 4 * CHUNK);
        let (line, term, last, pitch) = match rows_are_lines {
            true => (row, column, lines - 1, stride(factor, [1, 0])),
            false => (column, row, (lines - 1) / CHUNK * CHUNK, stride(factor, [0, 1])),
        };
        let is_whole = lines.is_multiple_of(CHUNK) || first_line + 128 <= lines;
        let has_chunks = (rows_are_lines || (is_whole && has_whole_rows(factor.t())))
            && (factor.address([0, 0]).addr() | pitch as usize).is_multiple_of(16);
        let chunks = Cursor::new(factor, [first_line + line, term], last, SIDE);
        Self { factor, first_line, rows_are_lines, has_chunks, chunks }
    }

    /// Starts to copy the next slab.
    ///
    /// # Safety
    /// It has chunks, and the factor has all those terms. Nothing uses the slab until each thread has
    /// waited for its copies, and then for the others.
    #[inline(always)]
    unsafe fn start_copy(&mut self, thread: usize, slab: *mut Slab<T>) {
        for (square, chunk) in self.chunks.places.into_iter().enumerate() {
            unroll!();
            let to =
                place(slab, SIDE * square, thread / 4, thread % 4 * CHUNK).cast::<[T; CHUNK]>();
            // SAFETY: the caller's promise, and the chunk is this thread's.
            unsafe { async_copy::start(to, Some(chunk.cast())) };
        }
        self.chunks.advance();
    }

    /// One element of each square of the slab that begins with term `start`, or zero past an edge.
    #[inline(always)]
    fn elements(&self, start: usize, row: usize, column: usize) -> [T; 4] {
        let (line, term) = if self.rows_are_lines { (row, column) } else { (column, row) };
        let index = |square: usize| [self.first_line + SIDE * square + line, start + term];
        let value = |square| self.factor.get(index(square)).copied().unwrap_or(T::zeroed());
        [value(0), value(1), value(2), value(3)]
    }
}

/// # Safety
/// As for `Factor::multiply`. `T` has two bytes.
#[inline(always)]
pub unsafe fn multiply<T: Plain + Factor<Sum = f32>, const X: usize>(
    [a, b]: [View<T, 2>; 2],
    threads: Threads<X>,
) -> LaneSums<f32>
where
    A<T, 16, 16>: Fragment,
    B<T, 16, 8>: Fragment,
{
    let ([top, left], thread) = (threads.corner, threads.block.thread());
    let has_work = threads.has_work([a, b]);
    let (terms, mut a, mut b) =
        (a.shape()[1], Mover::new(a, top, thread), Mover::new(b, left, thread));
    let (steps, copied) =
        (terms.div_ceil(SIDE), if a.has_chunks && b.has_chunks { terms / SIDE } else { 0 });
    let slabs = |stage: u32| {
        let first = shared::<[[Slab<T>; 2]; STAGES as usize], 0>().cast::<Slab<T>>();
        [first.wrapping_add(2 * stage as usize), first.wrapping_add(2 * stage as usize + 1)]
    };
    let (mut sums, mut stage) = ([[Sums::zero(); 8]; 4], 0);
    // Each step fetches one slab, and multiplies the one that was fetched two steps before.
    for step in 0..steps + 2 {
        unroll!(1);
        async_copy::wait::<1>();
        threads.block.sync();
        let [a_slab, b_slab] = slabs(stage);
        // SAFETY: this stage was multiplied in the last step, before the barrier. Each thread writes
        // its own chunks or elements.
        unsafe {
            if step < copied {
                a.start_copy(thread, a_slab);
                b.start_copy(thread, b_slab);
            } else if step < steps {
                for row in (thread / SIDE..SIDE).step_by(X * 2 / SIDE) {
                    unroll!(1);
                    let (start, column) = (step * SIDE, thread % SIDE);
                    let [a, b] = [a.elements(start, row, column), b.elements(start, row, column)];
                    for (square, (a, b)) in a.into_iter().zip(b).enumerate() {
                        unroll!();
                        *place(a_slab, SIDE * square, row, column) = a;
                        *place(b_slab, SIDE * square, row, column) = b;
                    }
                }
            }
        }
        async_copy::commit();
        stage = if stage == STAGES - 1 { 0 } else { stage + 1 };
        if step >= 2 && has_work {
            let (sums, slabs, corner) = (&mut sums, slabs(stage), threads.warp_corner());
            // SAFETY: the warp is whole, and the wait and the barrier have completed these slabs.
            unsafe {
                match [a.rows_are_lines, b.rows_are_lines] {
                    [true, true] => add_slabs::<T, true, true>(sums, slabs, corner),
                    [true, false] => add_slabs::<T, true, false>(sums, slabs, corner),
                    [false, true] => add_slabs::<T, false, true>(sums, slabs, corner),
                    [false, false] => add_slabs::<T, false, false>(sums, slabs, corner),
                }
            }
        }
    }
    lane_sums(sums)
}

/// Adds the product of a warp's lines of two slabs. The constants say whose rows are lines.
///
/// # Safety
/// The whole warp calls this together, and the slabs are complete.
#[inline(always)]
unsafe fn add_slabs<T: Factor<Sum = f32>, const A_LINES: bool, const B_LINES: bool>(
    sums: &mut [[Sums<f32, 16, 8>; 8]; 4],
    [a, b]: [*mut Slab<T>; 2],
    [top, left]: [usize; 2],
) where
    A<T, 16, 16>: Fragment,
    B<T, 16, 8>: Fragment,
{
    for term in [0, 16] {
        unroll!();
        let at = |slab: *mut Slab<T>, rows_are_lines: bool, first: usize, line: usize| {
            let turned = (line / SIDE * SIDE + term, line % SIDE);
            let (top, left) = if rows_are_lines { (line, term) } else { turned };
            move |row, column: usize| place(slab, first + top, row, left + column).cast_const()
        };
        // SAFETY: the caller's promise.
        unsafe {
            let pair = |line| match B_LINES {
                true => B::load_shared_pair_transposed(at(b, true, left, line)),
                false => B::load_shared_pair(at(b, false, left, line)),
            };
            let b = [pair(0), pair(16), pair(32), pair(48)];
            for (i, sums) in sums.iter_mut().enumerate() {
                unroll!();
                let a = match A_LINES {
                    true => A::<T, 16, 16>::load_shared(at(a, true, top, 16 * i)),
                    false => A::load_shared_transposed(at(a, false, top, 16 * i)),
                };
                for (sums, b) in sums.iter_mut().zip(b.as_flattened()) {
                    unroll!();
                    sums.mma(&a, b);
                }
            }
        }
    }
}
