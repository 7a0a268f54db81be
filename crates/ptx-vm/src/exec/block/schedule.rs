//! Chooses which threads of a block run next.
//!
//! Threads that part at a branch wait in groups. The deepest call goes first, and in it the group
//! that is furthest behind, so groups meet again as early as they can. Threads that keep polling
//! memory give way, since they may be waiting for one that is further on.

use super::{Block, Flow, Progress, Result, fault};
use crate::FindingKind;
use crate::code::{Op, Transfer};
use crate::exec::simt::NOBODY;
use crate::lanes::{Active, Mask, WARP};

/// How many iterations of a polling loop pass before its threads give way to others in the block.
const PATIENCE: u32 = 4;
/// How often they do so before the block gives way to another.
const BLOCK_PATIENCE: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    /// Ready once its warp [leads](super::drift).
    Held,
    /// Ready once nothing else is.
    Yielded,
    /// At a barrier or a warp operation, which is the op before theirs.
    Syncing,
    /// At an op for a whole warp, which is the one before theirs.
    Gathering,
    /// In the call that has this frame.
    Calling(usize),
}

/// Threads of one frame that wait at one op.
pub(super) struct Group {
    pub mask: Mask,
    pub pc: u32,
    pub state: State,
}

/// A frame, its next op, and some lanes that wait there.
type Waiting = (usize, u32, Mask);

#[derive(Default)]
pub(super) struct Polling {
    /// Whether a thread has read memory as one that waits does, since the last jump back.
    pub has_polled: bool,
    /// Where the first active lane last made such a read, and where it had at the jump back before.
    polled: [u64; 2],
    polls: u32,
    rounds: u32,
}

impl Block<'_> {
    pub(super) fn park(&mut self, mask: Mask, pc: u32, state: State) {
        self.frames[self.frame].park(mask, pc, state);
    }

    /// Makes some threads active, or else says why there are none.
    #[inline(always)]
    pub(super) fn schedule(&mut self) -> Result<Option<Progress>> {
        if self.live.is_empty() { Ok(Some(Progress::Finished)) } else { self.schedule_live() }
    }

    fn schedule_live(&mut self) -> Result<Option<Progress>> {
        while !self.activate() {
            let released = self.release_warps() | self.release_barriers()?;
            if self.wake(released, State::Syncing) || self.release_gathered() || self.release_held()
            {
                continue;
            } else if !self.wake(self.live, State::Yielded) {
                let stuck = |state| self.waiting(state, self.live).next();
                let (partial, syncing) = (stuck(State::Gathering), stuck(State::Syncing));
                let (frame, pc, mask) = partial.or(syncing).unwrap_or((0, 1, Mask::default()));
                self.point_at(frame, pc);
                let arrived = mask.warp(mask.first() / WARP).count_ones();
                let kind = match partial {
                    Some(_) => FindingKind::PartialWarp { arrived },
                    None => FindingKind::Deadlock { waiting: self.live.count() as u32 },
                };
                return fault(mask.first(), kind);
            }
            self.polling.rounds += 1;
            if self.polling.rounds.is_multiple_of(BLOCK_PATIENCE) {
                return Ok(Some(Progress::Waiting));
            }
        }
        Ok(None)
    }

    fn activate(&mut self) -> bool {
        let first_ready = |groups: &[Group]| {
            let ready = groups.iter().enumerate().filter(|(_, group)| group.state == State::Ready);
            ready.map(|(index, group)| (group.pc, index)).min()
        };
        let mut frames = self.calls.iter().rev();
        let found =
            frames.find_map(|&frame| Some((frame, first_ready(&self.frames[frame].groups)?)));
        let Some((frame, (pc, index))) = found else { return false };
        self.enter_frame(frame);
        let groups = &mut self.frames[frame].groups;
        self.simt.active = Active::new(groups.swap_remove(index).mask, &self.grid.shape);
        self.simt.waiting = groups
            .iter()
            .fold(NOBODY, |(first, last), group| (first.min(group.pc), last.max(group.pc)));
        self.meeting_point = first_ready(groups).map_or(u32::MAX, |(pc, _)| pc);
        (self.pc, self.is_running) = (pc, true);
        true
    }

    /// Makes those of `lanes` ready that are in this state. False if there are none.
    pub(super) fn wake(&mut self, lanes: Mask, state: State) -> bool {
        self.change_state(lanes, state, State::Ready)
    }

    /// Moves those of `lanes` that are in one state to another. False if there are none.
    pub(super) fn change_state(&mut self, lanes: Mask, from: State, to: State) -> bool {
        let mut any = false;
        for &frame in &self.calls {
            let frame = &mut self.frames[frame];
            for index in 0..frame.groups.len() {
                let group = &mut frame.groups[index];
                let (moved, pc) = (group.mask & lanes, group.pc);
                if group.state == from && !moved.is_empty() {
                    group.mask = group.mask - moved;
                    frame.park(moved, pc, to);
                    any = true;
                }
            }
            frame.groups.retain(|group| !group.mask.is_empty());
        }
        any
    }

    /// Those of `lanes` that are in this state, group by group.
    pub(super) fn waiting(&self, state: State, lanes: Mask) -> impl Iterator<Item = Waiting> {
        let groups = |&frame: &usize| self.frames[frame].groups.iter().map(move |it| (frame, it));
        let groups = self.calls.iter().flat_map(groups).filter(move |(_, it)| it.state == state);
        groups.map(move |(frame, it)| (frame, it.pc, it.mask & lanes)).filter(|it| !it.2.is_empty())
    }

    /// Makes a fault refer to the op before `pc`.
    pub(super) fn point_at(&mut self, frame: usize, pc: u32) {
        self.enter_frame(frame);
        self.pc = pc;
    }

    /// Ends a block that has run too long. It also ends one whose finding would never be shown,
    /// because an earlier block has one.
    pub(super) fn check_steps(&self) -> Result {
        let limit = self.grid.launch.max_steps;
        if self.worker.steps > limit || self.grid.sequence.is_cancelled(self.serial) {
            return fault(self.simt.active.first, FindingKind::StepLimit { limit });
        }
        Ok(())
    }

    /// Notes an access if it is one by which a thread could be waiting.
    #[inline(always)]
    pub(super) fn note_poll(&mut self, op: &Op, transfer: &Transfer) {
        if transfer.acquires {
            self.polling.has_polled = true;
            self.polling.polled[0] = self.simt.read(op.inputs[0], self.simt.active.first);
        }
    }

    /// The state in which threads arrive at the target of a jump.
    #[inline(always)]
    fn arrival(&mut self, target: u32) -> Result<State> {
        if target < self.pc {
            self.check_steps()?;
            // A loop that reads ever higher addresses is going through an array, and will end.
            let [now, before] = &mut self.polling.polled;
            if std::mem::take(&mut self.polling.has_polled)
                && *now <= std::mem::replace(before, *now)
            {
                self.polling.polls += 1;
                if self.polling.polls.is_multiple_of(PATIENCE) {
                    return Ok(State::Yielded);
                }
            }
        }
        Ok(State::Ready)
    }

    #[inline(always)]
    pub(super) fn jump(&mut self, target: u32) -> Result<Flow> {
        if self.arrival(target)? == State::Yielded {
            self.park(self.simt.active.mask, target, State::Yielded);
            return Ok(Flow::Stop);
        }
        self.pc = target;
        Ok(Flow::Continue)
    }

    pub(super) fn branch(&mut self, op: &Op, targets: [u32; 2]) -> Result<Flow> {
        let taken = self.simt.ballot(op, 0);
        let sides = [self.simt.active.mask - taken, taken];
        if let Some(empty) = sides.iter().position(Mask::is_empty) {
            return self.jump(targets[1 - empty]);
        }
        for (mask, target) in sides.into_iter().zip(targets) {
            let state = self.arrival(target)?;
            self.park(mask, target, state);
        }
        Ok(Flow::Stop)
    }

    pub(super) fn switch(&mut self, op: &Op, targets: &[u32]) -> Result<Flow> {
        for (index, mask) in self.partition(op) {
            let Some(&target) = targets.get(index as usize) else {
                return fault(mask.first(), FindingKind::BadJump { target: index });
            };
            let state = self.arrival(target)?;
            self.park(mask, target, state);
        }
        Ok(Flow::Stop)
    }

    /// The active lanes, sorted by the value of an op's first input.
    pub(super) fn partition(&self, op: &Op) -> Vec<(u64, Mask)> {
        if let Some(value) = self.simt.uniform(op.inputs[0]) {
            return vec![(value, self.simt.active.mask)];
        }
        let (column, mut parts) = (self.simt.input(op, 0), Vec::<(u64, Mask)>::new());
        for lane in self.simt.active.mask.lanes() {
            let value = column.get(lane);
            let index = parts.iter().position(|(own, _)| *own == value).unwrap_or_else(|| {
                parts.push((value, Mask::default()));
                parts.len() - 1
            });
            parts[index].1.insert(lane);
        }
        parts
    }

    pub(super) fn exit(&mut self, op: &Op) -> Flow {
        self.live = self.live - self.simt.active.mask;
        self.first_exit.get_or_insert((self.simt.active.first, op.site));
        self.end_calls(self.frame);
        Flow::Stop
    }
}
