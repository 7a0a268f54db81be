//! Stream capture: work issued on a stream becomes a graph's nodes, and does not run.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::objects::{Capture, Graph, Stream};
use crate::threads::thread_number;
use crate::work::Task;

const GLOBAL: CUstreamCaptureMode = 0;
const RELAXED: CUstreamCaptureMode = 2;

impl Call {
    /// The capture that a stream takes part in.
    pub fn capture_of(&self, stream: Handle) -> Option<Handle> {
        self.captures.handles(|capture| capture.tips.contains_key(&stream)).pop()
    }

    /// Makes a capture fail when it ends, and returns `code`.
    pub fn spoil(&mut self, capture: Handle, code: u32) -> u32 {
        if let Ok(capture) = self.captures.get_mut(capture) {
            capture.spoiled = true;
        }
        code
    }

    /// Fails with `code` if any capture is in the way, and spoils each that is.
    pub fn spoil_captures(&mut self, code: u32, in_the_way: impl Fn(&Capture) -> bool) -> Status {
        let captures = self.captures.handles(in_the_way);
        captures.into_iter().map(|capture| self.spoil(capture, code)).last().map_or(Ok(()), Err)
    }

    /// The stream that a handle means, for a call that cannot be captured.
    pub fn uncaptured_stream(&mut self, handle: Handle) -> Status<Handle> {
        let (stream, code) = (self.stream(handle)?, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        self.spoil_captures(code, |capture| capture.tips.contains_key(&stream)).map(|()| stream)
    }

    /// For a call that allocates, frees or waits, which the capture modes forbid meanwhile.
    pub fn allowed_during_capture(&mut self) -> Status {
        let (thread, mode) = (thread_number(), self.thread().capture_mode);
        self.spoil_captures(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, |capture| {
            if capture.thread == thread {
                mode != RELAXED && capture.mode != RELAXED
            } else {
                mode == GLOBAL && capture.mode == GLOBAL
            }
        })
    }

    pub fn capture_tips(&mut self, capture: Handle, stream: Handle) -> Status<&mut Vec<usize>> {
        let capture = self.captures.get_mut(capture)?;
        fail_if(capture.spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)?;
        Ok(capture.tips.entry(stream).or_default())
    }

    pub fn capture_task(&mut self, capture: Handle, stream: Handle, task: Task) -> Status {
        let after = self.capture_tips(capture, stream)?.clone();
        let node = self.captures.get_mut(capture)?.graph.add(task, after);
        self.capture_tips(capture, stream).map(|tips| *tips = vec![node])
    }

    /// Makes `stream` wait for captured nodes, which brings it into their capture.
    pub fn join_capture(&mut self, capture: Handle, stream: Handle, nodes: &[usize]) -> Status {
        let state = *self.streams.get(stream)?;
        valid(self.captures.get(capture).is_ok())?;
        if state.name.is_legacy() {
            return Err(self.spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT));
        }
        if let Some(other) = self.capture_of(stream).filter(|&own| own != capture) {
            self.spoil(other, CUDA_ERROR_STREAM_CAPTURE_MERGE);
            return Err(self.spoil(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
        }
        let tips = self.capture_tips(capture, stream)?;
        tips.extend(nodes);
        tips.sort_unstable();
        tips.dedup();
        self.captures.get_mut(capture)?.has_blocking_stream |= state.is_blocking();
        Ok(())
    }
}

pub fn cuStreamBeginCapture_v2(
    call: &mut Call,
    stream: Handle,
    mode: CUstreamCaptureMode,
) -> Status {
    valid((GLOBAL..=RELAXED).contains(&mode))?;
    let origin = call.stream(stream)?;
    let state = *call.streams.get(origin)?;
    fail_if(state.name.is_legacy(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)?;
    fail_if(call.capture_of(origin).is_some(), CUDA_ERROR_ILLEGAL_STATE)?;
    call.captures.add(Capture {
        context: state.context,
        origin,
        has_blocking_stream: state.is_blocking(),
        thread: thread_number(),
        mode,
        graph: Graph::default(),
        tips: BTreeMap::from([(origin, Vec::new())]),
        spoiled: false,
    });
    Ok(())
}

pub fn cuStreamEndCapture(call: &mut Call, stream: Handle, graph: Option<Out<CUgraph>>) -> Status {
    let stream = call.stream(stream)?;
    if let Some(graph) = &graph {
        graph.set(Handle::NULL.raw())?;
    }
    let handle = call.capture_of(stream).ok_or(CUDA_ERROR_ILLEGAL_STATE)?;
    let capture = call.captures.get(handle)?;
    if capture.origin != stream {
        return Err(call.spoil(handle, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED));
    }
    if capture.mode != RELAXED && capture.thread != thread_number() {
        return Err(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    }
    let capture = call.captures.remove(handle)?;
    fail_if(capture.spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)?;
    if !capture.graph.all_lead_to(&capture.tips[&stream]) {
        return Err(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    }
    match graph {
        Some(graph) if !call.doomed => graph.set(call.graphs.add(capture.graph).raw()),
        _ => Ok(()),
    }
}

pub fn cuStreamGetCaptureInfo_v3(
    call: &mut Call,
    stream: Handle,
    status: Out<CUstreamCaptureStatus>,
    id: Option<Out<cuuint64_t>>,
    graph: Handle,
    nodes: Handle,
    edges: Handle,
    count: Option<Out<usize>>,
) -> Status {
    let stream = call.stream(stream)?;
    let Stream { context, name, .. } = *call.streams.get(stream)?;
    let blocks = |capture: &Capture| capture.context == context && capture.has_blocking_stream;
    if name.is_legacy() && call.captures.values().any(blocks) {
        return Err(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    let Some(capture) = call.capture_of(stream) else { return status.set(0) };
    Out::offer(id, capture.number())?;
    status.set(1 + c_int::from(call.captures.get(capture)?.spoiled))?;
    if [graph, nodes, edges] != [Handle::NULL; 3] {
        return Err(refuse("access to a graph while it is being captured"));
    }
    Out::offer(count, call.captures.get(capture)?.tips[&stream].len())
}

pub unsafe fn cuThreadExchangeStreamCaptureMode(
    call: &mut Call,
    mode: *mut CUstreamCaptureMode,
) -> Status {
    // SAFETY: the pointer is valid or null.
    let mode = unsafe { mode.as_mut() }.ok_or(CUDA_ERROR_INVALID_VALUE)?;
    valid((GLOBAL..=RELAXED).contains(mode))?;
    std::mem::swap(mode, &mut call.thread().capture_mode);
    Ok(())
}
