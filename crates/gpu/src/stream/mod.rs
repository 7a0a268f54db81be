//! Streams, events, graphs and async waits.
//!
//! Work is queued on a [`Stream`], and runs later, in order. Buffers know which work still uses them,
//! so a stream waits for conflicting work on another, the host waits before it looks, and memory is
//! freed only after its last use.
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
//! An [`Event`] marks a point in a stream. A [`Graph`] is work that is captured once, and then queued
//! by one call. `docs/streams.md` has a program for each.

mod alloc;
mod copy;
mod download;
mod event;
mod fill;
mod future;
mod graph;
mod peer;
mod submit;
mod unwritten;
mod view;

#[cfg(feature = "ndarray")]
pub(crate) use copy::room_for;
pub use download::Download;
pub use event::Event;
pub use future::Done;
pub use graph::Graph;
pub(crate) use submit::Work;

use std::fmt;
use std::sync::{Arc, Mutex};

use cust::sys::CUstream;

use crate::device::{Device, StreamHandle};
use crate::driver::{QueueId, RawStream, Role};
use crate::error::{Fallible, Result, require};
use crate::memory::Recording;

/// A queue of copies and launches. Queuing returns at once, and the work runs later, in order.
///
/// Work that touches the same elements as earlier work on another stream waits for it, on the
/// device. An [`Event`] says exactly where; without one, the wait covers all that the
/// other stream has been given. Dropping a stream waits for its work.
pub struct Stream {
    handle: Arc<StreamHandle>,
    /// What a stream for capture has been given.
    recording: Option<Arc<Mutex<Recording>>>,
}

impl Device {
    /// Makes a new stream.
    #[track_caller]
    pub fn stream(&self) -> Result<Stream> {
        self.run(|| Stream::create(self))
    }
}

impl Stream {
    pub(crate) fn create(device: &Device) -> Fallible<Self> {
        Ok(Self::new(device, RawStream::create(device.context(), Role::Work)?))
    }

    pub(crate) fn new(device: &Device, raw: RawStream) -> Self {
        Self { handle: StreamHandle::new(device, raw), recording: None }
    }

    /// The device that runs this stream.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.handle.device
    }

    /// Blocks until all work queued here is done. A kernel's fault is reported by such a wait.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.device().wait(|| {
            self.require_not_capturing("a wait")?;
            self.device().context().finish(self.id())
        })
    }

    /// The driver's handle. Work that is queued through it is not tracked, so use
    /// [`lend`](Self::lend) for work on buffers.
    #[inline]
    pub fn as_raw(&self) -> CUstream {
        self.raw().handle
    }

    #[inline]
    pub(crate) fn raw(&self) -> &Arc<RawStream> {
        self.handle.raw()
    }

    #[inline]
    pub(crate) fn id(&self) -> QueueId {
        self.handle.id
    }

    #[inline]
    pub(crate) fn recording(&self) -> Option<&Mutex<Recording>> {
        self.recording.as_deref()
    }

    pub(crate) fn require_not_capturing(&self, what: &str) -> Fallible {
        require!(
            self.recording().is_none(),
            "{what} cannot be captured: a graph holds launches, fills and copies between buffers"
        );
        Ok(())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream {} of {:?}", self.id().0, self.device())
    }
}
