//! Counts each op for a [`Profile`](crate::Profile), before it runs.

use std::collections::HashMap;

use super::Block;
use super::matrices::row_lanes;
use super::runs;
use crate::Access;
use crate::code::address::{self, LOCAL_WINDOW, SHARED_WINDOW};
use crate::code::{Addressing, Kind, Op, Sites, Slot, Transfer};
use crate::lanes::{MAX_LANES, Mask, WARP, bits};
use crate::memory::is_constant;
use crate::profile::{Counts, History, Place, Role, Sampler, Traffic};

/// What has been counted of a launch.
#[derive(Default)]
pub(crate) struct Tally {
    pub sampler: Sampler,
    history: History,
    /// By an instruction's site, the site that it is blamed on, and its block's role.
    sites: HashMap<(u32, u32, Role), Tallied>,
}

#[derive(Default)]
struct Tallied {
    counts: Counts,
    /// The block that ran it last, how often each of its warps has, and the most of those.
    block: u64,
    by_warp: [u32; MAX_LANES / WARP],
    most: u32,
}

impl Tally {
    /// Takes out the counts of the blocks that were to be counted.
    pub(crate) fn take(&mut self, sites: &Sites) -> Vec<(Place, Counts)> {
        let counted = self.sites.drain().filter(|((_, _, role), _)| self.sampler.keeps(*role));
        let place = |site, blamed| {
            let (ptx_line, source) = (sites.get(site).ptx_line, sites.get(blamed).source);
            Place { site, ptx_line, source, is_users: sites.is_users(blamed) }
        };
        counted.map(|((own, blamed, _), tallied)| (place(own, blamed), tallied.counts)).collect()
    }
}

impl Block<'_> {
    pub(super) fn count(&self, op: &Op, tally: &mut Tally) {
        let ([x, y, z], [width, height, _]) =
            (self.index.map(u64::from), self.grid.launch.grid.map(u64::from));
        let (block, active) = (x + width * (y + height * z), &self.simt.active);
        let Some(role) = tally.sampler.role(block) else { return };
        let key = |site| (site, self.blame(self.frame, site), role);
        for site in op.counted.clone() {
            let tallied = tally.sites.entry(key(site)).or_default();
            if std::mem::replace(&mut tallied.block, block) != block {
                (tallied.by_warp, tallied.most) = Default::default();
            }
            let before = tallied.most;
            for warp in active.warps().filter(|&warp| active.mask.warp(warp) != 0) {
                tallied.by_warp[warp] += 1;
                tallied.most = tallied.most.max(tallied.by_warp[warp]);
                tallied.counts.warps += 1;
            }
            tallied.counts.longest += u64::from(tallied.most - before);
            tallied.counts.threads += active.count as u64;
        }
        let mut requests = |base, transfer, access, lanes| {
            let counts = &mut tally.sites.entry(key(op.site)).or_default().counts;
            tally.history.enter(block);
            self.count_requests((base, transfer, access), lanes, counts, &mut tally.history);
        };
        let plain = |it: &Transfer| if it.class.writes() { Access::Write } else { Access::Read };
        match &op.kind {
            // A 32-byte access is two ops and one request. The first has the alignment of both.
            Kind::Load(transfer) | Kind::Store(transfer) if !transfer.is_second_half => {
                requests(op.inputs[0], transfer, plain(transfer), active.mask);
            }
            Kind::Atomic(transfer, _) => {
                requests(op.inputs[0], transfer, Access::Atomic, active.mask);
            }
            Kind::MatrixMove(matrices) => {
                let (transfer, lanes) =
                    (&matrices.transfer, row_lanes(&active.mask, matrices.count));
                requests(op.inputs[0], transfer, plain(transfer), lanes);
            }
            Kind::AsyncCopy(transfers) => {
                let reads = |&lane: &usize| self.simt.read(op.inputs[2], lane) != 0;
                requests(op.inputs[0], &transfers[0], Access::Write, active.mask);
                requests(
                    op.inputs[1],
                    &transfers[1],
                    Access::Read,
                    active.mask.lanes().filter(reads).collect(),
                );
            }
            _ => {}
        }
    }

    fn count_requests(
        &self,
        (base, transfer, access): (Slot, &Transfer, Access),
        lanes: Mask,
        counts: &mut Counts,
        history: &mut History,
    ) {
        let new = || Traffic::new(access, transfer.align.into());
        let [mut global, mut shared, mut constant, mut local] =
            [(); 4].map(|()| Vec::with_capacity(WARP));
        // Threads that load or store one address cost what one of them does.
        let is_one = access != Access::Atomic && self.simt.uniform(base).is_some();
        let mut has_allocation = false;
        for warp in self.simt.active.warps() {
            for lane in bits(lanes.warp(warp)).take(if is_one { 1 } else { WARP }) {
                let at = runs::address(base, self.simt.read(base, warp * WARP + lane), transfer);
                let is_in = |window| address::within(window, at).is_some();
                match transfer.addressing {
                    Addressing::Shared => shared.push((lane, at)),
                    Addressing::Local => local.push((lane, at)),
                    _ if is_in(SHARED_WINDOW) => shared.push((lane, at)),
                    _ if is_in(LOCAL_WINDOW) => local.push((lane, at)),
                    _ if is_constant(at) => constant.push((lane, at)),
                    _ => global.push((lane, at)),
                }
            }
            if let Some(&(_, address)) = global.first() {
                let traffic = counts.global.get_or_insert_with(new);
                traffic.add_global(&global, history);
                if !std::mem::replace(&mut has_allocation, true) {
                    traffic.reach(self.grid.memory.get(address).map(|it| it.extent()));
                }
            }
            if !shared.is_empty() {
                counts.shared.get_or_insert_with(new).add_shared(&shared);
            }
            if !constant.is_empty() {
                counts.constant.get_or_insert_with(new).add_constant(&constant);
            }
            if local.iter().any(|it| it.1 != local[0].1) {
                counts.local.get_or_insert_with(new).add_local(&local);
            }
            [&mut global, &mut shared, &mut constant, &mut local].into_iter().for_each(Vec::clear);
        }
    }
}
