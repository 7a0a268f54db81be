//! Which of an instruction's sectors come from L1, from L2 and from DRAM.
//!
//! Each cache keeps what was used last. The profile says how long ago each sector was touched, so a
//! sector hits if all that the resident blocks touched since then fits in the cache.

use std::collections::HashMap;

use crate::gpu::Gpu;
use crate::profile::{Access, Shape, Traffic};

pub(crate) const SECTOR: f64 = 32.0;

/// The sectors of one instruction that go past L1, and past L2.
#[derive(Clone, Copy, Default)]
pub(crate) struct Misses {
    pub l2: f64,
    pub dram: f64,
}

/// The share of a cache's lines that are gone after `bytes` of other data have passed through. Real
/// caches do not keep exactly the latest lines, so they start to lose some when half full.
pub(crate) fn evicted(bytes: f64, capacity: f64) -> f64 {
    (2.0 * bytes / capacity - 1.0).clamp(0.0, 1.0)
}

/// Counts by the binary logarithm of a distance, each with a distance that is typical of it.
fn by_distance(counts: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    counts.iter().zip(0..).map(|(&count, at)| (count, (1.5 * 2_f64.powi(at)).floor()))
}

/// For each of the shape's instructions. A multiprocessor holds `resident` blocks, which leave `l1`
/// bytes for its cache.
pub(crate) fn misses(shape: &Shape, gpu: &Gpu, resident: f64, l1: f64) -> Vec<Misses> {
    let (launches, l2) = (shape.launches as f64, f64::from(gpu.l2_mebibytes << 20));
    let wave = shape.blocks().min(resident * f64::from(gpu.multiprocessors));
    let all = || shape.instructions.iter().map(|it| it.global.as_ref());
    // The bytes that the blocks from one to another bring in, if that is `distance` away.
    let between = |distance: f64| {
        let further = |it: &Traffic| -> f64 {
            by_distance(&it.between_blocks).filter(|it| it.1 >= distance).map(|it| it.0).sum()
        };
        let sectors: f64 = all().flatten().map(|it| it.first + further(it)).sum();
        SECTOR * sectors / shape.blocks as f64 * distance
    };
    // Blocks that are resident together use a sector at about the same time.
    let lost =
        by_distance(&[0.0; 32]).map(|(_, it)| (it / wave).min(1.0) * evicted(between(it), l2));
    let lost = Vec::from_iter(lost);
    let own = |it: &Traffic| {
        let again = |blocks: f64, capacity| -> f64 {
            let evicted = |distance| evicted(SECTOR * distance * blocks, capacity);
            by_distance(&it.in_block).map(|(count, distance)| count * evicted(distance)).sum()
        };
        let shared: f64 =
            it.between_blocks.iter().zip(&lost).map(|(count, lost)| count * lost).sum();
        // Stores and atomics always go through to L2.
        let past_l1 = if it.access == Access::Load {
            it.new_to_block() + again(resident, l1)
        } else {
            it.sectors
        };
        Misses { l2: past_l1, dram: (it.first + shared + again(wave, l2)).min(past_l1) }
    };
    let mut misses = Vec::from_iter(all().map(|it| it.map(own).unwrap_or_default()));

    // A sample cannot see what distant blocks share, as when all look things up in one table. But
    // more sectors than an allocation has must be the same ones again, and L2 holds some of them.
    let mut allocations = HashMap::<_, (f64, f64, f64)>::new();
    for (it, misses) in all().zip(&misses).filter_map(|(it, misses)| Some((it?, misses))) {
        let sums = allocations.entry((it.allocation, it.access)).or_default();
        *sums = (sums.0 + misses.dram, sums.1 + it.first, launches * it.allocation_bytes / SECTOR);
    }
    let mut touched = HashMap::<u64, f64>::new();
    for (&(address, _), &(_, first, size)) in &allocations {
        let most = touched.entry(address).or_default();
        *most = most.max(SECTOR * first.min(size) / launches);
    }
    // If all of a launch's data fits in L2, the work before it will have left it there.
    let cold = evicted(touched.values().sum(), l2);
    for (it, misses) in all().zip(&mut misses).filter_map(|(it, misses)| Some((it?, misses))) {
        let (dram, _, size) = allocations[&(it.allocation, it.access)];
        let again = (dram - size).max(0.0) * (1.0 - l2 / 2.0 / it.allocation_bytes).max(0.0);
        // An atomic reads its sector, and later that is written back.
        let trips = if it.access == Access::Atomic { 2.0 } else { 1.0 };
        misses.dram *= trips * cold * (dram.min(size) + again) / dram.max(1.0);
    }
    misses
}
