//! Lets the loads of checked gathers, such as `x[ids[k]] + x[ids[k + 1]]`, overlap.
//!
//! Nothing moves over a check, so each index would wait for the last one's check, and so for its load. This
//! pass loads all the indices first, then makes all the checks, and then the loads that they guard.
//!
//! A load that moves over a check must be safe even if that fails. LLVM may have used the check to drop the
//! load's own, so this needs an argument. The check is of data, and the launch has shown that it would pass
//! if the data were zeros. A safe kernel is safe for those too, and would then make the same load, provided
//! that its address is not made of that data.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::compact::{PASSES_ZEROS, is_compact};
use crate::compile::analysis::{Flow, Loop, goes_on, loads, reads_input};
use crate::compile::ir::*;

/// More indices than this would take too many registers.
const MOST_CHECKS: usize = 8;

/// The levels of an index's expression that can be moved.
const DEEPEST: usize = 10;
/// A longer loop has enough to do while it waits.
const MOST_TO_UNROLL: usize = 32;

/// ptxas unrolls a short loop further than LLVM does, but not if it has a check. So such a loop is to be
/// unrolled eight times, and what that leaves over four times.
pub fn unroll_further(module: &mut Module) {
    let count = |times: u32| format!("\"llvm.loop.unroll.count\", i32 {times}");
    let then = format!("\"llvm.loop.unroll.followup_remainder\", !{{!{}}}", count(4));
    for function in module.functions.iter_mut().filter(|it| is_compact(it)) {
        function.edit(|code| {
            let flow = Flow::of(code.function);
            for looped in Loop::all(&flow).iter().filter(|it| is_short_gather(it)) {
                code.end(looped.latch).set_loop(module.metadata.add_loop(&[&count(8), &then]));
            }
        });
    }
}

fn is_short_gather(looped: &Loop) -> bool {
    let Loop { flow, function, latch, .. } = *looped;
    let passed = flow.tree.above(latch).take_while(|&it| looped.has(it));
    let mut panics = passed.filter_map(|it| Some(flow.check(it)?.2));
    // Each pointer that is not stepped by a constant holds two registers, and each load one.
    let is_call = |value| function.source(value).is_some_and(|it| matches!(it.op, Op::Call(_)));
    let strides =
        |it: &Instruction| matches!(it.op, Op::GetElementPtr(_)) && is_call(it.operands[1]);
    looped.is_innermost
        && panics.any(|it| it.attributes.contains(&PASSES_ZEROS))
        && !function.end(latch).attachments.contains("llvm.loop")
        && !looped.instructions().any(strides)
        && looped.instructions().count() <= MOST_TO_UNROLL
}

pub fn overlap(code: &mut Editor) {
    if code.function.all().any(|it| it.attributes.contains(&PASSES_ZEROS)) {
        let (flow, mut moved) = (Flow::of(code.function), HashSet::new());
        for &head in &flow.tree.order {
            if !moved.contains(&head) && flow.check(head).is_some() {
                moved.extend(Group::after(head, &flow).write(code));
            }
        }
    }
}

/// What can be moved up to the check that ends `head`.
struct Group<'a> {
    flow: &'a Flow<'a>,
    head: BlockId,
    /// The later blocks that run whenever that one does, unless a check fails.
    later: HashSet<BlockId>,
    /// What goes before the head's check. Then come the checks of these blocks, and then the rest.
    first: Vec<&'a Instruction>,
    checks: Vec<BlockId>,
    last: Vec<&'a Instruction>,
}

impl<'a> Group<'a> {
    fn after(head: BlockId, flow: &'a Flow<'a>) -> Self {
        let mut this =
            Self { flow, head, later: HashSet::new(), first: vec![], checks: vec![], last: vec![] };
        // The checks on the way, and those of them that stay where they are.
        let (mut passed, mut staying, mut block) = (vec![head], Vec::new(), head);
        let (mut has_branched, function) = (false, flow.function);
        while let Some((next, between)) = next_in_line(flow, block) {
            let checks = between.iter().copied().filter(|&it| flow.check(it).is_some());
            staying.extend(checks.clone());
            passed.extend(checks);
            (has_branched, block) = (has_branched || !between.is_empty(), next);
            this.later.insert(block);
            // ptxas moves a load up by itself, but not over a branch.
            for load in function.block(block).filter(|it| has_branched && it.op == Op::Load) {
                if loads(function, load.operands[0]).iter().any(|it| this.is_moved(it)) {
                    let needed = this.needs(load.value(), &staying, DEEPEST);
                    this.last.extend(needed.unwrap_or_default());
                }
            }
            let Some((test, _, panic)) = flow.check(block) else { continue };
            // Checks keep their order, so that a thread names the first line at which it fails. Only a later
            // iteration's may pass one that stays.
            let mut earlier = passed.iter().filter_map(|&it| flow.check(it));
            let is_repeat = earlier.any(|it| it.2.location == panic.location);
            if this.checks.len() + 1 == MOST_CHECKS
                || !(staying.is_empty() || is_repeat)
                || this.add_check(block, test, &passed).is_none()
            {
                break;
            }
            passed.push(block);
        }
        this
    }

    fn add_check(&mut self, block: BlockId, test: Value, passed: &[BlockId]) -> Option<()> {
        let mut needed = self.needs(test, passed, DEEPEST)?;
        let panic = self.panic_block(block)?;
        for it in self.flow.function.block(panic) {
            let from_check = it.incoming().filter(|it| it.1 == block).map(|it| it.0);
            for value in from_check.chain(it.operands.iter().copied().filter(|_| it.op != Op::Phi))
            {
                if value.id().is_some_and(|id| self.flow.block_of[id] != panic) {
                    needed.extend(self.needs(value, passed, DEEPEST)?);
                }
            }
        }
        self.first.extend(needed);
        self.checks.push(block);
        Some(())
    }

    fn panic_block(&self, check: BlockId) -> Option<BlockId> {
        let mut ways = self.flow.successors(check).iter().copied();
        ways.find(|&it| self.flow.function.end(it).op == Op::Unreachable)
    }

    fn is_moved(&self, it: &Instruction) -> bool {
        self.first.iter().any(|first| first.id == it.id)
    }

    /// The instructions that must move for `value` to be known at the head, in order, if they can pass these checks.
    fn needs(
        &self,
        value: Value,
        checks: &[BlockId],
        depth: usize,
    ) -> Option<Vec<&'a Instruction>> {
        let (flow, function) = (self.flow, self.flow.function);
        let is_early = |it: &&Instruction| flow.tree.dominates(flow.block_of[it.id], self.head);
        let Some(it) = function.source(value).filter(|it| !is_early(it) && !self.is_moved(it))
        else {
            return Some(Vec::new());
        };
        let can_pass = |&check: &BlockId| {
            let Some((test, _, panic)) = flow.check(check) else { return false };
            let (data, address) = (loads(function, test), loads(function, it.operands[0]));
            let is_fresh = |it: &&Instruction| {
                self.later.contains(&flow.block_of[it.id]) || flow.block_of[it.id] == self.head
            };
            let is_apart = |it: &&Instruction| address.iter().all(|other| other.id != it.id);
            panic.attributes.contains(&PASSES_ZEROS)
                && !data.is_empty()
                && data.iter().all(|it| is_fresh(it) && is_apart(it))
        };
        let can_move = match it.op {
            Op::Load => reads_input(function, it) && checks.iter().all(can_pass),
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => false,
            Op::ICmp(_) | Op::GetElementPtr(_) | Op::Select | Op::Freeze => true,
            op => op.is_binary() || op.is_cast(),
        };
        (can_move && self.later.contains(&flow.block_of[it.id])).then_some(())?;
        let needs = |&operand| self.needs(operand, checks, depth.checked_sub(1)?);
        let operands: Vec<_> = it.operands.iter().map(needs).collect::<Option<_>>()?;
        Some(operands.into_iter().flatten().chain([it]).collect())
    }

    /// Gives the blocks whose checks have moved.
    fn write(self, code: &mut Editor) -> Vec<BlockId> {
        let (flow, function, mut copies) = (self.flow, self.flow.function, HashMap::new());
        let mut lift = |all: &[&Instruction], code: &mut Editor| {
            for it in all {
                copies.entry(it.id).or_insert_with(|| {
                    code.location = it.location;
                    let copy = code.add((*it).clone()).value();
                    code.replace(it.id, copy);
                });
            }
        };
        let Some((next, _)) = next_in_line(flow, self.head) else { return vec![] };
        lift(&self.first, code.at(function.end(self.head)));
        code.at(function.start(next));
        for block in &self.checks {
            let (end, panic) = (function.end(*block), self.panic_block(*block).unwrap_or_default());
            let ([failed, passed], mut own) = (code.blocks(), HashMap::new());
            let ways = end.blocks.iter().map(|&it| if it == panic { failed } else { passed });
            code.location = end.location;
            code.branch(Some(end.operands[0]), &Vec::from_iter(ways), failed);
            for it in function.blocks[panic].body.iter().map(|&id| &function.instructions[id]) {
                code.location = it.location;
                let value = match it.incoming().find(|it| it.1 == *block) {
                    Some((value, _)) => (value, code.change(it.id).forget(*block)).0,
                    None => {
                        let copy = code.add(it.clone());
                        copy.operands.iter_mut().for_each(|it| *it = *own.get(it).unwrap_or(it));
                        copy.value()
                    }
                };
                own.insert(it.value(), value);
            }
            code.unreachable(passed);
            let end = code.end(*block);
            (end.operands, end.attachments) = (Vec::new(), "");
            end.blocks.retain(|&it| it != panic);
        }
        lift(&self.last, code);
        self.checks
    }
}

/// The next block that runs whenever this one does, unless a check fails, and those that may run between.
/// There is none over a loop, or over a call that may never return.
fn next_in_line(flow: &Flow, block: BlockId) -> Option<(BlockId, Vec<BlockId>)> {
    let (mut waiting, mut between, mut at) = (BTreeSet::new(), Vec::new(), block);
    loop {
        let mut ways =
            flow.successors(at).iter().filter(|&&it| flow.panic(it).is_none()).peekable();
        ways.peek()?;
        // A `switch` that can panic is no check, so nothing would keep a load below it.
        let can_panic = flow.successors(at).iter().any(|&it| flow.panic(it).is_some());
        (!can_panic || flow.check(at).is_some()).then_some(())?;
        waiting.extend(ways.map(|&it| (flow.tree.rank[it], it)));
        let (rank, next) = waiting.pop_first()?;
        let is_inside = |from: &BlockId| *from == block || between.contains(from);
        (rank > flow.tree.rank[at] && flow.predecessors[next].iter().all(is_inside))
            .then_some(())?;
        flow.function.block(next).all(goes_on).then_some(())?;
        if waiting.is_empty() {
            return Some((next, between));
        }
        between.push(next);
        at = next;
    }
}
