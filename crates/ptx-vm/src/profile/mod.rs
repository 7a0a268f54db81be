//! Counts of what kernels did, for each instruction. They hold for any GPU, and the `predict` crate
//! turns them into a time on one.

mod json;
mod requests;
mod reuse;
mod sample;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use reuse::History;
pub use sample::Sample;
pub(crate) use sample::{Role, Sampler};

use crate::{Access, Extent};

/// What launches have done so far.
#[derive(Debug, Default)]
pub struct Profile(Mutex<Recorded>);

#[derive(Debug, Default)]
struct Recorded {
    /// The text of each module that has been launched from.
    modules: Vec<Arc<str>>,
    /// For each kernel's name, its launches by their shape.
    kernels: BTreeMap<String, BTreeMap<Shape, Launches>>,
    /// Whether any launch has left blocks out.
    is_void: bool,
}

/// Launches are added up only if they agree in this. Sizes need agree only roughly, so that a long
/// run of shrinking launches makes a small profile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    module: usize,
    /// Whether the kernel's compact form ran.
    is_compact: bool,
    block: [u32; 3],
    dynamic_shared: u32,
    blocks: u64,
    /// The sizes of the allocations that it reached.
    allocations: Vec<u64>,
}

/// The first four binary digits of a size.
fn roughly(size: u64) -> u64 {
    let dropped = size.max(8).ilog2() - 3;
    size >> dropped << dropped
}

#[derive(Debug, Default)]
struct Launches {
    count: u64,
    blocks: u64,
    counted_blocks: u64,
    /// The sum of each one's [`Sampler::skew`].
    skew: f64,
    /// Whether any came after a launch that had left blocks out.
    follows_void: bool,
    instructions: BTreeMap<Place, Counts>,
}

/// An instruction, and the source line that it counts for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Its number in its module.
    pub site: u32,
    pub ptx_line: u32,
    pub source: Option<(Arc<str>, u32)>,
    pub is_users: bool,
}

/// What one instruction did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    /// Its runs, once for each warp.
    pub warps: u64,
    /// Once for each active thread.
    pub threads: u64,
    /// In each block, those of the warp that ran it most.
    pub longest: u64,
    pub global: Option<Box<Traffic>>,
    pub shared: Option<Box<Traffic>>,
    pub constant: Option<Box<Traffic>>,
    /// Only the requests whose threads have different addresses.
    pub local: Option<Box<Traffic>>,
}

/// One instruction's accesses to one kind of memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traffic {
    access: Access,
    /// A thread's.
    bytes: u64,
    requests: u64,
    wavefronts: u64,
    /// The wavefronts if each request's bytes had lain in the best way.
    least_wavefronts: u64,
    sectors: u64,
    /// This and the rest are for global memory only.
    least_sectors: u64,
    /// For an atomic: in each request, the most threads that have one address.
    collisions: u64,
    /// Sectors that nothing had touched.
    first: u64,
    /// Sectors that their block had touched, by the binary logarithm of the sectors touched since.
    in_block: Vec<u64>,
    /// Sectors that another block touched last, by the binary logarithm of how far back it is.
    between_blocks: Vec<u64>,
    /// The largest that it reached. In a [`Profile`], the address is a number among the launch's.
    pub allocation: Option<Extent>,
}

/// A ratio by which counts are multiplied.
#[derive(Clone, Copy)]
struct Scale(u64, u64);

impl Scale {
    fn add(self, sum: &mut u64, count: u64) {
        let scaled = u128::from(count) * u128::from(self.0) / u128::from(self.1.max(1));
        *sum = sum.saturating_add(scaled.try_into().unwrap_or(u64::MAX));
    }

    fn add_each(self, sums: &mut Vec<u64>, counts: &[u64]) {
        sums.resize(sums.len().max(counts.len()), 0);
        sums.iter_mut().zip(counts).for_each(|(sum, &count)| self.add(sum, count));
    }
}

impl Traffic {
    pub(crate) fn new(access: Access, bytes: u64) -> Box<Traffic> {
        Box::new(Traffic { access, bytes, ..Traffic::default() })
    }

    /// Notes an allocation that it reached.
    pub(crate) fn reach(&mut self, extent: Option<Extent>) {
        let size = |extent: Option<Extent>| extent.map(|it| it.size);
        if size(extent) > size(self.allocation) {
            self.allocation = extent;
        }
    }

    fn add(&mut self, other: &Traffic, all: Scale) {
        all.add(&mut self.requests, other.requests);
        all.add(&mut self.wavefronts, other.wavefronts);
        all.add(&mut self.least_wavefronts, other.least_wavefronts);
        all.add(&mut self.sectors, other.sectors);
        all.add(&mut self.least_sectors, other.least_sectors);
        all.add(&mut self.collisions, other.collisions);
        all.add(&mut self.first, other.first);
        all.add_each(&mut self.in_block, &other.in_block);
        all.add_each(&mut self.between_blocks, &other.between_blocks);
        self.reach(other.allocation);
    }
}

impl Counts {
    fn add(&mut self, other: &Counts, all: Scale) {
        all.add(&mut self.warps, other.warps);
        all.add(&mut self.threads, other.threads);
        all.add(&mut self.longest, other.longest);
        let sums = [&mut self.global, &mut self.shared, &mut self.constant, &mut self.local];
        for (sum, other) in
            sums.into_iter().zip([&other.global, &other.shared, &other.constant, &other.local])
        {
            if let Some(other) = other {
                sum.get_or_insert_with(|| Traffic::new(other.access, other.bytes)).add(other, all);
            }
        }
    }
}

impl Profile {
    /// Adds a launch that has ended with no finding, of whose blocks `sampler` chose those that were counted.
    pub(crate) fn add(
        &self,
        (kernel, text): (&str, &Arc<str>),
        (block, dynamic_shared): ([u32; 3], u32),
        sampler: &Sampler,
        mut counted: Vec<(Place, Counts)>,
    ) {
        counted.sort_by(|a, b| a.0.cmp(&b.0));
        let mut reached = Vec::<Extent>::new();
        for own in counted.iter_mut().filter_map(|it| it.1.global.as_mut()?.allocation.as_mut()) {
            let number = reached.iter().position(|it| it == own).unwrap_or(reached.len());
            reached.extend((number == reached.len()).then_some(*own));
            own.address = number as u64;
        }
        let recorded = &mut *self.recorded();
        let known = recorded.modules.iter().position(|it| Arc::ptr_eq(it, text) || it == text);
        let module = known.unwrap_or(recorded.modules.len());
        recorded.modules.extend(known.is_none().then(|| text.clone()));
        let shapes = recorded.kernels.entry(ptx::kernel_name(kernel).into()).or_default();
        let (blocks, counted_blocks) = sampler.blocks();
        let allocations = reached.iter().map(|it| roughly(it.size)).collect();
        let is_compact = kernel.ends_with(ptx::COMPACT);
        let shape = Shape {
            module,
            is_compact,
            block,
            dynamic_shared,
            blocks: roughly(blocks),
            allocations,
        };
        let launches = shapes.entry(shape).or_default();
        launches.blocks = launches.blocks.saturating_add(blocks);
        launches.count += 1;
        launches.counted_blocks += counted_blocks;
        launches.skew += sampler.skew();
        launches.follows_void |= recorded.is_void;
        recorded.is_void |= sampler.has_skipped();
        let (all, part) = sampler.work();
        for (place, counts) in counted {
            let sum = launches.instructions.entry(place).or_default();
            sum.add(&counts, Scale(all, part));
        }
    }

    pub(crate) fn launches(&self, kernel: &str) -> u64 {
        let recorded = self.recorded();
        recorded.kernels.get(kernel).into_iter().flatten().map(|(_, it)| it.count).sum()
    }

    /// Whether a launch has left blocks out, so that what kernels have written is wrong.
    pub fn is_void(&self) -> bool {
        self.recorded().is_void
    }

    /// All of it as one JSON object.
    pub fn to_json(&self) -> String {
        json::profile(&self.recorded())
    }

    fn recorded(&self) -> MutexGuard<'_, Recorded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
