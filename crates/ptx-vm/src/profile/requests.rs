//! What one warp's access costs. Each function takes the lanes of the warp that take part, in order,
//! and the address of each one's bytes, which is a multiple of their number.

use super::Traffic;
use super::reuse::{History, Reuse};
use crate::Access;

const SECTOR: u64 = 32;
const BANKS: u64 = 32;
const WORD: u64 = 4;
/// One wavefront of the L1 cache reaches only addresses that are about this near each other.
const L1_REACH: u64 = 1024;

/// Each access's address, in ascending order.
fn sorted(accesses: &[(usize, u64)]) -> Vec<u64> {
    let mut addresses: Vec<u64> = accesses.iter().map(|access| access.1).collect();
    addresses.sort_unstable();
    addresses
}

/// The aligned units of `unit` bytes in which sorted addresses lie.
fn units(sorted: &[u64], unit: u64) -> impl Iterator<Item = u64> {
    let (shift, mut last) = (unit.ilog2(), None);
    sorted.iter().map(move |it| it >> shift).filter(move |&it| last.replace(it) != Some(it))
}

/// The passes through the banks for accesses of `size` bytes from a span of this many lanes.
fn wavefronts(accesses: &[(usize, u64)], addresses: &[u64], size: u64, span: usize) -> u64 {
    // Wide accesses are aligned, so two of them have all of their banks in common or none.
    let size = size.max(WORD);
    let (mut in_bank, mut bytes) = ([0_u8; BANKS as usize], 0);
    for unit in units(addresses, size) {
        in_bank[(unit * size / WORD % BANKS) as usize] += 1;
        bytes += size;
    }
    if bytes <= BANKS * WORD {
        return in_bank.into_iter().max().unwrap_or(0).into();
    }
    // More than one pass can carry is served by half warps, or by quarters.
    let half = span / 2;
    let (low, high) = accesses.split_at(accesses.partition_point(|(lane, _)| lane % span < half));
    [low, high].iter().map(|part| wavefronts(part, &sorted(part), size, half)).sum()
}

/// The most accesses that have one address.
fn collisions(sorted: &[u64]) -> u64 {
    sorted.chunk_by(u64::eq).map(<[u64]>::len).max().unwrap_or(0) as u64
}

impl Traffic {
    /// Adds a request that takes this many wavefronts, and gives its distinct bytes.
    fn add_request(&mut self, addresses: &[u64], wavefronts: u64) -> u64 {
        let bytes = units(addresses, self.bytes).count() as u64 * self.bytes;
        self.requests += 1;
        self.wavefronts += wavefronts;
        self.least_wavefronts += bytes.div_ceil(BANKS * WORD);
        bytes
    }

    pub(crate) fn add_global(&mut self, accesses: &[(usize, u64)], history: &mut History) {
        let addresses = sorted(accesses);
        let apart = units(&addresses, L1_REACH).count() as u64;
        let wavefronts = wavefronts(accesses, &addresses, self.bytes, 32).max(apart);
        self.least_sectors += self.add_request(&addresses, wavefronts).div_ceil(SECTOR);
        if self.access == Access::Atomic {
            self.collisions += collisions(&addresses);
        }
        for sector in units(&addresses, SECTOR) {
            self.sectors += 1;
            let (counts, distance) = match history.touch(sector, self.access != Access::Read) {
                Reuse::InBlock(distance) => (&mut self.in_block, distance),
                Reuse::BetweenBlocks(distance) => (&mut self.between_blocks, distance),
                Reuse::None => {
                    self.first += 1;
                    continue;
                }
            };
            let at = distance.max(1).ilog2() as usize;
            counts.resize(counts.len().max(at + 1), 0);
            counts[at] += 1;
        }
    }

    /// Atomics on one address take turns, where loads and stores share a wavefront.
    pub(crate) fn add_shared(&mut self, accesses: &[(usize, u64)]) {
        let addresses = sorted(accesses);
        let turns = if self.access == Access::Atomic { collisions(&addresses) } else { 0 };
        self.add_request(&addresses, wavefronts(accesses, &addresses, self.bytes, 32).max(turns));
    }

    /// A word of local memory lies beside the same word of the warp's other threads.
    pub(crate) fn add_local(&mut self, accesses: &[(usize, u64)]) {
        let place = |&(lane, at): &(usize, u64)| (lane, (at / WORD * 32 + lane as u64) * WORD);
        let addresses = sorted(&Vec::from_iter(accesses.iter().map(place)));
        self.requests += 1;
        self.wavefronts += units(&addresses, L1_REACH).count() as u64;
        self.sectors += units(&addresses, SECTOR).count() as u64;
    }

    /// The constant cache serves one address at a time.
    pub(crate) fn add_constant(&mut self, accesses: &[(usize, u64)]) {
        let addresses = sorted(accesses);
        self.add_request(&addresses, units(&addresses, 1).count() as u64);
    }
}
