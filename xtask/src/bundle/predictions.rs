//! The times that the model predicts for the gallery, which the bundle prints beside those it measures.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::Result;
use chores::profile;
use fs_err as fs;
use predict::{Gpu, Prediction};

use crate::{run, setup};

/// The programs that `steps.sh` times beside a prediction. All but the first have a fused build too.
const PROGRAMS: [&str; 11] = [
    "sort",
    "add",
    "nbody",
    "blur",
    "histogram",
    "softmax",
    "monte-carlo",
    "matmul",
    "gemm",
    "heat",
    "cg",
];

/// What `gallery matmul` calls the work of these instances, whose names in the PTX do not say their types.
const PRODUCTS: [(&str, &str); 3] = [
    ("matmul_tiles<f32", "f32_product"),
    ("matmul_tiles<half", "f16_product"),
    ("matmul_rows<f32", "vector_product"),
];

/// Writes `predicted/PROGRAM` and `predicted/PROGRAM-fused`, for the `gallery` that is in `dir`.
pub fn place(dir: &Path, gpus: &[Gpu]) -> Result<()> {
    fs::create_dir_all(dir.join("predicted"))?;
    let each = |programs: &[&str], flags: &[&str], suffix: &str| -> Result<()> {
        for program in programs {
            let mut gallery = Command::new(dir.join("gallery"));
            let lines = lines(gallery.args([program, "--full-size"]).args(flags), gpus)?;
            fs::write(dir.join("predicted").join(format!("{program}{suffix}")), lines)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let fused = scope.spawn(|| each(&PROGRAMS[1..], &["--fused"], "-fused"));
        each(&PROGRAMS, &[], "").and(fused.join().expect("it reports errors by value"))
    })
}

/// A line of `GPU KERNEL SECONDS` for each of a program's kernels. Its grids are sized for the first GPU.
fn lines(program: &mut Command, gpus: &[Gpu]) -> Result<String> {
    let (file, bin, mut lines) =
        (tempfile::NamedTempFile::new()?, setup::cuda_bin()?, String::new());
    run::captured(profile::profiled(program, &gpus[0], "12", file.path()))?;
    let profile = profile::read(file.path())?;
    // The tensor cores' kernel is for sm_80, and the gallery leaves it out on an older GPU.
    for &gpu in gpus.iter().filter(|gpu| gpu.arch.number >= profile.least_arch()) {
        for kernel in Prediction::new(&profile, gpu, &bin)?.kernels {
            let product = PRODUCTS.iter().find(|it| kernel.rust_name.contains(it.0));
            let name = product.map_or(&*kernel.name, |it| it.1);
            writeln!(lines, "{} {name} {:e}", gpu.name, kernel.seconds)?;
        }
    }
    Ok(lines)
}
