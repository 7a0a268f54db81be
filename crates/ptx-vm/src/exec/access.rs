//! Loads, stores and atomics.
//!
//! The active lanes are cut into runs whose addresses are evenly spaced. A run takes one bounds
//! check, and one loop to move it.

use super::block::Block;
use super::linear::Linear;
use super::moves::{self, Piece};
use super::region::{Owner, Region};
use super::{Result, Worker, fault};
use crate::check::{Problem, Space, Use};
use crate::code::{Op, Slot, Transfer, Update};
use crate::column::Column;
use crate::random::mix;
use crate::{Access, FindingKind};

/// What checking a run counts as, so that the limit on steps ends a kernel about as soon with checks.
const CHECK_STEPS: u64 = 12;

/// Rows of neighbouring lanes whose addresses are evenly spaced.
#[derive(Clone, Copy)]
pub(super) struct Run {
    lane: usize,
    /// The lanes in a row.
    count: usize,
    rows: usize,
    address: u64,
    step: i64,
    row_step: i64,
}

impl Run {
    fn row(lane: usize, count: usize, address: u64, step: i64) -> Run {
        Run { lane, count, rows: 1, address, step: if count == 1 { 0 } else { step }, row_step: 0 }
    }

    /// Each of its lanes as a run of its own.
    fn singles(self) -> impl Iterator<Item = Run> {
        (0..self.rows * self.count).map(move |i| {
            let offset =
                (i / self.count) as i64 * self.row_step + (i % self.count) as i64 * self.step;
            Run::row(self.lane + i, 1, self.address.wrapping_add_signed(offset), 0)
        })
    }

    /// Whether all its accesses are aligned, and inside the region.
    #[inline(always)]
    fn fits(&self, region: &Region, size: u64, align: u8) -> bool {
        let (across, down) =
            ((self.count - 1) as i64 * self.step, (self.rows - 1) as i64 * self.row_step);
        let lowest = self.address.wrapping_add_signed(across.min(0) + down.min(0));
        region.holds(lowest, across.unsigned_abs() + down.unsigned_abs() + size)
            && (self.address | self.step as u64 | self.row_step as u64) & u64::from(align - 1) == 0
    }

    #[inline(always)]
    fn piece(&self, region: &Region) -> Piece {
        let stride = region.lane_stride as isize;
        Piece {
            lane: self.lane,
            count: self.count,
            rows: self.rows,
            host: region.host(self.address, self.lane),
            step: self.step as isize + stride,
            row_step: self.row_step as isize + stride * self.count as isize,
        }
    }
}

/// An op that uses memory, and the columns that it loads into or stores from.
struct Request<'r> {
    op: &'r Op,
    transfer: &'r Transfer,
    columns: &'r [Column],
    access: Access,
}

impl Block<'_> {
    pub(super) fn load(&mut self, op: &Op, transfer: &Transfer, worker: &mut Worker) -> Result {
        self.has_polled |= transfer.acquires;
        let results = &op.results[..transfer.count.into()];
        if let Some(base) = self.unit.uniform(op.inputs[0])
            && self.load_uniform(op, transfer, address(op.inputs[0], base, transfer), worker)?
        {
            return Ok(());
        }
        self.find_runs(op, transfer);
        let mut columns = [self.unit.output(results[0]); 4];
        (1..results.len()).for_each(|k| columns[k] = self.unit.output(results[k]));
        self.move_runs(op, transfer, &columns, worker)
    }

    /// Loads one value for all lanes. False if they would not all get the same.
    fn load_uniform(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        address: u64,
        worker: &mut Worker,
    ) -> Result<bool> {
        let (region, lane) =
            (self.region(transfer.addressing, address, worker), self.unit.active.first);
        if region.lane_stride != 0 && self.unit.active.count > 1 {
            return Ok(false);
        }
        let request = Request { op, transfer, columns: &[], access: Access::Read };
        self.admit(&region, lane, address, transfer.align.into(), request.access)?;
        if self.checks.is_some() {
            let active = self.unit.active;
            for lanes in active.stretches() {
                self.check(
                    &request,
                    &Run::row(lanes.start, lanes.len(), address, 0),
                    &region,
                    worker,
                )?;
            }
        }
        let (from, size) = (region.host(address, lane), usize::from(transfer.element));
        for (k, &result) in op.results[..transfer.count.into()].iter().enumerate() {
            // SAFETY: `admit` checked the whole vector.
            self.unit.set_uniform(result, unsafe { moves::read(from.add(k * size), size) });
        }
        Ok(true)
    }

    pub(super) fn store(&mut self, op: &Op, transfer: &Transfer, worker: &mut Worker) -> Result {
        self.find_runs(op, transfer);
        let mut columns = [self.unit.input_in_full(op, 1); 4];
        (1..transfer.count.into()).for_each(|k| columns[k] = self.unit.input_in_full(op, 1 + k));
        self.move_runs(op, transfer, &columns, worker)
    }

    #[inline(always)]
    fn find_runs(&mut self, op: &Op, transfer: &Transfer) {
        let (unit, runs, slot) = (&self.unit, &mut self.runs, op.inputs[0]);
        let (active, shape) = (&unit.active, &unit.shape);
        runs.clear();
        let linear = unit.linear(slot).and_then(|base| {
            let sum = base.plus(Linear::uniform(transfer.offset));
            if slot.is_wide() { Some(sum) } else { sum.wrapped(false).widened(false, active) }
        });
        if let Some(linear) = linear.filter(Linear::has_small_steps) {
            let ([step, row_step, _], [count, rows, _]) = (linear.steps, shape.size);
            if active.count == count * rows
                && shape.lanes == active.count
                && !linear.is_flat(shape)
                && self.checks.is_none()
            {
                return runs.push(Run {
                    lane: 0,
                    count,
                    rows,
                    address: linear.base,
                    step,
                    row_step,
                });
            }
            for lanes in active.stretches() {
                linear.rows(lanes, shape, |row, address| {
                    runs.push(Run::row(row.start, row.len(), address, step))
                });
            }
            return;
        }
        let column = unit.input(op, 0);
        let at = |lane| address(slot, column.get(lane), transfer);
        for lanes in active.stretches() {
            let mut lane = lanes.start;
            while lane < lanes.end {
                let (first, mut end) = (at(lane), lane + 1);
                let step = if end < lanes.end && at(end) == first { 0 } else { transfer.size() };
                while end < lanes.end && at(end) == first.wrapping_add((end - lane) as u64 * step) {
                    end += 1;
                }
                runs.push(Run::row(lane, end - lane, first, step as i64));
                lane = end;
            }
        }
    }

    #[inline(always)]
    fn move_runs(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        columns: &[Column; 4],
        worker: &mut Worker,
    ) -> Result {
        let (writes, size, mover) =
            (transfer.class.writes(), transfer.size(), moves::mover(transfer));
        let access = if writes { Access::Write } else { Access::Read };
        let request = Request { op, transfer, columns: &columns[..transfer.count.into()], access };
        let mut region = Region::NONE;
        worker.steps += 2 * self.runs.len() as u64;
        for index in 0..self.runs.len() {
            let run = self.runs[index];
            if !region.holds(run.address, 0) {
                region = self.region(transfer.addressing, run.address, worker);
            }
            if run.fits(&region, size, transfer.align) && (region.is_writable || !writes) {
                if self.checks.is_some() {
                    self.check(&request, &run, &region, worker)?;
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
                self.admit_single(&request, &single, &mut region, worker)?;
                // SAFETY: its one access lies in the region.
                unsafe { mover(columns, &single.piece(&region)) };
            }
        }
        Ok(())
    }

    /// Makes every check of one lane's access, and leaves its region in `region`.
    #[inline(always)]
    fn admit_single(
        &mut self,
        request: &Request,
        run: &Run,
        region: &mut Region,
        worker: &mut Worker,
    ) -> Result {
        let (&Request { transfer, access, .. }, size) = (request, request.transfer.size());
        if !region.holds(run.address, 0) {
            *region = self.region(transfer.addressing, run.address, worker);
        }
        self.admit(region, run.lane, run.address, transfer.align.into(), access)?;
        if (access != Access::Read && !region.is_writable)
            || (access == Access::Atomic && region.lane_stride != 0)
        {
            let place = self.place(region, run.address);
            return fault(run.lane, FindingKind::WrongSpace { access, size, place });
        }
        if self.checks.is_some() { self.check(request, run, region, worker) } else { Ok(()) }
    }

    pub(super) fn atomic(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        update: &Update,
        worker: &mut Worker,
    ) -> Result {
        self.has_polled |= transfer.acquires;
        let (size, count, seed) =
            (usize::from(transfer.element), self.unit.active.count, self.job.launch.seed);
        worker.steps += 2 * count as u64;
        let [bases, b, c] = [0, 1, 2].map(|index| self.unit.input(op, index));
        let result = (op.results[0] != Slot::NONE).then(|| self.unit.output(op.results[0]));
        let request = Request { op, transfer, columns: &[], access: Access::Atomic };

        // The seed picks the lane that goes first.
        let first = if seed == 0 {
            0
        } else {
            mix(seed ^ mix(self.serial ^ u64::from(self.pc) << 32)) as usize % count
        };
        let (lanes, mut region) = (self.unit.active.mask.lanes(), Region::NONE);
        for lane in lanes.clone().skip(first).chain(lanes.take(first)) {
            let run = Run::row(lane, 1, address(op.inputs[0], bases.get(lane), transfer), 0);
            self.admit_single(&request, &run, &mut region, worker)?;
            let (at, is_global) =
                (region.host(run.address, lane), matches!(region.owner, Owner::Global(_)));
            let apply = |old| update(old, b.get(lane), c.get(lane), is_global);
            // SAFETY: the access is aligned, and lies in a writable region. Only global memory is
            // seen by other host threads, and its host address is aligned as its device address is.
            let old = unsafe {
                if is_global {
                    moves::update_atomically(at, size, apply)
                } else {
                    let old = moves::read(at, size);
                    moves::write(at, size, apply(old));
                    old
                }
            };
            result.inspect(|result| result.set(lane, old));
        }
        Ok(())
    }

    /// Looks for uninitialised reads and races in one row that lies in `region`, before it is moved.
    fn check(
        &mut self,
        request: &Request,
        run: &Run,
        region: &Region,
        worker: &mut Worker,
    ) -> Result {
        let Request { transfer, columns, .. } = *request;
        worker.steps += CHECK_STEPS + run.count as u64 / 4;
        let (size, element) = (transfer.size(), usize::from(transfer.element));
        let (space, start) = match region.owner {
            Owner::Global(index) if region.is_writable => {
                (Space::Global(worker.mapped.allocation(index)), 0)
            }
            Owner::Shared { offset, .. } => (Space::Shared, u64::from(offset)),
            _ => return Ok(()),
        };
        if run.step != 0 && run.step != size as i64 {
            return run
                .singles()
                .try_for_each(|single| self.check(request, &single, region, worker));
        }
        let value = |k: usize, lane| columns[k].get(lane) & u64::MAX >> (64 - 8 * element);
        let changes = |lane: usize| {
            let at = region.host(run.address + (lane - run.lane) as u64 * run.step as u64, lane);
            // SAFETY: the run lies in the region.
            (0..columns.len())
                .any(|k| value(k, lane) != unsafe { moves::read(at.add(k * element), element) })
        };
        let site = self.blame(self.frame, request.op);
        let (Some(block), Some(grid)) = (&mut self.checks, &mut worker.checks) else {
            return Ok(());
        };
        let access = Use {
            offset: start + (run.address - region.start),
            lanes: run.lane..run.lane + run.count,
            is_spread: run.step != 0,
            transfer,
            site,
            changes: &changes,
            differs: &|lane| (0..columns.len()).any(|k| value(k, lane) != value(k, run.lane)),
        };
        let Err((lane, offset, problem)) = block.check(grid, space, &access) else { return Ok(()) };
        let place = self.place(region, region.start + (offset - start));
        fault(
            lane,
            match problem {
                Problem::Uninitialised => FindingKind::Uninitialised { size, place },
                Problem::Race { other, lane } => FindingKind::Race {
                    access: transfer.class.access(),
                    place,
                    other_access: other.class.access(),
                    other: self.job.party(other.block.into(), lane, other.site),
                },
            },
        )
    }
}

/// An address in a 32-bit register wraps at that width.
#[inline(always)]
fn address(slot: Slot, base: u64, transfer: &Transfer) -> u64 {
    base.wrapping_add(transfer.offset) & slot.mask()
}
