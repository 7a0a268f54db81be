//! The suite in `bench/suite`: holds its predicted times to those of its C++ baselines.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, ensure};
use chores::{profile, sass};
use fs_err as fs;
use predict::{Gpu, Prediction};

use crate::run::{self, root};
use crate::setup;

const PACKAGE: &str = "suite";
const GPUS: [&str; 2] = ["a100", "h100"];
/// The blocks of each launch that run.
const SAMPLE: &str = "24";
/// The most that the geometric mean of the times may be, as a ratio to the baselines'.
const TARGET: f64 = 1.05;

/// `cargo xtask sass`, and then the suite's predicted times, if it is among the packages.
pub fn sass(args: &sass::Args) -> Result<()> {
    let compared = sass::run(root(), args);
    let is_chosen = args.packages.is_empty() || args.packages.iter().any(|it| it == PACKAGE);
    if !is_chosen || args.ptx.is_some() || args.twins.is_some() {
        return compared;
    }
    match (compared, compare_times()) {
        (Err(first), Err(second)) => Err(second.context(first)),
        (first, second) => first.and(second),
    }
}

/// Builds the program with these options of cargo's, and writes its baselines' PTX for `arch` to `baselines`.
pub fn build(options: &[&str], arch: &str, baselines: &Path) -> Result<PathBuf> {
    let source = root().join("bench/suite/kernels/twins.cu");
    fs::write(baselines, sass::compile_baselines(&setup::cuda_bin()?, &source, arch, "")?)?;
    let mut cargo = run::cargo(root());
    cargo.args(["build", "--package", PACKAGE]).args(options);
    cargo.env(cuda_builder::REQUIRE_COMPILER, "1").env(cuda_builder::DEBUG_CHECKS, "0");
    cargo.env_remove("CUDA_BUILDER_PANIC_MESSAGES");
    run::executable(&run::artifacts(&mut cargo)?, "bin", PACKAGE)
}

fn compare_times() -> Result<()> {
    let baselines = tempfile::NamedTempFile::new()?;
    let program = build(&[], "sm_80", baselines.path())?;
    let (ours, theirs) = thread::scope(|scope| {
        let ours = scope.spawn(|| predict(&mut Command::new(&program)));
        let theirs = predict(Command::new(&program).arg("--twins").arg(baselines.path()));
        (ours.join().expect("it reports errors by value"), theirs)
    });
    let mut misses = Vec::new();
    for (mut ours, theirs) in ours?.into_iter().zip(theirs?) {
        let (gpu, mut ratios) = (ours.gpu.name, Vec::new());
        println!("\n{gpu:18} {:>19}  ratio  limited by", "predicted µs");
        ours.kernels.sort_by(|a, b| a.name.cmp(&b.name));
        for kernel in &ours.kernels {
            let (name, baseline) =
                (&kernel.name, theirs.kernels.iter().find(|it| it.name == kernel.name));
            let baseline =
                baseline.with_context(|| format!("the baselines' profile has no `{name}`"))?;
            let times = format!("{:.1} / {:.1}", kernel.seconds * 1e6, baseline.seconds * 1e6);
            let (ratio, limits) =
                (kernel.seconds / baseline.seconds, [kernel.limit(), baseline.limit()]);
            println!("{name:18} {times:>19}  {ratio:5.2}  {:?} / {:?}", limits[0], limits[1]);
            ratios.push(ratio);
            // The machine code that was compared must be what runs.
            ensure!(
                !kernel.rust_name.ends_with("(general form)"),
                "`{name}` ran in its general form"
            );
        }
        let mean = sass::geometric_mean(&ratios);
        let outcome = if mean <= TARGET { "met" } else { "MISSED" };
        println!("{gpu} predicted time: geometric mean {mean:.3} (target {TARGET}, {outcome})");
        misses.extend((outcome != "met").then(|| format!("{mean:.3} on the {gpu}")));
    }
    ensure!(
        misses.is_empty(),
        "the suite's predicted time is over {TARGET} times its baselines': {}",
        misses.join(", and ")
    );
    Ok(())
}

/// One profile serves both GPUs, since no grid of the suite depends on the device.
fn predict(program: &mut Command) -> Result<Vec<Prediction>> {
    let (file, bin) = (tempfile::NamedTempFile::new()?, setup::cuda_bin()?);
    program.arg("--full-size");
    run::captured(profile::profiled(program, &Gpu::named(GPUS[0])?, SAMPLE, file.path()))?;
    let profile = profile::read(file.path())?;
    GPUS.iter().map(|name| Prediction::new(&profile, Gpu::named(name)?, &bin)).collect()
}
