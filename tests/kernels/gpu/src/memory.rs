//! Shared, constant and global statics, the heap, and `cuda_std::ptr`.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering, compiler_fence};

use cuda_std::ptr::{self, AddressSpace};
use cuda_std::{address_space, kernel, mem, shared, shared_array, thread};

use crate::put;

#[address_space(shared)]
static mut TILE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];

#[unsafe(no_mangle)]
#[address_space(constant)]
pub static mut WEIGHTS: [u32; 4] = [1, 2, 3, 4];

#[unsafe(no_mangle)]
pub static CALLS: AtomicU32 = AtomicU32::new(10);

/// Each block passes its threads' numbers through `slots`, and reads them back in reverse.
unsafe fn reversed(slots: *mut u32) -> u32 {
    let t = thread::thread_idx_x() as usize;
    *slots.add(t) = thread::index();
    thread::sync_threads();
    *slots.add(thread::block_dim_x() as usize - 1 - t)
}

#[kernel]
pub unsafe fn reverse_in_shared(out: *mut u32) {
    let row = [
        reversed((&raw mut TILE).cast()),
        reversed(shared_array![u32; 64]),
        reversed(shared::dynamic_shared_mem()),
        mem::dynamic_smem_size(),
        mem::total_smem_size(),
    ];
    put(out, row);
}

/// Every thread has a `&mut` to the tile, as in a port from C++.
#[inline(never)]
fn neighbours_value<T: Copy + Default, const N: usize>(tile: &mut [T; N], value: T) -> [T; 2] {
    let t = thread::thread_idx_x() as usize % N;
    tile[t] = T::default();
    thread::sync_threads();
    let before = tile[t ^ 1];
    thread::sync_threads();
    tile[t] = value;
    thread::sync_threads();
    [before, tile[t ^ 1]]
}

#[kernel]
pub unsafe fn tile_by_reference(out: *mut [u32; 2]) {
    let value = 10 + thread::thread_idx_x();
    let words = neighbours_value::<u32, 64>(black_box(&mut *(&raw mut TILE).cast()), value);
    let halves = neighbours_value::<u16, 64>(&mut *shared::dynamic_shared_mem(), value as u16);
    put(out, [words, halves.map(u32::from)]);
}

#[kernel]
pub unsafe fn shared_histogram(values: &[u8], out: *mut u32) {
    #[address_space(shared)]
    static mut BINS: MaybeUninit<[AtomicU32; 64]> = MaybeUninit::uninit();
    let (bins, t) = ((&raw mut BINS).cast::<AtomicU32>(), thread::thread_idx_x() as usize);
    bins.add(t).write(AtomicU32::new(0));
    thread::sync_threads();
    for &value in values.iter().skip(t).step_by(64) {
        (*bins.add(usize::from(value / 4))).fetch_add(1, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
    }
    thread::sync_threads();
    put(out, [(*bins.add(t)).load(Ordering::Relaxed)]);
}

#[kernel]
pub unsafe fn address_spaces(out: *mut u32) {
    use AddressSpace::{Constant, Global, Local, Shared};
    let local = 0;
    let pointers =
        [out.cast_const(), (&raw const TILE).cast(), (&raw const WEIGHTS).cast(), &raw const local];
    let spaces = [Global, Shared, Constant, Local];
    for (i, pointer) in pointers.into_iter().enumerate() {
        let specific = ptr::convert_generic_to_specific_address_space(pointer, spaces[i]);
        let pointer = ptr::convert_specific_address_space_to_generic(specific, spaces[i]);
        *out.add(i) =
            (0..4).map(|j| u32::from(ptr::is_in_address_space(pointer, spaces[j])) << j).sum();
    }
}

#[kernel]
pub unsafe fn exported_statics(out: *mut u32) {
    CALLS.fetch_add(1, Ordering::Relaxed);
    put(out, [WEIGHTS[thread::index() as usize]]);
}

#[repr(align(256))]
struct Aligned(u32);

#[kernel]
pub unsafe fn heap(n: u32, out: *mut u32) {
    let mut squares = Vec::new();
    for i in 0..n + thread::index() {
        squares.push(i * i);
    }
    let boxed = black_box(Box::new(Aligned(n)));
    let address = black_box(&raw const *boxed as usize);
    put(out, [squares.iter().sum(), boxed.0, (address % 256) as u32]);
}

/// Sums every `stride`th value, from the thread's own on.
#[kernel]
pub unsafe fn strided_sum(values: &[u32], stride: usize, out: *mut u32) {
    let (mut i, mut sum) = (thread::index() as usize, 0);
    while i < values.len() {
        sum += values[i];
        i += stride;
    }
    put(out, [sum]);
}

/// Reads the first cell before and after writing cell `i`, which may be the same.
#[kernel]
pub unsafe fn reread_cell(cells: &[Cell<u32>], i: usize) {
    cells[i].set(cells[0].get() + 1);
    cells[1].set(cells[0].get());
}
