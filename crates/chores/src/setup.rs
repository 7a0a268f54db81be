//! `cargo xtask setup`: gets the tools that plain Rust lacks.
//!
//! What rustup cannot supply comes from conda-forge, into a cache folder that the builder knows.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cuda_builder::tools::{self, Compiler, Rustc};
use fs_err as fs;

const CUDA_VERSION: &str = "13.0";
const CUDA_TOOLS: [&str; 4] = ["nvcc", "ptxas", "cuobjdump", "nvdisasm"];

/// Where conda puts programs.
const CONDA_BIN: &str = if cfg!(windows) { "Library/bin" } else { "bin" };

/// How long rustup's server has to answer. Where it cannot be reached, rustup waits for minutes.
const RUSTUP_PATIENCE: Duration = Duration::from_secs(10);

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// Also get nvcc, ptxas, cuobjdump and nvdisasm, which need no GPU
    #[arg(long)]
    cuda: bool,
    /// Also get actionlint, which checks GitHub workflows
    #[arg(long)]
    actionlint: bool,
}

/// Gets the tools, and says where they are.
pub fn run(args: &Args) -> Result<()> {
    compiler()?;
    println!("rust-src and llvm-tools: ready");
    if args.cuda {
        println!("CUDA tools: {}", cuda_bin()?.display());
    }
    if args.actionlint {
        println!("actionlint: {}", actionlint()?.display());
    }
    Ok(())
}

/// Makes sure that kernels can be compiled.
///
/// A build that took the committed PTX earlier compiles once [`cuda_builder::REQUIRE_COMPILER`] is set.
pub fn compiler() -> Result<()> {
    if Compiler::find()?.is_some() {
        return Ok(());
    }
    let rustc = Rustc::find()?;
    let dir = rustc.download_dir().with_context(no_cache)?;
    // Machines that cannot reach rustup's server set this, or cargo would not start at all.
    let rustup_is_off = env::var_os("RUSTUP_AUTO_INSTALL").is_some_and(|value| value == "0");
    if !(rustup_is_off && conda().is_some()) {
        match add_with_rustup() {
            Ok(()) if Compiler::find()?.is_some() => return Ok(()),
            Ok(()) => eprintln!("rustup added the components, but not to the toolchain in use"),
            Err(error) => eprintln!("{error:#}"),
        }
    }
    let packages = ["rust-src", "rust"].map(|name| format!("{name}={}", rustc.release));
    install(&dir, &["--no-deps", &packages[0], &packages[1]]).context(
        "cannot get rust-src and llvm-tools; `rustup component add rust-src llvm-tools` adds them by hand",
    )?;
    ensure!(
        Compiler::find()?.is_some(),
        "{} lacks rust-src, opt or llc: delete it, and try again",
        dir.display()
    );
    Ok(())
}

/// The folder that holds nvcc, ptxas, cuobjdump and nvdisasm: `CUDA_BIN`, or else a download.
pub fn cuda_bin() -> Result<PathBuf> {
    cuda_tools(&CUDA_TOOLS)
}

/// As [`cuda_bin`], for work that needs only these.
pub fn cuda_tools(needed: &[&str]) -> Result<PathBuf> {
    let missing = |dir: &Path| needed.iter().find(|tool| !program_in(dir, tool).is_file());
    if let Some(dir) = env::var_os("CUDA_BIN").filter(|dir| !dir.is_empty()) {
        let dir = std::path::absolute(dir)?;
        if let Some(tool) = missing(&dir) {
            bail!("CUDA_BIN is {}, which has no {tool}", dir.display());
        }
        return Ok(dir);
    }
    let dir = tools::cache_dir().with_context(no_cache)?.join(format!("cuda-{CUDA_VERSION}"));
    ensure!(!cfg!(target_os = "macos"), "NVIDIA's tools exist for Linux and Windows only");
    let version = format!("cuda-version={CUDA_VERSION}");
    match install(&dir, &["cuda-nvcc", "cuda-cuobjdump", "cuda-nvdisasm", &version]) {
        Ok(()) => Ok(dir.join(CONDA_BIN)),
        // An installed toolkit comes second, because its version decides what nvcc's code looks like.
        Err(error) => (path_dirs().chain(["/usr/local/cuda/bin".into()]))
            .find(|dir| missing(dir).is_none())
            .ok_or_else(|| error.context("cannot get the CUDA tools; if a toolkit is installed, set CUDA_BIN to its bin folder")),
    }
}

/// The `actionlint` program: the one on `PATH`, or else a download.
pub fn actionlint() -> Result<PathBuf> {
    if let Some(program) = on_path("actionlint") {
        return Ok(program);
    }
    let dir = tools::cache_dir().with_context(no_cache)?.join("actionlint");
    install(&dir, &["actionlint"]).context("cannot get actionlint, and it is not on PATH")?;
    Ok(program_in(&dir.join(CONDA_BIN), "actionlint"))
}

fn no_cache() -> String {
    format!("there is no folder to keep tools in: set {} to one", tools::TOOLS)
}

fn add_with_rustup() -> Result<()> {
    let rustup = on_path("rustup").context("rustup is not installed")?;
    // Only a command that changes nothing is cut short. It exits with 100 if there are updates.
    let mut check = Command::new(&rustup);
    let answer = run_within(
        check.arg("check").stdout(Stdio::null()).stderr(Stdio::null()),
        RUSTUP_PATIENCE,
    )?;
    ensure!(
        matches!(answer.and_then(|status| status.code()), Some(0 | 100)),
        "rustup cannot reach its server"
    );
    let status =
        Command::new(rustup).args(["component", "add", "rust-src", "llvm-tools"]).status()?;
    ensure!(status.success(), "`rustup component add` failed");
    Ok(())
}

/// `None` if the command had to be stopped.
fn run_within(command: &mut Command, limit: Duration) -> Result<Option<ExitStatus>> {
    let (mut child, start) = (command.spawn()?, Instant::now());
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

/// Installs packages from conda-forge into `dir`, unless that has been done.
fn install(dir: &Path, arguments: &[&str]) -> Result<()> {
    let (dir, cache) = (std::path::absolute(dir)?, dir.parent().unwrap_or(dir));
    let marker = dir.join(tools::INSTALLED);
    if marker.exists() {
        return Ok(());
    }
    let conda = conda().context(
        "micromamba, mamba or conda would fetch it from conda-forge, but none is on PATH",
    )?;
    fs::create_dir_all(cache)?;
    let lock = File::create(cache.join(".lock"))?;
    lock.lock()?;
    if marker.exists() {
        return Ok(());
    }
    if dir.exists() {
        fs::remove_dir_all(&dir)
            .with_context(|| format!("cannot clear the unfinished {}", dir.display()))?;
    }
    eprintln!("installing into {}, from conda-forge", dir.display());
    let mut create = Command::new(&conda);
    create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
    let status = create.arg("--prefix").arg(&dir).args(arguments).stdout(io::stderr()).status()?;
    ensure!(status.success(), "{} failed ({status})", conda.display());
    Ok(fs::write(marker, "")?)
}

fn conda() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(on_path)
}

fn on_path(name: &str) -> Option<PathBuf> {
    path_dirs().map(|dir| program_in(&dir, name)).find(|program| program.is_file())
}

fn path_dirs() -> impl Iterator<Item = PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>().into_iter()
}

fn program_in(dir: &Path, name: &str) -> PathBuf {
    dir.join(format!("{name}{EXE_SUFFIX}"))
}
