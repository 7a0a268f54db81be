//! Kernels that use all that a kernel may use. Each is described by the test that launches it,
//! which also sizes its outputs; that is the whole of every kernel's safety contract.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]
#![allow(missing_docs, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

extern crate alloc;

pub mod atomics;
pub mod float;
pub mod language;
pub mod memory;
pub mod numbers;
pub mod threads;
pub mod types;
pub mod warps;

/// Writes `values` as this thread's row of `out`.
unsafe fn put<T, const N: usize>(out: *mut T, values: [T; N]) {
    out.cast::<[T; N]>().add(cuda_std::thread::index() as usize).write(values);
}
