//! Finds the first NaN or infinity that arithmetic makes, for [`Launch::traps_nan`](crate::Launch).
//!
//! A compiler may compute both sides of `if x != 0.0 { 1.0 / x } else { 0.0 }`, and then select one.
//! So such a value only marks its register, and whatever is computed from it. It is reported, at the
//! place that made it, once a marked register is used for anything but more arithmetic.
//!
//! The maths library's inner steps use nothing in that sense. Each of its functions ends with a
//! note, which drops their marks and judges the function as one operation.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use ptx::Type;

use super::{Block, Result, fault};
use crate::FindingKind;
use crate::code::arithmetic::{not_finite, value};
use crate::code::{Kind, Mma, Op, STAGED_RESULTS, Slot, in_a_register};
use crate::lanes::{Mask, WARP};

/// Where a mark came from: how many were made before it, the op after the one that made it, and what
/// to say.
type Origin = Rc<(u64, u32, FindingKind)>;

#[derive(Default)]
pub(super) struct Marks {
    /// For a frame and a register, each marked lane's origin. They outlast a block, as registers do.
    registers: HashMap<(usize, usize), BTreeMap<usize, Origin>>,
    count: u64,
}

impl Block<'_> {
    /// Looks at an op that is about to run.
    pub(super) fn follow_nans(&mut self, op: &Op) -> Result {
        if self.nans.registers.is_empty() && self.stays_finite(op) {
            return Ok(());
        }
        let (active, mut results) = (self.simt.active.mask, BTreeMap::new());
        let marks = op.inputs.map(|slot| self.nans.registers.get(&(self.frame, slot.index())));
        let masks =
            marks.map(|it| active & it.into_iter().flat_map(BTreeMap::keys).copied().collect());
        let earliest = |lane: usize, first: usize| {
            let origins = marks[first..].iter().filter_map(|&marks| marks?.get(&lane));
            origins.min_by_key(|origin| origin.0).map(|origin| (lane, origin.clone()))
        };
        let any = masks.iter().fold(Mask::default(), |all, &mask| all | mask);
        let (mut targets, mut is_arithmetic) = (&op.results[..], true);
        match &op.kind {
            Kind::Alu(alu) => {
                let lanes = if any.is_empty() { any } else { self.marked_results(op, alu, masks) };
                results.extend(lanes.lanes().filter_map(|lane| earliest(lane, 0)));
                is_arithmetic = alu.is_arithmetic;
            }
            Kind::Maths => {
                results.extend(any.lanes().filter_map(|lane| earliest(lane, 1)));
                targets = &op.inputs[..1];
            }
            _ => {
                let used = any.lanes().filter_map(|lane| earliest(lane, 0));
                let used = used.filter(|_| !self.grid.kernel.code.sites.is_inner(op.site));
                if let Some((lane, origin)) = used.min_by_key(|(_, origin)| origin.0) {
                    self.pc = origin.1;
                    return fault(lane, origin.2.clone());
                }
                is_arithmetic = false;
            }
        }

        let all = &self.frames[self.frame].function.arithmetic;
        if let Some(arithmetic) = is_arithmetic.then(|| all.get(&op.site)).flatten() {
            for lane in active.lanes() {
                let inputs = std::array::from_fn(|at| self.simt.read(op.inputs[at], lane));
                // An approximate instruction has the seed before its operands.
                let (result, first) = match &op.kind {
                    Kind::Alu(alu) => (
                        alu.one(inputs),
                        usize::from(alu.arity).saturating_sub(arithmetic.operands.len()),
                    ),
                    _ => (inputs[0], 1),
                };
                if let Some(kind) = arithmetic.judge(result, &inputs[first..]) {
                    self.nans.count += 1;
                    results.entry(lane).or_insert(Rc::new((self.nans.count, self.pc, kind)));
                }
            }
        }
        for slot in targets.iter().filter(|&&slot| slot != Slot::NONE) {
            let (registers, key) = (&mut self.nans.registers, (self.frame, slot.index()));
            let mut marks = registers.remove(&key).unwrap_or_default();
            marks.retain(|&lane, _| !active.contains(lane));
            marks.append(&mut results);
            registers.extend((!marks.is_empty()).then_some((key, marks)));
        }
        Ok(())
    }

    /// Whether a quick look shows that an op makes no NaN or infinity, as nearly all do not.
    fn stays_finite(&self, op: &Op) -> bool {
        let values = match &op.kind {
            Kind::Alu(alu) if alu.is_arithmetic => self.simt.preview(alu, op),
            Kind::Maths => Some(self.simt.input(op, 0)),
            _ => return true,
        };
        let exponent = match self.frames[self.frame].function.arithmetic.get(&op.site) {
            Some(it) if it.result == Type::F32 => f32::INFINITY.to_bits().into(),
            Some(it) if it.result == Type::F64 => f64::INFINITY.to_bits(),
            _ => return false,
        };
        let mut lanes = self.simt.active.stretches().flatten();
        values.is_some_and(|values| lanes.all(|lane| values.get(lane) & exponent != exponent))
    }

    /// Judges each element of a product that is staged. Its operands are the element of C, and then
    /// each element of A's row with the one of B's column that it is multiplied by.
    pub(super) fn judge_product(&mut self, mma: Mma) -> Result {
        let types = mma.numbers.map(|number| match number {
            Type::F16 => Type::F16x2,
            Type::Bf16 => Type::Bf16x2,
            Type::Tf32 => Type::F32,
            other => other,
        });
        let ([d, a, b, c], [down, across, along]) = (types, mma.tiles.map(usize::from));
        let (lanes, staged) = (self.simt.active.mask, self.staging());
        let read = |ty: Type, column: usize, lane: usize, half: usize| {
            (ty, value(ty, staged.get(column, ty == Type::F64).get(lane), half as u32))
        };
        // A lane has two sums of each tile, in one register or in two.
        let sum = |ty, first: usize, tile: usize, lane, half| match ty {
            Type::F16x2 => read(ty, first + tile, lane, half),
            _ => read(ty, first + 2 * tile + half, lane, 0),
        };
        let halves = in_a_register(mma.numbers[1]);
        for (lane, at) in
            lanes.lanes().flat_map(|it| (0..2 * down * across).map(move |at| (it, at)))
        {
            let (tile, half) = (at / 2, at % 2);
            let (_, result) = sum(d, STAGED_RESULTS.into(), tile, lane, half);
            if result.is_finite() {
                continue;
            }
            let (row, column) = (lane / 4 * 4, lane / WARP * WARP + 4 * (lane % 4 * 2 + half));
            let mut operands = vec![sum(c, (down + across) * along, tile, lane, half)];
            for k in 0..along * 4 * halves {
                let (step, next, half) = (k / (4 * halves), k / halves % 4, k % halves);
                operands.push(read(a, step * down + tile % down, row + next, half));
                operands.push(read(b, (down + tile / down) * along + step, column + next, half));
            }
            if let Some(kind) = not_finite("mma", result, &operands) {
                return fault(lane, kind);
            }
        }
        Ok(())
    }
}
