//! Loads, stores and atomics.

use super::checked::Request;
use super::region::{Owner, Region};
use super::runs::address;
use super::{Block, Result, fault, moves, racy};
use crate::code::{Op, Slot, Transfer, Update};
use crate::column::Column;
use crate::lanes::Run;
use crate::random::mix;
use crate::{Access, FindingKind};

impl Block<'_> {
    pub(super) fn load(&mut self, op: &Op, transfer: &Transfer) -> Result {
        self.note_poll(op, transfer);
        let results = &op.results[..transfer.count.into()];
        if let Some(base) = self.simt.uniform(op.inputs[0])
            && self.load_uniform(op, transfer, address(op.inputs[0], base, transfer))?
        {
            return Ok(());
        }
        self.find_runs(op, transfer);
        let mut columns = [self.simt.output(results[0]); 4];
        (1..results.len()).for_each(|k| columns[k] = self.simt.output(results[k]));
        self.move_runs(op, transfer, &columns)
    }

    /// Loads one value for all lanes. False if they would not all get the same.
    fn load_uniform(&mut self, op: &Op, transfer: &Transfer, address: u64) -> Result<bool> {
        let (region, lane) = (self.region(transfer.addressing, address), self.simt.active.first);
        if region.lane_stride != 0 && self.simt.active.count > 1 {
            return Ok(false);
        }
        let request = Request { op, transfer, columns: &[], access: Access::Read };
        self.admit(&region, lane, address, transfer.align.into(), request.access)?;
        if self.checks.is_some() {
            let active = self.simt.active;
            for lanes in active.stretches() {
                let run = Run::row(lanes.start, lanes.len(), address, 0);
                self.check(&request, &run, &region)?;
            }
        }
        let (from, size) = (region.host(address, lane), usize::from(transfer.element));
        for (k, &result) in op.results[..transfer.count.into()].iter().enumerate() {
            // SAFETY: `admit` checked the whole vector.
            self.simt.set_uniform(result, unsafe { racy::read(from.add(k * size), size) });
        }
        Ok(true)
    }

    pub(super) fn store(&mut self, op: &Op, transfer: &Transfer) -> Result {
        self.find_runs(op, transfer);
        let mut columns = [self.simt.input_in_full(op, 1); 4];
        (1..transfer.count.into()).for_each(|k| columns[k] = self.simt.input_in_full(op, 1 + k));
        self.move_runs(op, transfer, &columns)
    }

    #[inline(always)]
    pub(super) fn move_runs(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        columns: &[Column; 4],
    ) -> Result {
        let (writes, size, mover) =
            (transfer.class.writes(), transfer.size(), moves::mover(transfer));
        let access = if writes { Access::Write } else { Access::Read };
        let request = Request { op, transfer, columns: &columns[..transfer.count.into()], access };
        let mut region = Region::NONE;
        for index in 0..self.runs.len() {
            let run = self.runs[index];
            // By rows, so that checks, which split runs into those, leave the count as it is. A
            // leader's run is only a part of what its block would have moved at once.
            self.worker.steps += if self.drift.leader.is_none() { 2 * run.rows as u64 } else { 0 };
            self.locate(transfer, run.address, &mut region);
            if run.fits(&region, size, transfer.align) && (region.is_writable || !writes) {
                if self.checks.is_some() {
                    self.check(&request, &run, &region)?;
                }
                let piece = run.piece(&region);
                // SAFETY: the whole run lies in the region.
                unsafe { mover(columns, &piece) };
                if self.runs.len() == 1
                    && run.step == size as i64
                    && matches!(region.owner, Owner::Global(_))
                {
                    // The op's next access, in this block or the next, is likely as far on again.
                    let last = &mut self.last_access[self.pc as usize % 64];
                    let distance =
                        piece.host.addr().wrapping_sub(std::mem::replace(last, piece.host.addr()));
                    moves::prefetch(&piece, distance as isize);
                }
                continue;
            }
            // Either some lane is at fault, or the run spans several regions.
            for single in run.singles() {
                self.admit_single(&request, &single, &mut region)?;
                // SAFETY: its one access lies in the region.
                unsafe { mover(columns, &single.piece(&region)) };
            }
        }
        Ok(())
    }

    /// Makes every check of one lane's access, and leaves its region in `region`.
    #[inline(always)]
    pub(super) fn admit_single(
        &mut self,
        request: &Request,
        run: &Run,
        region: &mut Region,
    ) -> Result {
        let (&Request { transfer, access, .. }, size) = (request, request.transfer.size());
        self.locate(transfer, run.address, region);
        self.admit(region, run.lane, run.address, transfer.align.into(), access)?;
        if (access != Access::Read && !region.is_writable)
            || (access == Access::Atomic && region.lane_stride != 0)
        {
            let place = self.place(region, run.address);
            return fault(run.lane, FindingKind::WrongSpace { access, size, place });
        }
        if self.checks.is_some() { self.check(request, run, region) } else { Ok(()) }
    }

    pub(super) fn atomic(&mut self, op: &Op, transfer: &Transfer, update: &Update) -> Result {
        self.note_poll(op, transfer);
        let (size, count, seed) =
            (usize::from(transfer.element), self.simt.active.count, self.grid.launch.seed);
        self.worker.steps += 2 * count as u64;
        let [bases, b, c] = [0, 1, 2].map(|index| self.simt.input(op, index));
        let result = (op.results[0] != Slot::NONE).then(|| self.simt.output(op.results[0]));
        let request = Request { op, transfer, columns: &[], access: Access::Atomic };

        let all = &self.frames[self.frame].function.arithmetic;
        let arithmetic = self.grid.launch.traps_nan.then(|| all.get(&op.site)).flatten();

        // The seed picks the lane that goes first.
        let first = if seed == 0 {
            0
        } else {
            mix(seed ^ mix(self.serial ^ u64::from(self.pc) << 32)) as usize % count
        };
        let (lanes, mut region) = (self.simt.active.mask.lanes(), Region::NONE);
        for lane in lanes.clone().skip(first).chain(lanes.take(first)) {
            let run = Run::row(lane, 1, address(op.inputs[0], bases.get(lane), transfer), 0);
            let at = match update.changes {
                Some(changes) if self.checks.is_some() || !region.holds(run.address, 4) => {
                    let bits = changes(b.get(lane) as u32, c.get(lane) as u32);
                    self.admit_word(&request, &run, bits, &mut region)?
                }
                _ => {
                    self.admit_single(&request, &run, &mut region)?;
                    region.host(run.address, lane)
                }
            };
            let is_global = matches!(region.owner, Owner::Global(_));
            let apply = |old| (update.apply)(old, b.get(lane), c.get(lane), is_global);
            // SAFETY: the access is aligned, and lies in a writable region or is the word at one of
            // its ends, which is padded. Only global memory is seen by other host threads, and its
            // host address is aligned as its device address is.
            let old = unsafe {
                if is_global {
                    racy::update(at, size, apply)
                } else {
                    let old = racy::read(at, size);
                    racy::write(at, size, apply(old));
                    old
                }
            };
            if let Some(kind) = arithmetic.and_then(|it| it.judge(apply(old), &[old, b.get(lane)]))
            {
                return fault(lane, kind);
            }
            result.inspect(|result| result.set(lane, old));
        }
        Ok(())
    }
}
