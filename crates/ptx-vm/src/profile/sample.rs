//! Chooses which of a launch's blocks a profile counts.
//!
//! The counted blocks are spread evenly along each axis of the grid. Before each, its neighbours
//! run too, which shows how much of its data a cache would hold already.

use std::collections::BTreeMap;

use crate::random::mix;

/// How many blocks [`Sample::Auto`] takes.
const USUAL: u64 = 32;
/// The most steps in a launch that [`Sample::Auto`] runs whole, which is a few seconds' work.
const AFFORDABLE: u64 = 300_000_000;

/// How much of a launch a profile counts. The counts are scaled up to the whole grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sample {
    /// Every block.
    #[default]
    All,
    /// About this many blocks run, and the others do not.
    Blocks(u64),
    /// A few blocks. The others run too if that is quick, so that the results are right.
    Auto,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Counted,
    /// It runs for what it leaves in the caches.
    Neighbour,
}

#[derive(Default)]
pub(crate) struct Sampler {
    blocks: u64,
    /// Blocks by their place in the grid, with `x` counting fastest. `None` if all are counted.
    chosen: Option<BTreeMap<u64, Role>>,
    /// Whether the other blocks run too.
    runs_all: bool,
    next: u64,
    started: u64,
}

impl Sampler {
    /// `waits` is whether a block may wait for those before it. The first blocks are then chosen.
    /// With `is_void`, the results are wrong already.
    pub(crate) fn new(sample: Sample, grid: [u32; 3], waits: bool, is_void: bool) -> Sampler {
        let grid = grid.map(u64::from);
        let blocks = grid.iter().fold(1, |all, &length| length.saturating_mul(all));
        let size = match sample {
            Sample::All => blocks,
            Sample::Blocks(size) => size,
            Sample::Auto => USUAL,
        };
        let chosen = (size < blocks).then(|| match waits {
            true => (0..size).map(|block| (block, Role::Counted)).collect(),
            false => spread(grid, size),
        });
        let runs_all = chosen.is_none() || (sample == Sample::Auto && !is_void);
        Sampler { blocks, chosen, runs_all, next: 0, started: 0 }
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.chosen.is_some()
    }

    /// The next block to run, once those before it have taken this many steps.
    pub(crate) fn next(&mut self, steps: u64) -> Option<u64> {
        let expected = steps.checked_div(self.started).unwrap_or(0).saturating_mul(self.blocks);
        self.runs_all &= expected <= AFFORDABLE;
        let block = match &self.chosen {
            Some(chosen) if !self.runs_all => *chosen.range(self.next..).next()?.0,
            _ => Some(self.next).filter(|&next| next < self.blocks)?,
        };
        (self.next, self.started) = (block + 1, self.started + 1);
        Some(block)
    }

    pub(crate) fn role(&self, block: u64) -> Option<Role> {
        self.chosen.as_ref().map_or(Some(Role::Counted), |chosen| chosen.get(&block).copied())
    }

    /// The blocks in the grid, and how many of them were counted.
    pub(super) fn blocks(&self) -> (u64, u64) {
        let Some(chosen) = &self.chosen else { return (self.blocks, self.blocks) };
        (self.blocks, chosen.values().filter(|&&role| role == Role::Counted).count() as u64)
    }

    pub(super) fn has_skipped(&self) -> bool {
        self.is_partial() && !self.runs_all && self.started < self.blocks
    }
}

/// About `size` blocks, of which those that are counted make a Latin hypercube.
fn spread(grid: [u64; 3], size: u64) -> BTreeMap<u64, Role> {
    let strides = [1, grid[0], grid[0] * grid[1]];
    let counted = size.div_ceil(1 + grid.iter().filter(|&&length| length > 1).count() as u64);
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let (length, mut parts) = (u128::from(grid[axis]), Vec::from_iter(0..counted));
        parts.sort_by_key(|&part| mix(3 * part + axis as u64));
        // The middle of each part would fall on the same place in any pattern that repeats.
        let place = |part: u64| u128::from(part) * length + u128::from(mix(!part)) % length;
        Vec::from_iter(parts.into_iter().map(|part| (place(part) / u128::from(counted)) as u64))
    });
    let mut chosen = BTreeMap::new();
    for place in xs.into_iter().zip(ys).zip(zs).map(|((x, y), z)| [x, y, z]) {
        let block: u64 = (0..3).map(|axis| place[axis] * strides[axis]).sum();
        chosen.insert(block, Role::Counted);
        for axis in (0..3).filter(|&axis| place[axis] > 0) {
            chosen.entry(block - strides[axis]).or_insert(Role::Neighbour);
        }
    }
    chosen
}
