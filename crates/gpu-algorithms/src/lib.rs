//! Device-wide algorithms on buffers and streams, with your own element types and closures.
//! Users name this crate.
//!
//! Inputs are `&buffer` or a slice of one, and outputs are `&mut buffer` or a slice.
//!
//! The closures run on the GPU, so they come from your kernel crate, which also lists the algorithms
//! that it wants compiled: see [`gpu_algorithm_kernels`].
//!
//! ```
//! # use gallery_kernels::sort as kernels_gpu;
//! # let device = gpu::Device::open(0)?;
//! # device.load(include_str!("../../../gallery/kernels/kernels.ptx"))?;
//! let stream = device.stream()?;
//! let mut keys = stream.to_device(&[3_u32, 1, 2])?;
//! let values = stream.to_device(&[2.5, -1.0, 4.0])?;
//! let mut total = stream.alloc_pooled(1)?;
//!
//! gpu_algorithms::sort(&stream, &mut keys)?;
//! gpu_algorithms::reduce(&stream, &values, &mut total, 0.0, kernels_gpu::add)?;
//! assert_eq!(stream.to_vec(&keys)?, [1, 2, 3]);
//! assert_eq!(stream.to_vec(&total)?, [5.5]);
//! # Ok::<(), gpu::Error>(())
//! ```
//!
//! # Invariants
//! - Each call only queues work, as a launch does, so it can be captured in a graph. Its temporary
//!   memory comes from the stream's pool.
//! - Any length will do, zero too. Lengths that do not match are an error before anything runs.
//! - A reduction or a scan gives the same bits on every run and device.

mod elementwise;
mod matmul;
mod scan;
mod sort;

pub use elementwise::{histogram, map, zip};
pub use gpu_algorithm_kernels::Key;
pub use matmul::{Factor, matmul, matmul_with};
pub use scan::{exclusive_scan, inclusive_scan, reduce, select};
pub use sort::{sort, sort_by_key, sort_pairs};

use gpu::{Error, Result};

#[track_caller]
fn require_len(what: &str, len: usize, wanted: usize) -> Result<()> {
    if len == wanted {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} has {len} elements, and needs {wanted}")))
}

#[track_caller]
fn require_at_most(algorithm: &str, len: usize, most: usize) -> Result<()> {
    if len <= most {
        return Ok(());
    }
    Err(Error::invalid(format!("`{algorithm}` takes at most {most} elements, and was given {len}")))
}

/// Enough threads to fill the device, for a kernel that strides over `len` elements and has to merge
/// each block's counts afterwards.
fn counting_threads(stream: &gpu::Stream, len: usize) -> usize {
    let device = stream.device().properties();
    len.div_ceil(64).min(device.multiprocessors * device.threads_per_multiprocessor)
}
