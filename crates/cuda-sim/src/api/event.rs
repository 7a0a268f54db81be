//! Events: points in a stream's work, to wait for and to time.

use std::sync::{Arc, OnceLock};

use super::prelude::*;
use crate::call_site::CallSite;
use crate::clock::Clock;
use crate::finding::warn_of_timed_load;
use crate::objects::{Event, Record};
use crate::work::Task;

const DISABLE_TIMING: c_uint = 2;
const INTERPROCESS: c_uint = 4;

impl Call {
    /// The work that the event's last record stands for.
    pub fn recorded_work(&mut self, event: Handle) -> Status<Clock> {
        let record = self.events.get(event)?.last.clone();
        self.healthy()?;
        match record {
            Record::Never => Ok(Clock::default()),
            Record::Queued { clock, .. } => self.allowed_during_capture().map(|()| clock),
            Record::Captured { capture, .. } => Err(self.spoil(capture, CUDA_ERROR_CAPTURED_EVENT)),
        }
    }
}

pub fn cuEventCreate(call: &mut Call, event: Out<CUevent>, flags: c_uint) -> Status {
    let context = call.current()?;
    let timed = flags & DISABLE_TIMING == 0;
    valid(flags < 8 && !(timed && flags & INTERPROCESS != 0))?;
    let new = Event { context, timed, last: Record::Never, recorded_at: 0, last_load: None };
    event.set(call.events.add(new).raw())
}

pub fn cuEventDestroy_v2(call: &mut Call, event: Handle) -> Status {
    call.events.remove(event)?;
    call.healthy()
}

pub fn cuEventRecordWithFlags(
    call: &mut Call,
    event: Handle,
    stream: Handle,
    flags: c_uint,
) -> Status {
    check_not_external(flags)?;
    let stream = call.stream(stream)?;
    let &Event { context, timed, .. } = call.events.get(event)?;
    fail_if(context != call.streams.get(stream)?.context, CUDA_ERROR_INVALID_HANDLE)?;
    let record = if let Some(capture) = call.capture_of(stream) {
        Record::Captured { capture, nodes: call.capture_tips(capture, stream)?.clone() }
    } else {
        let time = Arc::new(OnceLock::new());
        let stamp =
            || Task { work: Work::Stamp(time.clone()), site: CallSite::untraced("cuEventRecord") };
        Record::Queued { clock: call.extend(stream, &Clock::default(), timed.then(stamp))?, time }
    };
    let (now, last_load) = (call.calls, call.thread().last_load.clone());
    let event = call.events.get_mut(event)?;
    (event.last, event.recorded_at, event.last_load) = (record, now, last_load);
    Ok(())
}

fn check_not_external(flags: c_uint) -> Status {
    valid(flags <= 1)?;
    refuse_if(flags != 0, "an event that crosses the edge of a graph")
}

pub fn cuStreamWaitEvent(call: &mut Call, stream: Handle, event: Handle, flags: c_uint) -> Status {
    check_not_external(flags)?;
    let stream = call.stream(stream)?;
    match (call.events.get(event)?.last.clone(), call.capture_of(stream)) {
        (Record::Never, _) => Ok(()),
        (Record::Queued { clock, .. }, None) => call.extend(stream, &clock, None).map(drop),
        (Record::Queued { .. }, Some(own)) => {
            Err(call.spoil(own, CUDA_ERROR_STREAM_CAPTURE_ISOLATION))
        }
        (Record::Captured { capture, nodes }, _) => call.join_capture(capture, stream, &nodes),
    }
}

pub fn cuEventElapsedTime(
    call: &mut Call,
    milliseconds: Out<f32>,
    start: Handle,
    end: Handle,
) -> Status {
    call.healthy()?;
    let (first, second) = (call.events.get(start)?, call.events.get(end)?);
    fail_if(first.context != second.context, CUDA_ERROR_INVALID_HANDLE)?;
    let timed_load = second.last_load.clone().filter(|(at, _)| *at > first.recorded_at);
    let mut work = Clock::default();
    let mut time = |event| match call.events.get(event)? {
        Event { timed: true, last: Record::Queued { clock, time }, .. } => {
            work.join(clock);
            Ok(time.clone())
        }
        Event { last: Record::Captured { .. }, .. } => Err(CUDA_ERROR_CAPTURED_EVENT),
        _ => Err(CUDA_ERROR_INVALID_HANDLE),
    };
    let (start, end) = (time(start)?, time(end)?);
    call.poll(&work)?;
    let (Some(&start), Some(&end)) = (start.get(), end.get()) else {
        return Err(CUDA_ERROR_NOT_READY);
    };
    if let Some((_, kernel)) = timed_load.filter(|_| call.all_checks) {
        warn_of_timed_load(kernel.name(), &call.site());
    }
    // Either difference is zero when it would be negative.
    milliseconds.set(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
}
