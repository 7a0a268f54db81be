//! What goes into a launch, and what comes out.

use std::ops::Range;
use std::sync::Arc;

use crate::code::address::MAX_LOCAL;
use crate::{Access, Extent, Finding, Profile, Sample};

/// One run of a kernel. Start from [`Launch::new`], and set the fields that differ.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The size in blocks.
    pub grid: [u32; 3],
    /// A block's size in threads: at most 1024 in all.
    pub block: [u32; 3],
    /// The arguments, laid out as [`Kernel::params`](crate::Kernel::params) says.
    pub params: Vec<u8>,
    /// The bytes of dynamic shared memory.
    pub dynamic_shared: u32,
    /// The device's compute capability, such as 90 for 9.0. It decides how tensor cores round,
    /// and whether a warp's threads may meet in a shuffle or a vote from different instructions.
    pub arch: u32,
    /// Picks the order of blocks, and of the lanes in an atomic operation. 0 is ascending.
    /// Any other also makes `.approx` instructions err as far as the ISA allows. Under
    /// [`Checks::All`](crate::Checks::All), it also picks which warps overtake others at atomics.
    pub seed: u64,
    /// How many steps may pass with no block finishing. A step is about ten nanoseconds of work:
    /// one simple instruction of one warp. A memory access counts as several, and checks as none.
    pub max_steps: u64,
    /// How many bytes `malloc` can have out at once.
    pub heap_size: u64,
    /// The bytes of stack that a thread has, in a kernel that recurses, calls through a pointer or
    /// uses `alloca`.
    /// A GPU's driver works out what any other kernel needs.
    pub stack_size: u64,
    /// Whether all blocks can wait for each other, and get what a grid barrier needs. The caller
    /// has checked that a GPU could hold them all.
    pub cooperative: bool,
    /// Where to add up what the kernel does. Without one, nothing is counted.
    pub profile: Option<Arc<Profile>>,
    /// With a profile, which blocks it counts.
    pub sample: Sample,
    /// Whether the first NaN or infinity that arithmetic makes from finite values is a finding.
    pub traps_nan: bool,
    /// The most host threads to use. 0 is one for each core.
    pub workers: usize,
}

impl Launch {
    /// A launch on sm_120 with no dynamic shared memory, seed 0, an 8 MiB heap, the largest stack and
    /// all cores.
    pub fn new(grid: [u32; 3], block: [u32; 3], params: Vec<u8>) -> Launch {
        Launch {
            grid,
            block,
            params,
            dynamic_shared: 0,
            arch: 120,
            seed: 0,
            max_steps: 500_000_000,
            heap_size: 8 << 20,
            stack_size: MAX_LOCAL,
            cooperative: false,
            profile: None,
            sample: Sample::All,
            traps_nan: false,
            workers: 0,
        }
    }
}

/// What a launch did.
#[derive(Debug, Default)]
#[must_use]
pub struct Outcome {
    /// What the kernel printed, block by block, for the caller to write out.
    pub printed: Vec<u8>,
    /// The bug that stopped it, if any.
    pub finding: Option<Finding>,
    /// Under [`Checks::All`](crate::Checks::All), what it touched in each allocation.
    pub footprints: Vec<Footprint>,
}

/// The bytes of one allocation that a launch touched.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The allocation.
    pub extent: Extent,
    /// Exact, and sorted by start. Those of one [`Access`] never overlap. A byte that was
    /// written may be missing from the other two kinds.
    pub touches: Vec<Touch>,
}

/// A run of bytes that was used in one way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Offsets in the allocation.
    pub range: Range<u64>,
    /// How they were used.
    pub access: Access,
    /// Where, for [`Kernel::site`](crate::Kernel::site).
    pub site: u32,
}
