//! The gallery's kernels. They are written as the problem suggests, and are not tuned, since they
//! measure what the builder makes of ordinary Rust.

#![no_std]
#![forbid(unsafe_code)]

pub mod add;
pub mod blur;
pub mod cg;
pub mod gemm;
pub mod heat;
pub mod histogram;
pub mod matmul;
pub mod monte_carlo;
pub mod nbody;
pub mod rows;
pub mod sort;
