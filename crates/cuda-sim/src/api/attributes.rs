//! The device's attributes.

use super::prelude::*;
use crate::arch::{DEFAULT_SHARED, MAX_BLOCK, MAX_GRID, MAX_PITCH, MAX_THREADS, REGISTERS};

pub fn cuDeviceGetAttribute(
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
        9 => 64 << 10, // constant memory
        10 => 32,      // warp size
        11 => MAX_PITCH,
        12 | 82 => REGISTERS,
        13 | 36 => 1_000_000, // clock rates in kHz, nominal
        14 | 30 => 512,       // texture and surface alignment
        16 => call.settings.multiprocessors,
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
        89 => call.settings.concurrent_managed.into(),
        97 => arch.shared_per_block,
        106 => arch.blocks_per_multiprocessor,
        111 => arch.reserved_shared(),
        115 => call.settings.memory_pools.into(),
        // Overlapped copies, mapped host memory, concurrent kernels, unified addresses, stream
        // priorities, L1 caches, managed memory, pre-emption, cooperative launches, and
        // registered memory at its own address.
        15 | 19 | 31 | 41 | 78..=80 | 83 | 90 | 91 | 95 | 99 | 126 => 1,
        131 | 134 => u32::MAX, // no NUMA node
        // The sizes of arrays are a GPU's, so that a program gets as far as their refusal.
        21..=23 | 27 | 28 | 42 | 45 | 46 | 52 | 53 => 32_768,
        24..=26 | 47..=49 => 16_384,
        29 | 43 | 54 => 2046,
        // Everything else, surfaces among it, is absent.
        _ if (1..=147).contains(&attribute) => 0,
        _ => return Err(CUDA_ERROR_INVALID_VALUE),
    };
    value.set(answer as c_int)
}
