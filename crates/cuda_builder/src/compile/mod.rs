//! From Rust to PTX. Every file in this folder is part of the committed PTX's fingerprint.
//!
//! 1. [`sysroot`] builds `core` and `alloc` for the GPU, once.
//! 2. [`stage`] has cargo link the kernels, an edited [`cuda_std`] and the support crate into one
//!    module of unoptimised LLVM IR.
//! 3. [`rewrite`] and [`symbols`] tell LLVM what rustc cannot: barriers, address spaces, orderings.
//! 4. `opt` optimises it, [`lines`] credits inlined code to the user, [`loops`] keeps grid-stride
//!    loops short, and `llc` writes the PTX.
//!
//! On the way, [`constants`] and [`limits`] refuse what no GPU would run as written.

mod constants;
mod cuda_std;
mod inputs;
mod ir;
mod limits;
mod lines;
mod loops;
mod rewrite;
mod stage;
mod symbols;
mod sysroot;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::NvvmArch;
use crate::error::Result;
use crate::files;
use crate::fingerprint::Input;
use crate::project::Project;
use crate::tools::Compiler;
use ir::Module;

const TARGET: &str = "nvptx64-nvidia-cuda";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub arch: NvvmArch,
    pub line_info: bool,
    pub panic_messages: bool,
}

impl Options {
    /// The flags for every crate that is compiled for the GPU, `core` included.
    fn rustflags(self) -> Vec<String> {
        let panic = if self.panic_messages { "-Cpanic=abort" } else { "-Cpanic=immediate-abort" };
        let flags = [
            &format!("-Ctarget-cpu={}", self.arch.cpu()),
            "-Zunstable-options",
            panic,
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
) -> Result<(String, BTreeSet<Input>)> {
    let sysroot = sysroot::build(project, compiler, options)?;
    let _lock = files::lock(&project.work_dir)?;
    let linked = stage::link(project, compiler, &sysroot, options)?;
    let run = |tool: &Path, arguments: &[&str], name: &str, module: &Module| {
        let input = linked.dir.join(name);
        files::write_if_changed(&input, &module.to_string())?;
        let cpu = format!("-mcpu={}", options.arch.cpu());
        // An instruction merged from two lines would otherwise have no line at all.
        let common = [&cpu, "-pick-merged-source-locations"];
        files::run(Command::new(tool).args(common).args(arguments).args(["-o", "-"]).arg(input))
    };

    // Dropping what no export reaches is the one pass that is safe this early. It keeps the text small.
    let mut opt = Command::new(&compiler.opt);
    opt.args(["-S", "-passes=globaldce", "-disable-verify", "-o", "-"]).arg(&linked.bitcode);
    let mut module = Module::parse(&files::run(&mut opt)?);
    rewrite::instructions(&mut module);
    symbols::canonicalise(&mut module)?;
    constants::refuse_writes(&module, |copy| {
        run(&compiler.opt, &["-S", "-passes=default<O1>"], "constants.ll", copy)
    })?;
    rewrite::definitions(&mut module)?;

    let mut module = Module::parse(&run(
        &compiler.opt,
        &["-S", "-passes=default<O3>"],
        "rewritten.ll",
        &module,
    )?);
    lines::credit_user_code(&mut module);
    symbols::refuse_undefined(&module)?;
    loops::keep_strided_counters(&mut module);
    rewrite::signed_offsets(&mut module);
    symbols::order_variables(&mut module);

    let arguments = [
        "-O3",
        "-asm-verbose=false",
        // Wider conversions would become calls into a runtime library, which PTX does not have.
        "-expand-fp-convert-bits=64",
        // LLVM 22's straight-line strength reduction forgets that a narrow index wraps. It takes
        // `p - !c` and `p - c` to be a constant distance apart, which breaks `slice::sort`.
        "-opt-disable=slsr",
    ];
    let ptx = run(&compiler.llc, &arguments, "optimised.ll", &module)?;
    let ptx = lines::tidy(&ptx, options.line_info);
    limits::check(&ptx)?;
    Ok((ptx, linked.inputs))
}
