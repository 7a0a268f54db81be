//! Events: marks in a stream, to wait for and to time.

use std::time::Duration;

use cust::sys::{self, CUresult, CUstream};

use crate::device::Device;
use crate::driver::{Mark, RawEvent, RawStream, Role, ledger};
use crate::error::{Check, ErrorKind, Fallible, Result};
use crate::stream::Stream;

/// A point in a stream. It can be recorded again and again, and any number of streams, of any
/// device, can wait for it. A wait is for the latest record at the time of the call.
#[derive(Debug)]
pub struct Event {
    device: Device,
    raw: RawEvent,
    mark: Option<Mark>,
}

impl Device {
    /// Makes a new event.
    #[track_caller]
    pub fn event(&self) -> Result<Event> {
        self.run(|| Ok(Event { raw: RawEvent::new(true)?, device: self.clone(), mark: None }))
    }
}

impl Stream {
    /// Puts `event` behind all that is queued here.
    #[track_caller]
    pub fn record(&self, event: &mut Event) -> Result<()> {
        self.device().run(|| {
            self.require_not_capturing("an event")?;
            self.device().require_same(&event.device, "event")?;
            // Taken first, since another thread may add work that the event does not cover.
            let mark = ledger::lock().queues.get(self.id()).mark();
            // SAFETY: both handles are alive.
            unsafe { sys::cuEventRecord(event.raw.0, self.as_raw()) }.check()?;
            event.mark = Some(mark);
            Ok(())
        })
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    #[track_caller]
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.device().run(|| {
            self.require_not_capturing("an event")?;
            let mark = event.mark()?;
            // SAFETY: both handles are alive.
            unsafe { sys::cuStreamWaitEvent(self.as_raw(), event.raw.0, 0) }.check()?;
            ledger::lock().queues.note_wait(self.id(), mark);
            Ok(())
        })
    }
}

impl Event {
    /// Blocks until the stream has reached this event.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.device.wait(|| {
            let mark = self.mark()?;
            // SAFETY: the handle is alive.
            unsafe { sys::cuEventSynchronize(self.raw.0) }.check()?;
            ledger::lock().queues.mark_done(mark);
            Ok(())
        })
    }

    /// Whether the stream has reached this event. It does not block.
    #[track_caller]
    pub fn is_done(&self) -> Result<bool> {
        self.device.run(|| {
            let mark = self.mark()?;
            // SAFETY: the handle is alive.
            match unsafe { sys::cuEventQuery(self.raw.0) } {
                CUresult::CUDA_ERROR_NOT_READY => return Ok(false),
                other => other.check()?,
            }
            ledger::lock().queues.mark_done(mark);
            Ok(true)
        })
    }

    /// Waits for both events, and gives the device's time from `start` to this one, or zero if this
    /// one came first.
    #[track_caller]
    pub fn since(&self, start: &Self) -> Result<Duration> {
        start.synchronize()?;
        self.synchronize()?;
        self.device.run(|| {
            self.device.require_same(&start.device, "event")?;
            let mut ms = 0.0;
            // SAFETY: both handles are alive, and `ms` outlives the call.
            unsafe { sys::cuEventElapsedTime(&mut ms, start.raw.0, self.raw.0) }.check()?;
            Ok(Duration::try_from_secs_f64(f64::from(ms) / 1e3).unwrap_or_default())
        })
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// An untimed event behind all that `stream` has been given.
    pub(crate) fn behind(stream: &Stream) -> Fallible<Self> {
        let mark = ledger::lock().queues.get(stream.id()).mark();
        Self::recorded(stream.device(), stream.as_raw(), mark)
    }

    /// A second event at this one's latest record, on a short-lived stream that `then` adds to.
    /// The stream of the record may have later work by now, and this event a later record soon.
    pub(crate) fn relay<T>(
        &self,
        then: impl FnOnce(CUstream) -> Fallible<T>,
    ) -> Fallible<(Self, T)> {
        let mark = self.mark()?;
        let mut stream = RawStream::create(self.device.context(), Role::Relay)?;
        // SAFETY: both handles are alive.
        unsafe { sys::cuStreamWaitEvent(stream.handle, self.raw.0, 0) }.check()?;
        let relayed = (Self::recorded(&self.device, stream.handle, mark)?, then(stream.handle)?);
        stream.destroy().map(|()| relayed)
    }

    fn recorded(device: &Device, stream: CUstream, mark: Mark) -> Fallible<Self> {
        let event = Self { raw: RawEvent::new(false)?, device: device.clone(), mark: Some(mark) };
        // SAFETY: both handles are alive.
        unsafe { sys::cuEventRecord(event.raw.0, stream) }.check().map(|()| event)
    }

    /// CUDA treats an event that was never recorded as done, which hides a missing record.
    fn mark(&self) -> Fallible<Mark> {
        self.mark.ok_or_else(|| ErrorKind::Invalid("the event was never recorded".to_owned()))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.device.release(|| self.raw.destroy());
    }
}
