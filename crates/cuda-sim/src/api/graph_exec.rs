//! Executable graphs. Branches get lanes of their own, so they are as unordered as on a GPU.

use std::sync::Arc;

use super::graph::Graph;
use super::prelude::*;
use crate::clock::Clock;
use crate::work::Task;

pub(crate) struct Executable {
    pub context: Handle,
    /// In an order where each step's dependencies come before it.
    steps: Arc<[Step]>,
    lanes: Vec<usize>,
    /// The launches so far, which the next comes after.
    launched: Clock,
}

impl Executable {
    /// What later launches will do for a node of the graph that it was made from.
    pub fn task_of(&mut self, node: Handle) -> Status<&mut Task> {
        let step = Arc::make_mut(&mut self.steps).iter_mut().find(|step| step.node == node);
        step.map(|step| &mut step.task).ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}

#[derive(Clone)]
struct Step {
    node: Handle,
    task: Task,
    /// Earlier steps.
    after: Vec<usize>,
    /// Steps with the same branch depend on each other in turn.
    branch: usize,
}

/// Sorts the nodes and splits them into branches. `None` if they have a cycle.
fn plan(graph: &Graph) -> Option<Vec<Step>> {
    let nodes = &graph.nodes;
    let mut followers = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.after.iter().for_each(|&earlier| followers[earlier].push(index));
    }
    let mut waiting: Vec<_> = nodes.iter().map(|node| node.after.len()).collect();
    let mut ready: Vec<_> = (0..nodes.len()).filter(|&node| waiting[node] == 0).collect();
    let mut step_of = vec![0; nodes.len()];
    let (mut steps, mut ends) = (Vec::<Step>::new(), Vec::new());
    while let Some(node) = ready.pop() {
        let after: Vec<_> = nodes[node].after.iter().map(|&earlier| step_of[earlier]).collect();
        let continued = after.iter().find(|&&step| ends[steps[step].branch] == step);
        let branch = continued.map_or(ends.len(), |&step| steps[step].branch);
        ends.resize(ends.len().max(branch + 1), 0);
        (ends[branch], step_of[node]) = (steps.len(), steps.len());
        let (handle, task) = (nodes[node].handle, nodes[node].task.clone());
        steps.push(Step { node: handle, task, after, branch });
        for &follower in &followers[node] {
            waiting[follower] -= 1;
            ready.extend((waiting[follower] == 0).then_some(follower));
        }
    }
    (steps.len() == nodes.len()).then_some(steps)
}

impl Call {
    pub(crate) fn executable(&mut self, handle: Handle) -> Status<&mut Executable> {
        self.executables.get_mut(handle).or(Err(CUDA_ERROR_INVALID_VALUE))
    }

    pub(crate) fn remove_executable(&mut self, handle: Handle) -> Status {
        let executable = self.executables.remove(handle).or(Err(CUDA_ERROR_INVALID_VALUE))?;
        executable.lanes.into_iter().for_each(|lane| self.schedule.close_lane(lane));
        Ok(())
    }
}

pub(crate) fn cuGraphInstantiateWithFlags(
    call: &mut Call,
    executable: Out<CUgraphExec>,
    graph: Handle,
    flags: c_ulonglong,
) -> Status {
    const FROM_DEVICE: c_ulonglong = 4;
    let context = call.current()?;
    valid(flags < 16)?;
    if flags & FROM_DEVICE != 0 {
        return Err(refuse("launching a graph from a kernel"));
    }
    let steps = plan(call.graph(graph)?).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    let branches = steps.iter().map(|step| step.branch + 1).max().unwrap_or(0);
    let lanes = (0..branches).map(|_| call.schedule.open_lane()).collect();
    let new = Executable { context, steps: steps.into(), lanes, launched: Clock::default() };
    executable.set(call.executables.add(new).raw())
}

pub(crate) fn cuGraphInstantiate_v2(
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

pub(crate) unsafe fn cuGraphInstantiateWithParams(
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

pub(crate) fn cuGraphExecUpdate(
    call: &mut Call,
    executable: Handle,
    graph: Handle,
    bad_node: Option<Out<CUgraphNode>>,
    result: Option<Out<CUgraphExecUpdateResult>>,
) -> Status {
    let (why, node) = update(call, executable, graph)?;
    Out::offer(bad_node, node.raw())?;
    Out::offer(result, why)?;
    if why == 0 { Ok(()) } else { Err(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) }
}

pub(crate) fn cuGraphExecUpdate_v2(
    call: &mut Call,
    executable: Handle,
    graph: Handle,
    info: Out<CUgraphExecUpdateResultInfo>,
) -> Status {
    let (result, node) = update(call, executable, graph)?;
    let (node, from) = (node.raw(), Handle::NULL.raw());
    info.set(CUgraphExecUpdateResultInfo { result, node, from })?;
    if result == 0 { Ok(()) } else { Err(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) }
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
    let steps = Arc::make_mut(&mut call.executable(executable)?.steps);
    if steps.len() != new.len() {
        return Ok((TOPOLOGY_CHANGED, Handle::NULL));
    }
    for (old, new) in steps.iter().zip(&new) {
        if old.after != new.after {
            return Ok((TOPOLOGY_CHANGED, new.node));
        } else if !old.task.is_like(&new.task) {
            return Ok((NODE_TYPE_CHANGED, new.node));
        }
    }
    steps.iter_mut().zip(new).for_each(|(old, new)| old.task = new.task);
    Ok((0, Handle::NULL))
}

/// Launches that are queued still run.
pub(crate) fn cuGraphExecDestroy(call: &mut Call, executable: Handle) -> Status {
    call.remove_executable(executable)?;
    call.after_closing();
    call.healthy()
}

pub(crate) fn cuGraphUpload(call: &mut Call, executable: Handle, stream: Handle) -> Status {
    call.stream(stream)?;
    call.executable(executable).map(drop)
}

pub(crate) fn cuGraphLaunch(call: &mut Call, handle: Handle, stream: Handle) -> Status {
    let stream = call.stream(stream)?;
    call.not_capturing(stream)?;
    let state = *call.streams.get(stream)?;
    let mut start = call.frontier(stream)?;
    let executable = call.executable(handle)?;
    start.join(&executable.launched);
    let (steps, own_lanes) = (executable.steps.clone(), executable.lanes.clone());
    // A graph that is one chain runs on the stream's own lane, between the stamps that time it.
    let lanes = if own_lanes.len() == 1 { vec![state.lane] } else { own_lanes };

    let mut clocks = Vec::<Clock>::with_capacity(steps.len());
    let mut end = start.clone();
    for step in steps.iter() {
        let lane = lanes[step.branch];
        let frontier = call.schedule.frontier(lane);
        frontier.join(&start);
        step.after.iter().for_each(|&earlier| frontier.join(&clocks[earlier]));
        call.queue(lane, state.name, step.task.clone());
        clocks.push(call.schedule.frontier(lane).clone());
        end.join(call.schedule.frontier(lane));
    }
    call.executables.get_mut(handle)?.launched = end.clone();
    call.extend(stream, &end, None)?;
    lanes.into_iter().for_each(|lane| call.after_issue(lane));
    Ok(())
}
