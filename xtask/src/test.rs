//! `cargo xtask test`: every test, with the tools that plain `cargo test` does without.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use cuda_builder::REQUIRE_COMPILER;
use serde_json::Value;

use crate::{run, setup};

/// The test programs that build whole projects, which takes minutes.
const SLOW: [&str; 4] = ["builder", "compiler", "projects", "rehearsals"];

#[derive(clap::Args)]
pub struct Args {
    /// Leave out doctests, and the tests that build whole projects
    #[arg(long)]
    quick: bool,
    /// Passed on to `cargo test`, as in `-p host overlapped -- --nocapture`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "CARGO_TEST_ARGS")]
    _arguments: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<()> {
    // Read again, because clap drops a leading `--`.
    let mut given: Vec<OsString> = env::args_os().skip(2).collect();
    if args.quick {
        given.splice(..1, quick_targets(&run::metadata(run::root())?, &given));
    }
    if cfg!(windows) {
        // The tests build this program again. Windows lets one that is running be renamed only.
        let own = env::current_exe()?;
        fs::rename(&own, own.with_extension("running")).context("cannot move xtask aside")?;
    }
    run::shown(with_tools(&mut run::cargo(run::root()))?.arg("test").args(arguments(&given)))
}

/// Cargo's arguments for the unit tests, and for each test program that is not [`SLOW`], in the packages
/// that `given` names or else in all.
fn quick_targets(metadata: &Value, given: &[OsString]) -> Vec<OsString> {
    let words = given.iter().filter_map(|it| it.to_str()).take_while(|it| *it != "--");
    let words = words.flat_map(|it| it.split('=')).map(|it| it.replace("--package", "-p"));
    let line = words.collect::<Vec<_>>().join(" ");
    let named =
        Vec::from_iter(line.split(" -p").skip(1).filter_map(|it| it.split_whitespace().next()));
    let packages = run::list(&metadata["packages"]);
    let packages =
        packages.filter(|it| named.is_empty() || named.iter().any(|name| it["name"] == *name));
    let flags = packages.flat_map(|it| run::list(&it["targets"])).filter_map(|it| {
        match (it["kind"][0].as_str()?, it["name"].as_str()?) {
            ("test", name) => (!SLOW.contains(&name)).then(|| format!("--test={name}")),
            ("bin", _) => Some("--bins".into()),
            ("lib" | "proc-macro" | "cdylib", _) => Some("--lib".into()),
            _ => None,
        }
    });
    BTreeSet::from_iter(flags).into_iter().map(OsString::from).collect()
}

/// Fetches the tools that the tests use, and sets the variables that they read.
pub fn with_tools(command: &mut Command) -> Result<&mut Command> {
    setup::compiler()?;
    let bin = setup::cuda_bin().context("some tests need nvcc; plain `cargo test` runs the others");
    command.env("CUDA_BIN", bin?);
    Ok(command.env(REQUIRE_COMPILER, "1").env("CUDA_SIM_CHECKS", "all"))
}

/// Adds each default that `given` leaves open.
fn arguments(given: &[OsString]) -> Vec<OsString> {
    let split = given.iter().position(|word| word == "--").unwrap_or(given.len());
    let (for_cargo, for_tests) = (&given[..split], given.get(split + 1..).unwrap_or_default());
    let unless = |words: &[OsString], flags: &[&str], default: &str| {
        let is_flag = |word: &OsString| flags.iter().any(|f| word.to_string_lossy().starts_with(f));
        (!words.iter().any(is_flag)).then(|| OsString::from(default))
    };
    let mut all = Vec::new();
    all.extend(unless(for_cargo, &["-p", "--package", "--workspace"], "--workspace"));
    all.extend(unless(for_cargo, &["--no-fail-fast"], "--no-fail-fast"));
    all.extend_from_slice(for_cargo);
    all.push("--".into());
    all.extend(unless(for_tests, &["--ignored", "--include-ignored"], "--include-ignored"));
    all.extend_from_slice(for_tests);
    all
}

#[cfg(test)]
mod tests;
