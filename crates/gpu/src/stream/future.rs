//! Waits that async code can await, on any executor.

use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::device::Device;
use crate::driver::{Signal, lock};
use crate::error::{Error, ErrorKind, Fallible, Result};
use crate::stream::{Event, Stream};

/// A future that is ready once some queued work is done, with the result that a blocking wait
/// would give. It borrows nothing. Dropping it does not block, and the work still runs.
#[derive(Debug)]
#[must_use = "nothing waits unless this is awaited"]
pub struct Done {
    device: Device,
    /// An event at the point, and a signal behind it. `None` once the result has been given.
    state: Option<Result<(Event, Arc<Signal>)>>,
    location: &'static Location<'static>,
}

impl Stream {
    /// As [`synchronize`](Self::synchronize), to be awaited. It covers what is queued now.
    #[track_caller]
    pub fn done(&self) -> Done {
        Done::start(self.device(), || self.signal())
    }

    pub(crate) fn signal(&self) -> Fallible<(Event, Arc<Signal>)> {
        self.require_not_capturing("a wait")?;
        Ok((Event::behind(self)?, Signal::behind(self.as_raw())?))
    }
}

impl Event {
    /// As [`synchronize`](Self::synchronize), to be awaited. It covers the latest record.
    #[track_caller]
    pub fn done(&self) -> Done {
        Done::start(self.device(), || self.relay(Signal::behind))
    }
}

impl Done {
    #[track_caller]
    pub(crate) fn start(
        device: &Device,
        calls: impl FnOnce() -> Fallible<(Event, Arc<Signal>)>,
    ) -> Self {
        Self {
            device: device.clone(),
            state: Some(device.run(calls)),
            location: Location::caller(),
        }
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error.at(self.location)
    }
}

impl Future for Done {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(Ok((_, signal))) = &self.state {
            let _old = lock(&signal.waker).replace(context.waker().clone());
            if !signal.has_fired() {
                return Poll::Pending;
            }
        }
        let state = self.state.take().expect("a future is not polled once it is ready");
        // The event has passed, so this returns at once, with any fault.
        let result = state.and_then(|(event, _)| event.synchronize());
        Poll::Ready(result.map_err(|error| self.locate(error)))
    }
}

impl Drop for Done {
    fn drop(&mut self) {
        match self.state.take() {
            Some(Ok((_, signal))) => {
                let waker = lock(&signal.waker).take();
                drop(waker);
            }
            // A fault is reported once, so it must not go with the future.
            Some(Err(error)) if matches!(error.kind(), ErrorKind::Fault { .. }) => {
                lock(&self.device.context().failures).unreported = Some(error);
            }
            _ => {}
        }
    }
}
