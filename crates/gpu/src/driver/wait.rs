//! Waits of the host for streams, and of one stream for another. Even when the host's wait fails the
//! work is over, so that its memory may be freed.

use cust::sys;

use crate::driver::context::{Context, lock};
use crate::driver::ledger;
use crate::driver::ledger::Latest;
use crate::driver::queue::{QueueId, RawEvent, RawStream, Role};
use crate::error::{Check, ErrorKind, Fallible};

impl Context {
    /// Makes driver calls in `other`, and comes back to this context. A fault is blamed on `other`.
    pub fn visit<T>(&self, other: &Self, calls: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
        if std::ptr::eq(self, other) {
            return calls();
        }
        // The calls are made even if binding fails, since memory is freed once a wait returns.
        let (bound, result) = (other.bind(), calls());
        let back = self.bind();
        bound.and(result).map_err(|kind| other.classify(kind)).and_then(|it| back.map(|()| it))
    }

    /// Names the kernels behind the first fault. Later ones are its echo.
    pub fn classify(&self, kind: ErrorKind) -> ErrorKind {
        match kind {
            ErrorKind::Driver(call) if call.is_fault() => {
                let mut kernels = ledger::lock().queues.running_in(self);
                let mut failures = lock(&self.failures);
                if std::mem::replace(&mut failures.faulted, true) {
                    return ErrorKind::Lost;
                }
                kernels.append(&mut failures.abandoned);
                kernels.sort_unstable();
                kernels.dedup();
                ErrorKind::Fault { kernels, call }
            }
            other => other,
        }
    }

    /// Waits for one stream.
    pub fn finish(&self, queue: QueueId) -> Fallible {
        let latest = ledger::lock().queues.latest(queue);
        latest.map_or(Ok(()), |latest| self.reach(latest))
    }

    pub fn reach(&self, (stream, mark): Latest) -> Fallible {
        self.visit(&stream.context, || {
            // If the second wait fails as well, the context is dead and runs nothing.
            stream.synchronize().inspect_err(|_| _ = stream.context.finish_all())
        })?;
        ledger::lock().queues.mark_done(mark);
        Ok(())
    }

    /// Waits for every stream of the physical device.
    pub fn finish_all(&self) -> Fallible {
        let mut ledger = ledger::lock();
        let queues = ledger.queues.on(self.ordinal).filter(|it| it.stream.role != Role::Capture);
        let latest: Vec<Latest> = queues.map(|it| (it.stream.clone(), it.mark())).collect();
        if ledger.queues.is_capturing_on(self.ordinal) {
            // A wait for the whole context would fail, and spoil the capture too. The default
            // stream stands for those that other code made.
            drop(ledger);
            let each = latest.iter().map(|(stream, _)| stream.synchronize());
            each.fold(finish_default_stream(), Fallible::and)?;
        } else {
            ledger.context_waits.push(self.ordinal);
            drop(ledger);
            let result = cust::context::CurrentContext::synchronize().check();
            let mut ledger = ledger::lock();
            remove_one(&mut ledger.context_waits, &self.ordinal);
            ledger::wake_sleepers(ledger);
            result?;
        }
        let mut ledger = ledger::lock();
        latest.iter().for_each(|&(_, mark)| ledger.queues.mark_done(mark));
        drop(ledger);
        Ok(())
    }
}

impl RawStream {
    /// Makes later work here wait for all that `other` has been given, on whichever device.
    pub fn follow(&self, other: &Self) -> Fallible {
        let event = self.context.visit(&other.context, || {
            let event = match &mut *lock(&other.handover) {
                Some(event) => event.0,
                empty => empty.insert(RawEvent::new(false)?).0,
            };
            // SAFETY: `other` owns both handles.
            unsafe { sys::cuEventRecord(event, other.handle) }.check().map(|()| event)
        })?;
        // SAFETY: both handles are alive. A record by another thread can only be of a later point.
        unsafe { sys::cuStreamWaitEvent(self.handle, event, 0) }.check()
    }
}

pub(crate) fn finish_default_stream() -> Fallible {
    // SAFETY: the null handle names the current context's default stream.
    unsafe { sys::cuStreamSynchronize(std::ptr::null_mut()) }.check()
}

/// Takes one `item` out of a list whose order means nothing.
#[inline]
pub(crate) fn remove_one<T: PartialEq>(list: &mut Vec<T>, item: &T) {
    if let Some(index) = list.iter().position(|it| it == item) {
        list.swap_remove(index);
    }
}
