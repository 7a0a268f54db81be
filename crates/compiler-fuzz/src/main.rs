//! `cargo xtask fuzz`. Its report goes to stderr, since the builder has stdout.

use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use compiler_fuzz::{Function, SafeKernel, SafeSuite, Suite};
use cuda_builder::{CudaBuilder, NvvmArch};

/// The most functions that share a module.
const BATCH: u64 = 250;
/// Finding the function that does not build takes many builds, so the run ends after this many.
const MOST_BUILD_FAILURES: u64 = 5;

/// Runs generated Rust on the host and as kernels, and compares the results
#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Args {
    /// Stop after this many seeds [default: 1000, unless --minutes is given]
    #[arg(long, value_name = "N")]
    functions: Option<u64>,
    /// Start no more modules after this long
    #[arg(long, value_name = "N")]
    minutes: Option<u32>,
    /// The first function's seed; the others' follow it [default: a random one]
    #[arg(long)]
    seed: Option<u32>,
    /// Check only each seed's function `fN`, or only its safe kernel `kN`
    #[arg(long, value_name = "KIND", value_parser = ["functions", "kernels"])]
    only: Option<String>,
    /// The architecture to compile for
    #[arg(long, default_value = "75", value_parser = ["75", "80", "90", "100", "120"])]
    arch: String,
    /// Make one build, without this pass [default: one with all passes, and one without `speed`]
    #[arg(long, value_name = "PASS")]
    without: Option<String>,
    /// How many modules to check at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<u64>>,
    /// The folder to build in
    #[arg(long, value_name = "DIR")]
    target_dir: PathBuf,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        Err(error) => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}

/// Whether all functions agree.
fn run(args: &Args) -> Result<bool> {
    let arch = match args.arch.as_str() {
        "80" => NvvmArch::Compute80,
        "90" => NvvmArch::Compute90,
        "100" => NvvmArch::Compute100,
        "120" => NvvmArch::Compute120,
        _ => NvvmArch::Compute75,
    };
    let builds = args.without.as_deref().map_or(vec![None, Some("speed")], |it| vec![Some(it)]);
    for pass in builds.iter().flatten() {
        let _ = (CudaBuilder::new("").without_pass(pass))
            .with_context(|| format!("there is no pass `{pass}`: docs/builder.md lists them"))?;
    }
    let target = std::path::absolute(&args.target_dir)?;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let jobs = args.jobs.map_or(cores, NonZero::get);

    let first = u64::from(args.seed.unwrap_or_else(|| fastrand::u32(..)));
    let wanted = args.functions.unwrap_or(if args.minutes.is_some() { u64::MAX } else { 1000 });
    let limit = args.minutes.map_or(Duration::MAX, |minutes| Duration::from_mins(minutes.into()));
    let (fuzzer, start) =
        (Fuzzer { arch, builds, only: args.only.as_deref(), ..Fuzzer::default() }, Instant::now());
    let taken = AtomicU64::new(0);
    let work = |target: PathBuf| {
        while start.elapsed() < limit && !fuzzer.has_given_up() {
            let from = taken.fetch_add(BATCH, Relaxed);
            if from >= wanted {
                break;
            }
            fuzzer.check(&target, first + from..first + wanted.min(from + BATCH));
            let (done, seconds) = (fuzzer.done.load(Relaxed), start.elapsed().as_secs());
            let failures = fuzzer.failures();
            eprintln!("{done} seeds from {first} in {seconds} s: {failures} failures");
        }
    };
    thread::scope(|scope| {
        // The builder takes a lock on its folder, so each job has its own.
        for folder in (0..jobs).map(|job| target.join(job.to_string())) {
            scope.spawn(|| work(folder));
        }
    });
    let [general, compact] = &fuzzer.launches;
    eprintln!(
        "safe kernels ran {compact:?} times in the compact form, and {general:?} in the general"
    );
    if fuzzer.has_given_up() {
        eprintln!("error: stopped early, since {MOST_BUILD_FAILURES} builds have failed");
    }
    if fuzzer.failures() > 0 {
        eprintln!("help: `cargo xtask fuzz --seed N --functions 1` runs `fN` and `kN` alone");
    }
    Ok(fuzzer.failures() == 0)
}

/// What all jobs share.
#[derive(Default)]
struct Fuzzer<'a> {
    arch: NvvmArch,
    /// The pass that each build leaves out.
    builds: Vec<Option<&'a str>>,
    only: Option<&'a str>,
    /// Those of safe kernels' general forms, and of their compact ones.
    launches: [AtomicU64; 2],
    done: AtomicU64,
    differences: AtomicU64,
    build_failures: AtomicU64,
}

impl Fuzzer<'_> {
    fn failures(&self) -> u64 {
        self.differences.load(Relaxed) + self.build_failures.load(Relaxed)
    }

    fn has_given_up(&self) -> bool {
        self.build_failures.load(Relaxed) >= MOST_BUILD_FAILURES
    }

    /// Checks these seeds' functions, and tells whether they build. If not, it checks each half of
    /// them, to find the one that fails.
    fn check(&self, target: &Path, seeds: Range<u64>) -> bool {
        if self.has_given_up() {
            return false;
        }
        let (first, count) = (seeds.start, seeds.end - seeds.start);
        let compared = panic::catch_unwind(|| self.compare(target, seeds.clone()));
        let error = match compared.unwrap_or_else(|_| Err(anyhow!("the build panicked"))) {
            Ok(differences) => {
                differences.iter().for_each(|difference| eprintln!("error: {difference}"));
                self.differences.fetch_add(differences.len() as u64, Relaxed);
                self.done.fetch_add(count, Relaxed);
                return true;
            }
            Err(error) => error,
        };
        let middle = first + count / 2;
        // If both halves build, the failure needs functions of both.
        if count == 1 || self.check(target, first..middle) & self.check(target, middle..seeds.end) {
            eprintln!("error: with --seed {first} --functions {count}: {error:#}");
            self.build_failures.fetch_add(1, Relaxed);
            self.done.fetch_add(u64::from(count == 1), Relaxed);
        }
        false
    }

    /// Describes each function that differs from the host in some build.
    fn compare(&self, target: &Path, seeds: Range<u64>) -> Result<Vec<String>> {
        let functions =
            || Suite::new(target, "run", seeds.clone().map(Function::generate).collect());
        let kernels =
            || SafeSuite::new(target, "safe", seeds.clone().map(SafeKernel::generate).collect());
        let functions = (self.only != Some("kernels")).then(functions).transpose()?;
        let kernels = (self.only != Some("functions")).then(kernels).transpose()?;
        let mut found = Vec::new();
        for pass in &self.builds {
            let build = pass.map_or("with all passes".into(), |it| format!("without `{it}`"));
            let configure = |builder: CudaBuilder| match pass {
                Some(pass) => builder.arch(self.arch).without_pass(pass).expect("it was checked"),
                None => builder.arch(self.arch),
            };
            if let Some(suite) = &functions {
                let differences = suite.compile(configure).and_then(|ptx| suite.differences(&ptx));
                let differences = differences.context(build.clone())?;
                found.extend(differences.iter().map(|it| format!("{build}, {it}")));
            }
            if let Some(suite) = &kernels {
                let report = suite.compile(configure).and_then(|ptx| suite.check(&ptx));
                let report = report.context(build.clone())?;
                found.extend(report.differences.iter().map(|it| format!("{build}, {it}")));
                for (total, [finished, failed]) in self.launches.iter().zip(report.launches) {
                    total.fetch_add(finished + failed, Relaxed);
                }
            }
        }
        Ok(found)
    }
}
