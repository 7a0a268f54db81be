//! Someone at a terminal, outside this checkout.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuda_builder::{REQUIRE_COMPILER, tools::TOOLS};
use fs_err as fs;
use toml_edit::Item;

use crate::project::manifest::Manifest;
use crate::project::{files, source, starter};
use crate::run::{self, root};

pub struct User {
    /// The current folder.
    pub dir: PathBuf,
    /// Whether the kernel compiler is hidden.
    pub plain_rust: bool,
    /// Shared by all rehearsals, so that downloaded crates are built once.
    pub target_dir: PathBuf,
}

impl User {
    pub fn at(dir: &Path) -> Result<Self> {
        Ok(Self { dir: dir.into(), plain_rust: false, target_dir: starter::target_dir()? })
    }

    /// Cargo, without the settings of this workspace's CI.
    pub fn cargo(&self) -> Command {
        let mut cargo = run::cargo(&self.dir);
        for variable in
            [REQUIRE_COMPILER, "CARGO_BUILD_BUILD_DIR", "CARGO_INCREMENTAL", "CUDA_SIM_CHECKS"]
        {
            cargo.env_remove(variable);
        }
        cargo.env("CARGO_TARGET_DIR", &self.target_dir);
        if !self.target_dir.starts_with(&self.dir) {
            cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        }
        cargo.env("GPU_BACKEND", "sim").env("CARGO_TERM_COLOR", "never");
        cargo.envs(self.plain_rust.then_some((TOOLS, "none")));
        cargo
    }

    /// Runs a line of variables and a cargo command, and returns its output. It must print each line
    /// of `prints`, and fail just if that shows an error.
    pub fn run(&self, line: &str, prints: &str) -> Result<String> {
        println!("$ {line}");
        let (variables, arguments) =
            line.split_once("cargo ").with_context(|| format!("`{line}` is not cargo"))?;
        let variables = variables.split(' ').filter_map(|it| it.split_once('='));
        let output = self.cargo().envs(variables).args(arguments.split(' ')).output()?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let should_pass = !prints.starts_with("error");
        ensure!(
            output.status.success() == should_pass,
            "`{line}` ended with {}:\n{text}",
            output.status
        );
        // The notes on the committed PTX, and on a profile's sample, come as warnings too.
        let is_expected = |line: &str| line.contains("the committed") || line.contains("a sample");
        let is_warning = |line: &str| line.starts_with("warning") && !is_expected(line);
        ensure!(!text.lines().any(is_warning), "`{line}` gave a warning:\n{text}");
        for expected in prints.lines() {
            ensure!(text.contains(expected), "`{line}` did not print {expected:?}:\n{text}");
        }
        Ok(text)
    }

    /// Turns optimisation off for all that is built under `away`. Returns the file that does so.
    pub fn be_quick(&self, away: &Path) -> Result<PathBuf> {
        let (path, settings) = (away.join(".cargo/config.toml"), unoptimised(&self.dir)?);
        files::put(&path, settings + "profile.release.opt-level = 0\nbuild.incremental = false\n")?;
        Ok(path)
    }

    /// Makes or replaces a file.
    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        files::put(&self.dir.join(file), text)
    }

    pub fn read(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(self.dir.join(file))?)
    }
}

/// Runs this checkout's `cargo xtask VERB DIR`, with more arguments after it.
pub fn xtask(verb: &str, dir: &Path, more: &[&OsStr]) -> Result<()> {
    println!("$ cargo xtask {verb} {}", dir.display());
    run::shown(Command::new(env::current_exe()?).arg(verb).arg(dir).args(more))
}

/// Puts a commit of this repository in `dir`.
pub fn check_out(commit: &str, dir: &Path) -> Result<()> {
    let name = format!("{commit}^{{commit}}");
    let commit = run::captured(source::git().args(["rev-parse", "--verify", &name]))
        .with_context(|| format!("this needs commit {commit}: is the clone shallow?"))?;
    run::captured(Command::new("git").args(["clone", "--no-checkout"]).arg(root()).arg(dir))?;
    run::captured(Command::new("git").current_dir(dir).args(["checkout", commit.trim()])).map(drop)
}

/// Settings for cargo that undo the optimisation of single packages by the manifest in `dir`. With
/// little data, building takes far longer than running.
pub fn unoptimised(dir: &Path) -> Result<String> {
    let manifest = Manifest::read(&dir.join("Cargo.toml"))?;
    let packages = manifest.get(&["profile", "dev", "package"]);
    let packages = packages.and_then(Item::as_table).into_iter().flatten();
    let names = packages.map(|(name, _)| name).filter(|&name| name != "*");
    Ok(names.map(|name| format!("profile.dev.package.{name}.opt-level = 0\n")).collect())
}
