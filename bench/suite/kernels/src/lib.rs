//! Kernels of the kinds in PolyBench, Rodinia and llm.c, written from their definitions in the
//! styles of different programmers. They measure the builder, so never tune one.
//!
//! Matrices are stored by rows.

#![no_std]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, reason = "indexing is among the things measured")]
#![allow(clippy::too_many_arguments, reason = "a kernel takes each array by itself")]

pub mod llm;
pub mod polybench;
pub mod rodinia;
