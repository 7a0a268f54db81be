//! CUDA graphs: work that is captured once, and replayed with one call.

use std::fmt;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use cust::sys::{self, CUgraphExec, CUstreamCaptureMode};

use crate::device::{Device, StreamHandle};
use crate::driver::{RawStream, Role, end_capture, ledger, lock, queue_memset};
use crate::error::{Check, Error, Result};
use crate::memory::{Allocation, Capturing, Recording};
use crate::stream::Stream;
use crate::stream::submit::Work;
use crate::stream::unwritten::zero_and_wait;

/// Captured launches, fills and copies. It keeps their buffers alive, and a replay sees whatever
/// those hold by then.
pub struct Graph {
    device: Device,
    executable: CUgraphExec,
    recording: Recording,
    /// The addresses of temporary memory that each replay must find zeroed.
    zeroed: Vec<Range<u64>>,
    launching: Mutex<()>,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for Graph {}
// SAFETY: the driver wants calls on one graph serialised, and replays hold `launching`.
unsafe impl Sync for Graph {}

impl Device {
    /// Captures what `work` queues on the stream that it is given. None of it runs until
    /// [`Stream::replay`]. Waits, events and pooled allocations on that stream are refused, and so is
    /// the host's use of statics, or of buffers that the captured work uses.
    ///
    /// Device memory that `work` allocates and drops is new to each replay, as it is to each call.
    #[track_caller]
    pub fn capture<E: From<Error>>(
        &self,
        work: impl FnOnce(&Stream) -> std::result::Result<(), E>,
    ) -> std::result::Result<Graph, E> {
        // On a stream of its own, no earlier work can need a wait that would spoil the capture.
        let recording = Arc::<Mutex<Recording>>::default();
        let stream = self.run(|| {
            let handle = StreamHandle::new(self, RawStream::create(self.context(), Role::Capture)?);
            let stream = Stream { handle, recording: Some(Arc::clone(&recording)) };
            // With that stream in the ledger, no thread starts a wait for the whole context.
            drop(ledger::lock_unless(|it| it.context_waits.contains(&self.ordinal())));
            // The stricter modes forbid allocating and freeing, on other threads too.
            let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the stream is alive, and its drop ends a capture that is left open.
            unsafe { sys::cuStreamBeginCapture_v2(stream.as_raw(), mode) }.check()?;
            stream.handle.set_capture_is_open(true);
            Ok(stream)
        })?;
        let first_allocation = Allocation::next_number();
        let capturing = Capturing::begin(self, &recording);
        work(&stream)?;
        drop(capturing);

        let mut graph = Graph {
            device: self.clone(),
            executable: null_mut(),
            recording: std::mem::take(&mut *lock(&recording)),
            zeroed: Vec::new(),
            launching: Mutex::default(),
        };
        self.run(|| {
            end_capture(stream.as_raw(), |captured| {
                stream.handle.set_capture_is_open(false);
                // SAFETY: `captured` is alive, and the pointer outlives the call.
                unsafe { sys::cuGraphInstantiateWithFlags(&mut graph.executable, captured, 0) }
                    .check()
            })?;
            graph.zeroed = graph.recording.to_zero_before_each_replay(first_allocation)?;
            // No replay then meets unwritten memory.
            let touches = graph.recording.touches.iter();
            zero_and_wait(self, touches.map(|(memory, it)| (memory, it.bytes.clone())))?;
            graph.recording.merge_touches();
            Ok(())
        })?;
        Ok(graph)
    }
}

impl Stream {
    /// Queues all of a graph's work with one driver call, after a memset for any temporary memory
    /// that the graph reads before writing it.
    #[track_caller]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let Recording { touches, traffic, kernels, .. } = &graph.recording;
        self.device().run(|| {
            self.require_not_capturing("a replay")?;
            self.device().require_same(&graph.device, "graph")?;
            let touches = touches.iter().map(|(memory, access)| (memory, access.clone()));
            self.submit(Work { traffic: *traffic, kernels }, touches, |stream| {
                let _launching = lock(&graph.launching);
                for run in &graph.zeroed {
                    // SAFETY: the run is among the graph's writes.
                    unsafe {
                        queue_memset(run.start, (run.end - run.start) as usize, &[0], stream)
                    }?;
                }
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
