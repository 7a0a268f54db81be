//! `cargo xtask peers`: builds the programs that `host bench` and `gallery --time` are compared with.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::sass::run_tool;
use crate::{run, setup};

/// Each with its architectures. Machine code for one runs on its later minor versions too: 80
/// covers 86 and 89. CUB's sort is slow to compile, so `algorithms` has few.
const PROGRAMS: [(&str, &[u32]); 2] =
    [("peers", &[75, 80, 90, 100, 120]), ("algorithms", &[80, 90])];
const SCRIPTS: [&str; 2] = ["torch_add.py", "torch_matmul.py"];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put the programs and scripts [default: target/peers]
    out_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let out_dir = args.out_dir.clone().unwrap_or(run::target_dir()?.join("peers"));
    build(&out_dir)?;
    println!("{} holds the peers", out_dir.display());
    Ok(())
}

/// Puts the programs and the scripts in `out_dir`. A program needs only a driver for this CUDA
/// version, and the system libraries that a Rust program needs.
pub fn build(out_dir: &Path) -> Result<()> {
    let bin = setup::cuda_bin()?;
    fs::create_dir_all(out_dir)?;
    // nvcc hands its paths to a shell, so it sees none of the user's.
    let work = tempfile::tempdir()?;
    for source in ["peers.cu", "peers.cuh", "algorithms.cu"] {
        fs::copy(bench_dir().join(source), work.path().join(source))?;
    }
    fs::copy(
        bench_dir().with_file_name("kernels-gpu").join("twins.cu"),
        work.path().join("twins.cu"),
    )?;
    for (program, archs) in PROGRAMS {
        let newest = archs[archs.len() - 1];
        run_tool(&bin, "nvcc", |nvcc| {
            nvcc.current_dir(&work)
                .args([&format!("{program}.cu"), "-o", program])
                .args(["-O3", "-std=c++17", "--threads=0", "-cudart=static"])
                // Unused parts of libstdc++ would ask for a newer C library than Rust programs do.
                .args(["-Xcompiler=-static-libstdc++,-s", "-Xlinker=--gc-sections"])
                .args(archs.iter().map(|it| format!("-gencode=arch=compute_{it},code=sm_{it}")))
                // PTX, for GPUs that are newer still.
                .arg(format!("-gencode=arch=compute_{newest},code=compute_{newest}"))
        })?;
        fs::copy(work.path().join(program), out_dir.join(program))?;
        let output = Command::new(out_dir.join(program)).env("CUDA_VISIBLE_DEVICES", "").output();
        expect_refusal(&output.with_context(|| format!("cannot run {program}"))?, "GPU")?;
    }
    SCRIPTS.into_iter().try_for_each(|script| {
        fs::copy(bench_dir().join(script), out_dir.join(script))?;
        check_script(&out_dir.join(script))
    })
}

/// Python compiles all of a script before it runs any. `-I -S` hides the installed packages.
fn check_script(script: &Path) -> Result<()> {
    match Command::new("python3").args(["-I", "-S"]).arg(script).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            eprintln!("note: there is no python3, so {} was not checked", script.display());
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
    run::root().join("bench")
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
