//! Graphs, the captures that make them, and the executable form of one.

use std::collections::BTreeMap;
use std::sync::Arc;

use driver_api::codes::CUDA_ERROR_INVALID_VALUE;
use driver_api::types::{CUgraphNode, CUstreamCaptureMode};

use crate::args::{Status, array};
use crate::clock::Clock;
use crate::handle::Handle;
use crate::work::Task;

#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
}

#[derive(Clone)]
pub(crate) struct Node {
    /// In a graph, handles rise with the index, so a node can be found by bisection.
    pub handle: Handle,
    pub task: Task,
    /// The indexes of the nodes that it depends on.
    pub after: Vec<usize>,
    /// In an executable graph, nodes with the same branch form a chain.
    pub branch: usize,
}

impl Graph {
    pub fn add(&mut self, task: Task, after: Vec<usize>) -> usize {
        self.nodes.push(Node { handle: Handle::fresh(), task, after, branch: 0 });
        self.nodes.len() - 1
    }

    pub fn roots(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.after.is_empty())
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

    pub fn find(&self, node: Handle) -> Status<usize> {
        self.nodes.binary_search_by_key(&node, |node| node.handle).or(Err(CUDA_ERROR_INVALID_VALUE))
    }

    /// # Safety
    /// `nodes` points at `count` handles.
    pub unsafe fn find_all(&self, nodes: *const CUgraphNode, count: usize) -> Status<Vec<usize>> {
        // SAFETY: the caller's promise.
        unsafe { array(nodes, count) }?.iter().map(|&node| self.find(node.into())).collect()
    }
}

pub(crate) struct Capture {
    pub context: Handle,
    /// The stream that began it, and must end it.
    pub origin: Handle,
    pub has_blocking_stream: bool,
    pub thread: u64,
    pub mode: CUstreamCaptureMode,
    pub graph: Graph,
    /// For each stream that takes part, the nodes that its next one will come after.
    pub tips: BTreeMap<Handle, Vec<usize>>,
    pub spoiled: bool,
}

pub(crate) struct Executable {
    pub context: Handle,
    /// In an order where each node's dependencies come before it.
    pub planned: Arc<[Node]>,
    pub queues: Vec<usize>,
    /// The launches so far, which the next comes after.
    pub launched: Clock,
}

impl Executable {
    /// What later launches will do for a node of the graph that it was made from.
    pub fn task_of(&mut self, node: Handle) -> Status<&mut Task> {
        let item = Arc::make_mut(&mut self.planned).iter_mut().find(|item| item.handle == node);
        item.map(|item| &mut item.task).ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}
