//! A stream's life, which lasts until its `Stream` and its pooled buffers have all been dropped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::device::Device;
use crate::driver::{QueueId, RawStream, Role, end_capture, ledger, lock};

/// Owns a driver stream, and its place in the ledger.
pub(crate) struct StreamHandle {
    /// `None` once dropped.
    raw: Option<Arc<RawStream>>,
    pub device: Device,
    pub id: QueueId,
    capture_is_open: AtomicBool,
}

impl StreamHandle {
    pub fn new(device: &Device, raw: RawStream) -> Arc<Self> {
        let raw = Arc::new(raw);
        let id = ledger::lock().queues.add(Arc::clone(&raw));
        Arc::new(Self { raw: Some(raw), device: device.clone(), id, capture_is_open: false.into() })
    }

    #[inline]
    pub fn raw(&self) -> &Arc<RawStream> {
        self.raw.as_ref().expect("only a drop takes it")
    }

    /// While this is set, a drop ends the capture.
    pub fn set_capture_is_open(&self, open: bool) {
        self.capture_is_open.store(open, Ordering::Relaxed);
    }
}

impl Drop for StreamHandle {
    fn drop(&mut self) {
        let (context, Some(raw)) = (self.device.context(), self.raw.take()) else { return };
        self.device.release(|| {
            if self.capture_is_open.load(Ordering::Relaxed) {
                // The error or panic that cut the capture short is the one to report.
                let _ = end_capture(raw.handle, |_| Ok(()));
            }
            let finished = if raw.role == Role::Capture { Ok(()) } else { context.finish(self.id) };
            let queue = ledger::lock().queues.remove(self.id);
            let unfinished = queue.into_iter().flat_map(|queue| queue.running);
            lock(&context.failures).abandoned.extend(unfinished.map(|(name, _)| name));
            // Another thread may still be waiting on the stream, and then destroys it.
            finished.and(Arc::into_inner(raw).map_or(Ok(()), |mut raw| raw.destroy()))
        });
    }
}
