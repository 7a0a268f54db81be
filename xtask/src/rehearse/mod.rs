//! `cargo xtask rehearse`: does what a user would do with each thing that this workspace ships.

mod tutorial;

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuda_builder::{REQUIRE_COMPILER, tools::TOOLS};

use crate::run::{self, root};
use crate::{bundle, dist};

#[derive(clap::Args)]
pub struct Args {
    what: What,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Follow docs/first-kernel.md, and time the rebuild after a kernel edit
    FirstKernel,
    /// Unpack the archive, and run `host add`
    Dist,
    /// Install the latest commit with plain Rust, and run `host add`
    Install,
    /// Move the GPU bundle elsewhere, and run it on the simulator
    GpuBundle,
}

pub fn run(args: &Args) -> Result<()> {
    let away = tempfile::Builder::new().prefix("a user's folder ").tempdir()?;
    let away = away.path();
    match args.what {
        What::FirstKernel => tutorial::follow(away),
        What::Dist => unpack(away),
        What::Install => install(away),
        What::GpuBundle => run_bundle(away),
    }
}

fn unpack(away: &Path) -> Result<()> {
    run::shown(Command::new("tar").current_dir(away).arg("-xzf").arg(dist::build()?))?;
    let dir = fs::read_dir(away)?.next().context("the archive is empty")??.path();
    for (file, part) in [("LICENSE-MIT", "Permission"), ("LICENSE-THIRD-PARTY", "cust 0.3.2")] {
        ensure!(run::read(&dir.join(file))?.contains(part), "{file} does not mention {part}");
    }
    add_two_files(&dir, away)
}

fn install(away: &Path) -> Result<()> {
    let escape = |byte: &u8| match byte {
        b'/' | b':' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(*byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let url: String = root().as_os_str().as_encoded_bytes().iter().map(escape).collect();
    let mut cargo = run::cargo(away);
    cargo.args(["install", "--locked", "--git", &format!("file://{url}"), "host", "--root", "."]);
    // In this workspace's target folder, cargo would mistake our crates for the clone's.
    cargo.env("CARGO_TARGET_DIR", away.join("target")).env_remove("CARGO_BUILD_BUILD_DIR");
    run::shown(cargo.env(TOOLS, "none").env_remove(REQUIRE_COMPILER))?;
    add_two_files(&away.join("bin"), away)
}

fn add_two_files(bin: &Path, dir: &Path) -> Result<()> {
    let raw = |scale: f32| {
        (0..1001_u16).flat_map(|i| (scale * f32::from(i)).to_le_bytes()).collect::<Vec<_>>()
    };
    run::write(&dir.join("a.f32"), raw(1.0))?;
    run::write(&dir.join("b.f32"), raw(0.5))?;
    let mut host = bare(bin.join(format!("host{EXE_SUFFIX}")), dir);
    run::shown(host.args(["add", "a.f32", "b.f32", "-o", "sum.f32"]))?;
    ensure!(fs::read(dir.join("sum.f32"))? == raw(1.5), "`host add` wrote a wrong sum");
    println!("`host add` gave the right sum, outside the checkout");
    Ok(())
}

fn run_bundle(away: &Path) -> Result<()> {
    run::shown(Command::new("cp").arg("-R").arg(bundle::build()?).arg(away))?;
    let outcome = run::shown(bare(away.join("gpu-bundle/run.sh"), away).env("GPU_BACKEND", "sim"));
    let report = run::read(&away.join("gpu-report.txt"))?;
    if outcome.is_err() {
        println!("{report}");
    }
    outcome
}

/// A program that gets nothing from cargo or from this shell.
fn bare(program: impl Into<OsString>, dir: &Path) -> Command {
    let mut command = Command::new(program.into());
    command.current_dir(dir).env_clear().env("PATH", "/usr/bin:/bin");
    command
}
