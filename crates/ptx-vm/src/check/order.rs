//! Which earlier accesses each thread of a block is ordered after.
//!
//! A block has one clock, which moves at every barrier and fence. A thread knows of another up to
//! some time: it is ordered after all that the other did before then.

use super::releases::{Agent, Cell, Point, Releases};
use super::stamp::Stamp;
use crate::code::Class;
use crate::lanes::{Mask, WARP, bits};

/// The times up to which each lane of a warp, or each warp of a block, is known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock([u32; WARP]);

impl Clock {
    fn join(&mut self, other: &Clock) {
        self.0.iter_mut().zip(other.0).for_each(|(own, time)| *own = time.max(*own));
    }
}

#[derive(Default)]
pub(crate) struct Order {
    pub block: u32,
    now: u32,
    /// When all threads last passed a barrier.
    pub barrier: u32,
    /// When any thread last passed a fence.
    fence: u32,
    /// What each lane knows of its own warp. Empty until a warp has synchronised.
    lanes: Vec<Clock>,
    /// What each warp knows of the others, from barriers that count their threads.
    warps: Vec<Clock>,
    /// What each lane has learnt from atomics.
    acquired: Vec<Vec<Point>>,
    /// What lanes had learnt when they came to any barrier. All of the block is taken to know it.
    common: Vec<Point>,
}

fn grown<T: Default>(all: &mut Vec<T>, index: usize) -> &mut T {
    all.resize_with(all.len().max(index + 1), T::default);
    &mut all[index]
}

/// Keeps the later of two points of one log, as far as a short search finds them.
fn learn(known: &mut Vec<Point>, point: Point) {
    match known.iter_mut().rev().take(8).find(|own| own.log == point.log) {
        Some(own) => own.len = own.len.max(point.len),
        None => known.push(point),
    }
}

impl Order {
    pub(super) fn reset(&mut self, block: u32) {
        (self.block, self.now, self.barrier, self.fence) = (block, 0, 0, 0);
        self.lanes.clear();
        self.warps.clear();
        self.acquired.clear();
        self.common.clear();
    }

    pub(super) fn stamp(&self, class: Class, site: u32) -> Stamp {
        Stamp::new(self.block, self.now, class, site)
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub(crate) fn fence(&mut self) {
        self.fence = self.tick();
    }

    pub(super) fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        self.share(0..self.acquired.len());
    }

    fn share(&mut self, lanes: impl Iterator<Item = usize>) {
        for lane in lanes {
            let points =
                self.acquired.get_mut(lane).into_iter().flat_map(|points| points.drain(..));
            points.for_each(|point| learn(&mut self.common, point));
        }
    }

    pub(crate) fn sync_warp(&mut self, warp: usize, members: u32) {
        let (now, mut joined) = (self.tick(), Clock::default());
        let lanes = || bits(members).map(|lane| warp * WARP + lane);
        lanes().for_each(|lane| joined.join(grown(&mut self.lanes, lane)));
        bits(members).for_each(|lane| joined.0[lane] = now);
        lanes().for_each(|lane| self.lanes[lane] = joined);
        self.share(lanes());
    }

    /// Lanes exchange values. That orders none of their own accesses, but one that read a flag may
    /// be telling the others.
    pub(crate) fn pass_on(&mut self, warp: usize, members: u32) {
        let (lanes, mut known) = (|| bits(members).map(|lane| warp * WARP + lane), Vec::new());
        if self.acquired.len() > warp * WARP {
            let points = lanes().filter_map(|lane| self.acquired.get(lane)).flatten();
            points.for_each(|&point| learn(&mut known, point));
        }
        if !known.is_empty() {
            known.sort_unstable_by_key(|point| (point.log, u32::MAX - point.len));
            known.dedup_by_key(|point| point.log);
            lanes().for_each(|lane| grown(&mut self.acquired, lane).clone_from(&known));
        }
    }

    /// Adds what some threads know to a barrier that they have reached.
    pub(crate) fn arrive(&mut self, lanes: &Mask, barrier: &mut Clock) {
        let now = self.tick();
        for warp in (0..WARP).filter(|&warp| lanes.warp(warp) != 0) {
            barrier.join(grown(&mut self.warps, warp));
            barrier.0[warp] = now;
        }
        self.share(lanes.lanes());
    }

    pub(crate) fn depart(&mut self, lanes: &Mask, barrier: &Clock) {
        for warp in (0..WARP).filter(|&warp| lanes.warp(warp) != 0) {
            grown(&mut self.warps, warp).join(barrier);
        }
    }

    /// A lane reads an atomic or volatile location.
    pub(super) fn acquire(&mut self, lane: usize, location: Cell, releases: &Releases) {
        if let Some(point) = releases.latest(location) {
            learn(grown(&mut self.acquired, lane), point);
        }
    }

    /// A lane writes one. That publishes what it knows, provided that a fence came first.
    pub(super) fn release(&mut self, lane: usize, location: Cell, releases: &mut Releases) {
        if self.fence == 0 {
            return;
        }
        let warp = lane / WARP;
        let mut known = vec![(Agent::Lane(lane as u16), self.fence), (Agent::Block, self.barrier)];
        let times = |clock: Option<&Clock>| (0..).zip(clock.map_or([0; WARP], |clock| clock.0));
        known.extend(
            times(self.lanes.get(lane))
                .map(|(other, time)| (Agent::Lane((warp * WARP) as u16 + other), time)),
        );
        known.extend(times(self.warps.get(warp)).map(|(other, time)| (Agent::Warp(other), time)));
        known.retain(|&(_, time)| time >= self.barrier.max(1));

        // Many points are folded into one, so that no release has to copy them again.
        if self.common.len() > 1 {
            self.common = vec![releases.fold(&self.common)];
        }
        let own = grown(&mut self.acquired, lane);
        if own.len() > 1 {
            *own = vec![releases.fold(own)];
        }
        releases.publish(location, self.block, &known, own.iter().chain(&self.common).copied());
    }

    /// Whether lane `other`'s access `earlier` is ordered before what `lane` does now.
    pub(super) fn precedes(
        &self,
        earlier: &Stamp,
        other: usize,
        lane: usize,
        releases: &Releases,
    ) -> bool {
        let knows = |clock: Option<&Clock>, of: usize| {
            clock.is_some_and(|clock| earlier.time < clock.0[of])
        };
        let in_block = earlier.block == self.block
            && (other == lane
                || earlier.time < self.barrier
                || knows(self.warps.get(lane / WARP), other / WARP)
                || (other / WARP == lane / WARP && knows(self.lanes.get(lane), other % WARP)));
        let agents = [Agent::Lane(other as u16), Agent::Warp((other / WARP) as u16), Agent::Block];
        let points = self.acquired.get(lane).into_iter().flatten().chain(&self.common);
        in_block || releases.cover(points.copied(), earlier.block, agents, earlier.time)
    }
}
