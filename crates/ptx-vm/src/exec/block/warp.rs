//! Shuffles, votes and the other operations for which a warp's threads meet.
//!
//! A thread leaves its operands, and waits for all that its mask names. They may arrive by another
//! instruction of the same kind, but only on a device of compute capability 7.0 or later.

use super::schedule::State;
use super::{Block, Flow, Result, fault};
use crate::FindingKind;
use crate::code::{Collective, Op, Reduction, Shuffle, Slot};
use crate::lanes::{Mask, WARP, bits};

/// What a thread brought.
#[derive(Clone, Copy)]
struct Offer {
    collective: Collective,
    members: u32,
    value: u64,
    /// A shuffle's lane or distance, and its segment mask and limit.
    operands: [u32; 2],
}

#[derive(Default)]
pub(super) struct Meetings {
    waiting: Mask,
    offers: Vec<Offer>,
    /// For each lane, the value and the predicate that its last meeting or barrier left.
    pub results: Vec<(u32, bool)>,
}

impl Block<'_> {
    pub(super) fn collective(&mut self, op: &Op, collective: Collective) -> Result<Flow> {
        let (active, meetings) = (&self.simt.active, &mut self.meetings);
        let lanes = self.simt.shape.warps() * WARP;
        meetings.offers.resize(lanes, Offer { collective, members: 0, value: 0, operands: [0; 2] });
        meetings.results.resize(lanes, (0, false));
        self.worker.steps += 2 * active.count as u64;

        let [members, value, b, c] = [0, 1, 2, 3].map(|index| self.simt.input(op, index));
        for lane in active.stretches().flatten() {
            let (members, operands) =
                (members.get(lane) as u32, [b.get(lane) as u32, c.get(lane) as u32]);
            if members >> (lane % WARP) & 1 == 0 {
                let problem =
                    format!("its mask, {members:#010x}, leaves out this thread's own lane");
                return fault(lane, FindingKind::BadSync { problem });
            }
            meetings.offers[lane] = Offer { collective, members, value: value.get(lane), operands };
        }
        let mask = active.mask;
        if self.checks.is_some() && self.grid.launch.arch < 70 {
            self.require_one_instruction(op)?;
        }
        self.meetings.waiting = self.meetings.waiting | mask;
        let released = self.release_warps();
        if released == mask {
            return Ok(Flow::Continue);
        }
        self.park(mask, self.pc, State::Syncing);
        self.wake(released, State::Syncing);
        Ok(Flow::Stop)
    }

    /// Requires that no thread waits for the active ones at another instruction than `op`.
    fn require_one_instruction(&self, op: &Op) -> Result {
        let Meetings { waiting, offers, .. } = &self.meetings;
        let meeting = |lane: usize| (lane / WARP, offers[lane].collective, offers[lane].members);
        for other in waiting.lanes() {
            let mut active = self.simt.active.mask.lanes();
            let Some(lane) = active.find(|&lane| meeting(lane) == meeting(other)) else { continue };
            for (frame, pc, _) in self.waiting(State::Syncing, Mask::from_iter([other])) {
                let theirs = &self.frames[frame].function.ops[pc as usize - 1];
                if self.call_stack(frame, theirs).ne(self.call_stack(self.frame, op)) {
                    let problem = format!(
                        "lane {} of its mask is at another instruction ({}), which needs sm_70",
                        other % WARP,
                        self.grid.kernel.code.sites.get(self.blame(frame, theirs.site))
                    );
                    return fault(lane, FindingKind::BadSync { problem });
                }
            }
        }
        Ok(())
    }

    /// Holds every meeting that has all its threads, and gives those.
    pub(super) fn release_warps(&mut self) -> Mask {
        let (meetings, mut released) = (&mut self.meetings, Mask::default());
        for warp in 0..self.simt.shape.warps() {
            let mut left = meetings.waiting.warp(warp);
            while left != 0 {
                let offers = &meetings.offers[warp * WARP..][..WARP];
                let first = offers[left.trailing_zeros() as usize];
                let agrees = |lane: &usize| {
                    (offers[*lane].collective, offers[*lane].members)
                        == (first.collective, first.members)
                };
                let present = bits(left).filter(agrees).fold(0_u32, |set, lane| set | 1 << lane);
                left &= !present;
                if present == first.members & self.live.warp(warp) {
                    let results = &mut meetings.results[warp * WARP..][..WARP];
                    let marked = self.undefined.offers.warp(warp) & present;
                    let marked = meet(first.collective, present, offers, results, marked);
                    released.add(warp, present);
                    let Some(checks) = &mut self.checks else { continue };
                    // Only one of them promises an order of memory accesses.
                    match first.collective {
                        Collective::Sync => checks.order.sync_warp(warp, present),
                        _ => checks.order.pass_on(warp, present),
                    }
                    self.undefined.results.add(warp, marked);
                    self.is_watched |= marked != 0;
                }
            }
        }
        meetings.waiting = meetings.waiting - released;
        if self.is_watched {
            self.undefined.offers = self.undefined.offers - released;
        }
        released
    }

    pub(super) fn collect(&mut self, op: &Op) {
        let (results, [value, predicate, ..]) = (&self.meetings.results, op.results);
        if value != Slot::NONE {
            self.simt.set_each(value, |lane| results[lane].0.into());
        }
        if predicate != Slot::NONE {
            self.simt.set_each(predicate, |lane| results[lane].1.into());
        }
    }
}

/// It takes the lanes whose offers are [undefined](super::undefined), and gives those whose results are.
fn meet(
    collective: Collective,
    present: u32,
    offers: &[Offer],
    results: &mut [(u32, bool)],
    undefined: u32,
) -> u32 {
    let spoilt = if undefined == 0 { 0 } else { present };
    let those = |test: &dyn Fn(u64) -> bool| {
        bits(present)
            .filter(|&lane| test(offers[lane].value))
            .fold(0_u32, |set, lane| set | 1 << lane)
    };
    let common = match collective {
        Collective::Sync => return 0,
        Collective::Shuffle(mode) => {
            return bits(present).fold(0, |marked, lane| {
                let source = shuffle_source(mode, lane, offers[lane].operands);
                let from = source.unwrap_or(lane);
                let value = if present >> from & 1 == 1 { offers[from].value } else { 0 };
                results[lane] = (value as u32, source.is_some());
                marked | ((undefined | !present) >> from & 1) << lane
            });
        }
        Collective::MatchAny => {
            bits(present)
                .for_each(|lane| results[lane].0 = those(&|value| value == offers[lane].value));
            return spoilt;
        }
        Collective::Ballot => {
            let votes = those(&|value| value != 0);
            (votes, votes == 0 || votes == present)
        }
        Collective::MatchAll => {
            let first = offers[present.trailing_zeros() as usize].value;
            if those(&|value| value == first) == present { (present, true) } else { (0, false) }
        }
        Collective::Reduce(reduction) => {
            let values = bits(present).map(|lane| offers[lane].value as u32);
            (values.reduce(|a, b| reduce(reduction, a, b)).unwrap_or(0), true)
        }
    };
    bits(present).for_each(|lane| results[lane] = common);
    spoilt
}

/// The lane that a shuffle reads, if that is in range.
fn shuffle_source(mode: Shuffle, lane: usize, [b, c]: [u32; 2]) -> Option<usize> {
    let (lane, b, limit, segment) =
        (lane as i32, (b & 31) as i32, (c & 31) as i32, (c >> 8 & 31) as i32);
    let bound = (lane & segment) | (limit & !segment);
    let source = match mode {
        Shuffle::Up => lane - b,
        Shuffle::Down => lane + b,
        Shuffle::Butterfly => lane ^ b,
        Shuffle::Index => (lane & segment) | (b & !segment),
    };
    (if mode == Shuffle::Up { source >= bound } else { source <= bound }).then_some(source as usize)
}

fn reduce(reduction: Reduction, a: u32, b: u32) -> u32 {
    match reduction {
        Reduction::Add => a.wrapping_add(b),
        Reduction::Min { signed: true } => (a as i32).min(b as i32) as u32,
        Reduction::Max { signed: true } => (a as i32).max(b as i32) as u32,
        Reduction::Min { .. } => a.min(b),
        Reduction::Max { .. } => a.max(b),
        Reduction::And => a & b,
        Reduction::Or => a | b,
        Reduction::Xor => a ^ b,
    }
}
