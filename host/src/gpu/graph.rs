//! CUDA graphs: work that is captured once, and replayed with one call.

use std::fmt;
use std::ptr::null_mut;

use cust::sys::{self, CUgraph, CUgraphExec, CUstream, CUstreamCaptureMode};

use super::error::{Check, Error, Fallible, Result};
use super::ledger::{Recording, Work};
use super::{Device, Stream};

/// Captured launches, fills and copies. It keeps their buffers alive, and a replay sees whatever
/// those hold by then.
pub struct Graph {
    device: Device,
    executable: CUgraphExec,
    recording: Recording,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for Graph {}
// SAFETY: the driver wants calls on one graph serialised, and replays hold the ledger's lock.
unsafe impl Sync for Graph {}

impl Device {
    /// Captures what `work` queues on the stream that it is given. None of it runs until
    /// [`Stream::replay`]. Waits, events and pooled allocations on that stream are refused.
    #[track_caller]
    pub fn capture<E: From<Error>>(
        &self,
        work: impl FnOnce(&Stream) -> std::result::Result<(), E>,
    ) -> std::result::Result<Graph, E> {
        // On a stream of its own, no earlier work can need a wait that would spoil the capture.
        let stream = self.stream()?;
        self.run(|| {
            // The stricter modes forbid allocating and freeing, on other threads too.
            let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the stream is alive, and its drop ends a capture that is left open.
            unsafe { sys::cuStreamBeginCapture_v2(stream.as_raw(), mode) }.check()?;
            self.ledger().queue(stream.id()).recording = Some(Recording::default());
            Ok(())
        })?;
        work(&stream)?;

        let mut graph =
            Graph { device: self.clone(), executable: null_mut(), recording: Recording::default() };
        self.run(|| {
            end_capture(stream.as_raw(), |captured| {
                let recording = self.ledger().queue(stream.id()).recording.take();
                graph.recording = recording.unwrap_or_default();
                // SAFETY: `captured` is alive, and the pointer outlives the call.
                unsafe { sys::cuGraphInstantiateWithFlags(&mut graph.executable, captured, 0) }
                    .check()
            })
        })?;
        Ok(graph)
    }
}

/// Ends a capture, lends its graph to `using`, and destroys it.
pub(super) fn end_capture(stream: CUstream, using: impl FnOnce(CUgraph) -> Fallible) -> Fallible {
    let mut captured = null_mut();
    // SAFETY: the callers own the stream, and `captured` outlives the call.
    unsafe { sys::cuStreamEndCapture(stream, &mut captured) }.check()?;
    let used = using(captured);
    // SAFETY: nothing else has this handle, and an executable graph does not need it.
    used.and(unsafe { sys::cuGraphDestroy(captured) }.check())
}

impl Stream {
    /// Queues all of a graph's work with one driver call.
    #[track_caller]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let Recording { touches, traffic, kernels } = &graph.recording;
        self.device().run(|| {
            self.require_not_capturing("a replay")?;
            self.device().require_same(&graph.device, "graph")?;
            let touches = touches.iter().map(|(memory, access)| (memory, access.clone()));
            self.submit(Work { traffic: *traffic, kernels }, touches, |stream| {
                // SAFETY: the graph touches only this memory, which the ledger keeps until it has run.
                unsafe { sys::cuGraphLaunch(graph.executable, stream) }.check()
            })
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if !self.executable.is_null() {
            // SAFETY: the handle is given up here, and the driver lets a running replay finish.
            self.device.release(|| unsafe { sys::cuGraphExecDestroy(self.executable) }.check());
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("kernels", &self.recording.kernels).finish_non_exhaustive()
    }
}
