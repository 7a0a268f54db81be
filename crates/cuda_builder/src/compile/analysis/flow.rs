//! Control flow: which blocks lead to which, which dominate which, and the natural loops.

use std::collections::BTreeSet;

use crate::compile::ir::*;

pub struct Flow<'a> {
    pub function: &'a Function,
    pub predecessors: Vec<Vec<BlockId>>,
    pub tree: Dominators,
    /// The block that each instruction is in.
    pub block_of: Vec<BlockId>,
}

/// A header, and the blocks from which a path goes back to it without leaving those it dominates.
pub struct NaturalLoop {
    pub header: BlockId,
    /// The blocks that go back to the header.
    pub latches: Vec<BlockId>,
    pub blocks: BTreeSet<BlockId>,
}

impl<'a> Flow<'a> {
    pub fn of(function: &'a Function) -> Self {
        let successors = function.block_ids().map(|it| function.end(it).blocks.clone());
        let successors: Vec<_> = successors.collect();
        let mut block_of = vec![BlockId(0); function.instructions.len()];
        for block in function.block_ids() {
            function.block(block).for_each(|it| block_of[it.id] = block);
        }
        let tree = Dominators::of(&successors, BlockId(0));
        Self { function, predecessors: reversed(&successors), tree, block_of }
    }

    pub fn successors(&self, block: BlockId) -> &'a [BlockId] {
        &self.function.end(block).blocks
    }

    /// The condition that ends a block, and where it goes when that is true and when false.
    pub fn branch(&self, block: BlockId) -> Option<(Value, BlockId, BlockId)> {
        let end = self.function.end(block);
        end.of(Op::Branch).map(|[condition]| (condition, end.blocks[0], end.blocks[1]))
    }

    /// The branches that must have been taken to get to `block`, from the nearest. Each comes with
    /// the block that it chose, its condition's value, and the block that it did not choose.
    pub fn taken(&self, block: BlockId) -> impl Iterator<Item = (BlockId, (Value, bool), BlockId)> {
        self.tree.above(block).filter_map(|block| {
            let [from] = self.predecessors[block][..] else { return None };
            let (condition, yes, no) = self.branch(from)?;
            Some((block, (condition, yes == block), if yes == block { no } else { yes }))
        })
    }

    /// Where a value comes in the function: constants and parameters first, then each block in its order.
    pub fn place(&self, value: Value) -> (usize, usize) {
        match value {
            Value::Result(_, id) => (1 + self.tree.rank[self.block_of[id]], id.0),
            Value::Parameter(_, number) => (0, 1 + number),
            _ => (0, 0),
        }
    }

    /// The panic that a block leads straight to.
    pub fn panic(&self, block: BlockId) -> Option<&'a Instruction> {
        // `loop-simplify` may have put a block of its own in the way.
        let only = |all: &[BlockId]| all.first().copied().filter(|_| all.len() == 1);
        let mut path = std::iter::successors(Some(block), |&it| only(self.successors(it))).take(3);
        let last = path.find(|&it| self.function.end(it).op == Op::Unreachable)?;
        let mut all = self.function.block(last);
        Some(all.find(|it| it.is_trap()).unwrap_or(self.function.end(last)))
    }

    /// The test that ends a block, the value with which it passes, and the panic that follows otherwise.
    pub fn check(&self, block: BlockId) -> Option<(Value, bool, &'a Instruction)> {
        let (test, yes, no) = self.branch(block)?;
        self.panic(no).map(|it| (test, true, it)).or(self.panic(yes).map(|it| (test, false, it)))
    }

    /// What can run after an instruction, or else before it, as far as those that `stop`, which are included.
    pub fn reach(
        &self,
        from: &Instruction,
        forward: bool,
        stops: impl Fn(&Instruction) -> bool,
    ) -> Vec<&'a Instruction> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut pending = vec![(self.block_of[from.id], Some(from.id))];
        while let Some((block, start)) = pending.pop() {
            let mut all = Vec::from_iter(self.function.block(block));
            if !forward {
                all.reverse();
            }
            let rest =
                &all[all.iter().position(|it| Some(it.id) == start).map_or(0, |at| at + 1)..];
            if !rest.iter().inspect(|it| found.push(**it)).any(|it| stops(it)) {
                let next = if forward { self.successors(block) } else { &self.predecessors[block] };
                pending.extend(next.iter().filter(|&&it| seen.insert(it)).map(|&it| (it, None)));
            }
        }
        found
    }

    /// The smallest come first, so a loop comes before those that it is in.
    pub fn loops(&self) -> Vec<NaturalLoop> {
        let mut loops = Vec::new();
        for header in self.function.block_ids() {
            let from = self.predecessors[header].iter().copied();
            let latches = Vec::from_iter(from.filter(|&it| self.tree.dominates(header, it)));
            let (mut blocks, mut pending) = (BTreeSet::from([header]), latches.clone());
            while let Some(block) = pending.pop() {
                let is_new = self.tree.parents[block].is_some() && blocks.insert(block);
                pending.extend(self.predecessors[block].iter().filter(|_| is_new));
            }
            loops.extend((!latches.is_empty()).then_some(NaturalLoop { header, latches, blocks }));
        }
        loops.sort_by_key(|it| it.blocks.len());
        loops
    }
}

/// For each instruction, those that use its result.
pub fn users(function: &Function) -> Vec<Vec<&Instruction>> {
    let mut users = vec![Vec::new(); function.instructions.len()];
    for it in function.all() {
        it.operands.iter().filter_map(|it| it.id()).for_each(|id| users[id].push(it));
    }
    users
}

/// A graph with its edges turned round.
pub(super) fn reversed(edges: &[Vec<BlockId>]) -> Vec<Vec<BlockId>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, edges) in edges.iter().enumerate() {
        edges.iter().for_each(|&to| reversed[to].push(BlockId(from)));
    }
    reversed
}

/// A graph's dominator tree.
pub struct Dominators {
    /// The reachable blocks, each before all that it leads to other than round a loop.
    pub order: Vec<BlockId>,
    /// Each one's place in that order.
    pub rank: Vec<usize>,
    /// Each one's immediate dominator. The root is its own.
    pub(super) parents: Vec<Option<BlockId>>,
}

impl Dominators {
    /// By iterating to a fixed point, as Cooper, Harvey and Kennedy do.
    pub(super) fn of(successors: &[Vec<BlockId>], root: BlockId) -> Self {
        let mut seen = Vec::from_iter((0..successors.len()).map(|it| it == root.0));
        let (mut order, mut stack) = (vec![], vec![(root, 0)]);
        while let Some((block, next)) = stack.pop() {
            let Some(&successor) = successors[block.0].get(next) else {
                order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            let is_new = !std::mem::replace(&mut seen[successor], true);
            stack.extend(is_new.then_some((successor, 0)));
        }
        order.reverse();
        let (mut rank, mut parents) = (vec![0; seen.len()], vec![None; seen.len()]);
        order.iter().enumerate().for_each(|(at, &block)| rank[block] = at);
        parents[root] = Some(root);
        let (predecessors, mut changed) = (reversed(successors), true);
        while std::mem::take(&mut changed) {
            for &block in &order[1..] {
                let known = predecessors[block].iter().copied().filter(|&it| parents[it].is_some());
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                        *later = parents[*later].unwrap_or(root);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parents[block], common) != common;
            }
        }
        Self { order, rank, parents }
    }

    /// `block`, and the blocks that every path to it goes through, from the nearest.
    pub fn above(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&it| self.parents[it].filter(|&parent| parent != it))
    }

    /// Whether every path to `b` goes through `a`.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.above(b).take_while(|&it| self.rank[it] >= self.rank[a]).any(|it| it == a)
    }
}
