//! Cuts the active lanes into runs whose addresses are evenly spaced. A run takes one bounds check,
//! and one loop to move it.

use super::block::Block;
use super::linear::Linear;
use super::moves::Piece;
use super::region::Region;
use crate::code::{Op, Slot, Transfer};

/// Rows of neighbouring lanes whose addresses are evenly spaced.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub lane: usize,
    /// The lanes in a row.
    pub count: usize,
    pub rows: usize,
    pub address: u64,
    pub step: i64,
    pub row_step: i64,
}

impl Run {
    pub(crate) fn row(lane: usize, count: usize, address: u64, step: i64) -> Run {
        Run { lane, count, rows: 1, address, step: if count == 1 { 0 } else { step }, row_step: 0 }
    }

    /// Its parts of `count` lanes, which is 1 or a whole row.
    fn parts(self, count: usize) -> impl Iterator<Item = Run> {
        (0..self.rows * self.count).step_by(count).map(move |i| {
            let offset =
                (i / self.count) as i64 * self.row_step + (i % self.count) as i64 * self.step;
            Run::row(self.lane + i, count, self.address.wrapping_add_signed(offset), self.step)
        })
    }

    /// Each of its lanes as a run of its own.
    pub(super) fn singles(self) -> impl Iterator<Item = Run> {
        self.parts(1)
    }

    /// Cuts it into rows whose lanes all use the same `size` bytes, or each the next.
    pub(crate) fn simple_rows(self, size: u64) -> impl Iterator<Item = Run> {
        self.parts(if self.step == 0 || self.step == size as i64 { self.count } else { 1 })
    }

    /// Its lowest address, and the bytes from there to the end of its highest access.
    #[inline(always)]
    pub(crate) fn extent(&self, size: u64) -> (u64, u64) {
        let (across, down) =
            ((self.count - 1) as i64 * self.step, (self.rows - 1) as i64 * self.row_step);
        let lowest = self.address.wrapping_add_signed(across.min(0) + down.min(0));
        (lowest, across.unsigned_abs() + down.unsigned_abs() + size)
    }

    /// Whether all its accesses are aligned, and inside the region.
    #[inline(always)]
    pub(super) fn fits(&self, region: &Region, size: u64, align: u8) -> bool {
        let (lowest, len) = self.extent(size);
        region.holds(lowest, len)
            && (self.address | self.step as u64 | self.row_step as u64) & u64::from(align - 1) == 0
    }

    #[inline(always)]
    pub(super) fn piece(&self, region: &Region) -> Piece {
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

impl Block<'_> {
    /// Fills `self.runs` from an op's address.
    #[inline(always)]
    pub(super) fn find_runs(&mut self, op: &Op, transfer: &Transfer) {
        let (unit, runs, slot) = (&self.unit, &mut self.runs, op.inputs[0]);
        let (active, shape) = (&unit.active, &unit.shape);
        runs.clear();
        let linear = unit.linear(slot).and_then(|base| {
            let sum = base.plus(Linear::uniform(transfer.offset));
            if slot.is_wide() { Some(sum) } else { sum.wrapped(false).widened(false, active) }
        });
        if let Some(linear) = linear.filter(Linear::has_small_steps) {
            let ([step, row_step, _], [count, rows, _]) = (linear.steps, shape.size);
            // A checked store goes row by row, since each is compared with what the last left.
            if active.count == count * rows
                && shape.lanes == active.count
                && !linear.is_flat(shape)
                && (self.checks.is_none() || !transfer.class.writes())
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
}

/// An address in a 32-bit register wraps at that width.
#[inline(always)]
pub(super) fn address(slot: Slot, base: u64, transfer: &Transfer) -> u64 {
    base.wrapping_add(transfer.offset) & slot.mask()
}
