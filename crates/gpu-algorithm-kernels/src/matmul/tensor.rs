//! A tile of a product on tensor cores. The next two slabs are on their way while one is multiplied.
//!
//! A slab is four squares of 32 lines and 32 terms. Each is kept as it lies in global memory, so its
//! rows are lines or else terms, and `ldmatrix` transposes it where that is needed.

use cuda_std::unroll;
use gpu_kernel::tensor::{A, B, Factor, Fragment, Sums};
use gpu_kernel::{Plain, View, async_copy, shared};

use super::slab::{LaneSums, Threads, address, has_whole_rows};

/// The side of a square, and so the terms in a slab.
const SIDE: usize = 32;
/// The elements that one async copy moves.
const CHUNK: usize = 8;
const STAGES: u32 = 3;

#[repr(C, align(128))]
struct Slab<T>([T; 4 * SIDE * SIDE]);

/// Where an element of a slab is, by its row among those of all four squares. A row's chunks are
/// shuffled, so that the same chunk of eight rows lies in different banks.
#[inline(always)]
fn place<T>(slab: *mut Slab<T>, row: usize, column: usize) -> *mut T {
    slab.cast::<T>().wrapping_add(row * SIDE + (column ^ (row / 2 % 4 * CHUNK)))
}

/// A factor, turned so that the elements of a row are next to each other, if any are.
struct Mover<'a, T> {
    matrix: View<'a, T, 2>,
    rows_are_lines: bool,
    first_line: usize,
    /// Whether its rows are whole, and start at multiples of 16 bytes.
    is_aligned: bool,
}

impl<'a, T: Plain> Mover<'a, T> {
    #[inline(always)]
    fn new(factor: View<'a, T, 2>, first_line: usize) -> Self {
        let rows_are_lines = has_whole_rows(factor);
        let matrix = if rows_are_lines { factor } else { factor.t() };
        let starts = address(matrix, [0, 0]) | address(matrix, [1, 0]);
        let is_aligned = has_whole_rows(matrix) && starts.is_multiple_of(16);
        Self { matrix, rows_are_lines, first_line, is_aligned }
    }

    /// The index in the matrix of an element of the slab that begins with term `start`.
    #[inline(always)]
    fn index(&self, start: usize, row: usize, column: usize) -> [usize; 2] {
        let (line, row) = (self.first_line + row / SIDE * SIDE, row % SIDE);
        if self.rows_are_lines {
            [line + row, start + column]
        } else {
            [start + row, line + column]
        }
    }

    /// Starts to fill a slab, with zeros past the matrix's edges.
    ///
    /// # Safety
    /// Nothing uses the slab until each thread has waited for its copies, and then for the others.
    #[inline(always)]
    unsafe fn fetch(&self, start: usize, thread: usize, slab: *mut Slab<T>) {
        let ([_, width], [_, last]) = (self.matrix.shape(), self.index(start, 127, SIDE - 1));
        if self.is_aligned && (width.is_multiple_of(CHUNK) || last < width) {
            for half in 0..2 {
                unroll!();
                let (row, column) = (64 * half + thread / 4, thread % 4 * CHUNK);
                let from = self.matrix.get(self.index(start, row, column));
                let from = from.map(|first| core::ptr::from_ref(first).cast());
                // SAFETY: the caller's promise. The chunk is aligned, is all in the matrix or all
                // outside, and is this thread's.
                unsafe { async_copy::start::<[T; CHUNK]>(place(slab, row, column).cast(), from) };
            }
            return;
        }
        for square in 0..4 {
            unroll!(1);
            let (row, column) = (|i: usize| SIDE * square + 8 * i + thread / SIDE, thread % SIDE);
            let value = |i| self.matrix.get(self.index(start, row(i), column)).copied();
            for (i, value) in [value(0), value(1), value(2), value(3)].into_iter().enumerate() {
                unroll!();
                // SAFETY: the caller's promise, and the element is this thread's.
                unsafe { *place(slab, row(i), column) = value.unwrap_or(T::zeroed()) };
            }
        }
    }
}

/// # Safety
/// As for `Factor::multiply`. `T` has two bytes.
#[inline(always)]
pub unsafe fn multiply<T: Plain + Factor<Sum = f32>>(
    [a, b]: [View<T, 2>; 2],
    threads: Threads,
) -> LaneSums<f32>
where
    A<T, 16, 16>: Fragment,
    B<T, 16, 8>: Fragment,
{
    let ([top, left], thread) = (threads.corner, threads.block.thread());
    let (steps, a, b) = (a.shape()[1].div_ceil(SIDE), Mover::new(a, top), Mover::new(b, left));
    let slabs = |stage: u32| {
        let first = shared::<[[Slab<T>; 2]; STAGES as usize], 0>().cast::<Slab<T>>();
        [first.wrapping_add(2 * stage as usize), first.wrapping_add(2 * stage as usize + 1)]
    };
    let (mut sums, mut stage) = ([[Sums::zero(); 4]; 4], 0);
    // Each step fetches one slab, and multiplies the one that was fetched two steps before.
    for step in 0..steps + 2 {
        unroll!(1);
        async_copy::wait::<1>();
        threads.block.sync();
        if step < steps {
            // SAFETY: this stage was multiplied in the last step, before the barrier.
            unsafe {
                a.fetch(step * SIDE, thread, slabs(stage)[0]);
                b.fetch(step * SIDE, thread, slabs(stage)[1]);
            }
        }
        async_copy::commit();
        stage = if stage == STAGES - 1 { 0 } else { stage + 1 };
        if step >= 2 && threads.has_work {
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
    let mut all = [[0.0; 8]; 8];
    for (i, sums) in sums.as_flattened().iter().enumerate() {
        unroll!();
        let (row, column) = (i / 4 * 2, i % 4 * 2);
        [all[row][column], all[row][column + 1], all[row + 1][column], all[row + 1][column + 1]] =
            sums.values();
    }
    all
}

/// Adds the product of a warp's lines of two slabs. The constants say whose rows are lines.
///
/// # Safety
/// The whole warp calls this together, and the slabs are complete.
#[inline(always)]
unsafe fn add_slabs<T: Factor<Sum = f32>, const A_LINES: bool, const B_LINES: bool>(
    sums: &mut [[Sums<f32, 16, 8>; 4]; 4],
    [a, b]: [*mut Slab<T>; 2],
    [top, left]: [usize; 2],
) where
    A<T, 16, 16>: Fragment,
    B<T, 16, 8>: Fragment,
{
    for term in [0, 16] {
        unroll!();
        let at = |slab: *mut Slab<T>, rows_are_lines: bool, line: usize| {
            let turned = (line / SIDE * SIDE + term, line % SIDE);
            let (top, left) = if rows_are_lines { (line, term) } else { turned };
            move |row: usize, column: usize| place(slab, top + row, left + column).cast_const()
        };
        // SAFETY: the caller's promise.
        unsafe {
            let pair = |line| match B_LINES {
                true => B::load_shared_pair_transposed(at(b, true, line)),
                false => B::load_shared_pair(at(b, false, line)),
            };
            let b = [pair(left), pair(left + 16)];
            for (i, sums) in sums.iter_mut().enumerate() {
                unroll!();
                let a = match A_LINES {
                    true => A::<T, 16, 16>::load_shared(at(a, true, top + 16 * i)),
                    false => A::load_shared_transposed(at(a, false, top + 16 * i)),
                };
                for (sums, b) in sums.iter_mut().zip(b.as_flattened()) {
                    unroll!();
                    sums.mma(&a, b);
                }
            }
        }
    }
}
