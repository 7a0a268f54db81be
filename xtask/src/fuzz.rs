//! `cargo xtask fuzz`: runs `crates/compiler-fuzz`, which is too large to be a part of xtask.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use crate::{run, setup};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<()> {
    setup::compiler()?;
    let mut cargo = run::cargo(run::root());
    // Unoptimised, the builder's own passes would take longer than LLVM's.
    cargo.args(["run", "--config=profile.dev.package.cuda_builder.opt-level=2"]);
    cargo.args(["--package=compiler-fuzz", "--"]).args(&args.arguments);
    // In a folder of its own, a long run holds up no other build.
    let dir = run::target_dir()?.join("compiler-fuzz");
    cargo.arg("--target-dir").arg(dir).stdout(Stdio::piped());
    let mut fuzzer = cargo.spawn().context("cannot run cargo")?;
    for line in BufReader::new(fuzzer.stdout.take().context("cargo has no stdout")?).lines() {
        let line = line?;
        // The builder takes itself to be in a build script.
        if !line.starts_with("cargo::") {
            println!("{line}");
        }
    }
    ensure!(fuzzer.wait()?.success(), "the fuzzer did not pass");
    Ok(())
}
