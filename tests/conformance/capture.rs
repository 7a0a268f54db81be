//! Stream capture and graphs.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is one call with valid arguments")]

use crate::driver::*;

const GLOBAL: c_int = 0;
const THREAD_LOCAL: c_int = 1;
const RELAXED: c_int = 2;

fn end(stream: CUstream) -> u32 {
    unsafe { cuStreamEndCapture(stream, &mut null_mut()) }
}

/// A new stream that takes part in the capture of `origin`.
fn fork(origin: CUstream) -> CUstream {
    let fork = stream();
    must(unsafe { cuStreamWaitEvent(fork, recorded(origin), 0) });
    fork
}

/// The status of `call` on another thread, with this one's context.
fn meanwhile(call: impl FnOnce() -> u32 + Send) -> u32 {
    let context = unsafe { made!(cuCtxGetCurrent()) } as usize;
    on_another_thread(|| {
        must(unsafe { cuCtxSetCurrent(context as _) });
        call()
    })
}

fn empty_node(graph: CUgraph) -> CUgraphNode {
    unsafe { made!(cuGraphAddEmptyNode(graph, null(), 0)) }
}

cases! {
    Documented "capturing the legacy stream" => "STREAM_CAPTURE_UNSUPPORTED" {
        cuStreamBeginCapture_v2(null_mut(), GLOBAL)
    }
    Assumed "beginning a capture twice" => "ILLEGAL_STATE" { cuStreamBeginCapture_v2(capturing(GLOBAL), GLOBAL) }
    Assumed "ending a capture that never began" => "ILLEGAL_STATE" { end(stream()) }
    Documented "waiting for a capturing stream, then ending" => "STREAM_CAPTURE_UNSUPPORTED STREAM_CAPTURE_INVALIDATED" {
        let stream = capturing(RELAXED);
        [cuStreamSynchronize(stream), end(stream)]
    }
    Documented "waiting for the context during a capture" => "STREAM_CAPTURE_UNSUPPORTED" {
        capturing(RELAXED);
        cuCtxSynchronize()
    }
    Documented "a spoiled capture's status" => "SUCCESS 2" {
        let (stream, mut status) = (capturing(GLOBAL), 0);
        cuStreamQuery(stream);
        (cuStreamIsCapturing(stream, &mut status), status)
    }
    Documented "work in a spoiled capture, and after its end" => "STREAM_CAPTURE_INVALIDATED STREAM_CAPTURE_INVALIDATED SUCCESS" {
        let (buffer, stream) = (buffer(), capturing(GLOBAL));
        cuStreamQuery(stream);
        [cuMemsetD8Async(buffer, 0, 1, stream), end(stream), cuMemsetD8Async(buffer, 0, 1, stream)]
    }
    Documented "allocating during a capture, then ending" => "STREAM_CAPTURE_UNSUPPORTED STREAM_CAPTURE_INVALIDATED" {
        let stream = capturing(GLOBAL);
        [cuMemAlloc_v2(&mut 0, 4), end(stream)]
    }
    Documented "allocating during a relaxed capture, then ending" => "SUCCESS SUCCESS" {
        let stream = capturing(RELAXED);
        [cuMemAlloc_v2(&mut 0, 4), end(stream)]
    }
    Documented "allocating during another thread's global capture" => "STREAM_CAPTURE_UNSUPPORTED" {
        capturing(GLOBAL);
        meanwhile(|| cuMemAlloc_v2(&mut 0, 4))
    }
    Documented "allocating during another thread's local capture" => "SUCCESS" {
        capturing(THREAD_LOCAL);
        meanwhile(|| cuMemAlloc_v2(&mut 0, 4))
    }
    Assumed "waiting for the context during another thread's local capture, then ending" => "STREAM_CAPTURE_UNSUPPORTED STREAM_CAPTURE_INVALIDATED" {
        let stream = capturing(THREAD_LOCAL);
        [meanwhile(|| cuCtxSynchronize()), end(stream)]
    }
    Documented "another thread's copy and wait beside a relaxed, non-blocking capture, then ending" => "SUCCESS SUCCESS SUCCESS" {
        let (buffer, stream) = (buffer(), made!(cuStreamCreate(1)));
        must(cuStreamBeginCapture_v2(stream, RELAXED));
        let copied = meanwhile(|| cuMemcpyHtoD_v2(buffer, pageable(), 4));
        [copied, meanwhile(|| cuStreamSynchronize(null_mut())), end(stream)]
    }
    Assumed "setting a limit during a capture" => "STREAM_CAPTURE_UNSUPPORTED" {
        capturing(GLOBAL);
        cuCtxSetLimit(0, 1024)
    }
    Assumed "allocating from a pool on another stream during a capture" => "STREAM_CAPTURE_UNSUPPORTED" {
        let other = made!(cuStreamCreate(1));
        capturing(GLOBAL);
        cuMemAllocAsync(&mut 0, 4, other)
    }
    Documented "ending a capture on another thread" => "STREAM_CAPTURE_WRONG_THREAD" {
        let stream = capturing(GLOBAL) as usize;
        meanwhile(|| end(stream as _))
    }
    Documented "work on the legacy stream during a capture" => "STREAM_CAPTURE_IMPLICIT" {
        let buffer = buffer();
        capturing(RELAXED);
        cuMemsetD8Async(buffer, 0, 1, null_mut())
    }
    Documented "the legacy stream's status during a capture, then ending" => "STREAM_CAPTURE_IMPLICIT SUCCESS" {
        let stream = capturing(GLOBAL);
        [cuStreamIsCapturing(null_mut(), &mut 0), end(stream)]
    }
    Documented "a query of a captured event" => "CAPTURED_EVENT" { cuEventQuery(recorded(capturing(RELAXED))) }
    Documented "a capture that waits for outside work" => "STREAM_CAPTURE_ISOLATION" {
        let outside = stream();
        must(cuMemsetD8Async(buffer(), 0, 1, outside));
        let event = recorded(outside);
        cuStreamWaitEvent(capturing(RELAXED), event, 0)
    }
    Documented "a capture that waits for another" => "STREAM_CAPTURE_MERGE" {
        cuStreamWaitEvent(capturing(RELAXED), recorded(capturing(RELAXED)), 0)
    }
    Documented "ending a capture on a fork" => "STREAM_CAPTURE_UNMATCHED" { end(fork(capturing(GLOBAL))) }
    Documented "ending a capture with a fork still out" => "STREAM_CAPTURE_UNJOINED" {
        let (buffer, stream) = (buffer(), capturing(GLOBAL));
        must(cuMemsetD8Async(buffer, 0, 1, fork(stream)));
        end(stream)
    }

    Assumed "launching an empty graph" => "SUCCESS" {
        cuGraphLaunch(made!(cuGraphInstantiateWithFlags(made!(cuGraphCreate(0)), 0)), stream())
    }
    Assumed "launching and destroying null graphs" => "INVALID_VALUE INVALID_VALUE INVALID_VALUE" {
        [cuGraphLaunch(null_mut(), stream()), cuGraphExecDestroy(null_mut()), cuGraphDestroy(null_mut())]
    }
    Documented "the same edge twice" => "SUCCESS INVALID_VALUE" {
        let graph = made!(cuGraphCreate(0));
        let (from, to) = (empty_node(graph), empty_node(graph));
        [(); 2].map(|()| cuGraphAddDependencies(graph, &from, &to, 1))
    }
    Documented "the same edge twice in one call" => "INVALID_VALUE INVALID_VALUE" {
        let graph = made!(cuGraphCreate(0));
        let (from, to) = ([empty_node(graph); 2], [empty_node(graph); 2]);
        [
            cuGraphAddDependencies(graph, from.as_ptr(), to.as_ptr(), 2),
            cuGraphAddEmptyNode(&mut null_mut(), graph, from.as_ptr(), 2),
        ]
    }
    Assumed "instantiating a cycle" => "INVALID_VALUE" {
        let graph = made!(cuGraphCreate(0));
        let (a, b) = (empty_node(graph), empty_node(graph));
        must(cuGraphAddDependencies(graph, [a, b].as_ptr(), [b, a].as_ptr(), 2));
        cuGraphInstantiateWithFlags(&mut null_mut(), graph, 0)
    }
    Documented "an update with one node more" => "GRAPH_EXEC_UPDATE_FAILURE 2" {
        let (graph, mut why) = (made!(cuGraphCreate(0)), 0);
        empty_node(graph);
        let executable = made!(cuGraphInstantiateWithFlags(graph, 0));
        empty_node(graph);
        (cuGraphExecUpdate(executable, graph, &mut null_mut(), &mut why), why)
    }
}
