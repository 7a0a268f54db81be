//! Wrong addresses, and reads of what nothing wrote.

use core::mem::MaybeUninit;

use cuda_std::{address_space, kernel, shared, thread};

use crate::index;

/// Numbers the first `n` elements. Its bug is a missing guard.
#[kernel]
pub unsafe fn number(out: *mut u32, n: usize, control: bool) {
    let i = index();
    if i < n || !control {
        out.add(i).write(i as u32);
    }
}

/// Doubles one element a thread.
#[kernel]
pub unsafe fn double(input: *const u32, out: *mut u32) {
    let value = input.add(index()).read();
    out.add(index()).write(value * 2);
}

/// Copies each element's left neighbour. The first has none.
#[kernel]
pub unsafe fn shift(input: *const u32, out: *mut u32, control: bool) {
    if index() > 0 || !control {
        let left = input.add(index()).sub(1).read();
        out.add(index()).write(left);
    }
}

/// Reverses `n` elements through shared memory. It needs `n` threads, and at most 64.
#[kernel]
pub unsafe fn reverse(values: *mut u32, n: usize) {
    #[address_space(shared)]
    static mut TILE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
    reverse_through((&raw mut TILE).cast(), values, n);
}

/// The same, with 4 bytes of dynamic shared memory for each element.
#[kernel]
pub unsafe fn reverse_dynamic(values: *mut u32, n: usize) {
    reverse_through(shared::dynamic_shared_mem(), values, n);
}

unsafe fn reverse_through(tile: *mut u32, values: *mut u32, n: usize) {
    let value = values.add(index()).read();
    tile.add(index()).write(value);
    thread::sync_threads();
    let opposite = tile.add(n - 1 - index()).read();
    values.add(index()).write(opposite);
}

/// Counts `digits` in a local array of ten, and gives the count of `wanted`.
#[kernel]
pub unsafe fn count_digits(digits: &[u32], wanted: usize, out: *mut u32) {
    let mut counts = [0_u32; 10];
    for &digit in digits {
        *counts.get_unchecked_mut(digit as usize) += 1;
    }
    out.write(counts[wanted]);
}

/// Adds up four elements, read as one 16-byte value.
#[kernel]
pub unsafe fn sum_four(input: *const u32, out: *mut u32) {
    #[repr(C, align(16))]
    struct Four([u32; 4]);
    let Four(four) = input.cast::<Four>().read();
    out.write(four.iter().sum());
}

unsafe extern "C" {
    fn malloc(bytes: usize) -> *mut u32;
    fn free(block: *mut u32);
}

/// Hands the address of a block of the device's heap to the next launch.
#[kernel]
pub unsafe fn allocate(address: *mut *mut u32) {
    address.write(malloc(64));
}

/// Writes to that block, and frees it.
#[kernel]
pub unsafe fn release(address: *const *mut u32, write_first: bool) {
    let block = address.read();
    if write_first {
        block.write_volatile(1);
    }
    free(block);
}
