//! Graphs, as captured or built node by node.

use super::prelude::*;
use crate::work::{HostFunction, Task};

#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    /// Handles rise with the index, so a node can be found by bisection.
    handle: Handle,
    pub task: Task,
    pub after: Vec<usize>,
}

impl Graph {
    pub fn add(&mut self, task: Task, after: Vec<usize>) -> usize {
        self.nodes.push(Node { handle: Handle::fresh(), task, after });
        self.nodes.len() - 1
    }

    /// Whether every node is one of `ends` or comes before one.
    pub fn all_lead_to(&self, ends: &[usize]) -> bool {
        let mut reached = vec![false; self.nodes.len()];
        let mut open = ends.to_vec();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                open.extend(&self.nodes[node].after);
            }
        }
        !reached.contains(&false)
    }

    fn find(&self, node: Handle) -> Status<usize> {
        self.nodes.binary_search_by_key(&node, |node| node.handle).or(Err(CUDA_ERROR_INVALID_VALUE))
    }

    /// # Safety
    /// `nodes` points at `count` handles.
    unsafe fn find_all(&self, nodes: *const CUgraphNode, count: usize) -> Status<Vec<usize>> {
        // SAFETY: the caller's promise.
        unsafe { array(nodes, count) }?.iter().map(|&node| self.find(node.into())).collect()
    }
}

impl Call {
    pub(crate) fn graph(&mut self, graph: Handle) -> Status<&mut Graph> {
        self.graphs.get_mut(graph).or(Err(CUDA_ERROR_INVALID_VALUE))
    }
}

pub(crate) fn cuGraphCreate(call: &mut Call, graph: Out<CUgraph>, flags: c_uint) -> Status {
    valid(flags == 0)?;
    graph.set(call.graphs.add(Graph::default()).raw())
}

pub(crate) fn cuGraphDestroy(call: &mut Call, graph: Handle) -> Status {
    valid(call.graphs.remove(graph).is_ok())
}

/// Defines a function that adds the work that `$work` makes of its remaining arguments.
macro_rules! node_adder {
    ($name:ident($call:ident $(, $arg:tt: $type:ty)*) $work:block) => {
        pub(crate) unsafe fn $name(
            $call: &mut Call,
            node: Out<CUgraphNode>,
            graph: Handle,
            after: *const CUgraphNode,
            count: usize,
            $($arg: $type),*
        ) -> Status {
            let task = Task { work: $work, site: $call.site() };
            let graph = $call.graph(graph)?;
            // SAFETY: the caller gives `count` nodes.
            let index = graph.add(task, unsafe { graph.find_all(after, count) }?);
            node.set(graph.nodes[index].handle.raw())
        }
    };
}

node_adder!(cuGraphAddEmptyNode(call) { Work::Nothing });

node_adder!(cuGraphAddKernelNode(call, params: &CUDA_KERNEL_NODE_PARAMS) {
    // SAFETY: the caller's parameters suit the kernel.
    Work::Kernel(unsafe { call.prepare_launch(params) }?)
});

node_adder!(cuGraphAddKernelNode_v2(call, params: &CUDA_KERNEL_NODE_PARAMS_v2) {
    let function = if params.base.function.is_null() { params.kernel.cast() } else { params.base.function };
    // SAFETY: the caller's parameters suit the kernel.
    Work::Kernel(unsafe { call.prepare_launch(&CUDA_KERNEL_NODE_PARAMS { function, ..params.base }) }?)
});

node_adder!(cuGraphAddMemcpyNode(call, params: &CUDA_MEMCPY3D, _: Handle) {
    // SAFETY: the caller keeps the host memory valid while the graph can run.
    unsafe { call.prepare_box_copy(params) }?.map_or(Work::Nothing, Work::Copy)
});

node_adder!(cuGraphAddMemsetNode(call, params: &CUDA_MEMSET_NODE_PARAMS, _: Handle) {
    let value = params.value.to_le_bytes();
    valid(matches!(params.elementSize, 1 | 2 | 4))?;
    let value = &value[..params.elementSize as usize];
    let fill = call.prepare_fill(params.dst, params.pitch, value, params.width, params.height)?;
    fill.map_or(Work::Nothing, Work::Fill)
});

node_adder!(cuGraphAddHostNode(call, params: &CUDA_HOST_NODE_PARAMS) {
    // SAFETY: the caller's function takes its data, on any thread.
    Work::Host(unsafe { HostFunction::plain(params.fn_, params.userData) }?)
});

pub(crate) unsafe fn cuGraphAddDependencies(
    call: &mut Call,
    graph: Handle,
    from: *const CUgraphNode,
    to: *const CUgraphNode,
    count: usize,
) -> Status {
    let graph = call.graph(graph)?;
    // SAFETY: both arrays have `count` nodes.
    let (from, to) = unsafe { (graph.find_all(from, count)?, graph.find_all(to, count)?) };
    let edges = || from.iter().zip(&to);
    valid(edges().all(|(from, to)| from != to && !graph.nodes[*to].after.contains(from)))?;
    edges().for_each(|(&from, &to)| graph.nodes[to].after.push(from));
    Ok(())
}

pub(crate) unsafe fn cuGraphAddDependencies_v2(
    call: &mut Call,
    graph: Handle,
    from: *const CUgraphNode,
    to: *const CUgraphNode,
    data: *const CUgraphEdgeData,
    count: usize,
) -> Status {
    // SAFETY: `data` is null or has `count` entries.
    if unsafe { array(data, count) }.is_ok_and(|data| data.iter().any(|edge| *edge != [0; 8])) {
        return Err(refuse("a graph edge of a special type"));
    }
    // SAFETY: the same contract.
    unsafe { cuGraphAddDependencies(call, graph, from, to, count) }
}

/// Answers a query for a list: its length if `out` is absent, or else as much as `room` allows.
///
/// # Safety
/// `out` has room for `room` values.
unsafe fn list<T: Copy>(out: Option<Out<T>>, room: usize, mut values: Vec<T>, blank: T) -> usize {
    let Some(out) = out else { return values.len() };
    let given = values.len().min(room);
    values.resize(room, blank);
    // SAFETY: the caller's promise.
    unsafe { out.set_all(&values) };
    given
}

pub(crate) unsafe fn cuGraphGetNodes(
    call: &mut Call,
    graph: Handle,
    nodes: Option<Out<CUgraphNode>>,
    count: Out<usize>,
) -> Status {
    let all = call.graph(graph)?.nodes.iter().map(|node| node.handle.raw()).collect();
    // SAFETY: given an array, the caller has put its length in `count`.
    count.set(unsafe {
        let room = if nodes.is_some() { count.get() } else { 0 };
        list(nodes, room, all, Handle::NULL.raw())
    })
}

pub(crate) unsafe fn cuGraphGetEdges(
    call: &mut Call,
    graph: Handle,
    from: Option<Out<CUgraphNode>>,
    to: Option<Out<CUgraphNode>>,
    count: Out<usize>,
) -> Status {
    // SAFETY: the same contract.
    unsafe { cuGraphGetEdges_v2(call, graph, from, to, None, count) }
}

pub(crate) unsafe fn cuGraphGetEdges_v2(
    call: &mut Call,
    graph: Handle,
    from: Option<Out<CUgraphNode>>,
    to: Option<Out<CUgraphNode>>,
    data: Option<Out<CUgraphEdgeData>>,
    count: Out<usize>,
) -> Status {
    valid(from.is_some() == to.is_some())?;
    let nodes = &call.graph(graph)?.nodes;
    let edges = nodes.iter().flat_map(|to| to.after.iter().map(move |&from| (&nodes[from], to)));
    let (starts, ends) = edges.map(|(from, to)| (from.handle.raw(), to.handle.raw())).unzip();
    // SAFETY: given arrays, the caller has put their length in `count`.
    count.set(unsafe {
        let room = if from.is_some() { count.get() } else { 0 };
        list(data, room, Vec::new(), [0; 8]);
        list(from, room, starts, Handle::NULL.raw());
        list(to, room, ends, Handle::NULL.raw())
    })
}

pub(crate) fn cuGraphNodeGetType(
    call: &mut Call,
    node: Handle,
    kind: Out<CUgraphNodeType>,
) -> Status {
    let found = call.graphs.values().find_map(|graph| Some(&graph.nodes[graph.find(node).ok()?]));
    kind.set(match found.ok_or(CUDA_ERROR_INVALID_VALUE)?.task.work {
        Work::Kernel(_) => 0,
        Work::Copy(_) => 1,
        Work::Fill(_) => 2,
        Work::Host(_) => 3,
        _ => 5,
    })
}
