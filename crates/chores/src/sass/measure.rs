//! Assembles PTX, and reads figures off the machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use predict::GPUS;
use predict::machine::{self, Code, Instruction};
use ptx::COMPACT;

/// Ends the name that the other form is listed under.
pub const GENERAL: &str = " (general)";
/// The threads in a block of a kernel that does not fix them, as `launch!` chooses.
const USUAL_BLOCK: usize = 256;

/// One kernel's machine code, for one architecture.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    /// The sizes of its parameters, in bytes.
    pub params: Vec<usize>,
    /// Its instructions, in order.
    pub code: Vec<Instruction>,
    /// Without the padding and the closing branch, which never run.
    pub instructions: usize,
    /// How many a thread has.
    pub registers: usize,
    /// The warps that its registers and shared memory let a multiprocessor hold, or 0 if that is not known.
    pub warps: usize,
    /// What it stores for want of registers.
    pub spilled_bytes: usize,
    /// The size of its stack frame.
    pub stack_bytes: usize,
    /// Instructions that work in double precision.
    pub fp64: usize,
    /// Its barrier instructions.
    pub barriers: usize,
    /// The sizes of its global loads, in bytes.
    pub loads: BTreeSet<usize>,
    /// The sizes of its global stores, in bytes.
    pub stores: BTreeSet<usize>,
    /// Global loads that go through the read-only cache.
    pub read_only_loads: usize,
    /// Accesses whose address space is found only at run time.
    pub generic_accesses: usize,
    /// Loads and stores of its stack frame.
    pub local_accesses: usize,
}

/// Kernels by name.
pub type Kernels = BTreeMap<String, Figures>;

/// Assembles `ptx` for `arch`, with the tools in `bin`, and measures each kernel. One that has a
/// compact form is measured in that, and its other form is listed as `NAME (general)`.
pub fn measure(bin: &Path, ptx: &str, arch: &str) -> Result<Kernels> {
    measure_in_blocks_of(ptx, bin, ptx, arch)
}

/// The same, where each kernel has the blocks of the kernel of its name in `rust`.
pub fn measure_in_blocks_of(rust: &str, bin: &Path, ptx: &str, arch: &str) -> Result<Kernels> {
    let module = ptx::outline(ptx)?;
    let names = Vec::from_iter(module.kernels().map(|entry| entry.name.as_str()));
    let mut assembled = machine::assemble(bin, ptx, arch, &names)?;
    let gpu = GPUS.into_iter().find(|gpu| gpu.target() == arch);
    let measure = |ptx::Function { name, params, .. }: &ptx::Function| {
        let (code, kernel) = (assembled.remove(name)?, ptx::kernel_name(name));
        let threads = comment(rust, "safe", kernel).filter(|&it| it > 0).unwrap_or(USUAL_BLOCK);
        let tiles = comment(ptx, "tiles", kernel).unwrap_or(0);
        let warps = gpu.map_or(0, |gpu| code.resident_warps(&gpu.arch, threads, tiles));
        let Code { instructions, registers, spilled_bytes, stack_bytes, .. } = code;
        let params = params.iter().map(|param| param.layout.size).collect();
        let mut figures =
            Figures { params, registers, warps, spilled_bytes, stack_bytes, ..Figures::default() };
        count_instructions(instructions, &mut figures);
        Some((listed_name(name, &names), figures))
    };
    Ok(module.kernels().filter_map(measure).collect())
}

fn listed_name(entry: &str, all: &[&str]) -> String {
    match all.iter().any(|other| other.strip_suffix(COMPACT) == Some(entry)) {
        true => format!("{entry}{GENERAL}"),
        false => ptx::kernel_name(entry).to_owned(),
    }
}

/// The product of the numbers in one of the builder's comments, such as `// .safe matmul 16 16`.
fn comment(ptx: &str, kind: &str, kernel: &str) -> Option<usize> {
    let start = format!("// .{kind} {kernel} ");
    let numbers = ptx.lines().find_map(|line| line.strip_prefix(&start))?;
    numbers.split(' ').map(|number| number.parse::<usize>().ok()).product()
}

fn count_instructions(code: Vec<Instruction>, figures: &mut Figures) {
    figures.code = code;
    figures.instructions = figures.code.len();
    for instruction in &figures.code {
        match instruction.name() {
            "LDG" => {
                figures.loads.insert(instruction.bytes());
                figures.read_only_loads += usize::from(instruction.opcode.contains(".CONSTANT"));
            }
            "STG" => _ = figures.stores.insert(instruction.bytes()),
            "LD" | "ST" | "ATOM" => figures.generic_accesses += 1,
            "LDL" | "STL" => figures.local_accesses += 1,
            "BAR" => figures.barriers += 1,
            _ => figures.fp64 += usize::from(instruction.is_fp64()),
        }
    }
}

#[cfg(test)]
mod tests;
