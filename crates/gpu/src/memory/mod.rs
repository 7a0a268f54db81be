//! Buffers of each kind of memory, and slices and views of them.
//!
//! Most programs need only [`to_device`](crate::Stream::to_device) for inputs,
//! [`alloc`](crate::Device::alloc) for outputs, and [`to_vec`](crate::Stream::to_vec) for results. The
//! other calls each save time in one situation.
//!
//! | To | Call |
//! |---|---|
//! | Reuse a buffer that you have | [`upload`](crate::Stream::upload), [`download`](crate::Stream::download) or [`fill`](crate::Stream::fill) |
//! | Allocate and drop in a loop, with no wait | [`alloc_pooled`](crate::Stream::alloc_pooled), or [`alloc_scratch`](crate::Stream::alloc_scratch) in code that a graph may capture |
//! | Copy while the host or a kernel works | [`alloc_pinned`](crate::Device::alloc_pinned) or [`to_pinned`](crate::Device::to_pinned), and then [`copy`](crate::Stream::copy) |
//! | Use one address on the host and the device | [`alloc_managed`](crate::Device::alloc_managed) |
//!
//! New memory of every kind reads as zeros.

mod alloc;
mod allocation;
mod buffer;
mod byte_set;
mod guard;
pub(crate) mod loan;
mod recording;
mod slice;
mod view;

pub(crate) use allocation::{Allocation, Kind, Touch, allocate};
pub use buffer::{Buffer, DeviceBuffer, Managed, ManagedBuffer, OnDevice, Pinned, PinnedBuffer};
pub use guard::{HostVisible, ReadGuard, WriteGuard};
pub(crate) use loan::Loan;
pub(crate) use recording::{Capturing, Recording};
pub(crate) use slice::Span;
pub use slice::{Slice, SliceMut};
pub use view::{ReadOnly, View, ViewMut, Writable};
