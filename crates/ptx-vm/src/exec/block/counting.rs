//! Counts each op for a [`Profile`](crate::Profile), before it runs.

use std::collections::HashMap;

use super::Block;
use super::matrices::row_lanes;
use super::runs;
use crate::code::address::{self, LOCAL_WINDOW, SHARED_WINDOW};
use crate::code::{Addressing, Kind, Op, Slot, Transfer};
use crate::lanes::{Mask, WARP, bits};
use crate::memory::is_constant;
use crate::profile::Counts;

/// The counts for each site.
pub(crate) type Tally = HashMap<u32, Counts>;

impl Block<'_> {
    pub(super) fn count(&self, op: &Op, tally: &mut Tally) {
        let active = &self.simt.active;
        let warps = active.warps().filter(|&warp| active.mask.warp(warp) != 0).count();
        for site in op.counted.clone() {
            let counts = tally.entry(self.blame_site(self.frame, site)).or_default();
            counts.warp_instructions += warps as u64;
            counts.thread_instructions += active.count as u64;
        }
        let mut requests = |base, transfer, lanes| {
            let counts = tally.entry(self.blame(self.frame, op)).or_default();
            self.count_requests(base, transfer, lanes, counts);
        };
        match &op.kind {
            // A 32-byte access is two ops and one request. The first has the alignment of both.
            Kind::Load(transfer) | Kind::Store(transfer) if !transfer.is_second_half => {
                requests(op.inputs[0], transfer, active.mask);
            }
            Kind::MatrixMove(matrices) => {
                requests(op.inputs[0], &matrices.transfer, row_lanes(&active.mask, matrices.count));
            }
            Kind::AsyncCopy(transfers) => {
                let mut reading = Mask::default();
                let reads = |&lane: &usize| self.simt.read(op.inputs[2], lane) != 0;
                active.mask.lanes().filter(reads).for_each(|lane| reading.insert(lane));
                requests(op.inputs[0], &transfers[0], active.mask);
                requests(op.inputs[1], &transfers[1], reading);
            }
            _ => {}
        }
    }

    fn count_requests(&self, base: Slot, transfer: &Transfer, lanes: Mask, counts: &mut Counts) {
        let size = u64::from(transfer.align);
        for warp in self.simt.active.warps() {
            let (mut global, mut shared) = (Vec::new(), Vec::new());
            for lane in bits(lanes.warp(warp)) {
                let at = runs::address(base, self.simt.read(base, warp * WARP + lane), transfer);
                let is_in = |window| address::within(window, at).is_some();
                match transfer.addressing {
                    Addressing::Local => {}
                    Addressing::Shared => shared.push((lane, at)),
                    _ if is_in(SHARED_WINDOW) => shared.push((lane, at)),
                    _ if is_in(LOCAL_WINDOW) || is_constant(at) => {}
                    _ => global.push((lane, at)),
                }
            }
            counts.shared.add_shared(&shared, size);
            match transfer.class.writes() {
                true => counts.global_stores.add_global(&global, size),
                false => counts.global_loads.add_global(&global, size),
            }
        }
    }
}
