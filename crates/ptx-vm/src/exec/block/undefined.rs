//! Follows the values that a shuffle took from absent lanes, to where they are used.
//!
//! Reading such a value is harmless, and sound reductions do it in lanes whose result they drop. So
//! it only marks its register, and whatever is computed from it. It is *used* when it decides a
//! branch or an address, or is stored for others to see. Local memory does not keep the mark.

use std::collections::HashMap;

use super::{Block, Result, fault};
use crate::FindingKind;
use crate::code::address::{self, LOCAL_WINDOW};
use crate::code::{Addressing, Alu, Kind, Op, Rule, Slot, Transfer};
use crate::lanes::Mask;

#[derive(Default)]
pub(super) struct Undefined {
    /// For a frame and a register, the marked lanes and the site of their shuffle.
    registers: HashMap<(usize, usize), (Mask, u32)>,
    /// The lanes that have brought a marked value to a warp's meeting.
    pub offers: Mask,
    /// The lanes for which a meeting has left one.
    pub results: Mask,
}

impl Undefined {
    pub(super) fn is_empty(&self) -> bool {
        self.registers.is_empty() && (self.offers | self.results).is_empty()
    }
}

impl Block<'_> {
    /// Looks at an op that is about to run.
    pub(super) fn follow_undefined(&mut self, op: &Op) -> Result {
        let active = self.simt.active.mask;
        let marks = op.inputs.map(|slot| {
            let found = self.undefined.registers.get(&(self.frame, slot.index()));
            found.map_or((Mask::default(), 0), |&(lanes, site)| (lanes & active, site))
        });
        let (mut result, mut used) = ((Mask::default(), op.site), &marks[..]);
        match &op.kind {
            Kind::Alu(alu) => {
                let site = marks.iter().find(|mark| !mark.0.is_empty()).map(|mark| mark.1);
                if let Some(site) = site {
                    result = (self.marked_results(op, alu, marks.map(|mark| mark.0)), site);
                }
                used = &[];
            }
            Kind::Maths | Kind::Say(_) => used = &[],
            Kind::Store(transfer) if self.is_local(op, transfer) => used = &marks[..1],
            Kind::Warp(_) => {
                let all = marks.iter().fold(Mask::default(), |all, mark| all | mark.0);
                self.undefined.offers = (self.undefined.offers - active) | all;
                used = &marks[..1];
            }
            Kind::Collect => {
                result = (self.undefined.results & active, self.blame(self.frame, op.site));
                self.undefined.results = self.undefined.results - active;
            }
            _ => {}
        }
        if let Some(&(lanes, site)) = used.iter().find(|mark| !mark.0.is_empty()) {
            let shuffle = self.grid.kernel.code.sites.get(site);
            return fault(lanes.first(), FindingKind::AbsentLane { shuffle });
        }

        for slot in op.results.iter().filter(|&&slot| slot != Slot::NONE) {
            let (registers, key) = (&mut self.undefined.registers, (self.frame, slot.index()));
            let (old, old_site) = registers.remove(&key).unwrap_or_default();
            // Only the first result can be marked: a shuffle's predicate is always defined.
            let new = if *slot == op.results[0] { result.0 } else { Mask::default() };
            let lanes = (old - active) | new;
            if !lanes.is_empty() {
                registers.insert(key, (lanes, if new.is_empty() { old_site } else { result.1 }));
            }
        }
        Ok(())
    }

    /// The lanes in which a result depends on a marked input.
    pub(super) fn marked_results(&self, op: &Op, alu: &Alu, [a, b, c, d, _]: [Mask; 5]) -> Mask {
        let unless_other_is = |lanes: Mask, other: usize, decisive: u64| {
            let is_open = |&lane: &usize| self.simt.read(op.inputs[other], lane) != decisive;
            lanes.lanes().filter(is_open).collect::<Mask>()
        };
        match alu.rule {
            Rule::Select => c | unless_other_is(a, 2, 0) | unless_other_is(b, 2, 1),
            Rule::And | Rule::Either => {
                let decisive = u64::from(alu.rule == Rule::Either);
                (a & b) | unless_other_is(a, 1, decisive) | unless_other_is(b, 0, decisive)
            }
            _ => a | b | c | d,
        }
    }

    fn is_local(&self, op: &Op, transfer: &Transfer) -> bool {
        let first = self.simt.read(op.inputs[0], self.simt.active.first);
        transfer.addressing == Addressing::Local || address::within(LOCAL_WINDOW, first).is_some()
    }
}
