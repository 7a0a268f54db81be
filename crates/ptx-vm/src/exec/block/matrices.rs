//! Tensor-core operations, for which a whole warp must be together.

use std::array::from_fn;

use super::schedule::State;
use super::{Block, Flow, Result, fault};
use crate::FindingKind;
use crate::code::{MatrixMove, Mma, Op, STAGED_COLUMNS, Slot};
use crate::column::{Column, Columns};
use crate::exec::products;
use crate::lanes::{Active, Mask, WARP};

/// The lanes that name a row in a move of `count` matrices.
pub(super) fn row_lanes(active: &Mask, count: usize) -> Mask {
    Mask::of_warps(active.whole_warps(), u32::MAX >> (WARP - 8 * count))
}

impl Block<'_> {
    pub(super) fn converge(&mut self, op: &Op) -> Result<Flow> {
        let active = &self.simt.active;
        if let Some(align) = self.simt.uniform(op.inputs[2]).filter(|&align| align != 0) {
            let [address, stride] = [0, 1].map(|index| self.simt.input(op, index));
            let operands = |lane| (address.get(lane), stride.get(lane));
            for lane in active.mask.lanes() {
                let first =
                    lane / WARP * WARP + active.mask.warp(lane / WARP).trailing_zeros() as usize;
                let problem = match operands(lane) {
                    own if own != operands(first) => {
                        "a warp's threads must give one address and one stride".into()
                    }
                    (address, stride) if address % align != 0 || stride % align != 0 => {
                        format!(
                            "a matrix's address and its stride must be multiples of {align} bytes"
                        )
                    }
                    _ => continue,
                };
                return fault(lane, FindingKind::BadSync { problem });
            }
        }
        if active.mask.whole_warps().count() * WARP == active.count {
            return Ok(Flow::Continue);
        }
        self.park(active.mask, self.pc, State::Gathering);
        Ok(Flow::Stop)
    }

    /// Lets the warps go on that have gathered at one op. False if there are none.
    pub(super) fn release_gathered(&mut self) -> bool {
        let warps =
            self.waiting(State::Gathering, self.live).flat_map(|(.., mask)| mask.whole_warps());
        let lanes = Mask::of_warps(warps, u32::MAX);
        !lanes.is_empty() && self.wake(lanes, State::Gathering)
    }

    pub(super) fn staging(&mut self) -> &Columns {
        self.staging.get_or_insert_with(|| Columns::new(STAGED_COLUMNS, self.grid.shape.lanes))
    }

    pub(super) fn stage(&mut self, op: &Op, first: u8, count: u8) {
        for index in 0..usize::from(count) {
            let to = self.staging().get(usize::from(first) + index, op.inputs[index].is_wide());
            copy_active(to, self.simt.input_in_full(op, index), &self.simt.active);
        }
    }

    pub(super) fn unstage(&mut self, op: &Op, first: u8) {
        for (index, &result) in
            (usize::from(first)..).zip(&op.results).filter(|(_, slot)| **slot != Slot::NONE)
        {
            let from = self.staging().get(index, result.is_wide());
            copy_active(self.simt.output(result), from, &self.simt.active);
        }
    }

    pub(super) fn multiply(&mut self, mma: Mma) -> Result {
        let (lanes, arch) = (self.simt.active.mask, self.grid.launch.arch);
        let tiles: u64 = mma.tiles.into_iter().map(u64::from).product();
        self.worker.steps += 8 * tiles * (self.simt.active.count / WARP) as u64;
        products::multiply((mma, self.staging(), &lanes), arch);
        if self.grid.launch.traps_nan { self.judge_product(mma) } else { Ok(()) }
    }

    pub(super) fn move_matrices(&mut self, op: &Op, matrices: &MatrixMove) -> Result {
        let &MatrixMove { ref transfer, count, transposes, checks_spare_lanes } = matrices;
        let all = self.simt.active;
        // Word `w` of a row is in column `w`, at the lane that names the row.
        let rows: [Column; 4] = from_fn(|word| self.staging().get(word, false));
        let orient = |words| if transposes { transposed(words) } else { words };
        if transfer.class.writes() {
            let from: [Column; 4] = from_fn(|matrix| self.simt.input(op, 1 + matrix));
            for warp in all.mask.whole_warps() {
                let words = from.map(|column| orient(column.warp(warp)));
                for (word, column) in rows.into_iter().enumerate() {
                    column.set_warp(warp, from_fn(|row| words[row / 8][row % 8 * 4 + word]));
                }
            }
        }

        if checks_spare_lanes {
            // Only their addresses matter: what lies there is dropped, and races with nothing.
            let checks = self.checks.take();
            self.find_runs(op, transfer);
            let outcome = self.move_runs(op, transfer, &rows);
            self.checks = checks;
            outcome?;
        }
        self.simt.active = Active::new(row_lanes(&all.mask, count), &self.grid.shape);
        self.find_runs(op, transfer);
        self.move_runs(op, transfer, &rows)?;
        self.simt.active = all;

        if !transfer.class.writes() {
            let to: [Column; 4] = from_fn(|matrix| self.simt.output(op.results[matrix % count]));
            for warp in all.mask.whole_warps() {
                let words = rows.map(|column| column.warp::<u32>(warp));
                for (matrix, column) in to.into_iter().enumerate().take(count) {
                    column.set_warp(
                        warp,
                        orient(from_fn(|lane| words[lane % 4][8 * matrix + lane / 4])),
                    );
                }
            }
        }
        Ok(())
    }
}

fn copy_active(to: Column, from: Column, active: &Active) {
    active.stretches().for_each(|lanes| to.copy_from(from, lanes));
}

/// Of an 8×8 matrix of 16-bit elements, by rows.
fn transposed(words: [u32; WARP]) -> [u32; WARP] {
    let element =
        |row: usize, column: usize| words[4 * row + column / 2] >> (16 * (column % 2)) & 0xFFFF;
    from_fn(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}
