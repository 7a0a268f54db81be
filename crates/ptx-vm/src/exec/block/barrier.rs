//! A block's barriers.
//!
//! The PTX ISA requires that all threads execute the same *aligned* barrier instruction, and take
//! the same side of each branch round it. It also lets warps with different roles meet at different
//! instructions that give a thread count. So under all checks:
//!
//! - The threads of a warp must all be at one instruction, if any of theirs is aligned.
//! - So must the warps whose instructions are aligned and have no count, and no thread may have
//!   exited before such a barrier.
//!
//! Two copies of one source line are two instructions, and so is one that two calls lead to.

use super::schedule::State;
use super::{Block, Flow, Result, fault};
use crate::FindingKind;
use crate::check::Clock;
use crate::code::{Barrier, Kind, Op};
use crate::lanes::{Mask, WARP};

const BARRIERS: u64 = 16;

/// A barrier that some threads have reached.
#[derive(Default)]
pub(super) struct Pending {
    number: u64,
    /// How many warps it waits for, unless that is all of them.
    warps: Option<usize>,
    /// With those that did not stay.
    arrived: Mask,
    waiting: Mask,
    /// The threads whose predicate is true, in a barrier that counts them.
    votes: Option<Mask>,
    /// What came before the arrivals.
    before: Clock,
    /// Kept only under all checks.
    arrivals: Vec<Arrival>,
}

/// Threads that came to a barrier by one instruction.
struct Arrival {
    mask: Mask,
    barrier: Barrier,
    /// The [call stack](Block::call_stack) of the instruction.
    stack: Vec<u32>,
}

impl Arrival {
    /// One of the threads of `other` that had to use the same instruction as these, and did not.
    fn stray(&self, other: &Arrival) -> Option<usize> {
        let (both, others) = ([self.barrier, other.barrier], other.mask - self.mask);
        if self.stack == other.stack || !both.iter().any(|it| it.aligned) {
            return None;
        }
        let binds_block = both.iter().all(|it| it.aligned && !it.counted);
        others.lanes().find(|lane| binds_block || self.mask.warp(lane / WARP) != 0)
    }
}

impl Block<'_> {
    pub(super) fn barrier(&mut self, op: &Op, barrier: Barrier) -> Result<Flow> {
        let (active, shape) = (self.simt.active, self.simt.shape);
        let is_plain = !barrier.counted && !barrier.reduces && self.barriers.is_empty();
        if is_plain
            && active.count == shape.lanes
            && self.simt.uniform(op.inputs[0]).is_some_and(|number| number < BARRIERS)
        {
            self.checks.iter_mut().for_each(|checks| checks.pass_barrier());
            return Ok(Flow::Continue);
        }

        self.drift.leader = None;
        let votes = barrier.reduces.then(|| self.simt.ballot(op, 2));
        for (number, mask) in self.partition(op) {
            let count = self.simt.read(op.inputs[1], mask.first()) as usize;
            let refuse = |problem| fault(mask.first(), FindingKind::BadSync { problem });
            if number >= BARRIERS {
                return refuse(format!("there is no barrier {number}; they go from 0 to 15"));
            } else if barrier.counted && (count == 0 || !count.is_multiple_of(WARP)) {
                return refuse(format!("its thread count, {count}, is no positive multiple of 32"));
            }
            let warps = Some(count / WARP).filter(|_| barrier.counted);
            let all = &mut self.barriers;
            let index =
                all.iter().position(|pending| pending.number == number).unwrap_or_else(|| {
                    all.push(Pending { number, warps, ..Pending::default() });
                    all.len() - 1
                });
            let pending = &mut all[index];
            if pending.warps.unwrap_or(shape.warps()) != warps.unwrap_or(shape.warps()) {
                return refuse(format!(
                    "other threads gave barrier {number} a different thread count"
                ));
            }
            pending.arrived = pending.arrived | mask;
            if barrier.waits {
                pending.waiting = pending.waiting | mask;
            }
            if let Some(votes) = votes {
                pending.votes = Some(pending.votes.unwrap_or_default() | (votes & mask));
            }
            if let Some(checks) = &mut self.checks {
                checks.order.arrive(&mask, &mut pending.before);
                let stack = self.call_stack(self.frame, op).collect();
                self.check_arrival(index, Arrival { mask, barrier, stack })?;
            }
        }
        // Threads that do not stay still make way, so that the barrier opens before they come again.
        let state = if barrier.waits { State::Syncing } else { State::Yielded };
        self.park(active.mask, self.pc, state);
        Ok(Flow::Stop)
    }

    /// Opens the barriers that have all their threads, and gives those that waited there.
    pub(super) fn release_barriers(&mut self) -> Result<Mask> {
        let mut released = Mask::default();
        for index in (0..self.barriers.len()).rev() {
            while let Some(leaving) = self.quorum(&self.barriers[index]) {
                let pending = &mut self.barriers[index];
                let (waited, is_for_all) = (pending.waiting & leaving, pending.warps.is_none());
                (pending.arrived, pending.waiting) =
                    (pending.arrived - leaving, pending.waiting - leaving);
                pending.arrivals.retain_mut(|arrival| {
                    arrival.mask = arrival.mask - leaving;
                    !arrival.mask.is_empty()
                });
                if let Some(votes) = pending.votes {
                    let count = (votes & leaving).count();
                    let (results, all) = (&mut self.meetings.results, count == leaving.count());
                    results.resize(self.simt.shape.warps() * WARP, (0, false));
                    waited.lanes().for_each(|lane| results[lane] = (count as u32, all));
                    pending.votes = Some(votes - leaving);
                }
                match &mut self.checks {
                    Some(checks) if is_for_all => {
                        checks.pass_barrier();
                        self.check_exits(waited)?;
                    }
                    Some(checks) => checks.order.depart(&waited, &pending.before),
                    None => {}
                }
                released = released | waited;
            }
        }
        self.barriers.retain(|pending| !pending.arrived.is_empty());
        Ok(released)
    }

    /// The threads that can pass a barrier now, if it has enough. Those that exited hold up nobody.
    fn quorum(&self, pending: &Pending) -> Option<Mask> {
        let (missing, all) = (self.live - pending.arrived, self.simt.shape.warps());
        let Some(wanted) = pending.warps.filter(|&wanted| wanted != all) else {
            return (missing.is_empty() && !pending.arrived.is_empty()).then_some(pending.arrived);
        };
        let whole =
            (0..all).filter(|&warp| missing.warp(warp) == 0 && pending.arrived.warp(warp) != 0);
        let warps = Mask::of_warps(whole.take(wanted), u32::MAX);
        (warps.count() == wanted * WARP).then_some(pending.arrived & warps)
    }

    /// Compares an arrival at the pending barrier `index` with the earlier ones, and adds it to them.
    fn check_arrival(&mut self, index: usize, mut new: Arrival) -> Result {
        let arrivals = &mut self.barriers[index].arrivals;
        if let Some(same) = arrivals.iter().position(|old| old.stack == new.stack) {
            new.mask = new.mask | arrivals.swap_remove(same).mask;
        }
        let Some((lane, old)) = arrivals.iter().find_map(|old| Some((new.stray(old)?, old))) else {
            arrivals.push(new);
            return Ok(());
        };
        // The user's innermost line at which the two stacks differ.
        let common = old.stack.iter().zip(&new.stack).take_while(|(old, new)| old == new).count();
        let apart = &old.stack[common.min(old.stack.len() - 1)..];
        let site = apart.iter().find(|&&site| self.grid.kernel.code.sites.is_users(site));
        let absent = self.grid.party(self.serial, lane, *site.unwrap_or(&apart[0]));
        let arrived = new.mask.count() as u32;
        fault(new.mask.first(), FindingKind::DivergentBarrier { arrived, absent, exited: false })
    }

    /// Requires that no thread has exited, if any of `waited` is at an aligned barrier.
    fn check_exits(&mut self, waited: Mask) -> Result {
        let Some((absent, site)) = self.first_exit else { return Ok(()) };
        let aligned = self.waiting(State::Syncing, waited).filter(|&(frame, pc, _)| {
            let op = &self.frames[frame].function.ops[pc as usize - 1];
            matches!(op.kind, Kind::Barrier(Barrier { aligned: true, counted: false, .. }))
        });
        let Some((frame, pc, mask)) = aligned.min_by_key(|(_, _, mask)| mask.first()) else {
            return Ok(());
        };
        let (arrived, absent) = (waited.count() as u32, self.grid.party(self.serial, absent, site));
        self.point_at(frame, pc);
        fault(mask.first(), FindingKind::DivergentBarrier { arrived, absent, exited: true })
    }
}
