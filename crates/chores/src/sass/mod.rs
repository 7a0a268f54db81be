//! `cargo xtask sass`: holds the kernels' machine code to that of their CUDA C++ baselines.

mod hot;
mod measure;
mod notes;
mod table;
mod target;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::{ptx, run, setup};
pub use measure::{Figures, Kernels, measure};
use notes::Notes;
pub use predict::machine::run_tool;
use target::Summary;
pub use target::geometric_mean;

const ARCHS: [&str; 2] = ["sm_80", "sm_90"];

/// The command's arguments.
#[derive(clap::Args, Default)]
pub struct Args {
    /// Compare this PTX, such as another compiler's [default: a fresh build of the kernels]
    #[arg(long, value_name = "FILE")]
    pub ptx: Option<PathBuf>,
    /// Compare with these baselines [default: twins.cu in each kernel crate, or else that of kernels-gpu]
    #[arg(long, value_name = "FILE")]
    pub twins: Option<PathBuf>,
    /// Only the kernels that these packages build [default: every package that uses cuda_builder]
    #[arg(conflicts_with = "ptx")]
    pub packages: Vec<String>,
}

/// Prints the comparison for the workspace in `root`, and fails with every miss.
pub fn run(root: &Path, args: &Args) -> Result<()> {
    let bin = setup::cuda_bin()?;
    let modules = match &args.ptx {
        Some(path) => [(path.clone(), fs::read_to_string(path)?)].into(),
        None => ptx::fresh_modules(run::cargo(root), &args.packages, ptx::Which::All)?,
    };
    let version = run_tool(&bin, "nvcc", |nvcc| nvcc.arg("--version"))?;
    let version = version.lines().find(|line| line.contains("release")).unwrap_or_default();
    println!("Each cell is Rust / nvcc; loads, stores and the stack are in bytes. {version}");

    let shown = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let mut misses = Vec::new();
    for (path, ptx) in &modules {
        let usual = [path.with_file_name("twins.cu"), root.join("kernels-gpu/twins.cu")];
        let baselines = args.twins.clone().or_else(|| usual.into_iter().find(|file| file.exists()));
        let against = match &baselines {
            Some(baselines) => {
                format!("against {} ({})", shown(baselines), nvcc_flags(options(ptx)).join(" "))
            }
            None => "alone: to compare it, write a twins.cu beside it".to_owned(),
        };
        println!("\n{}, {against}", shown(path));
        let found = compare(&bin, ptx, baselines.as_deref())?;
        misses.extend(found.iter().map(|miss| format!("{}, {miss}", shown(path))));
    }
    ensure!(
        misses.is_empty(),
        "the kernels fall short of their baselines\n  {}",
        misses.join("\n  ")
    );
    println!(
        "\nEvery kernel that was compared meets its target, or has a known miss and is no worse."
    );
    Ok(())
}

/// Prints tables for each architecture, and gives the misses.
fn compare(bin: &Path, ptx: &str, baselines: Option<&Path>) -> Result<Vec<String>> {
    let notes = Notes::read(&baselines.map(fs::read_to_string).transpose()?.unwrap_or_default())?;
    let mut misses = Vec::new();
    for arch in ARCHS {
        let ours = measure(bin, ptx, arch)?;
        let Some(baselines) = baselines else {
            table::kernels(arch, &ours, &Kernels::new());
            continue;
        };
        let baselines = compile_baselines(bin, baselines, arch, options(ptx))?;
        let baselines = measure::measure_in_blocks_of(ptx, bin, &baselines, arch)?;
        let ratios = target::ratios(&ours, &baselines, &notes);
        table::kernels(arch, &ours, &baselines);
        let summaries = Summary::all(&ratios, &notes);
        table::ratios(arch, &ratios, &summaries);
        let mut found = target::misses(&ours, &baselines, &notes);
        found.extend(ratios.iter().filter_map(|ratio| ratio.miss(&notes)));
        found.extend(summaries.iter().filter_map(Summary::miss));
        misses.extend(found.iter().map(|miss| format!("{arch} {miss}")));
    }
    Ok(misses)
}

/// nvcc's PTX for the CUDA C++ file `baselines`, with the arithmetic of these options of the builder's.
pub fn compile_baselines(
    bin: &Path,
    baselines: &Path,
    arch: &str,
    options: &str,
) -> Result<String> {
    let (folder, baselines) = (tempfile::tempdir()?, std::path::absolute(baselines)?);
    let out = folder.path().join("twins.ptx");
    // nvcc hands its paths to a shell, so it is given only the file's name.
    let (dir, name) =
        baselines.parent().zip(baselines.file_name()).context("the baselines are not a file")?;
    run_tool(bin, "nvcc", |nvcc| {
        nvcc.current_dir(dir).args(["-O3", "-ptx", "-arch", arch]).args(nvcc_flags(options));
        nvcc.arg(name).arg("-o").arg(&out)
    })?;
    Ok(fs::read_to_string(&out)?)
}

/// The builder lists a module's options on one line.
fn options(ptx: &str) -> &str {
    ptx.lines().find_map(|line| line.strip_prefix("// .options ")).unwrap_or_default()
}

fn nvcc_flags(options: &str) -> Vec<&'static str> {
    let on = |option: &str| options.split(' ').any(|word| word == option);
    let mut flags = vec![if on("fma_contraction") { "-fmad=true" } else { "-fmad=false" }];
    let others =
        [("fast_div", "-prec-div=false"), ("fast_sqrt", "-prec-sqrt=false"), ("ftz", "-ftz=true")];
    flags.extend(others.into_iter().filter(|(option, _)| on(option)).map(|(_, flag)| flag));
    flags
}

#[cfg(test)]
mod tests;
