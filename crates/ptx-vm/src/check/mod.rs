//! The checks of [`Checks::All`](crate::Checks::All) inside a launch: uninitialised reads and races.
//!
//! # Model
//!
//! Two accesses *conflict* if they share a byte and their [classes](Class) clash, as a write does
//! with anything. They *race* if they conflict and neither *happens before* the other, in the sense
//! of the PTX ISA's memory consistency model. So the order in which the executor ran them does not
//! matter: whichever runs second finds the first.
//!
//! An access happens before another of its own thread, before those of threads that have since met
//! it at a barrier, and before those of a thread that has *acquired* what it *released*. A release
//! is a fence and then an atomic or volatile write. An acquire is such a read of the same cell.
//!
//! # Terms
//!
//! - A block's *time* moves at each barrier and fence. [`Order`] has the times up to which each of
//!   its threads knows the others.
//! - A *stamp* says who made an access, when and where.
//! - A *shadow* keeps, for each 64-byte *line* of some memory, *records* of the accesses that a
//!   later one could race with.
//! - A *cell* is an aligned word that is used atomically, whole or in part.
//!   [`Releases`] has a *log* for each.
//!
//! # Limits
//!
//! Scopes are ignored, a fence counts for its whole block, and an acquire needs none. What one
//! thread has acquired is known to its whole block after any barrier. Of a byte's unordered readers,
//! three are kept. Each of these can hide a race, and none can invent one.

mod order;
mod releases;
mod shadow;
mod stamp;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

pub(crate) use order::Clock;
use order::Order;
use releases::Releases;
use shadow::{Judge, Shadow};
use stamp::Stamp;

use crate::code::{Class, Transfer};
use crate::lanes::Run;
use crate::memory::{LINE, Written, lines};
use crate::{Access, Allocation, Extent, Footprint};

/// What is known of a whole launch.
#[derive(Default)]
pub(crate) struct GridChecks {
    /// By the address of their allocation.
    shadows: BTreeMap<u64, (Extent, Shadow)>,
    releases: Releases,
}

impl GridChecks {
    pub(crate) fn footprints(self) -> Vec<Footprint> {
        let footprint =
            |(extent, shadow): (Extent, Shadow)| Footprint { extent, touches: shadow.touches() };
        self.shadows.into_values().map(footprint).collect()
    }
}

/// What is known of one block.
#[derive(Default)]
pub(crate) struct BlockChecks {
    pub order: Order,
    /// The accesses to shared memory since the last barrier.
    shadow: Shadow,
    written: Written,
    /// Whether shared memory has been written since the last barrier.
    is_changing: bool,
    /// Until then, its reads are only listed.
    put_off: Vec<(Run, Transfer, Stamp)>,
    /// Whether the kernel has any atomic or volatile read whose result it uses.
    acquires: bool,
    /// The lines in which this block has made such a read.
    observed: HashSet<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Global(&'a Allocation),
    Shared,
}

/// An access by neighbouring lanes.
pub(crate) struct Use<'a> {
    /// Where the first lane's bytes are, in the allocation or the block's shared memory.
    pub offset: u64,
    pub lanes: Range<usize>,
    /// Whether each lane's bytes follow the last one's. If not, all use the same.
    pub is_spread: bool,
    pub transfer: &'a Transfer,
    pub site: u32,
    /// For a store, whether a lane's value is not yet in memory.
    pub changes: &'a dyn Fn(usize) -> bool,
    /// For a store, whether a lane's value differs from the first lane's.
    pub differs: &'a dyn Fn(usize) -> bool,
}

impl<'a> Use<'a> {
    /// From a simple row whose address is an offset. It stores nothing.
    pub(crate) fn new(row: Run, transfer: &'a Transfer, site: u32) -> Use<'a> {
        let (offset, lanes, is_spread) =
            (row.address, row.lane..row.lane + row.count, row.step != 0);
        Use { offset, lanes, is_spread, transfer, site, changes: &|_| false, differs: &|_| false }
    }

    fn bytes(&self) -> Range<u64> {
        let count = if self.is_spread { self.lanes.len() as u64 } else { 1 };
        self.offset..self.offset + count * self.transfer.size()
    }

    fn offset_of(&self, lane: usize) -> u64 {
        let before = if self.is_spread { lane - self.lanes.start } else { 0 };
        self.offset + before as u64 * self.transfer.size()
    }
}

pub(crate) enum Problem {
    Uninitialised,
    /// With this lane's earlier access.
    Race {
        other: Stamp,
        lane: usize,
    },
}

/// A problem, with the lane and the offset at which it was found.
type Verdict = Result<(), (usize, u64, Problem)>;

impl BlockChecks {
    pub(crate) fn new(shared_size: u64, acquires: bool) -> BlockChecks {
        let (shadow, written) = (Shadow::new(shared_size), Written::new(shared_size));
        BlockChecks { shadow, written, acquires, ..BlockChecks::default() }
    }

    /// `given` is the shared memory that starts with a value.
    pub(crate) fn reset(&mut self, block: u32, given: Range<u64>) {
        self.order.reset(block);
        self.forget_shared();
        self.written.clear();
        self.written.mark(given);
        self.observed.clear();
    }

    /// All threads have passed a barrier.
    pub(crate) fn pass_barrier(&mut self) {
        self.order.pass_barrier();
        self.forget_shared();
    }

    fn forget_shared(&mut self) {
        self.shadow.clear();
        self.put_off.clear();
        self.is_changing = false;
    }

    /// Only notes a read of written shared memory, if no write could race with it yet. Tiled kernels
    /// read each tile many times between two barriers, and such reads are then never looked at.
    pub(crate) fn put_off(&mut self, run: Run, transfer: &Transfer, site: u32) -> bool {
        const MAX_PUT_OFF: usize = 1 << 14;
        let (start, len) = run.extent(transfer.size());
        let can_wait = transfer.class == Class::Read
            && !self.is_changing
            && self.put_off.len() < MAX_PUT_OFF
            && len <= 4096
            && self.written.first_unwritten(start..start + len).is_none();
        if can_wait {
            self.put_off.push((run, *transfer, self.order.stamp(Class::Read, site)));
        }
        can_wait
    }

    fn record_put_off(&mut self, releases: &Releases) -> Verdict {
        for (run, transfer, stamp) in self.put_off.drain(..) {
            for row in run.simple_rows(transfer.size()) {
                let access = &Use::new(row, &transfer, stamp.site);
                let judge =
                    Judge { access, order: &self.order, releases, has_observed: &|_| false };
                self.shadow.record(stamp, &judge)?;
            }
        }
        Ok(())
    }

    /// Checks an access that is about to be made, and remembers it.
    pub(crate) fn check(&mut self, grid: &mut GridChecks, target: Target, access: &Use) -> Verdict {
        let (transfer, bytes) = (access.transfer, access.bytes());
        if matches!(target, Target::Shared) && transfer.class.writes() && !self.is_changing {
            self.is_changing = true;
            self.record_put_off(&grid.releases)?;
        }
        let (shadow, written, base, owner) = match target {
            Target::Shared => (&mut self.shadow, Some(&self.written), 0, Some(self.order.block)),
            Target::Global(allocation) => {
                let extent = allocation.extent();
                // Registered memory can start anywhere, and lines must be aligned as addresses are.
                let new = || (extent, Shadow::skewed(extent));
                let shadow = grid.shadows.entry(extent.address).or_insert_with(new);
                (&mut shadow.1, allocation.written.as_ref(), extent.address, None)
            }
        };
        let location = |lane| (owner, (base + access.offset_of(lane)) & !3);
        if transfer.acquires {
            self.observed
                .extend(lines(base + bytes.start..base + bytes.end).map(|(line, _)| line as u64));
            for lane in access.lanes.clone() {
                self.order.acquire(lane, location(lane), &grid.releases);
            }
        }

        let stamp = self.order.stamp(transfer.class, access.site);
        let has_observed = &|offset: u64| self.observed.contains(&((base + offset) / LINE));
        let judge = Judge { access, order: &self.order, releases: &grid.releases, has_observed };
        shadow.record(stamp, &judge)?;
        if transfer.class == Class::Write
            && !access.is_spread
            && let Some(lane) = access.lanes.clone().skip(1).find(|&lane| (access.differs)(lane))
        {
            let race = Problem::Race { other: stamp, lane: access.lanes.start };
            return Err((lane, access.offset, race));
        }

        if let Some(written) = written {
            if transfer.consumes
                && let Some(offset) = written.first_unwritten_read(bytes.clone(), transfer.size())
            {
                let lane =
                    access.lanes.start + ((offset - access.offset) / transfer.size()) as usize;
                return Err((lane, offset, Problem::Uninitialised));
            }
            if transfer.class.writes() {
                written.mark(bytes);
                // The size of an atomic that reads need not be that of a field.
                if !transfer.consumes {
                    written.note_store(transfer.element, transfer.count);
                }
            }
        }
        if self.acquires && transfer.class.writes() && transfer.class.access() == Access::Atomic {
            for lane in access.lanes.clone() {
                self.order.release(lane, location(lane), &mut grid.releases);
            }
        }
        Ok(())
    }
}
