//! Adds each kind of node to a graph, and changes its work there or in an executable graph.

use std::collections::HashSet;

use super::prelude::*;
use crate::work::{HostFunction, Task};

/// Gives a node other work of the same kind.
fn replace(task: &mut Task, new: Task) -> Status {
    valid(task.is_like(&new))?;
    *task = new;
    Ok(())
}

/// # Safety
/// `after` points at `count` nodes.
pub unsafe fn add_node(
    call: &mut Call,
    node: Out<CUgraphNode>,
    graph: Handle,
    after: *const CUgraphNode,
    count: usize,
    work: Work,
) -> Status {
    let task = Task { work, site: call.site() };
    let graph = call.graph(graph)?;
    // SAFETY: the caller's promise.
    let after = unsafe { graph.find_all(after, count) }?;
    valid(HashSet::<_>::from_iter(&after).len() == count)?;
    let index = graph.add(task, after);
    node.set(graph.nodes[index].handle.raw())
}

/// Defines a kind's three functions from the one that turns its parameters into work. For some
/// kinds, two of them also take a context.
macro_rules! kinds {
    ($($work:ident($params:ty $(, $context:ty)?): $add:ident $set:ident $set_exec:ident;)*) => {$(
        pub unsafe fn $add(
            call: &mut Call, node: Out<CUgraphNode>, graph: Handle, after: *const CUgraphNode,
            count: usize, params: &$params, $(_: $context)?
        ) -> Status {
            // SAFETY: the caller gives valid parameters, and `count` nodes.
            unsafe {
                let work = $work(call, params)?;
                add_node(call, node, graph, after, count, work)
            }
        }

        pub unsafe fn $set(call: &mut Call, node: Handle, params: &$params) -> Status {
            // SAFETY: the caller gives valid parameters.
            let new = Task { work: unsafe { $work(call, params) }?, site: call.site() };
            let (nodes, index) = call.node(node)?;
            replace(&mut nodes[index].task, new)
        }

        pub unsafe fn $set_exec(
            call: &mut Call, executable: Handle, node: Handle, params: &$params, $(_: $context)?
        ) -> Status {
            // SAFETY: the caller gives valid parameters.
            let new = Task { work: unsafe { $work(call, params) }?, site: call.site() };
            replace(call.executable(executable)?.task_of(node)?, new)
        }
    )*};
}

kinds! {
    kernel(CUDA_KERNEL_NODE_PARAMS):
        cuGraphAddKernelNode cuGraphKernelNodeSetParams cuGraphExecKernelNodeSetParams;
    kernel_v2(CUDA_KERNEL_NODE_PARAMS_v2):
        cuGraphAddKernelNode_v2 cuGraphKernelNodeSetParams_v2 cuGraphExecKernelNodeSetParams_v2;
    copy(CUDA_MEMCPY3D, Handle):
        cuGraphAddMemcpyNode cuGraphMemcpyNodeSetParams cuGraphExecMemcpyNodeSetParams;
    memset(CUDA_MEMSET_NODE_PARAMS, Handle):
        cuGraphAddMemsetNode cuGraphMemsetNodeSetParams cuGraphExecMemsetNodeSetParams;
    host(CUDA_HOST_NODE_PARAMS):
        cuGraphAddHostNode cuGraphHostNodeSetParams cuGraphExecHostNodeSetParams;
}

unsafe fn kernel(call: &mut Call, params: &CUDA_KERNEL_NODE_PARAMS) -> Status<Work> {
    // SAFETY: the caller's parameters suit the kernel.
    unsafe { call.prepare_launch(params, false) }.map(Work::Kernel)
}

unsafe fn kernel_v2(call: &mut Call, params: &CUDA_KERNEL_NODE_PARAMS_v2) -> Status<Work> {
    let base = &params.base;
    let function = if base.function.is_null() { params.kernel.cast() } else { base.function };
    // SAFETY: the same contract.
    unsafe { kernel(call, &CUDA_KERNEL_NODE_PARAMS { function, ..*base }) }
}

unsafe fn copy(call: &mut Call, params: &CUDA_MEMCPY3D) -> Status<Work> {
    // SAFETY: the caller keeps the host memory valid while the graph can run.
    Ok(unsafe { call.prepare_box_copy(params) }?.map_or(Work::Nothing, Work::Copy))
}

unsafe fn memset(call: &mut Call, params: &CUDA_MEMSET_NODE_PARAMS) -> Status<Work> {
    valid(matches!(params.elementSize, 1 | 2 | 4))?;
    let value = &params.value.to_le_bytes()[..params.elementSize as usize];
    let fill = call.prepare_fill(params.dst, params.pitch, value, params.width, params.height)?;
    Ok(fill.map_or(Work::Nothing, Work::Fill))
}

unsafe fn host(_: &mut Call, params: &CUDA_HOST_NODE_PARAMS) -> Status<Work> {
    // SAFETY: the caller's function takes its data, on any thread.
    unsafe { HostFunction::plain(params.fn_, params.userData) }.map(Work::Host)
}
