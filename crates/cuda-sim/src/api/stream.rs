//! Streams, and the order that the legacy default stream imposes on the blocking ones.

use super::context::PRIORITIES;
use super::prelude::*;
use crate::call::{PER_THREAD_STREAM, thread_number};
use crate::clock::Clock;
use crate::schedule::StreamName;
use crate::work::{HostFunction, Task};

const NON_BLOCKING: c_uint = 1;
const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;

#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub context: Handle,
    pub lane: usize,
    pub name: StreamName,
    /// The thread whose default stream this is.
    thread: Option<u64>,
    flags: c_uint,
    priority: c_int,
}

impl Stream {
    pub fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }

    /// Whether the program created it, and so must destroy it.
    pub fn is_created(&self) -> bool {
        self.name != StreamName::Legacy && self.thread.is_none()
    }
}

impl Call {
    pub(crate) fn create_legacy_stream(&mut self, context: Handle) -> Handle {
        let (lane, name) = (self.schedule.open_lane(), StreamName::Legacy);
        self.streams.add(Stream { context, lane, name, thread: None, flags: 0, priority: 0 })
    }

    fn create_stream(
        &mut self,
        flags: c_uint,
        priority: c_int,
        thread: Option<u64>,
    ) -> Status<Handle> {
        let context = self.current()?;
        self.streams_created += 1;
        let (lane, name) = (self.schedule.open_lane(), StreamName::Numbered(self.streams_created));
        Ok(self.streams.add(Stream { context, lane, name, thread, flags, priority }))
    }

    pub(crate) fn remove_stream(&mut self, handle: Handle) -> Status {
        let lane = self.streams.remove(handle)?.lane;
        self.schedule.close_lane(lane);
        Ok(())
    }

    /// The stream that a program's handle means: its own, or a default one of the current context.
    pub(crate) fn stream(&mut self, handle: Handle) -> Status<Handle> {
        let default = if PER_THREAD_STREAM.get() { PER_THREAD } else { LEGACY };
        match if handle == Handle::NULL { default } else { handle.number() } {
            LEGACY => Ok(self.context()?.legacy_stream),
            PER_THREAD => {
                let (context, thread) = (self.current()?, Some(thread_number()));
                match self.streams.handles(|it| it.context == context && it.thread == thread)[..] {
                    [own] => Ok(own),
                    _ => self.create_stream(0, 0, thread),
                }
            }
            _ => self.streams.get(handle).and(self.healthy()).map(|()| handle),
        }
    }

    pub(crate) fn stream_state(&mut self, handle: Handle) -> Status<Stream> {
        let handle = self.stream(handle)?;
        self.streams.get(handle).copied()
    }

    /// All that the stream's next operation comes after.
    pub(crate) fn frontier(&mut self, handle: Handle) -> Status<Clock> {
        let stream = *self.streams.get(handle)?;
        let context = self.contexts.get(stream.context)?;
        let mut clock = Clock::default();
        if stream.name == StreamName::Legacy {
            clock.join(&context.blocking_work);
            self.spoil_captures(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, |capture| {
                capture.context == stream.context && capture.has_blocking_stream
            })?;
        } else if stream.is_blocking() {
            let legacy = self.streams.get(context.legacy_stream)?.lane;
            clock.join(self.schedule.frontier(legacy));
        }
        clock.join(self.schedule.frontier(stream.lane));
        Ok(clock)
    }

    /// Makes the stream's later work come after `clock`, then queues `task` if there is one.
    /// Returns the stream's new frontier.
    pub(crate) fn extend(
        &mut self,
        handle: Handle,
        clock: &Clock,
        task: Option<Task>,
    ) -> Status<Clock> {
        let stream = *self.streams.get(handle)?;
        let mut after = self.frontier(handle)?;
        after.join(clock);
        *self.schedule.frontier(stream.lane) = after;
        if let Some(task) = task {
            self.queue(stream.lane, stream.name, task);
        }
        let frontier = self.schedule.frontier(stream.lane).clone();
        let context = self.contexts.get_mut(stream.context)?;
        context.all_work.join(&frontier);
        if stream.is_blocking() {
            context.blocking_work.join(&frontier);
        }
        self.after_issue(stream.lane);
        Ok(frontier)
    }

    pub(crate) fn queue(&mut self, lane: usize, name: StreamName, task: Task) {
        let is_host_function = matches!(task.work, Work::Host(_));
        self.schedule.push(lane, name, task);
        if is_host_function {
            self.watch_host_function(lane);
        }
    }

    /// Queues work, or adds it to the graph if the stream is capturing. Returns what to wait for
    /// to see it done, which is nothing for captured work.
    pub(crate) fn submit(&mut self, stream: Handle, work: Work) -> Status<Clock> {
        let stream = self.stream(stream)?;
        let task = Task { work, site: self.site() };
        match self.capture_of(stream) {
            Some(capture) => self.capture_task(capture, stream, task).map(|()| Clock::default()),
            None => self.extend(stream, &Clock::default(), Some(task)),
        }
    }

    /// What a wait for the stream, or a query of it, is about.
    fn pending(&mut self, stream: Handle) -> Status<Clock> {
        let stream = self.stream(stream)?;
        self.not_capturing(stream)?;
        self.allowed_during_capture()?;
        self.frontier(stream)
    }
}

pub(crate) fn cuStreamCreate(call: &mut Call, stream: Out<CUstream>, flags: c_uint) -> Status {
    cuStreamCreateWithPriority(call, stream, flags, 0)
}

pub(crate) fn cuStreamCreateWithPriority(
    call: &mut Call,
    stream: Out<CUstream>,
    flags: c_uint,
    priority: c_int,
) -> Status {
    valid(flags <= NON_BLOCKING)?;
    let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
    stream.set(call.create_stream(flags, priority, None)?.raw())
}

/// The stream's queued work still runs.
pub(crate) fn cuStreamDestroy_v2(call: &mut Call, stream: Handle) -> Status {
    call.remove_stream(stream)?;
    call.captures.retain(|_, capture| capture.origin != stream);
    call.after_closing();
    call.healthy()
}

pub(crate) fn cuStreamSynchronize(call: &mut Call, stream: Handle) -> Status {
    let work = call.pending(stream)?;
    call.synchronize(&work)
}

pub(crate) fn cuStreamQuery(call: &mut Call, stream: Handle) -> Status {
    let work = call.pending(stream)?;
    call.poll(&work)
}

pub(crate) fn cuStreamGetFlags(call: &mut Call, stream: Handle, flags: Out<c_uint>) -> Status {
    flags.set(call.stream_state(stream)?.flags)
}

pub(crate) fn cuStreamGetPriority(call: &mut Call, stream: Handle, priority: Out<c_int>) -> Status {
    priority.set(call.stream_state(stream)?.priority)
}

pub(crate) fn cuStreamGetCtx(call: &mut Call, stream: Handle, context: Out<CUcontext>) -> Status {
    context.set(call.stream_state(stream)?.context.raw())
}

pub(crate) fn cuStreamGetCtx_v2(
    call: &mut Call,
    stream: Handle,
    context: Option<Out<CUcontext>>,
    green: Option<Out<*mut c_void>>,
) -> Status {
    Out::offer(context, call.stream_state(stream)?.context.raw())?;
    Out::offer(green, Handle::NULL.raw())
}

pub(crate) fn cuStreamGetId(call: &mut Call, stream: Handle, id: Out<c_ulonglong>) -> Status {
    id.set(call.stream(stream)?.number())
}

pub(crate) fn cuStreamGetDevice(call: &mut Call, stream: Handle, device: Out<CUdevice>) -> Status {
    let context = call.stream_state(stream)?.context;
    device.set(call.contexts.get(context)?.device as CUdevice)
}

pub(crate) unsafe fn cuLaunchHostFunc(
    call: &mut Call,
    stream: Handle,
    function: CUhostFn,
    data: *mut c_void,
) -> Status {
    // SAFETY: the caller's function takes `data`, on any thread.
    let function = unsafe { HostFunction::plain(function, data) }?;
    call.submit(stream, Work::Host(function)).map(drop)
}

pub(crate) unsafe fn cuStreamAddCallback(
    call: &mut Call,
    stream: Handle,
    function: CUstreamCallback,
    data: *mut c_void,
    flags: c_uint,
) -> Status {
    valid(flags == 0)?;
    // SAFETY: the caller's function takes `data`, on any thread.
    let function = unsafe { HostFunction::callback(function, stream, data) }?;
    let stream = call.stream(stream)?;
    call.not_capturing(stream)?;
    call.submit(stream, Work::Host(function)).map(drop)
}
