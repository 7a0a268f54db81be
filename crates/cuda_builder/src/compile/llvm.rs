//! Runs `opt` and `llc`, and puts their failures in terms of the user's kernels.

use std::path::Path;
use std::process::{Command, Output};

use super::analysis::References;
use super::ir::{Module, Text};
use crate::NvvmArch;
use crate::error::{CudaBuilderError, Result};
use crate::files;
use crate::tools::Compiler;

pub(super) struct Llvm<'a> {
    pub compiler: &'a Compiler,
    /// Where each run's input is kept, as `<stage>.ll`.
    pub dir: &'a Path,
    pub arch: NvvmArch,
}

/// Reads bitcode, less what no export reaches: the one pass that is safe before ours.
pub fn read(compiler: &Compiler, bitcode: &Path) -> Result<Module> {
    let mut opt = Command::new(&compiler.opt);
    opt.args(["-S", "-passes=globaldce", "-disable-verify", "-o", "-"]).arg(bitcode);
    Module::parse(&files::run(&mut opt)?)
}

impl Llvm<'_> {
    pub fn opt(&self, stage: &str, passes: &str, flags: &[&str], it: &Module) -> Result<Module> {
        let passes = format!("-passes={passes}");
        let arguments = [&["-S", &passes], flags].concat();
        let output = self.run(&self.compiler.opt, stage, &arguments, it)?;
        Module::parse(&self.printed(output, "opt", stage, it)?)
    }

    /// Runs `passes` on a copy of some functions, into which all that can be is inlined. Checks look
    /// at such a copy, so that helpers hide nothing from them.
    pub fn flatten(&self, stage: &str, passes: &str, it: &Module, of: &[Text]) -> Result<Module> {
        let mut copy = it.part(&References::of(it).reached(of.iter().copied()));
        for function in copy.definitions_mut() {
            function.attributes.retain(|it| !matches!(*it, "noinline" | "optnone"));
            function.attributes.extend((!function.has("noreturn")).then_some("alwaysinline"));
            let calls = function.instructions.iter_mut();
            calls.for_each(|it| it.attributes.retain(|&it| it != "noinline"));
        }
        if of.is_empty() { Ok(copy) } else { self.opt(stage, passes, &[], &copy) }
    }

    /// Writes the oldest version of PTX that will do, so that the oldest drivers can load it.
    pub fn llc(&self, stage: &str, flags: &[&str], module: &Module) -> Result<String> {
        let mut output = self.run(&self.compiler.llc, stage, flags, module)?;
        let mut version = 0;
        while let Some(needed) = needed_version(&output).filter(|&needed| needed > version) {
            version = needed;
            let feature = format!("-mattr=+ptx{version}");
            output = self.run(&self.compiler.llc, stage, &[flags, &[&feature]].concat(), module)?;
        }
        self.printed(output, "llc", stage, module)
    }

    fn run(&self, tool: &Path, stage: &str, arguments: &[&str], module: &Module) -> Result<Output> {
        let input = self.dir.join(format!("{stage}.ll"));
        files::write_if_changed(&input, &module.to_string())?;
        let mut command = Command::new(tool);
        // An instruction merged from two lines would otherwise have no line at all.
        command.arg(format!("-mcpu={}", self.arch.cpu())).arg("-pick-merged-source-locations");
        // A backtrace of LLVM is of no use to the user, and finding its names takes seconds.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.args(arguments).args(["-o", "-"]).arg(input).output().map_err(files::at(tool))
    }

    /// What a run printed, or why it failed.
    fn printed(&self, output: Output, tool: &str, stage: &str, module: &Module) -> Result<String> {
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let cause = stderr.lines().find(|line| !line.trim().is_empty());
        let cause = cause.filter(|line| !line.starts_with("PLEASE submit"));
        let crashed = format!("it crashed ({})", output.status);
        let cause = cause.unwrap_or(&crashed).trim_start_matches("LLVM ERROR: ");
        let help = if cause.contains("Cannot select: intrinsic") {
            "that intrinsic may need a later `.arch(..)` in build.rs"
        } else {
            "this is a bug in the compiler; writing that code another way may avoid it"
        };
        let (culprit, input) = (culprit(&stderr, module), self.dir.join(format!("{stage}.ll")));
        Err(CudaBuilderError::Tool(format!(
            "LLVM's `{tool}` cannot compile {culprit}\n  {cause}\n  help: {help}\n  its input is {}",
            input.display()
        )))
    }
}

/// The 71 of a failure that says "requires at least PTX ISA version 7.1".
fn needed_version(output: &Output) -> Option<u32> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let (_, rest) = stderr.split_once("PTX ISA version ").filter(|_| !output.status.success())?;
    let digits: String = rest.chars().take(8).filter(char::is_ascii_digit).take(2).collect();
    digits.parse().ok()
}

/// The function or static that a failure names, and the kernels that use it.
fn culprit(stderr: &str, module: &Module) -> String {
    let references = References::of(module);
    let named_after = |marker: &str| {
        stderr.rmatch_indices(marker).find_map(|(at, _)| {
            let rest = stderr[at + marker.len()..].trim_start_matches([' ', '\'', '"', '@']);
            references.used.get_key_value(rest.split([' ', '\'', '"', '\n', ':']).next()?)
        })
    };
    let markers = ["In function:", "in function", "on function", "'"];
    let named = markers.into_iter().find_map(named_after);
    named.map_or("the kernels".to_owned(), |(name, _)| references.describe(name))
}

#[cfg(test)]
pub mod tests;
