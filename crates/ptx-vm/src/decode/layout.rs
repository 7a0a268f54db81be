//! Puts a function's basic blocks in the order that makes threads reconverge.
//!
//! The executor always runs the threads that are furthest behind. So if every block comes after
//! its predecessors, and a loop's exits come after the whole loop, threads that parted meet again
//! at the first block that they share. Compilers' own order does not promise that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ZERO;
use crate::code::{Kind, Op, Slot};

/// How many edges are followed to find the loops. Past it the order is still correct, but slower.
const EFFORT: usize = 20_000_000;

/// A basic block. Its last op jumps or ends, and its targets are indexes of blocks.
#[derive(Default)]
struct BasicBlock {
    ops: Vec<Op>,
    /// The blocks that jump here, other than back from inside a loop.
    entries: Vec<usize>,
    /// The blocks that jump back here, which make this a loop's header.
    latches: Vec<usize>,
    /// When a depth-first search entered and left it; `None` if it never did.
    visit: Option<(usize, usize)>,
    /// How many loops it is in, not counting one that it heads.
    depth: usize,
}

impl BasicBlock {
    fn targets(&mut self) -> &mut [u32] {
        self.ops.last_mut().map_or(&mut [], |op| op.kind.targets())
    }
}

pub(super) fn jump(target: usize, site: u32) -> Op {
    let kind = Kind::Jump(target as u32);
    Op { kind, results: [Slot::NONE; 4], inputs: [ZERO; 5], site, counted: 0..0 }
}

/// Reorders `ops`, whose last one does not fall through, and drops those that cannot be reached.
pub(super) fn arrange(ops: Vec<Op>) -> Vec<Op> {
    let mut blocks = split(ops);
    search(&mut blocks);
    measure_loops(&mut blocks);
    join_latches(&mut blocks);
    let order = order(&mut blocks);

    let (mut ops, mut starts) = (Vec::<Op>::new(), vec![0; blocks.len()]);
    for index in order {
        let is_needless = |op: &Op| matches!(op.kind, Kind::Jump(to) if to as usize == index);
        ops.pop_if(|op| is_needless(op) && op.counted.is_empty());
        starts[index] = ops.len() as u32;
        ops.append(&mut blocks[index].ops);
    }
    for target in ops.iter_mut().flat_map(|op| op.kind.targets()) {
        *target = starts[*target as usize];
    }
    ops
}

/// For each op, the index of its basic block. A block also ends where `ends` says.
pub(super) fn block_indexes(ops: &mut [Op], ends: impl Fn(&Kind) -> bool) -> Vec<u32> {
    let mut indexes = vec![0; ops.len() + 1];
    for (index, op) in ops.iter_mut().enumerate() {
        indexes[index + 1] |= u32::from(!op.kind.falls_through() || ends(&op.kind));
        op.kind.targets().iter().for_each(|&target| indexes[target as usize] = 1);
    }
    indexes[0] = 0;
    indexes.pop();
    for index in 1..indexes.len() {
        indexes[index] += indexes[index - 1];
    }
    indexes
}

fn split(mut ops: Vec<Op>) -> Vec<BasicBlock> {
    let indexes = block_indexes(&mut ops, |_| false);
    let mut blocks = Vec::<BasicBlock>::new();
    for (mut op, &index) in ops.into_iter().zip(&indexes) {
        op.kind.targets().iter_mut().for_each(|target| *target = indexes[*target as usize]);
        blocks.resize_with(index as usize + 1, BasicBlock::default);
        blocks[index as usize].ops.push(op);
    }
    for (index, block) in blocks.iter_mut().enumerate() {
        if let Some(last) = block.ops.last().filter(|op| op.kind.falls_through()) {
            block.ops.push(jump(index + 1, last.site));
        }
    }
    blocks
}

/// Sorts the edges into entries and latches.
fn search(blocks: &mut [BasicBlock]) {
    const OPEN: usize = usize::MAX;
    blocks[0].visit = Some((0, OPEN));
    let (mut stack, mut clock) = (vec![(0, 0)], 0);
    while let Some((index, edge)) = stack.pop() {
        clock += 1;
        let Some(target) = blocks[index].targets().get(edge).map(|&target| target as usize) else {
            blocks[index].visit = blocks[index].visit.map(|(entered, _)| (entered, clock));
            continue;
        };
        stack.push((index, edge + 1));
        let next = &mut blocks[target];
        match next.visit {
            Some((_, OPEN)) => next.latches.push(index),
            _ => next.entries.push(index),
        }
        if next.visit.is_none() {
            next.visit = Some((clock, OPEN));
            stack.push((target, 0));
        }
    }
}

fn measure_loops(blocks: &mut [BasicBlock]) {
    let (mut seen_for, mut effort) = (vec![usize::MAX; blocks.len()], EFFORT);
    for header in 0..blocks.len() {
        let Some((entered, left)) = blocks[header].visit else { continue };
        seen_for[header] = header;
        let mut stack = blocks[header].latches.clone();
        while let Some(index) = stack.pop().filter(|_| effort > 0) {
            effort -= 1;
            let block = &mut blocks[index];
            let is_inside = block.visit.is_some_and(|(time, _)| (entered..left).contains(&time));
            if is_inside && std::mem::replace(&mut seen_for[index], header) != header {
                block.depth += 1;
                stack.extend(block.entries.iter().chain(&block.latches));
            }
        }
    }
}

/// Gives each loop one way back, so that its threads start each iteration together.
fn join_latches(blocks: &mut Vec<BasicBlock>) {
    for header in 0..blocks.len() {
        if blocks[header].latches.len() < 2 {
            continue;
        }
        let latch = blocks.len();
        let entries = std::mem::replace(&mut blocks[header].latches, vec![latch]);
        let mut sources = entries.clone();
        sources.sort_unstable();
        sources.dedup();
        for source in sources {
            let targets = blocks[source].targets().iter_mut();
            targets.filter(|target| **target as usize == header).for_each(|t| *t = latch as u32);
        }
        let ops = vec![jump(header, blocks[header].ops[0].site)];
        let depth = blocks[header].depth + 1;
        blocks.push(BasicBlock { ops, entries, depth, ..BasicBlock::default() });
    }
}

/// A topological order that finishes inner loops first, and otherwise keeps the compiler's.
fn order(blocks: &mut [BasicBlock]) -> Vec<usize> {
    let mut waiting: Vec<_> = blocks.iter().map(|block| block.entries.len()).collect();
    let (mut ready, mut order) = (BinaryHeap::from([(0, Reverse(0))]), Vec::new());
    while let Some((_, Reverse(index))) = ready.pop() {
        order.push(index);
        for target in blocks[index].targets().to_vec() {
            let target = target as usize;
            // A jump back finds its header already placed.
            if waiting[target] > 0 {
                waiting[target] -= 1;
                if waiting[target] == 0 {
                    ready.push((blocks[target].depth, Reverse(target)));
                }
            }
        }
    }
    order
}
