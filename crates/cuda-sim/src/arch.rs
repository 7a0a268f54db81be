//! The simulated device's limits, which are those of a GPU of its compute capability.

pub(crate) const MAX_THREADS: u32 = 1024;
pub(crate) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(crate) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// A block's shared memory, unless its kernel opts in to more.
pub(crate) const DEFAULT_SHARED: u32 = 48 << 10;
/// The most bytes from one row of a 2D or 3D copy to the next.
pub(crate) const MAX_PITCH: u32 = i32::MAX as u32;
/// The registers of a multiprocessor, all of which one block may use.
pub(crate) const REGISTERS: u32 = 64 << 10;

/// What differs between compute capabilities.
#[derive(Clone, Copy)]
pub(crate) struct Arch {
    /// 75 for compute capability 7.5.
    pub number: u32,
    pub threads_per_multiprocessor: u32,
    pub blocks_per_multiprocessor: u32,
    pub shared_per_multiprocessor: u32,
    /// The most that a kernel can opt in to.
    pub shared_per_block: u32,
}

const fn arch(number: u32, threads: u32, blocks: u32, kib: u32, block_kib: u32) -> Arch {
    Arch {
        number,
        threads_per_multiprocessor: threads,
        blocks_per_multiprocessor: blocks,
        shared_per_multiprocessor: kib << 10,
        shared_per_block: block_kib << 10,
    }
}

impl Arch {
    pub const DEFAULT: Self = arch(120, 1536, 24, 100, 99);

    const ALL: [Self; 13] = [
        arch(50, 2048, 32, 64, 48),
        arch(52, 2048, 32, 96, 48),
        arch(60, 2048, 32, 64, 48),
        arch(61, 2048, 32, 96, 48),
        arch(70, 2048, 32, 96, 96),
        arch(75, 1024, 16, 64, 64),
        arch(80, 2048, 32, 164, 163),
        arch(86, 1536, 16, 100, 99),
        arch(87, 1536, 16, 164, 163),
        arch(89, 1536, 24, 100, 99),
        arch(90, 2048, 32, 228, 227),
        arch(100, 2048, 32, 228, 227),
        Self::DEFAULT,
    ];

    pub fn find(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.number == number)
    }

    pub fn list() -> String {
        Self::ALL.map(|arch| arch.number.to_string()).join(", ")
    }

    /// The shared memory that the driver keeps for itself in each block.
    pub fn reserved_shared(self) -> u32 {
        if self.number >= 80 { 1024 } else { 0 }
    }

    /// A block gets shared memory in multiples of this.
    pub fn shared_unit(self) -> u32 {
        if self.number >= 80 { 128 } else { 256 }
    }
}
