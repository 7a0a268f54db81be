//! Cuts the active lanes into runs whose addresses are evenly spaced. A run takes one bounds check,
//! and one loop to move it.

use super::Block;
use super::region::Region;
use crate::code::{Op, Slot, Transfer};
use crate::exec::linear::Linear;
use crate::exec::moves::Piece;
use crate::lanes::Run;

impl Run {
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
        let (simt, runs, slot) = (&self.simt, &mut self.runs, op.inputs[0]);
        let (active, shape) = (&simt.active, &simt.shape);
        runs.clear();
        let linear = simt.linear(slot).and_then(|base| {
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
                let address = linear.base;
                return runs.push(Run { lane: 0, count, rows, address, step, row_step });
            }
            for lanes in active.stretches() {
                linear.rows(lanes, shape, |row, address| {
                    runs.push(Run::row(row.start, row.len(), address, step))
                });
            }
            return;
        }
        let column = simt.input(op, 0);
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
