//! `cargo xtask gpu-bundle`: the tests and benchmarks, for a GPU machine with no Rust or network.

mod add;
mod gallery;
mod predictions;
mod rehearse;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use predict::Gpu;

pub use self::rehearse::rehearse;
use crate::run::{self, root};
use crate::{dist, peers, suite, test};

const MAX_BYTES: u64 = 48 << 20;

/// The test binaries that have one body for both back ends. Each becomes a step of `steps.sh`.
const TESTS: &[&str] = &["integration", "kernels", "isa", "conformance"];

#[derive(clap::Args)]
pub struct Args {
    /// The GPUs to predict the gallery's times for. Name the one that it will run on first
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        default_value = "h100,h200,a100,a6000,rtx4090,t4"
    )]
    gpu: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let dir = build(&args.gpu.iter().map(|name| Gpu::named(name)).collect::<Result<Vec<_>>>()?)?;
    let mebibytes = size(&dir)? as f64 / f64::from(1 << 20);
    println!("{} ({mebibytes:.1} MiB)", dir.display());
    println!("Copy that folder to a machine with a GPU, and run its run.sh.");
    Ok(())
}

/// Makes the folder, and returns its path.
pub fn build(gpus: &[Gpu]) -> Result<PathBuf> {
    ensure!(cfg!(target_os = "linux"), "the bundle is made on Linux, for Linux");
    let target = run::target_dir()?;
    let work = tempfile::tempdir_in(&target)?;
    let dir = work.path().join("bundle");
    fs::create_dir_all(&dir)?;

    place_tests(&dir, &target.join("tmp/isa-ptx"))?;
    dist::place_program(&dir)?;
    peers::build(&dir)?;
    gallery::place(&dir)?;
    let program = suite::build(&["--release", "--locked"], "sm_75", &dir.join("twins/suite.ptx"))?;
    run::shown(Command::new("strip").arg(program).arg("-o").arg(dir.join("suite")))?;
    predictions::place(&dir, gpus)?;
    add::place(&dir.join("add"))?;
    place_scripts(&dir)?;
    compress_tests(&dir)?;
    fs::write(dir.join("about.txt"), about())?;
    require_within(&dir, MAX_BYTES)?;

    let bundle = target.join("gpu-bundle");
    run::remove_dir(&bundle)?;
    fs::rename(dir, &bundle)?;
    Ok(bundle)
}

fn place_tests(dir: &Path, nvcc_output: &Path) -> Result<()> {
    // Any narrower choice would change the dependencies' features, and build them all again.
    let build = ["test", "--workspace", "--no-run"];
    let artifacts = run::artifacts(test::with_tools(&mut run::cargo(root()))?.args(build))?;
    fs::create_dir_all(dir.join("tests"))?;
    for name in TESTS {
        let (built, placed) =
            (run::executable(&artifacts, "test", name)?, dir.join("tests").join(name));
        run::shown(Command::new("strip").arg(built).arg("-o").arg(placed))?;
    }

    // The `isa` tests keep what nvcc makes for them, and need no nvcc when they find it again.
    let mut isa = Command::new(dir.join("tests/isa"));
    test::with_tools(&mut isa)?.env("ISA_PTX_DIR", nvcc_output).env("GPU_BACKEND", "sim");
    run::shown(isa.args(["--ignored", "--quiet", "corpus::"]))?;
    fs::create_dir_all(dir.join("isa-ptx"))?;
    for entry in fs::read_dir(nvcc_output)? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "ptx") {
            fs::copy(entry.path(), dir.join("isa-ptx").join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn place_scripts(dir: &Path) -> Result<()> {
    for name in ["run.sh", "steps.sh", "hardware.txt", "profile.awk"] {
        fs::copy(root().join("xtask/src/bundle").join(name), dir.join(name))?;
    }
    Ok(())
}

/// They are most of the bundle, and shrink to a third. A step unpacks the one that it runs.
fn compress_tests(dir: &Path) -> Result<()> {
    run::shown(Command::new("gzip").arg("-r").arg(dir.join("tests")))?;
    run::shown(Command::new("tar").current_dir(dir).args(["-czf", "isa-ptx.tar.gz", "isa-ptx"]))?;
    run::remove_dir(&dir.join("isa-ptx"))
}

/// The first line of each report.
fn about() -> String {
    let commit = run::captured(
        Command::new("git").current_dir(root()).args(["describe", "--always", "--dirty"]),
    );
    let commit = commit.map(|commit| format!(", commit {}", commit.trim())).unwrap_or_default();
    format!("host {}{commit}\n", env!("CARGO_PKG_VERSION"))
}

fn require_within(dir: &Path, limit: u64) -> Result<()> {
    let bytes = size(dir)?;
    ensure!(bytes < limit, "the bundle would take {bytes} bytes, and must stay under {limit}");
    Ok(())
}

fn size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}

#[cfg(all(test, unix))]
mod tests;
