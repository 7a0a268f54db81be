//! A stream as the driver and the ledger see it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cust::event::EventFlags;
use cust::sys::{self, CUevent, CUgraph, CUstream, CUstream_flags};

use crate::driver::context::{Context, lock};
use crate::error::{Check, Fallible};

/// Names a stream. It is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct QueueId(pub u64);

/// The first `count` operations of a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mark {
    pub queue: QueueId,
    pub count: u64,
}

/// What a stream is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Ordinary work. It is ordered with CUDA's default stream, on which cust copies.
    Work,
    /// Capturing a graph. It is not so ordered, or any use of that stream would spoil the capture.
    Capture,
    /// One operation that the ledger does not know of, such as a wait with a callback behind it.
    Relay,
    /// Work on a stream that another library made, and destroys.
    Adopted,
}

/// A driver stream. A thread that waits on it shares it, so that it needs no lock meanwhile.
pub(crate) struct RawStream {
    pub handle: CUstream,
    pub context: Arc<Context>,
    pub role: Role,
    /// Recorded when another stream must wait for this one and the program gave no event.
    pub handover: Mutex<Option<RawEvent>>,
    destroyed: bool,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for RawStream {}
// SAFETY: as above, and the driver locks what it must.
unsafe impl Sync for RawStream {}

impl RawStream {
    pub fn create(context: &Arc<Context>, role: Role) -> Fallible<Self> {
        let flags = match role {
            Role::Work => CUstream_flags::CU_STREAM_DEFAULT,
            _ => CUstream_flags::CU_STREAM_NON_BLOCKING,
        };
        let mut handle = std::ptr::null_mut();
        // SAFETY: `handle` outlives the call.
        unsafe { sys::cuStreamCreate(&mut handle, flags as u32) }.check()?;
        Ok(Self::wrap(handle, context, role))
    }

    pub fn wrap(handle: CUstream, context: &Arc<Context>, role: Role) -> Self {
        let context = Arc::clone(context);
        Self { handle, context, role, handover: Mutex::default(), destroyed: false }
    }

    pub fn synchronize(&self) -> Fallible {
        // SAFETY: the handle is alive.
        unsafe { sys::cuStreamSynchronize(self.handle) }.check()
    }

    /// The driver lets queued work finish.
    pub fn destroy(&mut self) -> Fallible {
        let event = lock(&self.handover).take().map_or(Ok(()), |mut event| event.destroy());
        if std::mem::replace(&mut self.destroyed, true) || self.role == Role::Adopted {
            return event;
        }
        // SAFETY: the handle is given up here.
        event.and(unsafe { sys::cuStreamDestroy_v2(self.handle) }.check())
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        // Left to do only if another thread was waiting on the stream when its owner let go.
        let _ = self.destroy();
    }
}

/// Ends a capture, lends its graph to `using`, and destroys it.
pub(crate) fn end_capture(stream: CUstream, using: impl FnOnce(CUgraph) -> Fallible) -> Fallible {
    let mut captured = std::ptr::null_mut();
    // SAFETY: the callers own the stream, and `captured` outlives the call.
    unsafe { sys::cuStreamEndCapture(stream, &mut captured) }.check()?;
    let used = using(captured);
    // SAFETY: nothing else has this handle, and an executable graph does not need it.
    used.and(unsafe { sys::cuGraphDestroy(captured) }.check())
}

/// A driver event. cust's own is consumed by the first stream that waits for it.
#[derive(Debug)]
pub(crate) struct RawEvent(pub CUevent);

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for RawEvent {}
// SAFETY: as above, and the driver locks what it must.
unsafe impl Sync for RawEvent {}

impl RawEvent {
    pub fn new(timed: bool) -> Fallible<Self> {
        let flags = if timed { EventFlags::DEFAULT } else { EventFlags::DISABLE_TIMING };
        let mut event = std::ptr::null_mut();
        // SAFETY: `event` outlives the call.
        unsafe { sys::cuEventCreate(&mut event, flags.bits()) }.check()?;
        Ok(Self(event))
    }

    pub fn destroy(&mut self) -> Fallible {
        let event = std::mem::take(&mut self.0);
        // SAFETY: the handle is given up here, and the driver keeps a pending event until it is done.
        unsafe { sys::cuEventDestroy_v2(event) }.check()
    }
}

/// The ledger's entry for a stream.
pub(crate) struct Queue {
    pub id: QueueId,
    pub stream: Arc<RawStream>,
    submitted: u64,
    pub done: u64,
    /// How far this stream already waits for others.
    pub follows: BTreeMap<QueueId, u64>,
    /// Kernels not known to have finished, each with its latest number. One of them is to blame
    /// for a fault.
    pub running: Vec<(&'static str, u64)>,
}

impl Queue {
    pub fn new(id: QueueId, stream: Arc<RawStream>) -> Self {
        let (follows, running) = Default::default();
        Self { id, stream, submitted: 0, done: 0, follows, running }
    }

    /// The mark of all that it has been given.
    pub fn mark(&self) -> Mark {
        Mark { queue: self.id, count: self.submitted }
    }

    /// Numbers an operation that the driver has taken.
    #[inline]
    pub fn advance(&mut self, kernels: &[&'static str]) -> Mark {
        self.submitted += 1;
        for &kernel in kernels {
            match self.running.iter_mut().find(|(name, _)| std::ptr::eq(*name, kernel)) {
                Some((_, count)) => *count = self.submitted,
                None => self.running.push((kernel, self.submitted)),
            }
        }
        self.mark()
    }
}
