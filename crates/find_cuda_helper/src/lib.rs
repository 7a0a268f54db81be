//! Stands in for the published `find_cuda_helper`, which `cust`'s build scripts call.
//!
//! Users only write this crate in a manifest, under `[patch.crates-io]`.
//!
//! # Invariants
//!
//! It looks for no CUDA toolkit and links nothing. The published crate does both, but here
//! `driver-loader` defines the driver's symbols and opens the real library at run time.

/// Links nothing.
pub fn include_cuda() {}
