//! A matrix product on tensor cores. It needs sm_80, and is a crate of its own so that the gallery's
//! other kernels do not.
//!
//! A block makes a square of the product, and each of its warps a part of that. The factors pass through
//! shared memory a slab at a time, and the next two slabs are on their way while one is multiplied.

#![no_std]

use core::mem::MaybeUninit;

use cuda_std::{address_space, f16, kernel, thread, unroll};
use gpu_kernel::async_copy;
use gpu_kernel::tensor::{A, B, Sums};

/// The side of a block's square.
pub const SIDE: usize = 128;
/// The threads in a block.
pub const THREADS: usize = 256;
/// The elements that one copy moves. Each row of a factor is padded with zeros to a multiple of this.
pub const CHUNK: usize = 8;

/// A slab's length along the sum.
const DEPTH: usize = 32;
const STAGES: u32 = 3;

#[repr(C, align(16))]
struct Chunk([f16; CHUNK]);

/// A row's chunks are shuffled, so that the same chunk of eight rows lies in eight different banks.
#[repr(C, align(128))]
struct Slab {
    a: [Chunk; SIDE * DEPTH / CHUNK],
    b: [Chunk; DEPTH * SIDE / CHUNK],
}

fn in_a(slab: *mut Slab, row: usize, col: usize) -> *mut Chunk {
    slab.cast::<Chunk>().wrapping_add(row * (DEPTH / CHUNK) + ((col / CHUNK) ^ (row / 2 % 4)))
}

fn in_b(slab: *mut Slab, row: usize, col: usize) -> *mut Chunk {
    let b = slab.wrapping_byte_add(core::mem::offset_of!(Slab, b)).cast::<Chunk>();
    b.wrapping_add(row * (SIDE / CHUNK) + ((col / CHUNK) ^ (row % 8)))
}

/// `c = a × b`, where `a` is `m` by `k` and `b` is `k` by `n`, all stored by rows.
///
/// # Safety
/// The factors are aligned to 16 bytes, with rows padded to whole [`CHUNK`]s. `c` has `m * n` elements.
/// There is a block of [`THREADS`] by 1 for each square, with the columns along x.
#[kernel(block_size = 256)]
pub unsafe fn tensor_matmul(a: &[f16], b: &[f16], m: u32, n: u32, k: u32, c: *mut f32) {
    #[address_space(shared)]
    static mut SLABS: MaybeUninit<[Slab; STAGES as usize]> = MaybeUninit::uninit();
    let slab = |step: u32| (&raw mut SLABS).cast::<Slab>().wrapping_add((step % STAGES) as usize);
    let (a_pitch, b_pitch) = (k.next_multiple_of(CHUNK as u32), n.next_multiple_of(CHUNK as u32));
    assert!(a.len() >= m as usize * a_pitch as usize && b.len() >= k as usize * b_pitch as usize);
    let t = thread::thread_idx_x() as usize;
    let (top, left) = (thread::block_idx_y() * SIDE as u32, thread::block_idx_x() * SIDE as u32);

    let chunk_of = |matrix: &[f16], rows: u32, pitch: u32, row: u32, col: u32| {
        let at = row as usize * pitch as usize + col as usize;
        (row < rows && col < pitch).then_some(matrix.as_ptr().wrapping_add(at).cast::<Chunk>())
    };
    let fetch = |step: u32| {
        let depth = step * DEPTH as u32;
        for half in 0..2 {
            unroll!();
            let at = (t + half * THREADS) * CHUNK;
            let (row, col) = (at / DEPTH, at % DEPTH);
            let from_a = chunk_of(a, m, a_pitch, top + row as u32, depth + col as u32);
            let to_a = in_a(slab(step), row, col);
            let (row, col) = (at / SIDE, at % SIDE);
            let from_b = chunk_of(b, k, b_pitch, depth + row as u32, left + col as u32);
            // SAFETY: each thread has its own chunks, of a slab that no warp is still reading.
            unsafe {
                async_copy::start(to_a, from_a);
                async_copy::start(in_b(slab(step), row, col), from_b);
            }
        }
        async_copy::commit();
    };

    // A warp's part is 64 by 32.
    let (warp_top, warp_left) = (t / 128 * 64, t / 32 % 4 * 32);
    let mut sums = [[Sums::<f32, 16, 8>::zero(); 4]; 4];
    fetch(0);
    fetch(1);
    for step in 0..k.div_ceil(DEPTH as u32) {
        async_copy::wait::<1>();
        thread::sync_threads();
        fetch(step + 2);
        let slab = slab(step);
        for half in 0..2 {
            unroll!();
            let depth = 16 * half;
            // SAFETY: the warp is whole, and the wait and the barrier have completed this slab.
            unsafe {
                let pair = |left: usize| {
                    let address =
                        |row, col| in_b(slab, depth + row, left + col).cast_const().cast();
                    B::<f16, 16, 8>::load_shared_pair(address)
                };
                let ([b0, b1], [b2, b3]) = (pair(warp_left), pair(warp_left + 16));
                for (i, [s0, s1, s2, s3]) in sums.iter_mut().enumerate() {
                    unroll!();
                    let top = warp_top + 16 * i;
                    let a = A::<f16, 16, 16>::load_shared(|row, col| {
                        in_a(slab, top + row, depth + col).cast()
                    });
                    s0.mma(&a, &b0);
                    s1.mma(&a, &b1);
                    s2.mma(&a, &b2);
                    s3.mma(&a, &b3);
                }
            }
        }
    }
    async_copy::wait::<0>();

    for (i, sums) in sums.as_flattened().iter().enumerate() {
        unroll!();
        sums.store(|row, col, sum| {
            let row = top as usize + warp_top + 16 * (i / 4) + row;
            let col = left as usize + warp_left + 8 * (i % 4) + col;
            if row < m as usize && col < n as usize {
                // SAFETY: the element is in range, and no other thread has it.
                unsafe { *c.add(row * n as usize + col) = sum };
            }
        });
    }
}
