//! The simulated device's limits, which are those of a GPU of its compute capability.

use super::prelude::*;

pub(crate) const MAX_THREADS: u32 = 1024;
pub(crate) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(crate) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// A block's shared memory, unless its kernel opts in to more.
pub(crate) const DEFAULT_SHARED: u32 = 48 << 10;
/// Fixed, so that a grid sized from it is the same on every machine.
pub(crate) const MULTIPROCESSORS: u32 = 8;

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
}

pub(crate) fn cuDeviceGetAttribute(
    call: &mut Call,
    value: Out<c_int>,
    attribute: CUdevice_attribute,
    device: CUdevice,
) -> Status {
    let device = call.device(device)?;
    let arch = call.settings.arch;
    let answer = match attribute {
        1 => MAX_THREADS,
        2..=4 => MAX_BLOCK[attribute as usize - 2],
        5..=7 => MAX_GRID[attribute as usize - 5],
        8 => DEFAULT_SHARED,
        9 => 64 << 10,         // constant memory
        10 => 32,              // warp size
        11 => i32::MAX as u32, // pitch
        12 | 82 => 64 << 10,   // registers in a block, and in a multiprocessor
        13 | 36 => 1_000_000,  // clock rates in kHz, nominal
        14 | 30 => 512,        // texture and surface alignment
        16 => MULTIPROCESSORS,
        33 => device as u32 + 1, // PCI bus
        37 => 64,                // memory bus width, nominal
        38 => 4 << 20,           // L2 cache, nominal
        39 => arch.threads_per_multiprocessor,
        40 => 2,  // copy engines
        51 => 32, // pitch alignment
        75 => arch.number / 10,
        76 => arch.number % 10,
        81 => arch.shared_per_multiprocessor,
        87 => 2, // single to double precision speed, nominal
        97 => arch.shared_per_block,
        106 => arch.blocks_per_multiprocessor,
        111 => arch.reserved_shared(),
        // Overlapped copies, mapped host memory, concurrent kernels, unified addresses, stream
        // priorities, L1 caches, managed memory and concurrent access to it, pre-emption,
        // registered memory at its own address, and memory pools.
        15 | 19 | 31 | 41 | 78..=80 | 83 | 89..=91 | 99 | 115 | 126 => 1,
        131 | 134 => u32::MAX, // no NUMA node
        // The sizes of arrays are a GPU's, so that a program gets as far as their refusal.
        21..=23 | 27 | 28 | 42 | 45 | 46 | 52 | 53 => 32_768,
        24..=26 | 47..=49 => 16_384,
        29 | 43 | 54 => 2046,
        // Everything else, surfaces and cooperative launches among it, is absent.
        _ if (1..=147).contains(&attribute) => 0,
        _ => return Err(CUDA_ERROR_INVALID_VALUE),
    };
    value.set(answer as c_int)
}
