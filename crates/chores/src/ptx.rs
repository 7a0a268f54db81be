//! `cargo xtask ptx`: refreshes the PTX that is committed beside each kernel crate.
//!
//! Only a build script knows its crates and options, so this runs the build scripts, and collects
//! what the builder leaves in their output folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use cuda_builder::{DEBUG_CHECKS, FreshCopy, REQUIRE_COMPILER};
use fs_err as fs;
use serde_json::Value;

use crate::{run, setup};

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// Change nothing, and fail if a committed copy differs from a fresh build
    #[arg(long)]
    pub check: bool,
    /// Only the kernels that these packages build [default: every package that uses cuda_builder]
    pub packages: Vec<String>,
}

/// The text that generated files should have, by path.
pub type Copies = BTreeMap<PathBuf, String>;

/// Refreshes or checks the copies of the workspace in `root`.
pub fn run(root: &Path, args: &Args) -> Result<()> {
    store(root, fresh_modules(run::cargo(root), &args.packages, Which::Committed)?, args.check)
}

/// Writes each copy that has changed, or with `check` fails if there is one.
pub fn store(root: &Path, copies: Copies, check: bool) -> Result<()> {
    let mut stale = Vec::new();
    for (path, text) in copies {
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            println!("{name} is current");
        } else if check {
            stale.push(name);
        } else {
            fs::write(&path, text)?;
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

/// Which of a package's modules are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    /// Every one that it builds.
    All,
    /// Every one, or those that its `commit-ptx` lists.
    Committed,
}

/// Compiles kernels by a `cargo` that has its folder and variables set, and gives each module as it
/// would be committed. No `packages` means all that use the builder, but for those whose manifest has
/// `commit-ptx = false` under `[package.metadata.cuda_builder]`.
pub fn fresh_modules(mut cargo: Command, packages: &[String], which: Which) -> Result<Copies> {
    setup::compiler()?;
    let metadata = run::metadata(cargo.get_current_dir().unwrap_or(Path::new(".")))?;
    let uses_builder = |package: &&Value| {
        run::list(&package["dependencies"])
            .any(|it| it["name"] == "cuda_builder" && it["kind"] == "build")
    };
    let setting = |package: &Value| package["metadata"]["cuda_builder"]["commit-ptx"].clone();
    let members = || run::list(&metadata["packages"]);
    let users = members().filter(uses_builder).filter(|package| setting(package) != false);
    let mut users: Vec<&str> = users.filter_map(|package| package["name"].as_str()).collect();
    if let Some(other) = packages.iter().find(|name| !users.contains(&name.as_str())) {
        bail!("`{other}` commits no PTX; these packages do: {}", users.join(", "));
    }

    cargo.arg("check").env(REQUIRE_COMPILER, "1").env_remove("CUDA_BUILDER_PANIC_MESSAGES");
    cargo.env(DEBUG_CHECKS, "0");
    users.retain(|user| packages.is_empty() || packages.iter().any(|name| name == user));
    cargo.args(users.iter().flat_map(|name| ["--package", name]));
    let mut copies = BTreeMap::new();
    for message in run::messages(&mut cargo)? {
        // A library from elsewhere commits its own PTX.
        let member = members().find(|package| package["id"] == message["package_id"]);
        let Some((package, out_dir)) = member.zip(message["out_dir"].as_str()) else { continue };
        let listed = setting(package).as_array().cloned().filter(|_| which == Which::Committed);
        for FreshCopy { path, text } in FreshCopy::all_in(Path::new(out_dir))? {
            let is_it = |name: &Value| name.as_str().is_some_and(|name| path.ends_with(name));
            if listed.as_ref().is_some_and(|names| !names.iter().any(is_it)) {
                continue;
            }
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
