//! `--time`: each of a program's kernels, beside its C++ baseline or another library's.
//!
//! A kernel that fails its check gets no time. The others still run, and the command fails at the end.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gpu::{Backend, Device};
use gpu_bench::{Kind, Measurement};

use crate::modules::Modules;
use crate::predicted::Predicted;
use crate::programs::Program;
use crate::run::Run;

/// The share of its C++ baseline's speed that a kernel should reach on a GPU.
const BASELINE_TARGET: f64 = 0.95;

/// The library that `--peers` has for this work, and the share of its speed to reach on a GPU of this
/// major compute capability.
fn peer(name: &str, major: u32) -> (&'static str, Option<f64>) {
    match (name, major) {
        // Later GPUs have tensor-core instructions that only cuBLAS uses.
        ("f16_product", 9) => ("cuBLAS", Some(0.55)),
        ("f16_product", 10..) => ("cuBLAS", None),
        _ if name.ends_with("_product") => ("cuBLAS", Some(0.8)),
        ("sort", _) => ("CUB", Some(0.85)),
        _ => ("CUB", Some(0.95)),
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Time each kernel. On a GPU, the program takes a larger problem
    #[arg(long, global = true)]
    pub time: bool,
    /// A folder with nvcc's PTX for the C++ baselines: twins.ptx and twins-fused.ptx
    #[arg(long, global = true, requires = "time", value_name = "DIR")]
    twins: Option<PathBuf>,
    /// What the programs in bench/ printed on this machine, to compare with
    #[arg(long, global = true, requires = "time", value_name = "FILE")]
    peers: Option<PathBuf>,
    /// Predicted times to show, as lines of `GPU KERNEL SECONDS`
    #[arg(long, global = true, requires = "time", value_name = "FILE")]
    predicted: Option<PathBuf>,
}

pub fn run(args: &Args, program: &Program, fused: bool) -> Result<()> {
    ensure!(
        !matches!(program, Program::Gpt2(args) if args.model.is_some()),
        "--time needs a result to check, so it takes no --model"
    );
    let read = |path: &Path| Measurement::read_peers(File::open(path)?);
    let read = |path| read(path).with_context(|| format!("cannot read {path:?}"));
    let peers = args.peers.as_deref().map(read).transpose()?.unwrap_or_default();
    let ours = Modules::ours(fused)?;
    let has_baselines = !matches!(program, Program::Sort | Program::Algorithms | Program::Gpt2(_));
    let folder = args.twins.as_deref().filter(|_| has_baselines);
    let baselines = folder.map(|folder| Modules::baselines(folder, fused)).transpose()?;

    gpu::prefer_bounds_checks();
    let device = Device::open(0)?;
    let on_gpu = device.backend() == Backend::Cuda;
    let samples = if on_gpu { 21 } else { 1 };
    let note = if on_gpu { "" } else { ", simulated on the CPU. These are not a GPU's times" };
    let mut out = io::stdout();
    writeln!(out, "{}{note}. Each is the median of {samples}.", device.properties().name)?;

    let predicted =
        args.predicted.as_deref().map(|path| Predicted::read(path, &device)).transpose()?;
    predicted.iter().try_for_each(|predicted| writeln!(out, "{predicted}"))?;

    let mut failures = Vec::new();
    let ours = time(program, Run::new(ours, samples), "Rust", &mut failures);
    // If some work has failed, its kernels would be taken for another's.
    let predicted = predicted.filter(|_| failures.is_empty());
    let names = Vec::from_iter(ours.iter().map(|it| it.name.as_str()));
    let baselines = baselines.map(|it| time(program, Run::new(it, samples), "C++", &mut failures));
    for ours in &ours {
        write!(out, "{:14} {:>10.3?}", ours.name, ours.median)?;
        if let Some(predicted) = &predicted {
            let time = predicted.time(&ours.name, &names);
            write!(out, "  predicted {time:>10.3?}")?;
            if predicted.is_the_device {
                write!(out, " ({:+.0}%)", 100.0 * (time.div_duration_f64(ours.median) - 1.0))?;
            }
        }
        let (library, target) = peer(&ours.name, device.properties().compute_capability.0);
        let baseline = ("C++", baselines.as_deref().unwrap_or_default(), Some(BASELINE_TARGET));
        for (other, theirs, target) in [baseline, (library, &peers, target)] {
            let Some(theirs) = theirs.iter().find(|it| it.name == ours.name) else { continue };
            let speed = 100.0 * theirs.median.div_duration_f64(ours.median);
            write!(out, "  {other} {:>10.3?}  {speed:3.0}% of its speed", theirs.median)?;
            if let Some(target) = target.filter(|_| on_gpu) {
                write!(out, ": {}", ours.verdict(theirs, target).name())?;
            }
        }
        writeln!(out)?;
    }
    ensure!(failures.is_empty(), "these failed:\n  {}", failures.join("\n  "));
    Ok(())
}

/// The times of the kernels that passed their checks. All else goes to `failures`.
fn time(
    program: &Program,
    run: Result<Run>,
    language: &str,
    failures: &mut Vec<String>,
) -> Vec<Measurement> {
    let (outcome, timings) = match run {
        Ok(run) => (program.run(&run), run.into_timings()),
        Err(error) => (Err(error), Vec::new()),
    };
    let mut passed = Vec::new();
    for timing in timings {
        match timing.checked.unwrap_or(Err("its result was not checked".to_owned())) {
            Ok(()) => passed.push(Measurement::new(timing.name, Kind::Kernel, timing.times)),
            Err(problem) => failures.push(format!("{}, in {language}: {problem}", timing.name)),
        }
    }
    failures.extend(outcome.err().map(|error| format!("the program, in {language}: {error:#}")));
    passed
}
