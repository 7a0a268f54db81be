//! The host's side of a GPU program: devices, memory, streams and launches. Users name this crate.
//!
//! This program adds two arrays, on a GPU or, where there is none, on the simulator:
//!
//! ```
//! # mod kernels_gpu { pub use gallery_kernels::add::vector_add; }
//! # const PTX: &str = include_str!("../../../gallery/kernels/kernels.ptx");
//! use gpu::{Device, launch};
//!
//! let device = Device::open(0)?;
//! device.load(PTX)?; // what `build.rs` made of the kernel crate
//! let stream = device.stream()?;
//!
//! let a = stream.to_device(&[1.0, 2.0, 3.0])?;
//! let b = stream.to_device(&[10.0, 20.0, 30.0])?;
//! let mut c = device.alloc(3)?;
//! // In the kernel crate: `#[kernel] pub fn vector_add(a: &[f32], b: &[f32], c: Out<f32>)`.
//! launch!(stream, kernels_gpu::vector_add(&a, &b, &mut c))?;
//! assert_eq!(stream.to_vec(&c)?, [11.0, 22.0, 33.0]);
//! # Ok::<(), gpu::Error>(())
//! ```
//!
//! Those calls are all that many programs need. A struct of your own can be an element too, once it
//! derives [`Plain`](trait@Plain). Each module below has the calls for one further need.
//!
//! # Invariants
//! - Safe code cannot race with queued work, use freed memory or read unwritten memory, even by
//!   `mem::forget`, a panic or another thread.
//! - A launch's arguments are checked against the kernel's Rust signature, and that against the PTX.
//! - Every failure of the driver is returned, with the caller's line. One in a drop comes at the next wait.
//! - No other crate of a project calls the driver.

// Each layer imports only from those above it in this list.
mod traffic;

pub mod error;

mod properties;

mod driver;

mod module;

pub mod device;

pub mod memory;

pub mod stream;

pub mod kernel;

pub mod interop;

#[doc(hidden)]
pub use gpu_kernel::plain_data;
#[doc(inline)]
pub use gpu_kernel::plain_data::private::Plain;
pub use gpu_macros::PlainInGpu as Plain;
pub use half::{bf16, f16};

pub use device::{Backend, Device};
pub use driver_loader::{prefer_all_checks, prefer_bounds_checks};
pub use error::{Error, ErrorKind, Result};
pub use interop::{CUstream, Loan};
pub use kernel::Shape;
pub use memory::{Buffer, DeviceBuffer, ManagedBuffer, PinnedBuffer, Slice, SliceMut};
pub use memory::{View, ViewMut};
pub use stream::{Event, Graph, Stream};
