//! Running cargo and other programs.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// What cargo says of the workspace around `dir`, and of its members.
pub fn metadata(dir: &Path) -> Result<Value> {
    let metadata = captured(cargo(dir).args(["metadata", "--no-deps", "--format-version=1"]))?;
    Ok(serde_json::from_str(&metadata)?)
}

/// The items of one of cargo's lists.
pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Where cargo puts what it builds for the workspace in `root`.
pub fn target_dir(root: &Path) -> Result<PathBuf> {
    Ok(metadata(root)?["target_directory"].as_str().context("cargo names no target folder")?.into())
}

/// The cargo that started this program, to be run in `dir`.
pub fn cargo(dir: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(dir);
    cargo
}

/// Runs a cargo command that builds, with its progress on show, and returns its JSON messages.
pub fn messages(cargo: &mut Command) -> Result<Vec<Value>> {
    let lines =
        captured(cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()))?;
    Ok(lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

/// Those of the [`messages`] that describe a thing built.
pub fn artifacts(cargo: &mut Command) -> Result<Vec<Value>> {
    let messages = messages(cargo)?.into_iter();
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

/// Writes to stdout. A reader that has left, such as a pager, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Removes a folder and all in it, if it exists.
pub fn remove_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs_err::remove_dir_all(dir)?;
    }
    Ok(())
}
