//! Assembles PTX, and reads figures off the machine code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ptx::{Layout, Outline};

/// One kernel's machine code, for one architecture.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub params: Vec<Layout>,
    /// Without the padding and the closing branch, which never run.
    pub instructions: usize,
    pub registers: usize,
    pub spilled_bytes: usize,
    pub barriers: usize,
    /// The sizes of its global loads and stores, in bytes.
    pub loads: BTreeSet<usize>,
    pub stores: BTreeSet<usize>,
    /// Global loads that go through the read-only cache.
    pub read_only_loads: usize,
    pub generic_accesses: usize,
    pub local_accesses: usize,
}

/// Kernels by name.
pub type Kernels = BTreeMap<String, Figures>;

/// Runs one of the CUDA tools, and returns all that it printed.
pub fn run_tool(
    bin: &Path,
    name: &str,
    set_up: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String> {
    let mut command = Command::new(bin.join(name));
    // cuobjdump looks for nvdisasm there.
    command.env("NVDISASM_PATH", bin);
    let output = set_up(&mut command).output().with_context(|| format!("cannot run {name}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{name} failed:\n{text}");
    Ok(text)
}

pub fn measure(bin: &Path, ptx: &str, arch: &str) -> Result<Kernels> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("in.ptx"), ptx)?;
    let log = run_tool(bin, "ptxas", |ptxas| {
        ptxas.current_dir(&folder).args(["-O3", "-v", "-arch", arch, "in.ptx", "-o", "out.cubin"])
    })?;
    let listing =
        run_tool(bin, "cuobjdump", |dump| dump.current_dir(&folder).args(["-sass", "out.cubin"]))?;

    let mut kernels = Kernels::new();
    for kernel in Outline::read(ptx)?.kernels {
        let name = kernel.name;
        let mut figures = Figures { params: kernel.params, ..Figures::default() };
        let log = section(&log, "Compiling entry function '", &format!("{name}'"));
        let listing = section(&listing, "Function : ", &name);
        // If a new version of the tools words things differently, zeros must not pass for success.
        let read = log.zip(listing).and_then(|(log, listing)| {
            figures.registers = numbers_before(log, " registers").next()?;
            figures.spilled_bytes =
                numbers_before(log, " bytes spill stores").reduce(|a, b| a + b)?;
            count_instructions(listing, &mut figures);
            (figures.instructions > 0).then_some(())
        });
        read.with_context(|| format!("cannot read what ptxas and cuobjdump say about `{name}`"))?;
        kernels.insert(name, figures);
    }
    Ok(kernels)
}

/// The text from the `heading` that is followed by the word `name` to the next such heading.
fn section<'a>(text: &'a str, heading: &str, name: &str) -> Option<&'a str> {
    text.split(heading).skip(1).find(|section| section.split_whitespace().next() == Some(name))
}

fn numbers_before(text: &str, unit: &str) -> impl Iterator<Item = usize> {
    text.match_indices(unit).filter_map(|(at, _)| text[..at].rsplit(' ').next()?.parse().ok())
}

/// Reads lines such as `/*0410*/  @P0 LDG.E.128 R4, [R4.64] ;  /* encoding */`.
fn count_instructions(listing: &str, figures: &mut Figures) {
    let lines = listing.lines().filter_map(|line| {
        let (address, rest) = line.trim().strip_prefix("/*")?.split_once("*/")?;
        Some((u64::from_str_radix(address, 16).ok()?, rest.split_once(';')?.0.trim()))
    });
    let mut lines: Vec<(u64, &str)> = lines.collect();
    while lines.pop_if(|(at, text)| *text == "NOP" || *text == format!("BRA {at:#x}")).is_some() {}

    figures.instructions = lines.len();
    for (_, text) in lines {
        let opcode = text.split_whitespace().find(|word| !word.starts_with('@'));
        let mut parts = opcode.unwrap_or_default().split('.');
        let name = parts.next().unwrap_or_default();
        let bits = parts.find_map(|part| part.trim_start_matches(['U', 'S']).parse().ok());
        let bytes = bits.unwrap_or(32_usize) / 8;
        match name {
            "LDG" => {
                figures.loads.insert(bytes);
                figures.read_only_loads += usize::from(text.contains(".CONSTANT"));
            }
            "STG" => _ = figures.stores.insert(bytes),
            "LD" | "ST" | "ATOM" => figures.generic_accesses += 1,
            "LDL" | "STL" => figures.local_accesses += 1,
            "BAR" => figures.barriers += 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            /*0070*/       BRA 0x10 ;
            /*0080*/       BRA 0x80;
            /*0090*/       NOP;";
        let mut f = Figures::default();
        count_instructions(listing, &mut f);
        assert_eq!(
            (f.instructions, f.barriers, f.generic_accesses, f.local_accesses),
            (8, 1, 1, 1)
        );
        assert_eq!((f.loads, f.stores, f.read_only_loads), ([1, 16].into(), [4].into(), 1));
    }
}
