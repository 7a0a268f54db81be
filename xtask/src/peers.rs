//! `cargo xtask peers`: builds the programs that `host bench --peers` is compared with.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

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
/// driver for this CUDA version, and the system libraries that a Rust program needs.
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
            // Unused parts of libstdc++ would ask for a newer C library than Rust programs do.
            .args(["-Xcompiler=-static-libstdc++,-s", "-Xlinker=--gc-sections"])
            .args(ARCHS.map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}")))
            // PTX, for GPUs that are newer still.
            .arg(format!("-gencode=arch=compute_{newest},code=compute_{newest}"))
    })?;
    copy(work.path(), out_dir, "peers")?;
    copy(&bench_dir(), out_dir, "torch_add.py")?;

    let output = Command::new(out_dir.join("peers")).env("CUDA_VISIBLE_DEVICES", "").output();
    expect_refusal(&output.context("cannot run peers")?, "GPU")?;
    check_script(&out_dir.join("torch_add.py"))
}

/// Python compiles all of a script before it runs any. `-I -S` hides the installed packages.
fn check_script(script: &Path) -> Result<()> {
    match Command::new("python3").args(["-I", "-S"]).arg(script).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            eprintln!("note: there is no python3, so torch_add.py was not checked");
            Ok(())
        }
        output => expect_refusal(&output.context("cannot run python3")?, "no PyTorch"),
    }
}

/// A peer that lacks what it needs says so and exits with 3, which the bundle's script relies on.
fn expect_refusal(output: &Output, words: &str) -> Result<()> {
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.code() == Some(3) && said.contains(words) && output.stdout.is_empty(),
        "a peer should have mentioned \"{words}\" and exited with 3, but ended with {}:\n{said}",
        output.status
    );
    Ok(())
}

fn bench_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("bench")
}

fn copy(from: &Path, to: &Path, name: &str) -> Result<()> {
    let copied = fs::copy(from.join(name), to.join(name));
    copied.map(drop).with_context(|| format!("cannot copy {name} to {}", to.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs python3: run `cargo xtask test`"]
    fn a_script_that_does_not_compile_is_caught() {
        let (good, folder) = (bench_dir().join("torch_add.py"), tempfile::tempdir().unwrap());
        check_script(&good).unwrap();
        let bad = folder.path().join("torch_add.py");
        fs::write(&bad, fs::read_to_string(good).unwrap() + "def (:\n").unwrap();
        assert!(check_script(&bad).unwrap_err().to_string().contains("SyntaxError"));
    }
}
