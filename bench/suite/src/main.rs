//! Checks the suite's kernels and their C++ baselines on the CPU, and times one beside the other.

#![forbid(unsafe_code)]

mod llm;
mod polybench;
mod rodinia;
mod trial;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gpu::{Backend, Device};
use gpu_bench::{Kind, Measurement};

use trial::{Purpose, Trial};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// On a GPU, the most that the geometric mean of our times may be, as a ratio to the baselines'.
const TARGET: f64 = 1.05;

/// Runs untuned kernels, and checks their results on the CPU.
#[derive(Parser)]
struct Args {
    /// Only these kernels
    kernels: Vec<String>,
    /// Also run the C++ baselines, from this PTX of kernels/twins.cu
    #[arg(long, value_name = "FILE")]
    twins: Option<PathBuf>,
    /// Time each kernel. On a GPU, it takes a larger problem
    #[arg(long)]
    time: bool,
    /// Run each kernel once, unchecked, at the size that a GPU is timed at. With --twins, run only
    /// its baseline. It is for `cargo xtask profile`
    #[arg(long, conflicts_with = "time")]
    full_size: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(!cfg!(no_ptx), "the suite needs the kernel compiler: run `cargo xtask setup`");
    let mut cases = [polybench::CASES, rodinia::CASES, llm::CASES].concat();
    let names = Vec::from_iter(cases.iter().map(|case| case.0));
    for name in &args.kernels {
        ensure!(
            names.contains(&&**name),
            "`{name}` is not among the kernels: {}",
            names.join(", ")
        );
    }
    cases.retain(|case| args.kernels.is_empty() || args.kernels.iter().any(|it| it == case.0));

    if args.time {
        gpu::prefer_bounds_checks();
    }
    let open = |ptx: &str| Device::open(0).and_then(|device| device.load(ptx).map(|_| device));
    let mut sides = vec![("Rust", open(PTX)?)];
    if let Some(path) = &args.twins {
        let ptx = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
        sides.push(("C++", open(&gpu_bench::launchable(ptx, PTX))?));
    }
    if let (true, Some((_, device))) = (args.full_size, sides.last()) {
        return cases
            .iter()
            .try_for_each(|case| Trial::of(case, device, Purpose::Profile, true).map(drop));
    }

    let on_gpu = sides[0].1.backend() == Backend::Cuda;
    let note = if on_gpu { "" } else { ", simulated on the CPU. No time here is a GPU's" };
    println!("{}{note}.", sides[0].1.properties().name);
    let (mut failures, mut logarithms) = (Vec::new(), Vec::new());
    for case @ (name, _) in &cases {
        print!("{name:16}");
        let mut medians = Vec::new();
        for (language, device) in &sides {
            let trial = |purpose| Trial::of(case, device, purpose, args.time && on_gpu);
            // A kernel that fails its check gets no time, and the others still run.
            match trial(Purpose::Check)
                .and_then(|_| args.time.then(|| trial(Purpose::Time)).transpose())
            {
                Ok(None) => print!("  {language} matches the CPU"),
                Ok(Some(times)) => {
                    let median = Measurement::new(name, Kind::Kernel, times).median;
                    print!("  {language} {median:>10.3?}");
                    medians.push(median.as_secs_f64());
                }
                Err(error) => failures.push(format!("{name}, in {language}: {error:#}")),
            }
        }
        if let [ours, theirs] = medians[..] {
            print!("  {:.2} times", ours / theirs);
            logarithms.push((ours / theirs).ln());
        }
        println!();
    }
    ensure!(failures.is_empty(), "these failed:\n  {}", failures.join("\n  "));
    if let count @ 1.. = logarithms.len() {
        let mean = (logarithms.iter().sum::<f64>() / count as f64).exp();
        let verdict = if mean <= TARGET { "met" } else { "missed" };
        let verdict = if on_gpu && count == names.len() { verdict } else { "not judged" };
        println!(
            "Geometric mean: {mean:.3} times the C++ baselines' time. Target {TARGET}: {verdict}."
        );
    }
    Ok(())
}
