//! Chooses which of a launch's blocks a profile counts.
//!
//! The counted blocks are spread evenly along each axis of the grid. Before each, its neighbours
//! run too, which shows how much of its data a cache would hold already.

use std::collections::BTreeMap;

use crate::random::mix;

/// How many blocks [`Sample::Auto`] takes.
const USUAL: u64 = 32;
/// The most steps in a launch that [`Sample::Auto`] counts whole, and in one that it runs whole.
/// Each is a few seconds' work.
const COUNTED: u64 = 20_000_000;
const RUN: u64 = 300_000_000;
/// How many of a kernel's launches it may count whole, since a program may make thousands.
const LAUNCHES_COUNTED: u64 = 4;

/// How much of a launch a profile counts. The counts are scaled up to the whole grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sample {
    /// Every block.
    #[default]
    All,
    /// About this many blocks run, and the others do not.
    Blocks(u64),
    /// Every block if that is quick, or else a few. The others still run if that is quick.
    Auto,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Counted,
    /// It runs for what it leaves in the caches, or in case all blocks can be counted.
    Other,
}

#[derive(Default)]
pub(crate) struct Sampler {
    blocks: u64,
    /// Blocks by their place in the grid, with `x` counting fastest. `None` if all are counted.
    chosen: Option<BTreeMap<u64, Role>>,
    /// Whether the other blocks are counted too so far, and whether they run.
    counts_all: bool,
    runs_all: bool,
    waits: bool,
    /// At most how many of the first block's steps are work that it does for all.
    pub preamble: u64,
    next: u64,
    started: u64,
    /// The block whose steps are not known yet.
    running: Option<u64>,
    /// The steps of all blocks so far, of the counted ones, of the longest, and of the last two.
    steps: u64,
    counted_steps: u64,
    most_steps: u64,
    latest_steps: [u64; 2],
}

impl Sampler {
    /// `waits` is whether a block may wait for those before it. The first blocks are then chosen.
    /// `earlier` is how often the kernel has been launched.
    pub(crate) fn new(sample: Sample, grid: [u32; 3], waits: bool, earlier: u64) -> Sampler {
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
        let runs_all = chosen.is_none() || sample == Sample::Auto;
        let counts_all = chosen.is_none() || (runs_all && earlier < LAUNCHES_COUNTED);
        Sampler { blocks, chosen, counts_all, runs_all, waits, ..Sampler::default() }
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.chosen.is_some()
    }

    /// The next block to run, once those before it have taken this many steps.
    pub(crate) fn next(&mut self, steps: u64) -> Option<u64> {
        if let Some(last) = self.running.take() {
            let own = steps - std::mem::replace(&mut self.steps, steps);
            self.counted_steps += if self.role(last) == Some(Role::Counted) { own } else { 0 };
            self.most_steps =
                self.most_steps.max(own.saturating_sub(std::mem::take(&mut self.preamble)));
            self.latest_steps = [self.latest_steps[1], own];
        }
        if self.is_partial() && self.next < self.blocks {
            // One long block says little about the rest.
            let usual = self.latest_steps[0].min(self.latest_steps[1]);
            let expected = usual.saturating_mul(self.blocks - self.next).saturating_add(steps);
            self.counts_all &= expected <= COUNTED;
            self.runs_all &= expected <= RUN;
        }
        let block = match &self.chosen {
            Some(chosen) if !self.runs_all => *chosen.range(self.next..).next()?.0,
            _ => Some(self.next).filter(|&next| next < self.blocks)?,
        };
        (self.next, self.started, self.running) = (block + 1, self.started + 1, Some(block));
        Some(block)
    }

    /// `None` for a block that need not be watched.
    pub(crate) fn role(&self, block: u64) -> Option<Role> {
        let Some(chosen) = &self.chosen else { return Some(Role::Counted) };
        chosen.get(&block).copied().or(self.counts_all.then_some(Role::Other))
    }

    /// Whether blocks of this role were counted in the end.
    pub(crate) fn keeps(&self, role: Role) -> bool {
        self.counts_all || role == Role::Counted
    }

    /// The blocks in the grid, and how many of them were counted.
    pub(super) fn blocks(&self) -> (u64, u64) {
        let chosen = self.chosen.iter().flatten().filter(|it| *it.1 == Role::Counted);
        (self.blocks, if self.counts_all { self.blocks } else { chosen.count() as u64 })
    }

    /// The launch's work, and that of the blocks that were counted.
    pub(super) fn work(&self) -> (u64, u64) {
        let (blocks, counted) = self.blocks();
        let share = |(all, part): (u64, u64)| part as f64 / all as f64;
        // If all have run, their steps show whether the counted ones were typical.
        let steps = (self.steps, self.counted_steps);
        let is_typical = (share(steps) / share((blocks, counted)) - 1.0).abs() < 0.05;
        if self.runs_all && !self.counts_all && !is_typical { steps } else { (blocks, counted) }
    }

    /// The work of the longest block, as a multiple of the mean. Blocks that wait for each other, or
    /// take work from a queue, share it out here in another way than on a GPU.
    pub(super) fn skew(&self) -> f64 {
        let skew = self.most_steps as f64 * self.started as f64 / self.steps.max(1) as f64;
        if self.waits { 1.0 } else { skew.max(1.0) }
    }

    pub(super) fn has_skipped(&self) -> bool {
        self.started < self.blocks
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
            chosen.entry(block - strides[axis]).or_insert(Role::Other);
        }
    }
    chosen
}
