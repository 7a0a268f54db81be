//! Kernels that use all that a kernel may use. Each is described by the test that launches it,
//! which also sizes its outputs; that is the whole of every kernel's safety contract.
//!
//! Each module is a feature, and becomes a PTX module of its own.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]
#![allow(missing_docs, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

extern crate alloc;

#[cfg(feature = "algorithms")]
pub mod algorithms;
#[cfg(feature = "atomics")]
pub mod atomics;
#[cfg(feature = "collections")]
pub mod collections;
#[cfg(feature = "digests")]
pub mod digests;
#[cfg(feature = "float")]
pub mod float;
#[cfg(feature = "float_costs")]
pub mod float_costs;
#[cfg(feature = "generic")]
pub mod generic;
#[cfg(feature = "halves")]
pub mod halves;
#[cfg(feature = "language")]
pub mod language;
#[cfg(feature = "matmul")]
pub mod matmul;
#[cfg(feature = "matmul_halves")]
pub mod matmul_halves;
#[cfg(feature = "memory")]
pub mod memory;
#[cfg(feature = "messages")]
pub mod messages;
#[cfg(feature = "names")]
pub mod names;
#[cfg(feature = "nans")]
pub mod nans;
#[cfg(feature = "numbers")]
pub mod numbers;
#[cfg(feature = "panics")]
pub mod panics;
#[cfg(feature = "printing")]
pub mod printing;
#[cfg(feature = "safe")]
pub mod safe;
#[cfg(feature = "sharing")]
pub mod sharing;
#[cfg(feature = "spread")]
pub mod spread;
#[cfg(feature = "tensor")]
pub mod tensor;
#[cfg(feature = "threads")]
pub mod threads;
#[cfg(feature = "types")]
pub mod types;
#[cfg(feature = "views")]
pub mod views;
#[cfg(feature = "warps")]
pub mod warps;
#[cfg(feature = "wide")]
pub mod wide;

/// Writes `values` as this thread's row of `out`.
#[allow(dead_code, reason = "not every module calls it")]
unsafe fn put<T, const N: usize>(out: *mut T, values: [T; N]) {
    out.cast::<[T; N]>().add(cuda_std::thread::index() as usize).write(values);
}
