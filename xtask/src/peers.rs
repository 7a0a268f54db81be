//! `cargo xtask peers`: builds the programs that `host bench --peers` is compared with.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sass::run_tool;
use crate::setup;

/// Machine code for one of these runs on its later minor versions too: 80 covers 86 and 89.
const ARCHS: [u32; 5] = [75, 80, 90, 100, 120];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put `peers` and `torch_add.py` [default: target/peers]
    out_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let out_dir =
        args.out_dir.clone().unwrap_or_else(|| bench_dir().with_file_name("target/peers"));
    build(&out_dir)?;
    println!("{} holds peers and torch_add.py", out_dir.display());
    Ok(())
}

/// Puts the program `peers` and the script `torch_add.py` in `out_dir`. The program needs only a
/// driver and the C library.
pub fn build(out_dir: &Path) -> Result<()> {
    let bin = setup::cuda_bin()?;
    fs::create_dir_all(out_dir).with_context(|| format!("cannot create {}", out_dir.display()))?;
    // nvcc hands its paths to a shell, so it sees none of the user's.
    let work = tempfile::tempdir()?;
    for source in ["peers.cu", "twins.cu"] {
        copy(&bench_dir(), work.path(), source)?;
    }
    let [.., newest] = ARCHS;
    run_tool(&bin, "nvcc", |nvcc| {
        nvcc.current_dir(&work)
            .args(["peers.cu", "-o", "peers", "-O3", "-std=c++17", "--threads=0", "-cudart=static"])
            .arg("-Xcompiler=-static-libstdc++,-static-libgcc,-s")
            .args(ARCHS.map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}")))
            // PTX, for GPUs that are newer still.
            .arg(format!("-gencode=arch=compute_{newest},code=compute_{newest}"))
    })?;
    copy(work.path(), out_dir, "peers")?;
    copy(&bench_dir(), out_dir, "torch_add.py")
}

fn bench_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("bench")
}

fn copy(from: &Path, to: &Path, name: &str) -> Result<()> {
    let copied = fs::copy(from.join(name), to.join(name));
    copied.map(drop).with_context(|| format!("cannot copy {name} to {}", to.display()))
}
