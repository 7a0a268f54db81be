//! What `gallery algorithms` uses. It is a crate of its own, so that the other programs load less PTX.

#![no_std]
#![forbid(unsafe_code)]

use gpu_algorithm_kernels as algorithms;

/// The operation of the sums.
pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

/// What is made of two arrays' elements.
pub fn multiply(a: f32, b: f32) -> f32 {
    a * b
}

gpu_kernel::instances! {
    algorithms::map(f32::abs);
    algorithms::zip(multiply);
    algorithms::gather::<f32, u32>();
    algorithms::zip_reduce(multiply, add);
    algorithms::reduce_axis(add);
    algorithms::reduce_by_key::<u32, f32>(add);
    algorithms::select_flagged::<f32, u8>();
    algorithms::arg_max::<f32>();
    algorithms::top_k::<f32>();
}
