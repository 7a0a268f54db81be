//! Runs the suite's program as a user would, under all of the simulator's checks.

use std::fs;
use std::path::Path;
use std::process::Command;

/// What the program printed. If it failed, its error follows that.
fn suite(folder: &Path, seed: u32, args: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_suite"));
    command.current_dir(folder).args(args.split_whitespace());
    command.env("CUDA_SIM_CHECKS", "all").env("CUDA_SIM_SEED", seed.to_string());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let said = text(output.stdout);
    if output.status.success() { Ok(said) } else { Err(said + &text(output.stderr)) }
}

/// `cargo xtask sass` sees to it that these are the Rust kernels too.
fn kernels() -> Vec<&'static str> {
    let baselines = include_str!("../kernels/twins.cu").split("__global__ void ").skip(1);
    baselines.map(|it| it.split('(').next().unwrap()).collect()
}

fn line<'a>(said: &'a str, kernel: &str) -> &'a str {
    said.lines().find(|line| line.split(' ').next() == Some(kernel)).unwrap_or_default()
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn every_kernel_matches_the_cpu_on_several_seeds() {
    assert!(kernels().len() >= 24);
    for seed in 0..2 {
        let said = suite(Path::new("."), seed, "").unwrap();
        for kernel in kernels() {
            assert!(line(&said, kernel).ends_with("Rust matches the CPU"), "{kernel} in: {said}");
        }
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn bad_arguments_are_errors() {
    let error = |args| suite(Path::new("."), 0, args).unwrap_err();
    assert!(error("gem").contains("`gem` is not among the kernels: gemm, "));
    assert!(error("--twins absent.ptx").contains("cannot read \"absent.ptx\""));
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn the_baselines_pass_the_same_checks_and_a_wrong_one_stops_no_other() {
    let (folder, bin) = (tempfile::tempdir().unwrap(), chores::setup::cuda_bin().unwrap());
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels/twins.cu");
    let ptx = chores::sass::compile_baselines(&bin, &source, "sm_75", "").unwrap();
    let run = |ptx: &str, args: &str| {
        fs::write(folder.path().join("twins.ptx"), ptx).unwrap();
        suite(folder.path(), 0, &format!("--twins twins.ptx {args}"))
    };
    let said = run(&ptx, "").unwrap();
    for kernel in kernels() {
        assert!(line(&said, kernel).ends_with("C++ matches the CPU"), "{kernel} in: {said}");
    }
    let said = run(&ptx, "--time jacobi_2d adamw").unwrap();
    assert!(
        line(&said, "adamw").ends_with(" times") && said.contains("Geometric mean: "),
        "{said}"
    );

    // The weight of `jacobi_2d` goes from 0.2 to 0.2001.
    let said = run(&ptx.replace("0f3E4CCCCD", "0f3E4CE704"), "--time jacobi_2d adamw").unwrap_err();
    assert!(said.contains("these failed:\n  jacobi_2d, in C++: element"), "{said}");
    assert_eq!(["jacobi_2d", "adamw"].map(|it| line(&said, it).ends_with(" times")), [false, true]);
    assert!(!said.contains("Geometric mean"), "{said}");
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn every_launch_runs_its_kernels_compact_form() {
    let profile = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_suite"));
    command.env("GPU_BACKEND", "sim").env("CUDA_SIM_PROFILE", profile.path());
    assert!(command.output().unwrap().status.success());
    let profile = fs::read_to_string(profile.path()).unwrap();
    assert!(profile.matches("\"is_compact\": true").count() >= kernels().len());
    assert!(!profile.contains("\"is_compact\": false"));
}
