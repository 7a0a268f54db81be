//! Lets a block's warps drift apart at atomics, so that a missing barrier gives a wrong result.
//!
//! # Model
//!
//! Atomics never race, so the [checks](crate::check) cannot name a barrier that is missing between
//! two of them. Warps that moved in step would hide it too, since all would finish the first before
//! any began the second. So under all checks a warp is *held* at an atomic or volatile access. When
//! nothing else can run, one held warp *leads*: it runs alone until it waits or exits. A GPU may
//! choose any of these orders, so a right program stays right.
//!
//! Under seed 0, the warps that are furthest ahead lead first, which reverses the program's order.
//! Odd blocks take the warps in the opposite order, and other seeds in a random one.
//!
//! # Limits
//!
//! A warp's own lanes stay together, and each block tries one order.

use std::collections::VecDeque;

use super::schedule::State;
use super::{Block, Flow};
use crate::lanes::Mask;
use crate::random::mix;

#[derive(Default)]
pub(super) struct Drift {
    /// The held warps. Threads that are behind run first, so the latest to be held are furthest ahead.
    /// Those are at the front.
    held: VecDeque<usize>,
    /// The warp that passes atomics freely, until a barrier or the next leader.
    pub leader: Option<usize>,
    /// How many warps of this block have led.
    leads: u64,
}

impl Block<'_> {
    /// Holds the active warps before an atomic or volatile access, unless they are the leader.
    pub(super) fn hold(&mut self) -> Flow {
        let (active, count) = (&self.simt.active, self.simt.shape.warps());
        let leads = self.drift.leader.is_some_and(|warp| active.warps() == (warp..warp + 1));
        if leads || count == 1 || self.checks.is_none() {
            return Flow::Continue;
        }
        let mask = active.mask;
        let mut warps = Vec::from_iter(active.warps().filter(|&warp| mask.warp(warp) != 0));
        // The first or the last thread often sets a value up for the others, or collects theirs. So
        // where there are enough warps, those two go early, but after another.
        warps.sort_by_key(|&warp| match warp {
            1 if count > 3 => 0,
            0 => 1,
            _ if warp == count - 1 => 2,
            _ => 3,
        });
        warps.iter().rev().for_each(|&warp| self.drift.held.push_front(warp));
        self.park(mask, self.pc, State::Held);
        // Lanes that branched round the access stay too, so that their warp still meets again.
        self.change_state(Mask::of_warps(warps, u32::MAX), State::Ready, State::Held);
        Flow::Stop
    }

    /// Makes a held warp the leader. False if there is none.
    pub(super) fn release_held(&mut self) -> bool {
        let Drift { held, leader, leads } = &mut self.drift;
        *leads += 1;
        *leader = match self.grid.launch.seed {
            0 if self.serial.is_multiple_of(2) => held.pop_front(),
            0 => held.pop_back(),
            seed => {
                let random = mix(seed ^ mix(self.serial ^ *leads << 32)) as usize;
                held.remove(random % held.len().max(1))
            }
        };
        let Some(warp) = *leader else { return false };
        self.wake(Mask::of_warps([warp], u32::MAX), State::Held);
        true
    }
}
