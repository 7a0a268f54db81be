//! Devices, memory, streams and launches: the only part of `host` that calls cust.
//!
//! # A first program
//!
//! ```
//! use host::gpu::{Shape, launch};
//!
//! let device = host::open()?; // the GPU, or the simulator, with this project's kernels loaded
//! let stream = device.stream()?;
//! let a = stream.to_device(&[1.0, 2.0, 3.0])?;
//! let b = stream.to_device(&[10.0, 20.0, 30.0])?;
//! let mut c = device.alloc::<f32>(3)?;
//!
//! // SAFETY: the three buffers have the same length.
//! unsafe { launch!(stream, Shape::covering(3), kernels_gpu::vector_add(&a, &b, &mut c))? };
//! assert_eq!(stream.to_vec(&c)?, [11.0, 22.0, 33.0]);
//! # Ok::<(), host::gpu::Error>(())
//! ```
//!
//! # Queued work is safe
//!
//! Buffers know which work still uses them. A stream waits for conflicting work on another, the
//! host waits before it looks, and memory is freed only after its last use.
//!
//! ```
//! let device = host::open()?;
//! let (first, second) = (device.stream()?, device.stream()?);
//! let mut result = device.alloc_pinned::<u32>(4)?;
//!
//! let mut scratch = first.alloc_pooled::<u32>(4)?;
//! first.fill(&mut scratch, 7)?;
//! second.copy(&scratch, &mut result)?; // runs after the fill
//! drop(scratch); // freed after the copy
//! assert_eq!(*result.read()?, [7; 4]); // waits for the copy
//! # Ok::<(), host::gpu::Error>(())
//! ```
//!
//! # Graphs
//!
//! ```
//! let device = host::open()?;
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
//! # Ok::<(), host::gpu::Error>(())
//! ```

mod allocation;
mod arg;
mod buffer;
mod copy;
mod device;
mod error;
mod event;
mod graph;
mod jit;
mod launch;
mod ledger;
mod module;
mod properties;
mod shape;
mod slice;
mod statics;
mod stream;
mod traffic;
mod usage;
mod view;

pub use arg::Arg;
pub use buffer::{Buffer, DeviceBuffer, Managed, ManagedBuffer, OnDevice, Pinned, PinnedBuffer};
pub use cust::memory::DeviceCopy;
pub use device::Device;
pub use driver_loader::{Backend, Choice};
pub use error::{Error, ErrorKind, FailedCall, Result};
pub use event::Event;
pub use graph::Graph;
pub use properties::Properties;
pub use shape::{Dim, Shape};
pub use slice::{Slice, SliceMut};
pub use stream::Stream;
pub use traffic::{Bytes, Traffic};
pub use view::{HostVisible, View, ViewMut};
#[doc(hidden)]
pub use {arg::Bound, launch::Site};

#[doc(inline)]
pub use crate::launch;
