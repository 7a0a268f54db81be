//! Streams: queues of work that run in order, and alongside each other.

use std::sync::Arc;

use cust::stream::StreamFlags;
use cust::sys::CUstream;

use super::Device;
use super::error::{Check, Fallible, Result, destroyed, require};
use super::graph::end_capture;
use super::ledger::{QueueId, Touch, Work};

/// A queue of copies and launches. Queuing returns at once, and the work runs later, in order.
///
/// Work that touches the same elements as earlier work on another stream waits for it, on the
/// device. An [`Event`](super::Event) says exactly where; without one, the wait covers all that the
/// other stream has been given. Dropping a stream waits for its work.
#[derive(Debug)]
pub struct Stream(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    device: Device,
    id: QueueId,
}

impl Device {
    /// Makes a new stream.
    #[track_caller]
    pub fn stream(&self) -> Result<Stream> {
        self.run(|| {
            // Such a stream waits for CUDA's default stream, which this module never uses.
            let stream = cust::stream::Stream::new(StreamFlags::DEFAULT, None).check()?;
            let id = self.ledger().add_queue(stream);
            Ok(Stream(Arc::new(Shared { device: self.clone(), id })))
        })
    }
}

impl Stream {
    /// The device that runs this stream.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Blocks until all work queued here is done. A kernel's fault is reported by such a wait.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.device().wait(|| {
            self.require_not_capturing("a wait")?;
            self.device().finish(self.id())
        })
    }

    /// The driver's handle, for calls through `cust::sys`. Work that is queued that way is not
    /// tracked, so wait for it before its buffers are dropped.
    pub fn as_raw(&self) -> CUstream {
        self.device().ledger().queue(self.id()).stream.as_inner()
    }

    #[inline]
    pub(super) fn id(&self) -> QueueId {
        self.0.id
    }

    pub(super) fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    /// Queues the operation that `call` makes, which touches only the given memory.
    pub(super) fn submit<'a>(
        &self,
        work: Work<'_>,
        touches: impl IntoIterator<Item = Touch<'a>, IntoIter: Clone>,
        call: impl FnOnce(CUstream) -> Fallible,
    ) -> Fallible {
        let touches = touches.into_iter();
        self.require_own(touches.clone())?;
        self.device().ledger().submit(self.id(), work, touches, call)
    }

    #[inline]
    pub(super) fn require_own<'a>(&self, mut touches: impl Iterator<Item = Touch<'a>>) -> Fallible {
        touches.try_for_each(|(memory, _)| self.device().require_same(&memory.device, "buffer"))
    }

    pub(super) fn require_not_capturing(&self, what: &str) -> Fallible {
        require!(
            self.device().ledger().queue(self.id()).recording.is_none(),
            "{what} cannot be captured: a graph holds launches, fills and copies between buffers"
        );
        Ok(())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let device = &self.device;
        device.release(|| {
            let capturing = device.ledger().queue(self.id).recording.is_some();
            let finished = if capturing { Ok(()) } else { device.finish(self.id) };
            let Some(queue) = device.ledger().remove_queue(self.id) else { return finished };
            if capturing {
                // The error or panic that cut the capture short is the one to report.
                let _ = end_capture(queue.stream.as_inner(), |_| Ok(()));
            }
            let event = queue.handover.map_or(Ok(()), |mut event| event.destroy());
            // Another thread may still be waiting on the stream, and then destroys it.
            let stream = Arc::into_inner(queue.stream)
                .map_or(Ok(()), |stream| destroyed(cust::stream::Stream::drop(stream)));
            finished.and(event).and(stream)
        });
    }
}
