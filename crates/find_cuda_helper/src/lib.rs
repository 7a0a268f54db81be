//! Stands in for the published `find_cuda_helper`, which `cust`'s build scripts call.
//!
//! The published crate looks for a CUDA toolkit and links `libcuda`. Here `driver-loader` defines
//! the driver's symbols and opens the real library at run time, so there is nothing to link.

/// Links nothing.
pub fn include_cuda() {}
