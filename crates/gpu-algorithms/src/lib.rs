//! Device-wide algorithms on buffers and streams, with your own element types and closures.
//! Users name this crate.
//!
//! An [`Input`] is `&buffer`, a slice or a view, and an [`Output`] is `&mut buffer`, a slice or a view.
//! With [`counted`], a count that is on the device says how many of their elements a call takes.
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

mod array;
mod call;
mod elementwise;
mod matmul;
mod reduce;
mod scan;
mod select;
mod sort;
mod tuning;

pub use array::{Array, Input, Output, counted};
pub use elementwise::{gather, histogram, map, zip};
pub use gpu_algorithm_kernels::{Key, Tf32};
pub use matmul::{Factor, matmul, matmul_with};
pub use reduce::{arg_max, arg_min, map_reduce, reduce, reduce_axis, zip_reduce};
pub use scan::{exclusive_scan, inclusive_scan, reduce_by_key};
pub use select::{select, select_flagged, top_k};
pub use sort::{sort, sort_by_key, sort_pairs};
