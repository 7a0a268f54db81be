//! The GPUs that a time can be predicted for, by NVIDIA's published figures.
//!
//! The rates are from the CUDA Programming Guide's table of arithmetic throughput, the sizes from its
//! table of compute capabilities, and the rest from each GPU's white paper or data sheet.

use anyhow::{Context, Result};

/// One model of GPU.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    /// As `--gpu` takes it.
    pub name: &'static str,
    /// What it shares with others of its compute capability.
    pub arch: Arch,
    /// How many it has.
    pub multiprocessors: u32,
    /// The boost clock.
    pub megahertz: u32,
    pub(crate) dram_gigabytes_a_second: u32,
    pub(crate) l2_mebibytes: u32,
    /// 32 for each slice, or 64 where NVIDIA gives that.
    pub(crate) l2_bytes_a_clock: u32,
}

/// A multiprocessor.
#[derive(Clone, Copy, Debug)]
pub struct Arch {
    /// 86 for compute capability 8.6.
    pub number: u32,
    pub(crate) warps: u32,
    blocks: u32,
    shared_kibibytes: u32,
    /// Shared memory is taken out of this.
    pub(crate) l1_kibibytes: u32,
    /// This and the next two are threads' results in a clock.
    pub(crate) fp32: f64,
    pub(crate) fp64: f64,
    pub(crate) load_store: f64,
    /// Multiply-adds of `f16` in a clock.
    pub(crate) tensor: f64,
}

const fn arch(number: u32, [warps, blocks, shared, l1]: [u32; 4], rates: [f64; 4]) -> Arch {
    let [fp32, fp64, load_store, tensor] = rates;
    Arch {
        number,
        warps,
        blocks,
        shared_kibibytes: shared,
        l1_kibibytes: l1,
        fp32,
        fp64,
        load_store,
        tensor,
    }
}

const SM_75: Arch = arch(75, [32, 16, 64, 96], [64.0, 2.0, 16.0, 512.0]);
const SM_80: Arch = arch(80, [64, 32, 164, 192], [64.0, 32.0, 32.0, 1024.0]);
const SM_86: Arch = arch(86, [48, 16, 100, 128], [128.0, 2.0, 16.0, 512.0]);
const SM_89: Arch = arch(89, [48, 24, 100, 128], [128.0, 2.0, 16.0, 512.0]);
const SM_90: Arch = arch(90, [64, 32, 228, 256], [128.0, 64.0, 32.0, 2048.0]);

const fn gpu(name: &'static str, arch: Arch, figures: [u32; 5]) -> Gpu {
    let [multiprocessors, megahertz, dram_gigabytes_a_second, l2_mebibytes, l2_bytes_a_clock] =
        figures;
    Gpu {
        name,
        arch,
        multiprocessors,
        megahertz,
        dram_gigabytes_a_second,
        l2_mebibytes,
        l2_bytes_a_clock,
    }
}

/// The A100 is the one with 40 GB, and the H100 and H200 are the SXM boards.
pub const GPUS: [Gpu; 9] = [
    gpu("a100", SM_80, [108, 1410, 1555, 40, 5120]),
    gpu("a4000", SM_86, [48, 1560, 448, 4, 1024]),
    gpu("a4500", SM_86, [56, 1650, 640, 5, 1280]),
    gpu("a6000", SM_86, [84, 1800, 768, 6, 1536]),
    gpu("h100", SM_90, [132, 1980, 3352, 50, 5120]),
    gpu("h200", SM_90, [132, 1980, 4800, 50, 5120]),
    gpu("rtx3090", SM_86, [82, 1695, 936, 6, 1536]),
    gpu("rtx4090", SM_89, [128, 2520, 1008, 72, 2304]),
    gpu("t4", SM_75, [40, 1590, 320, 4, 1024]),
];

/// What keeps more blocks from being resident on a multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Room {
    Warps,
    Blocks,
    Shared,
    Registers,
}

impl Gpu {
    /// The GPU of this name, in either case.
    pub fn named(name: &str) -> Result<Gpu> {
        GPUS.into_iter().find(|gpu| gpu.name.eq_ignore_ascii_case(name)).with_context(|| {
            format!(
                "there are no figures for `{name}`; the GPUs are {}",
                GPUS.map(|it| it.name).join(", ")
            )
        })
    }

    /// Its architecture as ptxas names it.
    pub fn target(&self) -> String {
        format!("sm_{}", self.arch.number)
    }
}

impl Arch {
    /// The shared memory that a block takes, with what the driver keeps for itself.
    pub(crate) fn shared_taken(&self, bytes: u32) -> u32 {
        let (reserved, unit) = if self.number >= 80 { (1024, 128) } else { (0, 256) };
        (bytes + reserved).next_multiple_of(unit)
    }

    /// How many blocks of this many warps fit on a multiprocessor, and why no more do.
    pub(crate) fn resident(&self, warps: u32, registers: u32, shared: u32) -> (u32, Room) {
        // There are four files of 16,384 registers, and a thread takes eight at a time.
        let in_a_file = 16_384 / (32 * registers.max(1).next_multiple_of(8));
        (self.warps / warps, Room::Warps)
            .min((self.blocks, Room::Blocks))
            .min(((self.shared_kibibytes << 10) / self.shared_taken(shared).max(1), Room::Shared))
            .min((4 * in_a_file / warps, Room::Registers))
    }
}
