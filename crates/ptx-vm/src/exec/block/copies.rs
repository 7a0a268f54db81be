//! Asynchronous copies from global to shared memory.
//!
//! A copy reads at once, and *lands* as late as it may: when its thread waits for it. The checks
//! see a write at both moments, since a GPU may make it at any time between them.

use super::checked::Request;
use super::region::{Owner, Region};
use super::runs::address;
use super::{Block, Result, fault, racy};
use crate::code::{Op, Transfer};
use crate::column::Column;
use crate::lanes::{Active, Run};
use crate::memory::Written;
use crate::{Access, FindingKind};

/// A thread that starts copies and never waits has them land once a block has this many.
const MOST_IN_FLIGHT: usize = 1 << 18;

/// One thread's copy that has yet to land.
struct Flight<'a> {
    op: &'a Op,
    transfer: &'a Transfer,
    lane: usize,
    /// How many groups its thread had committed.
    group: u32,
    site: u32,
    address: u64,
    /// Where that is in the block's shared memory.
    offset: u64,
    words: [u32; 4],
}

#[derive(Default)]
pub(super) struct Copies<'a> {
    flights: Vec<Flight<'a>>,
    /// For each lane, how many groups it has committed.
    groups: Vec<u32>,
    /// Under all checks, the bytes of shared memory that the flights are for.
    targets: Option<Written>,
}

impl Copies<'_> {
    pub(super) fn reset(&mut self) {
        self.flights.clear();
        self.groups.clear();
        self.targets = None;
    }

    fn groups(&self, lane: usize) -> u32 {
        self.groups.get(lane).copied().unwrap_or(0)
    }

    pub(super) fn commit(&mut self, active: &Active) {
        self.groups.resize(self.groups.len().max(active.end), 0);
        active
            .stretches()
            .flatten()
            .for_each(|lane| self.groups[lane] = self.groups[lane].wrapping_add(1));
    }
}

impl<'a> Block<'a> {
    pub(super) fn start_copies(&mut self, op: &'a Op, [to, from]: &'a [Transfer; 2]) -> Result {
        let (active, size, site) = (self.simt.active, to.size(), self.blame(self.frame, op.site));
        self.worker.steps += 4 * active.count as u64;
        let [targets, sources, lengths] = [0, 1, 2].map(|index| self.simt.input(op, index));
        let columns = self.word_columns();
        let (mut source, mut target) = (Region::NONE, Region::NONE);
        for lane in active.stretches().flatten() {
            let (length, start) =
                (lengths.get(lane), address(op.inputs[1], sources.get(lane), from));
            if length > size {
                let problem = format!("a copy of {size} bytes cannot read {length}");
                return fault(lane, FindingKind::BadSync { problem });
            } else if length != 0 && !start.is_multiple_of(size) {
                let place = self.grid.memory.place(start);
                return fault(lane, FindingKind::Misaligned { access: Access::Read, size, place });
            }
            // What is not read is filled with zeros.
            let (mut words, byte) =
                ([0_u32; 4], Transfer { element: 1, count: 1, align: 1, ..*from });
            let transfer = if length == size { from } else { &byte };
            let request = Request { op, transfer, columns: &[], access: Access::Read };
            for at in (0..length).step_by(transfer.size() as usize) {
                let run = Run::row(lane, 1, start.wrapping_add(at), 0);
                self.admit_single(&request, &run, &mut source)?;
                for k in 0..usize::from(transfer.count) {
                    let host = source.host(run.address, lane).wrapping_add(4 * k);
                    // SAFETY: the access lies in the region.
                    let value = unsafe { racy::read(host, transfer.element.into()) } as u32;
                    words[at as usize / 4 + k] |= value << (at % 4 * 8);
                }
            }

            let address = address(op.inputs[0], targets.get(lane), to);
            let group = self.copies.groups(lane);
            let mut flight =
                Flight { op, transfer: to, lane, group, site, address, offset: 0, words };
            self.admit_flight(&flight, &columns, &mut target)?;
            let Owner::Shared { offset, .. } = target.owner else {
                unreachable!("it was admitted")
            };
            flight.offset = u64::from(offset) + (address - target.start);
            if self.checks.is_some() {
                let targets =
                    self.copies.targets.get_or_insert_with(|| Written::new(self.shared.size()));
                targets.mark(flight.offset..flight.offset + size);
            }
            self.copies.flights.push(flight);
        }
        if self.copies.flights.len() > MOST_IN_FLIGHT { self.await_copies(None) } else { Ok(()) }
    }

    /// Lands the active lanes' copies, but for those in no group or in the `left` latest.
    pub(super) fn await_copies(&mut self, left: Option<u32>) -> Result {
        let (active, columns, mut region) =
            (self.simt.active.mask, self.word_columns(), Region::NONE);
        let mut flights = std::mem::take(&mut self.copies.flights);
        self.worker.steps += flights.len() as u64 / 4;
        let is_due = |flight: &mut Flight| {
            let age = self.copies.groups(flight.lane).wrapping_sub(flight.group);
            active.contains(flight.lane) && left.is_none_or(|left| age > left)
        };
        let due: Vec<_> = flights.extract_if(.., is_due).collect();
        self.copies.flights = flights;
        for flight in due {
            if let Some(targets) = &self.copies.targets {
                targets.forget(flight.offset..flight.offset + flight.transfer.size());
            }
            self.admit_flight(&flight, &columns, &mut region)?;
            let host = region.host(flight.address, flight.lane);
            for (k, &word) in flight.words[..flight.transfer.count.into()].iter().enumerate() {
                // SAFETY: the access lies in the block's shared memory.
                unsafe { racy::write(host.add(4 * k), 4, word.into()) };
            }
        }
        Ok(())
    }

    fn word_columns(&mut self) -> [Column; 4] {
        std::array::from_fn(|word| self.staging().get(word, false))
    }

    /// Checks a copy's write, and leaves its region in `region`.
    #[inline(always)]
    fn admit_flight(
        &mut self,
        flight: &Flight,
        columns: &[Column; 4],
        region: &mut Region,
    ) -> Result {
        let &Flight { op, transfer, lane, address, words, .. } = flight;
        if self.checks.is_some() {
            columns.iter().zip(words).for_each(|(column, word)| column.set(lane, word.into()));
        }
        let columns = &columns[..transfer.count.into()];
        let request = Request { op, transfer, columns, access: Access::Write };
        self.admit_single(&request, &Run::row(lane, 1, address, 0), region)
    }

    /// Requires that no copy is on its way to what a run uses. The region is shared, at `offset`.
    pub(super) fn check_flights(
        &self,
        request: &Request,
        run: &Run,
        region: &Region,
        offset: u64,
    ) -> Result {
        let Some(targets) =
            self.copies.targets.as_ref().filter(|_| !self.copies.flights.is_empty())
        else {
            return Ok(());
        };
        for single in run.singles() {
            let start = offset + (single.address - region.start);
            let bytes = start..start + request.transfer.size();
            let overlaps = |flight: &&Flight| {
                flight.offset < bytes.end && start < flight.offset + flight.transfer.size()
            };
            if targets.any(bytes.clone())
                && let Some(flight) = self.copies.flights.iter().find(overlaps)
            {
                let place = self.place(region, single.address);
                let copy = self.grid.party(self.serial, flight.lane, flight.site);
                let kind = FindingKind::CopyInFlight { access: request.access, place, copy };
                return fault(single.lane, kind);
            }
        }
        Ok(())
    }
}
