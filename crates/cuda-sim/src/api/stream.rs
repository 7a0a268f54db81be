//! Streams, and the order that the legacy default stream imposes on the blocking ones.

use super::context::PRIORITIES;
use super::prelude::*;
use crate::call::PER_THREAD_STREAM;
use crate::clock::Clock;
use crate::objects::{Context, NON_BLOCKING, Stream};
use crate::schedule::StreamName;
use crate::work::{HostFunction, Task};

const LEGACY: u64 = 1;
const PER_THREAD: u64 = 2;

impl Call {
    pub fn create_legacy_stream(&mut self, context: Handle) -> Handle {
        self.contexts_created += 1;
        let name = StreamName::Legacy { context: self.contexts_created };
        let queue = self.schedule.open_queue();
        self.streams.add(Stream { context, queue, name, per_thread: false, flags: 0, priority: 0 })
    }

    fn create_stream(&mut self, flags: u32, priority: i32, per_thread: bool) -> Status<Handle> {
        let context = self.current()?;
        self.streams_created += 1;
        let (queue, name) =
            (self.schedule.open_queue(), StreamName::Numbered(self.streams_created));
        Ok(self.streams.add(Stream { context, queue, name, per_thread, flags, priority }))
    }

    /// This thread's own default stream in the current context.
    fn per_thread_stream(&mut self) -> Status<Handle> {
        let context = self.current()?;
        let mut own = std::mem::take(&mut self.thread().streams);
        own.retain(|&stream| self.streams.get(stream).is_ok());
        let here =
            |stream: &Handle| self.streams.get(*stream).is_ok_and(|it| it.context == context);
        let found = own.iter().copied().find(here);
        self.thread().streams = own;
        if let Some(stream) = found {
            return Ok(stream);
        }
        let stream = self.create_stream(0, 0, true)?;
        self.thread().streams.push(stream);
        // Ended threads may have left work behind.
        self.after_closing();
        Ok(stream)
    }

    /// The stream that a program's handle means: its own, or a default one of the current context.
    pub fn stream(&mut self, handle: Handle) -> Status<Handle> {
        let default = if PER_THREAD_STREAM.get() { PER_THREAD } else { LEGACY };
        match if handle == Handle::NULL { default } else { handle.number() } {
            LEGACY => Ok(self.context()?.legacy_stream),
            PER_THREAD => self.per_thread_stream(),
            _ => self.streams.get(handle).and(self.healthy()).map(|()| handle),
        }
    }

    pub fn stream_state(&mut self, handle: Handle) -> Status<Stream> {
        let handle = self.stream(handle)?;
        self.streams.get(handle).copied()
    }

    pub fn device_of(&mut self, stream: Handle) -> Status<usize> {
        let context = self.stream_state(stream)?.context;
        Ok(self.contexts.get(context)?.device)
    }

    /// All that the stream's next operation comes after.
    pub fn frontier(&mut self, handle: Handle) -> Status<Clock> {
        let stream = *self.streams.get(handle)?;
        let sim = &mut **self;
        let context = sim.contexts.get_mut(stream.context)?;
        let mut clock = Clock::default();
        if stream.name.is_legacy() {
            context.blocking_work.prune(sim.schedule.host());
            clock.join(&context.blocking_work);
            self.spoil_captures(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, |capture| {
                capture.context == stream.context && capture.has_blocking_stream
            })?;
        } else if stream.is_blocking() {
            let legacy = sim.streams.get(context.legacy_stream)?.queue;
            clock.join(self.schedule.frontier(legacy));
        }
        clock.join(self.schedule.frontier(stream.queue));
        Ok(clock)
    }

    /// Makes the stream's later work come after `clock`, then queues `task` if there is one.
    /// Returns the stream's new frontier.
    pub fn extend(&mut self, handle: Handle, clock: &Clock, task: Option<Task>) -> Status<Clock> {
        let stream = *self.streams.get(handle)?;
        let mut after = self.frontier(handle)?;
        after.join(clock);
        *self.schedule.frontier(stream.queue) = after;
        if let Some(task) = task {
            self.enqueue(stream.queue, stream.name, task);
        }
        let frontier = self.schedule.frontier(stream.queue).clone();
        let context = self.contexts.get_mut(stream.context)?;
        context.all_work.join(&frontier);
        if stream.is_blocking() {
            context.blocking_work.join(&frontier);
        }
        self.after_issue(stream.queue);
        Ok(frontier)
    }

    pub fn enqueue(&mut self, queue: usize, name: StreamName, task: Task) {
        let is_host_function = matches!(task.work, Work::Host(_));
        if let Work::Kernel(run) = &task.work
            && !self.settings.concurrent_managed
            && let Ok(&Context { device, .. }) = self.contexts.get(run.context)
        {
            let count = self.schedule.issued(queue) + 1;
            self.devices[device].kernels.raise(queue, count);
        }
        self.schedule.push(queue, name, task);
        if is_host_function {
            self.watch_host_function(queue);
        }
    }

    /// Queues work, or adds it to the graph if the stream is capturing. Returns what to wait for
    /// to see it done, which is nothing for captured work.
    pub fn submit(&mut self, stream: Handle, work: Work) -> Status<Clock> {
        let stream = self.stream(stream)?;
        let task = Task { work, site: self.site() };
        match self.capture_of(stream) {
            Some(capture) => self.capture_task(capture, stream, task).map(|()| Clock::default()),
            None => self.extend(stream, &Clock::default(), Some(task)),
        }
    }

    /// What a wait for the stream, or a query of it, is about.
    pub fn pending(&mut self, stream: Handle) -> Status<Clock> {
        let stream = self.uncaptured_stream(stream)?;
        self.allowed_during_capture()?;
        self.frontier(stream)
    }
}

pub fn cuStreamCreateWithPriority(
    call: &mut Call,
    stream: Out<CUstream>,
    flags: c_uint,
    priority: c_int,
) -> Status {
    valid(flags <= NON_BLOCKING)?;
    let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
    stream.set(call.create_stream(flags, priority, false)?.raw())
}

/// The stream's queued work still runs.
pub fn cuStreamDestroy_v2(call: &mut Call, stream: Handle) -> Status {
    call.remove_stream(stream)?;
    call.captures.retain(|_, capture| capture.origin != stream);
    call.after_closing();
    call.healthy()
}

pub unsafe fn cuStreamAddCallback(
    call: &mut Call,
    stream: Handle,
    function: CUstreamCallback,
    data: *mut c_void,
    flags: c_uint,
) -> Status {
    valid(flags == 0)?;
    // SAFETY: the caller's function takes `data`, on any thread.
    let function = unsafe { HostFunction::callback(function, stream, data) }?;
    let stream = call.uncaptured_stream(stream)?;
    call.submit(stream, Work::Host(function)).map(drop)
}
