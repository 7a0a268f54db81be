//! What one warp's access costs. Each function takes the lanes of the warp that take part, and the
//! address of each one's `size` bytes, which is a multiple of that.

use super::Traffic;

const SECTOR: u64 = 32;
const BANKS: u64 = 32;
const WORD: u64 = 4;

/// The aligned units of `unit` bytes that the accesses touch.
fn distinct(accesses: &[(usize, u64)], size: u64, unit: u64) -> Vec<u64> {
    let units =
        |&(_, address): &(usize, u64)| (0..size.div_ceil(unit)).map(move |i| address / unit + i);
    let mut all: Vec<u64> = accesses.iter().flat_map(units).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The passes through the banks for accesses from a span of this many lanes.
fn wavefronts(accesses: &[(usize, u64)], size: u64, span: usize) -> u64 {
    let words = distinct(accesses, size, WORD);
    // More than one pass can carry is served by half warps, or by quarters.
    if words.len() as u64 > BANKS {
        let half = span / 2;
        let (low, high) =
            accesses.split_at(accesses.partition_point(|(lane, _)| lane % span < half));
        return wavefronts(low, size, half) + wavefronts(high, size, half);
    }
    let mut in_bank = [0; BANKS as usize];
    words.iter().for_each(|word| in_bank[(word % BANKS) as usize] += 1);
    in_bank.into_iter().max().unwrap_or(0)
}

impl Traffic {
    pub(crate) fn add_global(&mut self, accesses: &[(usize, u64)], size: u64) {
        let bytes = distinct(accesses, size, size).len() as u64 * size;
        let cost = distinct(accesses, size, SECTOR).len() as u64;
        let least_cost = bytes.div_ceil(SECTOR);
        self.add(Traffic { requests: u64::from(cost > 0), cost, least_cost });
    }

    pub(crate) fn add_shared(&mut self, accesses: &[(usize, u64)], size: u64) {
        let least_cost = (distinct(accesses, size, WORD).len() as u64).div_ceil(BANKS);
        let cost = wavefronts(accesses, size, 32);
        self.add(Traffic { requests: u64::from(cost > 0), cost, least_cost });
    }
}
