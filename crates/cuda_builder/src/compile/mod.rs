//! From Rust to PTX. The code in this folder is part of the committed PTX's fingerprint.
//!
//! 1. [`sysroot`] builds `core` and `alloc` for the GPU, once.
//! 2. [`stage`] has cargo link the kernels, an edited [`cuda_std`] and the support crate into one
//!    module of unoptimised LLVM IR.
//! 3. [`pipeline`] splits that into [`units`], and takes each through LLVM's `opt` and `llc`.
//!    Between them, our own [`passes`] work on a typed [`ir`], and [`verify`] checks the result.

mod analysis;
mod collectives;
mod constants;
mod cuda_std;
mod inputs;
mod ir;
mod isa;
mod iterators;
mod limits;
mod llvm;
mod notes;
mod passes;
mod pipeline;
mod ptx;
mod signatures;
mod stage;
mod symbols;
mod sysroot;
mod units;
mod verify;

use std::collections::BTreeSet;
use std::path::Path;

use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::tools::Compiler;
use crate::{CudaBuilder, NvvmArch};

pub(crate) use inputs::{Input, Kind};

const TARGET: &str = "nvptx64-nvidia-cuda";

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub arch: NvvmArch,
    pub line_info: bool,
    pub panic_messages: bool,
    /// Overflow checks and `debug_assert!`, in the user's crates.
    pub debug_checks: bool,
    pub float: FloatOptions,
    /// The name of a pass to leave out, or `speed` for all that are only for speed.
    pub without: Option<&'static str>,
}

/// The ways in which float arithmetic may differ from the host's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FloatOptions {
    pub fma_contraction: bool,
    pub fast_div: bool,
    pub fast_sqrt: bool,
    pub ftz: bool,
}

impl CudaBuilder {
    /// Leaves out a pass, to show that a test needs it. `None` if there is none of that name.
    #[doc(hidden)]
    pub fn without_pass(mut self, name: &str) -> Option<Self> {
        let mut names = passes::all().map(|pass| pass.name).chain(["speed", "barrier-copies"]);
        self.options.without = Some(names.find(|it| *it == name)?);
        Some(self)
    }
}

impl Options {
    fn has(self, pass: &str) -> bool {
        self.without != Some(pass) && !(self.panic_messages && pass == "panic-markers")
    }

    /// The flags for every crate that is compiled for the GPU, `core` included.
    fn rustflags(self) -> Vec<String> {
        let flags = [
            &format!("-Ctarget-cpu={}", self.arch.cpu()),
            "-Zunstable-options",
            "-Cpanic=abort",
            // `line-tables-only` makes DWARF sections, which ptxas refuses in optimised code.
            "-Cdebuginfo=line-directives-only",
            // Until functions are marked `convergent`, an optimiser may copy a barrier into both
            // sides of a branch. So neither MIR's jump threading nor LLVM may run yet.
            "-Zmir-enable-passes=-JumpThreading",
            "-Cno-prepopulate-passes",
            "-Zfewer-names=yes",
            // The host's build of the kernels has shown the lints. `allow` would break cargo's probe.
            "--cap-lints=warn",
        ];
        flags.map(str::to_owned).into()
    }
}

/// The PTX, and what went into it.
pub(crate) fn compile(
    project: &Project,
    compiler: &Compiler,
    options: Options,
    final_module: Option<&Path>,
) -> Result<(String, BTreeSet<Input>)> {
    let sysroot = sysroot::build(project, compiler, options)?;
    let _lock = files::lock(&project.work_dir)?;
    let linked = stage::link(project, compiler, &sysroot, options)?;
    let ptx = pipeline::to_ptx(&linked, options, final_module)?;
    Ok((ptx, linked.inputs))
}
