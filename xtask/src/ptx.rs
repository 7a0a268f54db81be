//! `cargo xtask ptx`: refreshes the PTX that is committed beside each kernel crate.
//!
//! Only a build script knows its crates and options, so this runs the build scripts, and collects
//! what the builder leaves in their output folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cuda_builder::{FreshCopy, REQUIRE_COMPILER};
use serde_json::Value;

use crate::setup;

#[derive(clap::Args)]
pub struct Args {
    /// Change nothing, and fail if a committed copy differs from a fresh build
    #[arg(long)]
    check: bool,
    /// Only the kernels that these packages build [default: every package that uses cuda_builder]
    packages: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is in a workspace")?;
    let mut stale = Vec::new();
    for (path, text) in fresh_copies(root, &args.packages)? {
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            println!("{name} is current");
        } else if args.check {
            stale.push(name);
        } else {
            fs::write(&path, text).with_context(|| format!("cannot write {name}"))?;
            println!("{name} refreshed");
        }
    }
    ensure!(
        stale.is_empty(),
        "not what a fresh build gives: {}\n  run `cargo xtask ptx`",
        stale.join(", ")
    );
    Ok(())
}

/// Compiles the kernels of the workspace in `root`, and gives each committed file's path and new text.
/// No `packages` means all that use the builder.
pub fn fresh_copies(root: &Path, packages: &[String]) -> Result<BTreeMap<PathBuf, String>> {
    setup::compiler()?;
    let metadata = cargo(root, &["metadata", "--no-deps", "--format-version=1"])?;
    let uses_builder = |package: &&Value| {
        let mut dependencies = package["dependencies"].as_array().into_iter().flatten();
        dependencies
            .any(|dependency| dependency["name"] == "cuda_builder" && dependency["kind"] == "build")
    };
    let members = metadata.iter().filter_map(|metadata| metadata["packages"].as_array()).flatten();
    let users: Vec<&str> =
        members.filter(uses_builder).filter_map(|package| package["name"].as_str()).collect();
    if let Some(other) = packages.iter().find(|name| !users.contains(&name.as_str())) {
        bail!("`{other}` builds no kernels; these packages do: {}", users.join(", "));
    }

    let mut arguments = vec!["check", "--message-format=json-render-diagnostics"];
    let chosen = users
        .iter()
        .filter(|user| packages.is_empty() || packages.iter().any(|name| name == *user));
    arguments.extend(chosen.flat_map(|name| ["--package", name]));
    let mut copies = BTreeMap::new();
    for out_dir in cargo(root, &arguments)?.iter().filter_map(|message| message["out_dir"].as_str())
    {
        for FreshCopy { path, text } in FreshCopy::all_in(Path::new(out_dir))? {
            let earlier = copies.insert(path.clone(), text.clone());
            ensure!(
                earlier.is_none_or(|earlier| earlier == text),
                "two builds with different options would both be committed as {}: give `copy_to` another file name",
                path.display()
            );
        }
    }
    Ok(copies)
}

/// Runs cargo, and reads each line that it prints as JSON.
fn cargo(root: &Path, arguments: &[&str]) -> Result<Vec<Value>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(root)
        .args(arguments)
        .env(REQUIRE_COMPILER, "1")
        .env_remove("CUDA_BUILDER_PANIC_MESSAGES");
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "`cargo {}` failed", arguments[0]);
    Ok(String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect())
}
