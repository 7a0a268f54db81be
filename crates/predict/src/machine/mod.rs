//! Assembles PTX with NVIDIA's `ptxas`, and reads the machine code back with `nvdisasm`.

mod listing;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
pub use listing::{Instruction, read, round_trips};

use crate::gpu::Arch;

/// One kernel's machine code, for one architecture.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// With those of the functions that it calls, and without padding.
    pub instructions: Vec<Instruction>,
    /// How many a thread has.
    pub registers: usize,
    /// What it stores for want of registers.
    pub spilled_bytes: usize,
    /// The size of its stack frame.
    pub stack_bytes: usize,
    /// A block's static shared memory.
    pub shared_bytes: usize,
}

impl Code {
    /// The warps that a multiprocessor holds, in blocks of `threads` with this much dynamic shared memory.
    pub fn resident_warps(&self, arch: &Arch, threads: usize, dynamic_bytes: usize) -> usize {
        let (warps, shared) = (threads.div_ceil(32).max(1), self.shared_bytes + dynamic_bytes);
        warps * arch.resident(warps as u32, self.registers as u32, shared as u32).0 as usize
    }
}

/// Runs one of the CUDA tools in `bin`, and returns all that it printed.
pub fn run_tool(
    bin: &Path,
    name: &str,
    set_up: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String> {
    let path = bin.join(name);
    let output = set_up(&mut Command::new(&path)).output();
    let output = output.with_context(|| format!("cannot run {}", path.display()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{name} failed:\n{}", text.trim_end());
    Ok(text)
}

/// Assembles some kernels of `ptx` for `arch`, such as `sm_80`, with the tools in `bin`.
pub fn assemble(
    bin: &Path,
    ptx: &str,
    arch: &str,
    kernels: &[&str],
) -> Result<BTreeMap<String, Code>> {
    let folder = tempfile::tempdir()?;
    fs_err::write(folder.path().join("in.ptx"), ptx)?;
    let log = run_tool(bin, "ptxas", |ptxas| {
        ptxas.current_dir(&folder).args(["-O3", "-v", "-lineinfo", "-arch", arch]);
        ptxas.args(kernels.iter().map(|name| format!("--entry={name}")));
        ptxas.args(["in.ptx", "-o", "out.cubin"])
    })?;
    let listing = run_tool(bin, "nvdisasm", |dump| {
        dump.current_dir(&folder).args(["-c", "-hex", "-gp", "-ndf", "out.cubin"])
    })?;
    let code = |name: &str| {
        let log = section(&log, "Compiling entry function '", &format!("{name}'"))?;
        let instructions = read(section(&listing, "//--------------------- .text.", name)?);
        // If a new version of the tools words things differently, zeros must not pass for success.
        Some(Code {
            instructions: Some(instructions).filter(|it| !it.is_empty())?,
            registers: numbers_before(log, " registers").next()?,
            spilled_bytes: numbers_before(log, " bytes spill stores").reduce(|a, b| a + b)?,
            stack_bytes: numbers_before(log, " bytes stack frame").max()?,
            shared_bytes: numbers_before(log, " bytes smem").next().unwrap_or(0),
        })
    };
    let unreadable = |name| format!("cannot read what ptxas and nvdisasm say about `{name}`");
    kernels.iter().map(|&name| Ok((name.into(), code(name).context(unreadable(name))?))).collect()
}

/// The text from the `heading` that is followed by the word `name` to the next such heading.
fn section<'a>(text: &'a str, heading: &str, name: &str) -> Option<&'a str> {
    text.split(heading).skip(1).find(|section| section.split_whitespace().next() == Some(name))
}

fn numbers_before(text: &str, unit: &str) -> impl Iterator<Item = usize> {
    text.match_indices(unit).filter_map(|(at, _)| text[..at].rsplit(' ').next()?.parse().ok())
}
