//! Assembles PTX, and reads figures off the machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use predict::machine::{self, Code, Instruction};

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

/// Assembles `ptx` for `arch`, with the tools in `bin`, and measures each kernel.
pub fn measure(bin: &Path, ptx: &str, arch: &str) -> Result<Kernels> {
    let entries = entries(ptx);
    let names = Vec::from_iter(entries.iter().map(|(name, _)| name.as_str()));
    let mut assembled = machine::assemble(bin, ptx, arch, &names)?;
    let measure = |(name, params): (String, _)| {
        let Code { instructions, registers, spilled_bytes, stack_bytes, .. } =
            assembled.remove(&name)?;
        let mut figures =
            Figures { params, registers, spilled_bytes, stack_bytes, ..Figures::default() };
        count_instructions(instructions, &mut figures);
        Some((name, figures))
    };
    Ok(entries.into_iter().filter_map(measure).collect())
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
