//! `cargo xtask profile` and `cargo xtask predict`: how long kernels would take on a GPU, and why.

use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use predict::{Gpu, Prediction, Profile};

use crate::{run, setup};

/// The arguments of `cargo xtask profile`.
#[derive(clap::Args)]
pub struct ProfileArgs {
    #[command(flatten)]
    report: Report,
    /// Run about N blocks of each launch, or count `all` [default: as many as take a few seconds]
    #[arg(long, value_name = "N", value_parser = sample)]
    sample: Option<String>,
    /// The program and its arguments, such as `cargo run --release`
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// The arguments of `cargo xtask predict`.
#[derive(clap::Args)]
pub struct PredictArgs {
    /// The file or the folder that CUDA_SIM_PROFILE named
    profile: PathBuf,
    #[command(flatten)]
    report: Report,
}

#[derive(clap::Args)]
struct Report {
    /// The GPU: a100, a4000, a4500, a6000, h100, h200, rtx3090, rtx4090 or t4
    #[arg(long, value_name = "NAME", default_value = "a100")]
    gpu: String,
    /// Its clock [default: its boost clock]
    #[arg(long, value_name = "MHZ", value_parser = clap::value_parser!(u32).range(100..=10_000))]
    clock: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also write a page, with the source shaded by its cost
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn sample(text: &str) -> Result<String, &'static str> {
    let is_valid = ["all", "auto"].contains(&text) || text.parse::<NonZero<u32>>().is_ok();
    is_valid.then(|| text.into()).ok_or("it must be a number of blocks, or `all`")
}

/// Runs a command on a simulated device that is like the GPU, and reports on its kernels.
pub fn profile(root: &Path, args: &ProfileArgs) -> Result<()> {
    let (gpu, bin) = args.report.gpu_and_tools()?;
    let path = run::target_dir(root)?.join("profile");
    run::remove_dir(&path)?;
    fs::create_dir_all(&path)?;
    let mut command = Command::new(&args.command[0]);
    // The report has stdout to itself.
    command.args(&args.command[1..]).stdout(io::stderr());
    let outcome =
        run::shown(profiled(&mut command, &gpu, args.sample.as_deref().unwrap_or("auto"), &path));
    if fs::read_dir(&path)?.next().is_none() {
        outcome?;
        anyhow::bail!("the command did not use the simulator, so there is no profile");
    }
    // A program that checks its results may fail because of the sample. What it ran still counts.
    match (args.report.print(root, &path, gpu, &bin), outcome) {
        (Ok(()), outcome) => outcome
            .context("the report covers only the launches that ended before the command failed"),
        (Err(unreadable), Err(failure)) => Err(unreadable.context(failure)),
        (reported, Ok(())) => reported,
    }
}

/// Makes a command write a profile for `gpu` to `path`. `sample` is a number of blocks, `auto` or `all`.
pub fn profiled<'a>(
    command: &'a mut Command,
    gpu: &Gpu,
    sample: &str,
    path: &Path,
) -> &'a mut Command {
    command
        .env("GPU_BACKEND", "sim")
        .env("CUDA_SIM_CHECKS", "bounds")
        .env("CUDA_SIM_ARCH", gpu.target());
    // A debug build's checks for overflow are not what anyone wants the time of.
    command.env(cuda_builder::DEBUG_CHECKS, "0");
    command.env("CUDA_SIM_MULTIPROCESSORS", gpu.multiprocessors.to_string());
    command
        .env("CUDA_SIM_SAMPLE", if sample == "all" { "" } else { sample })
        .env("CUDA_SIM_PROFILE", path)
}

/// Reports on the kernels in a profile.
pub fn predict(root: &Path, args: &PredictArgs) -> Result<()> {
    let (gpu, bin) = args.report.gpu_and_tools()?;
    args.report.print(root, &args.profile, gpu, &bin)
}

/// Reads the profile at `path`, or all those in that folder.
pub fn read(path: &Path) -> Result<Profile> {
    if !path.is_dir() {
        let profile = Profile::parse(&fs::read(path)?);
        return profile.with_context(|| format!("cannot read the profile {}", path.display()));
    }
    let mut files = fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|it| it == "json"));
    files.sort();
    ensure!(!files.is_empty(), "there is no profile in the folder {}", path.display());
    let mut all = Profile::default();
    files.iter().try_for_each(|file| read(file).map(|profile| all.extend(profile)))?;
    Ok(all)
}

impl Report {
    fn gpu_and_tools(&self) -> Result<(Gpu, PathBuf)> {
        let mut gpu = Gpu::named(&self.gpu)?;
        gpu.megahertz = self.clock.unwrap_or(gpu.megahertz);
        let bin = setup::cuda_tools(&["ptxas", "nvdisasm"]);
        Ok((gpu, bin.context("a prediction needs NVIDIA's ptxas and nvdisasm")?))
    }

    fn print(&self, root: &Path, path: &Path, gpu: Gpu, bin: &Path) -> Result<()> {
        let profile = read(path)?;
        let prediction = Prediction::new(&profile, gpu, bin)?;
        if let Some(page) = &self.html {
            let is_the_profile = page.canonicalize().ok() == Some(path.canonicalize()?);
            ensure!(!is_the_profile, "--html would write over the profile: name another file");
            fs::write(page, prediction.to_html(&profile, root))?;
        }
        let text = if self.json { prediction.to_json() + "\n" } else { prediction.to_string() };
        run::print(&text)
    }
}
