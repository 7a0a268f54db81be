//! Devices, memory, streams and launches: the only code that calls cust.
//!
//! # A first program
//!
//! A project's kernels are Rust, and its `build.rs` compiles them to PTX. This one is written out,
//! so that the example stands alone. It runs on a GPU, or on the simulator where there is none.
//!
//! ```
//! use gpu::{Device, Shape, launch};
//!
//! unsafe fn add(_total: &std::sync::atomic::AtomicU32, _step: u32) {}
//! const PTX: &str = "
//!     .version 6.3
//!     .target sm_75
//!     .address_size 64
//!     .visible .entry add(.param .u64 total, .param .u32 step) {
//!         .reg .b64 %total;
//!         .reg .b32 %step;
//!         ld.param.u64 %total, [total];
//!         ld.param.u32 %step, [step];
//!         red.add.u32 [%total], %step;
//!         ret;
//!     }";
//!
//! let device = Device::open(0)?;
//! device.load(PTX)?;
//! let stream = device.stream()?;
//! let mut total = stream.to_device(&[0_u32])?;
//!
//! // SAFETY: the kernel touches only `total`.
//! unsafe { launch!(stream, Shape::new(4, 25), add(&mut total, 3))? };
//! assert_eq!(stream.to_vec(&total)?, [300]);
//! # Ok::<(), gpu::Error>(())
//! ```
//!
//! # Queued work is safe
//!
//! Buffers know which work still uses them. A stream waits for conflicting work on another, the
//! host waits before it looks, and memory is freed only after its last use.
//!
//! ```
//! let device = gpu::Device::open(0)?;
//! let (first, second) = (device.stream()?, device.stream()?);
//! let mut result = device.alloc_pinned::<u32>(4)?;
//!
//! let mut scratch = first.alloc_pooled::<u32>(4)?;
//! first.fill(&mut scratch, 7)?;
//! second.copy(&scratch, &mut result)?; // runs after the fill
//! drop(scratch); // freed after the copy
//! assert_eq!(*result.read()?, [7; 4]); // waits for the copy
//! # Ok::<(), gpu::Error>(())
//! ```
//!
//! # Graphs
//!
//! ```
//! let device = gpu::Device::open(0)?;
//! let mut input = device.to_pinned(&[0_u32])?;
//! let mut resident = device.alloc::<u32>(1)?;
//! let graph = device.capture(|stream| stream.copy(&input, &mut resident))?;
//!
//! let stream = device.stream()?;
//! for value in 1..=3 {
//!     input.write()?[0] = value;
//!     stream.replay(&graph)?;
//!     assert_eq!(stream.to_vec(&resident)?, [value]);
//! }
//! # Ok::<(), gpu::Error>(())
//! ```

mod allocation;
mod arg;
mod atomic;
mod bare;
mod buffer;
mod context;
mod copy;
mod device;
mod download;
mod error;
mod event;
mod fill;
mod foreign;
mod function;
mod future;
#[cfg(feature = "glam")]
mod glam;
mod graph;
mod jit;
mod launch;
mod ledger;
mod module;
#[cfg(feature = "ndarray")]
mod ndarray;
mod occupancy;
mod peer;
mod pool;
mod properties;
mod queue;
mod recording;
mod safe;
mod shape;
mod signature;
mod slice;
mod spread;
mod stack;
mod statics;
mod stream;
mod submit;
mod traffic;
mod unwritten;
mod usage;
mod view;
mod wait;

pub use arg::{Arg, Untyped};
pub use atomic::Atomic;
pub use buffer::{Buffer, DeviceBuffer, Managed, ManagedBuffer, OnDevice, Pinned, PinnedBuffer};
pub use cust::memory::DeviceCopy;
pub use cust::memory::bytemuck::{Pod, Zeroable};
pub use cust::sys::CUstream;
pub use device::Device;
pub use download::Download;
pub use driver_loader::{Backend, Choice, prefer_all_checks, prefer_bounds_checks};
pub use error::{Error, ErrorKind, FailedCall, Result};
pub use event::Event;
pub use foreign::{Foreign, Loan};
pub use future::Done;
pub use graph::Graph;
pub use half::{bf16, f16};
pub use occupancy::{Kernel, Occupancy};
#[doc(hidden)]
pub use plain_data;
#[doc(inline)]
pub use gpu_kernel::Plain;
pub use properties::Properties;
pub use shape::{Dim, Shape};
pub use slice::{Slice, SliceMut};
pub use stream::Stream;
pub use traffic::{Bytes, Traffic};
pub use view::{HostVisible, View, ViewMut};
#[doc(hidden)]
pub use {
    arg::{Bound, Param, Special},
    launch::Site,
    statics::{Static, Stored},
};

// Early projects write `gpu::gpu::Device`. A module of that name would make `use gpu::*` ambiguous.
#[doc(hidden)]
pub extern crate self as gpu;
