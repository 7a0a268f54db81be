//! Running cargo and other programs, and file operations whose errors name the file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The files that go wherever this workspace's code goes.
pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in a workspace")
}

/// Where cargo puts what it builds.
pub fn target_dir() -> Result<PathBuf> {
    let metadata = captured(cargo(root()).args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("cargo names no target folder")?.into())
}

/// The cargo that started this program, to be run in `dir`.
pub fn cargo(dir: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(dir);
    cargo
}

/// Runs a cargo command that builds, with its progress on show, and describes each thing built.
pub fn artifacts(cargo: &mut Command) -> Result<Vec<Value>> {
    let lines =
        captured(cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()))?;
    let messages = lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter(|message| message["reason"] == "compiler-artifact").collect())
}

/// The program among `artifacts` that has this kind, such as `bin` or `test`, and this name.
pub fn executable(artifacts: &[Value], kind: &str, name: &str) -> Result<PathBuf> {
    let is_it = |it: &&Value| it["target"]["kind"][0] == kind && it["target"]["name"] == name;
    let path = artifacts.iter().filter(is_it).find_map(|it| it["executable"].as_str());
    Ok(path.with_context(|| format!("cargo built no {kind} named `{name}`"))?.into())
}

/// Runs a command with its output on show.
pub fn shown(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", name(command)))?;
    ensure!(status.success(), "{} failed ({status})", name(command));
    Ok(())
}

/// Runs a command, and returns its stdout. Its stderr shows only in the error.
pub fn captured(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {}", name(command)))?;
    let complaint = format!("({})\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{} failed {}", name(command), complaint.trim_end());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The program and its first argument, as in `cargo test`.
fn name(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_stem();
    let words = program.into_iter().chain(command.get_args().next());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let context = || format!("cannot copy {} to {}", from.display(), to.display());
    fs::copy(from, to).map(drop).with_context(context)
}

pub fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))
}

/// Removes a folder and all in it, if it exists.
pub fn remove_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
    }
    Ok(())
}
