//! Assembles PTX, and reads figures off the machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use predict::GPUS;
use predict::machine::{self, Code, Instruction};

/// Ends the name of the form of a kernel that ordinary launches run.
const COMPACT: &str = "$compact";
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
    let entries = entries(ptx);
    let names = Vec::from_iter(entries.iter().map(|(name, _)| name.as_str()));
    let mut assembled = machine::assemble(bin, ptx, arch, &names)?;
    let gpu = GPUS.into_iter().find(|gpu| gpu.target() == arch);
    let measure = |(name, params): &(String, Vec<usize>)| {
        let (code, kernel) = (assembled.remove(name)?, name.trim_end_matches(COMPACT));
        let threads = comment(rust, "safe", kernel).filter(|&it| it > 0).unwrap_or(USUAL_BLOCK);
        let tiles = comment(ptx, "tiles", kernel).unwrap_or(0);
        let warps = gpu.map_or(0, |gpu| code.resident_warps(&gpu.arch, threads, tiles));
        let Code { instructions, registers, spilled_bytes, stack_bytes, .. } = code;
        let params = params.clone();
        let mut figures =
            Figures { params, registers, warps, spilled_bytes, stack_bytes, ..Figures::default() };
        count_instructions(instructions, &mut figures);
        Some((listed_name(name, &names), figures))
    };
    Ok(entries.iter().filter_map(measure).collect())
}

fn listed_name(entry: &str, all: &[&str]) -> String {
    match all.iter().any(|other| other.strip_suffix(COMPACT) == Some(entry)) {
        true => format!("{entry}{GENERAL}"),
        false => entry.strip_suffix(COMPACT).unwrap_or(entry).to_owned(),
    }
}

/// The product of the numbers in one of the builder's comments, such as `// .safe matmul 16 16`.
fn comment(ptx: &str, kind: &str, kernel: &str) -> Option<usize> {
    let start = format!("// .{kind} {kernel} ");
    let numbers = ptx.lines().find_map(|line| line.strip_prefix(&start))?;
    numbers.split(' ').map(|number| number.parse::<usize>().ok()).product()
}

/// Each kernel's name, and the sizes of its parameters.
fn entries(ptx: &str) -> Vec<(String, Vec<usize>)> {
    let code: Vec<&str> = ptx.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let size = |param: &str| {
        let is_type = |word: &&str| word.starts_with('.');
        let mut types = param.split_whitespace().filter(is_type);
        let bits: usize = types.find_map(|word| word.get(2..)?.parse().ok())?;
        let count = param.split(['[', ']']).nth(1).map_or(Some(1), |count| count.parse().ok())?;
        Some(bits / 8 * count)
    };
    let entry = |text: &str| {
        let (name, params) = text.split_once(')')?.0.split_once('(')?;
        Some((name.trim().to_owned(), params.split(',').filter_map(size).collect()))
    };
    code.join("\n").split(".entry ").skip(1).filter_map(entry).collect()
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
mod tests {
    use super::*;

    #[test]
    fn parameters_are_sized_in_each_spelling() {
        let ptx = "// .entry no()\n.visible .entry k(\n.param .u64 .ptr .align 4 a, // b, c\n\
                   .param .align 16 .b8 b[20], .param .f32 c) {} .entry none() {}";
        assert_eq!(entries(ptx), [("k".into(), vec![8, 20, 4]), ("none".into(), vec![])]);
    }

    #[test]
    fn the_compact_form_has_the_kernels_name() {
        let all = ["a", "a$compact", "b"];
        assert_eq!(all.map(|entry| listed_name(entry, &all)), ["a (general)", "a", "b"]);
    }

    #[test]
    #[ignore = "needs the CUDA tools: run `cargo xtask test`"]
    fn occupancy_follows_the_block_and_the_tiles() {
        let entries = ["plain", "small", "tiled", "tiled$compact"];
        let ptx = ".version 7.0\n.target sm_80\n.address_size 64\n".to_owned()
            + &entries.map(|name| format!(".visible .entry {name}() {{ ret; }}\n")).concat();
        let rust =
            ptx.clone() + "// .safe small 32 1\n// .safe tiled 16 8\n// .tiles tiled 40000\n";
        let warps = |ptx| {
            let kernels =
                measure_in_blocks_of(&rust, &crate::setup::cuda_bin().unwrap(), ptx, "sm_80");
            ["plain", "small", "tiled"].map(|name| kernels.as_ref().unwrap()[name].warps)
        };
        // An A100 holds 64 warps, 32 blocks and 164 KiB. A baseline has the blocks, and not the tiles.
        assert_eq!([warps(&rust), warps(&ptx)], [[64, 32, 16], [64, 32, 64]]);
    }

    #[test]
    fn a_listing_is_counted_without_its_padding() {
        let listing = "
            /*0000*/       LDG.E.128.CONSTANT R4, desc[UR6][R4.64] ;  /* 0x0000000604047981 */
                                                                      /* 0x000ea8000c1e1d00 */
            /*0010*/  @!P0 LDG.E.U8 R0, [R2.64] ;
            /*0020*/       NOP;
            /*0030*/       BAR.SYNC.DEFER_BLOCKING 0x0 ;
            /*0040*/       STG.E [R2.64], R7 ;
            /*0050*/       ST.E.64 [R2.64], R6 ;
            /*0060*/       STL [R1], R7 ;
            /*0070*/       BRA `(.L_x_0) ;
            .L_x_1:
            /*0080*/       BRA `(.L_x_1);
            /*0090*/       NOP;";
        let mut f = Figures::default();
        count_instructions(machine::read(listing), &mut f);
        assert_eq!(
            (f.instructions, f.barriers, f.generic_accesses, f.local_accesses),
            (8, 1, 1, 1)
        );
        assert_eq!((f.loads, f.stores, f.read_only_loads), ([1, 16].into(), [4].into(), 1));
    }
}
