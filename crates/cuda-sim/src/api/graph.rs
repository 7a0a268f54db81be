//! Graphs and their edges.

use std::collections::HashSet;

use super::prelude::*;
use crate::args::FromRaw;
use crate::objects::{Graph, Node};

impl Call {
    pub fn graph(&mut self, graph: Handle) -> Status<&mut Graph> {
        self.graphs.get_mut(graph).or(Err(CUDA_ERROR_INVALID_VALUE))
    }

    /// The nodes of the graph that has `node`, and its index among them.
    pub fn node(&mut self, node: Handle) -> Status<(&mut [Node], usize)> {
        let found = self.graphs.values_mut().find_map(|graph| {
            let index = graph.find(node).ok()?;
            Some((&mut graph.nodes[..], index))
        });
        found.ok_or(CUDA_ERROR_INVALID_VALUE)
    }

    /// The nodes that `node` depends on.
    pub fn before(&mut self, node: Handle) -> Status<impl Iterator<Item = &Node>> {
        let (nodes, index) = self.node(node).map(|(nodes, index)| (&*nodes, index))?;
        Ok(nodes[index].after.iter().map(|&from| &nodes[from]))
    }

    /// The nodes that depend on `node`.
    pub fn after(&mut self, node: Handle) -> Status<impl Iterator<Item = &Node>> {
        let (nodes, index) = self.node(node)?;
        Ok(nodes.iter().filter(move |to| to.after.contains(&index)))
    }
}

pub fn cuGraphClone(call: &mut Call, clone: Out<CUgraph>, original: Handle) -> Status {
    let mut graph = Graph::default();
    for node in &call.graph(original)?.nodes {
        graph.add(node.task.clone(), node.after.clone());
    }
    clone.set(call.graphs.add(graph).raw())
}

pub unsafe fn cuGraphAddDependencies_v2(
    call: &mut Call,
    graph: Handle,
    from: *const CUgraphNode,
    to: *const CUgraphNode,
    data: *const CUgraphEdgeData,
    count: usize,
) -> Status {
    // SAFETY: `data` is null or has `count` entries.
    let data = unsafe { array(data, count) }.unwrap_or_default();
    refuse_if(data.iter().any(|edge| *edge != [0; 8]), "a graph edge of a special type")?;
    let graph = call.graph(graph)?;
    // SAFETY: both arrays have `count` nodes.
    let (from, to) = unsafe { (graph.find_all(from, count)?, graph.find_all(to, count)?) };
    let edges = || from.iter().zip(&to);
    valid(HashSet::<_>::from_iter(edges()).len() == count)?;
    valid(edges().all(|(from, to)| from != to && !graph.nodes[*to].after.contains(from)))?;
    edges().for_each(|(&from, &to)| graph.nodes[to].after.push(from));
    Ok(())
}

/// Answers a query for some nodes, with plain edges to go with them if `data` asks. It gives their
/// number if `out` is absent, or else as many as `count` allows.
///
/// # Safety
/// If `out` is there, `count` holds its length, which is also that of `data`.
pub unsafe fn list_nodes<'a>(
    nodes: impl Iterator<Item = &'a Node>,
    out: Option<Out<CUgraphNode>>,
    data: Option<Out<CUgraphEdgeData>>,
    count: Out<usize>,
) -> Status {
    let mut handles = Vec::from_iter(nodes.map(|node| node.handle.raw()));
    let Some(out) = out else { return count.set(handles.len()) };
    // SAFETY: the caller's promise.
    unsafe {
        let (all, room) = (handles.len(), count.get());
        handles.resize(room, Handle::NULL.raw());
        out.set_all(&handles);
        data.inspect(|data| data.set_all(&vec![[0; 8]; room]));
        count.set(all.min(room))
    }
}

pub unsafe fn cuGraphGetEdges_v2(
    call: &mut Call,
    graph: Handle,
    from: Option<Out<CUgraphNode>>,
    to: Option<Out<CUgraphNode>>,
    data: Option<Out<CUgraphEdgeData>>,
    count: Out<usize>,
) -> Status {
    valid(from.is_some() == to.is_some())?;
    let nodes = &call.graph(graph)?.nodes;
    let starts = nodes.iter().flat_map(|to| to.after.iter().map(|&from| &nodes[from]));
    let ends = nodes.iter().flat_map(|to| to.after.iter().map(move |_| to));
    // SAFETY: given arrays, the caller has put their length in `count`.
    unsafe {
        let mut room = if from.is_some() { count.get() } else { 0 };
        list_nodes(starts, from, None, FromRaw::from_raw(&raw mut room)?)?;
        list_nodes(ends, to, data, count)
    }
}

pub fn cuGraphNodeGetType(call: &mut Call, node: Handle, kind: Out<CUgraphNodeType>) -> Status {
    let (nodes, index) = call.node(node)?;
    kind.set(match nodes[index].task.work {
        Work::Kernel(_) => 0,
        Work::Copy(_) => 1,
        Work::Fill(_) => 2,
        Work::Host(_) => 3,
        _ => 5,
    })
}
