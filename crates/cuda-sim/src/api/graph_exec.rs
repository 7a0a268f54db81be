//! Executable graphs. Branches get queues of their own, so they are as unordered as on a GPU.

use std::sync::Arc;

use super::prelude::*;
use crate::clock::Clock;
use crate::objects::{Executable, Graph, Node};

/// Sorts the nodes and splits them into branches. `None` if they have a cycle.
fn plan(graph: &Graph) -> Option<Vec<Node>> {
    let nodes = &graph.nodes;
    let mut followers = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.after.iter().for_each(|&earlier| followers[earlier].push(index));
    }
    let mut waiting: Vec<_> = nodes.iter().map(|node| node.after.len()).collect();
    let mut ready: Vec<_> = (0..nodes.len()).filter(|&node| waiting[node] == 0).collect();
    let mut item_of = vec![0; nodes.len()];
    let (mut planned, mut ends) = (Vec::<Node>::new(), Vec::new());
    while let Some(node) = ready.pop() {
        let after: Vec<_> = nodes[node].after.iter().map(|&earlier| item_of[earlier]).collect();
        let continued = after.iter().find(|&&item| ends[planned[item].branch] == item);
        let branch = continued.map_or(ends.len(), |&item| planned[item].branch);
        ends.resize(ends.len().max(branch + 1), 0);
        (ends[branch], item_of[node]) = (planned.len(), planned.len());
        planned.push(Node { after, branch, ..nodes[node].clone() });
        for &follower in &followers[node] {
            waiting[follower] -= 1;
            ready.extend((waiting[follower] == 0).then_some(follower));
        }
    }
    (planned.len() == nodes.len()).then_some(planned)
}

impl Call {
    pub fn executable(&mut self, handle: Handle) -> Status<&mut Executable> {
        self.executables.get_mut(handle).or(Err(CUDA_ERROR_INVALID_VALUE))
    }

    pub fn remove_executable(&mut self, handle: Handle) -> Status {
        let executable = self.executables.remove(handle).or(Err(CUDA_ERROR_INVALID_VALUE))?;
        executable.queues.into_iter().for_each(|queue| self.schedule.close_queue(queue));
        Ok(())
    }
}

pub fn cuGraphInstantiateWithFlags(
    call: &mut Call,
    executable: Out<CUgraphExec>,
    graph: Handle,
    flags: c_ulonglong,
) -> Status {
    const FROM_DEVICE: c_ulonglong = 4;
    let context = call.current()?;
    valid(flags < 16)?;
    refuse_if(flags & FROM_DEVICE != 0, "launching a graph from a kernel")?;
    let planned = plan(call.graph(graph)?).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    let branches = planned.iter().map(|item| item.branch + 1).max().unwrap_or(0);
    let queues = (0..branches).map(|_| call.schedule.open_queue()).collect();
    let new = Executable { context, planned: planned.into(), queues, launched: Clock::default() };
    executable.set(call.executables.add(new).raw())
}

pub fn cuGraphInstantiate_v2(
    call: &mut Call,
    executable: Out<CUgraphExec>,
    graph: Handle,
    bad_node: Option<Out<CUgraphNode>>,
    log: Option<Out<c_char>>,
    room: usize,
) -> Status {
    Out::offer(bad_node, Handle::NULL.raw())?;
    Out::offer(log.filter(|_| room > 0), 0)?;
    cuGraphInstantiateWithFlags(call, executable, graph, 0)
}

pub unsafe fn cuGraphInstantiateWithParams(
    call: &mut Call,
    executable: Out<CUgraphExec>,
    graph: Handle,
    params: *mut CUDA_GRAPH_INSTANTIATE_PARAMS,
) -> Status {
    // SAFETY: the parameters are valid or null.
    let params = unsafe { params.as_mut() }.ok_or(CUDA_ERROR_INVALID_VALUE)?;
    let outcome = cuGraphInstantiateWithFlags(call, executable, graph, params.flags);
    (params.bad_node, params.result) = (Handle::NULL.raw(), outcome.is_err().into());
    outcome
}

pub fn cuGraphExecUpdate(
    call: &mut Call,
    executable: Handle,
    graph: Handle,
    bad_node: Option<Out<CUgraphNode>>,
    result: Option<Out<CUgraphExecUpdateResult>>,
) -> Status {
    let (why, node) = update(call, executable, graph)?;
    Out::offer(bad_node, node.raw())?;
    Out::offer(result, why)?;
    fail_if(why != 0, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
}

pub fn cuGraphExecUpdate_v2(
    call: &mut Call,
    executable: Handle,
    graph: Handle,
    info: Out<CUgraphExecUpdateResultInfo>,
) -> Status {
    let (result, node) = update(call, executable, graph)?;
    let (node, from) = (node.raw(), Handle::NULL.raw());
    info.set(CUgraphExecUpdateResultInfo { result, node, from })?;
    fail_if(result != 0, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
}

/// Takes the work of a graph with the same shape. Otherwise gives the reason, and the node at fault.
fn update(
    call: &mut Call,
    executable: Handle,
    graph: Handle,
) -> Status<(CUgraphExecUpdateResult, Handle)> {
    const TOPOLOGY_CHANGED: CUgraphExecUpdateResult = 2;
    const NODE_TYPE_CHANGED: CUgraphExecUpdateResult = 3;
    let new = plan(call.graph(graph)?).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    let planned = Arc::make_mut(&mut call.executable(executable)?.planned);
    if planned.len() != new.len() {
        return Ok((TOPOLOGY_CHANGED, Handle::NULL));
    }
    for (old, new) in planned.iter().zip(&new) {
        if old.after != new.after {
            return Ok((TOPOLOGY_CHANGED, new.handle));
        } else if !old.task.is_like(&new.task) {
            return Ok((NODE_TYPE_CHANGED, new.handle));
        }
    }
    planned.iter_mut().zip(new).for_each(|(old, new)| old.task = new.task);
    Ok((0, Handle::NULL))
}

/// Launches that are queued still run.
pub fn cuGraphExecDestroy(call: &mut Call, executable: Handle) -> Status {
    call.remove_executable(executable)?;
    call.after_closing();
    call.healthy()
}

pub fn cuGraphLaunch(call: &mut Call, handle: Handle, stream: Handle) -> Status {
    let stream = call.uncaptured_stream(stream)?;
    let state = *call.streams.get(stream)?;
    let mut start = call.frontier(stream)?;
    let executable = call.executable(handle)?;
    start.join(&executable.launched);
    let (planned, own_queues) = (executable.planned.clone(), executable.queues.clone());
    // A graph that is one chain runs on the stream's own queue, between the stamps that time it.
    let queues = if own_queues.len() == 1 { vec![state.queue] } else { own_queues };

    let mut clocks = Vec::<Clock>::with_capacity(planned.len());
    let mut end = start.clone();
    for item in planned.iter() {
        let queue = queues[item.branch];
        let frontier = call.schedule.frontier(queue);
        frontier.join(&start);
        item.after.iter().for_each(|&earlier| frontier.join(&clocks[earlier]));
        call.enqueue(queue, state.name, item.task.clone());
        clocks.push(call.schedule.frontier(queue).clone());
        end.join(call.schedule.frontier(queue));
    }
    call.executables.get_mut(handle)?.launched = end.clone();
    call.extend(stream, &end, None)?;
    queues.into_iter().for_each(|queue| call.after_issue(queue));
    Ok(())
}
