//! Writes a suite's source as a kernel crate and as a program for the host.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuda_builder::CudaBuilder;
use toml::toml;

/// Generated code is odd on purpose.
const LINTS: &str = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n";

pub(crate) struct Project {
    pub dir: PathBuf,
    /// The host's program.
    pub host: PathBuf,
    /// Keeps other processes out of the folder.
    _lock: File,
}

impl Project {
    /// Writes `target/fuzz/<name>`, and builds it for the host. Its kernels share what is in `target`.
    pub fn write(target: &Path, name: &str, for_gpu: &str, for_host: &str) -> Result<Self> {
        let dir = target.join("fuzz").join(name);
        let context = || format!("cannot write in {}", dir.display());
        fs::create_dir_all(dir.join(".cargo")).with_context(context)?;
        let lock = File::create(dir.join(".lock")).with_context(context)?;
        lock.lock().with_context(context)?;

        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no crates folder")?;
        let [macros, library] =
            ["cuda_std_macros", "gpu-kernel"].map(|it| crates.join(it).display().to_string());
        let manifest = toml! {
            [workspace]
            [package]
            name = "fuzz-kernels"
            edition = "2024"
            [lib]
            path = "kernels.rs"
            [dependencies]
            cuda_std = "=0.2.2"
            gpu-kernel = { path = library }
            [patch.crates-io]
            cuda_std_macros = { path = macros }
        };
        let config = toml! { build = { target-dir = (target.display().to_string()) } };
        let versions = fs::read_to_string(crates.with_file_name("Cargo.lock"))?;
        for (file, text) in [
            ("Cargo.toml", manifest.to_string()),
            ("Cargo.lock", versions),
            (".cargo/config.toml", config.to_string()),
            ("kernels.rs", format!("{LINTS}{for_gpu}")),
            ("host.rs", format!("{LINTS}{for_host}")),
        ] {
            fs::write(dir.join(file), text).with_context(context)?;
        }
        let host = dir.join(format!("host{}", env::consts::EXE_SUFFIX));
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        // With no optimiser, the host's program shares no bug with the GPU's.
        rustc.args(["--edition=2024", "-Copt-level=0", "-Cdebug-assertions=off"]);
        run(rustc.arg("-Ccodegen-units=1").arg(dir.join("host.rs")).arg("-o").arg(&host))?;
        Ok(Self { dir, host, _lock: lock })
    }

    pub fn compile(&self, configure: impl FnOnce(CudaBuilder) -> CudaBuilder) -> Result<String> {
        let builder = CudaBuilder::new(&self.dir).copy_to(self.dir.join("fuzz.ptx"));
        Ok(fs::read_to_string(configure(builder).build()?)?)
    }
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed ({})\n{stderr}", output.status);
    Ok(())
}
