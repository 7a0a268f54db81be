//! Other systems, as far as x86-64 Linux can stand in for them. `docs/platforms.md` lists the tools.
//!
//! The standard library is built from `rust-src`, so that rustup's server is not needed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuda_builder::REQUIRE_COMPILER;
use cuda_builder::tools::{Rustc, TOOLS};
use fs_err as fs;

use super::{add_two_files, user};
use crate::project::files;
use crate::run::{self, root};
use crate::setup;

const WINDOWS: &str = "x86_64-pc-windows-gnu";
const ARM: &str = "aarch64-unknown-linux-gnu";
const MACOS: &str = "aarch64-apple-darwin";

/// Rust's standard library imports this function, and Wine 8 lacks its library.
const PROCESS_PRNG: &str = "#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL ProcessPrng(void *data, SIZE_T size) { return RtlGenRandom(data, size); }
";

/// The tour and `host add`, for Windows under Wine.
pub fn windows(away: &Path) -> Result<()> {
    fs::copy(&build(WINDOWS)?, away.join("host.exe"))?;
    fs::write(away.join("prng.c"), PROCESS_PRNG)?;
    let mut gcc = Command::new("x86_64-w64-mingw32-gcc");
    run::shown(gcc.current_dir(away).args(["-shared", "prng.c", "-o", "bcryptprimitives.dll"]))?;
    let prefix = away.join("wine");
    let with_prefix = |program| {
        let mut command = Command::new(program);
        command.current_dir(away).env("WINEPREFIX", &prefix).env("WINEDEBUG", "-all");
        // Otherwise a new prefix offers to download .NET and a browser, and adds menu entries.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        command
    };
    let outcome = try_program(away, || {
        let mut wine = with_prefix("wine");
        wine.arg("host.exe");
        wine
    });
    // The prefix's server would write to it after it is removed.
    outcome.and(run::shown(with_prefix("wineserver").arg("--wait")))
}

/// The tour and `host add`, for aarch64 Linux under QEMU.
pub fn arm(away: &Path) -> Result<()> {
    let host = build(ARM)?;
    try_program(away, || {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.current_dir(away).args(["-L", "/usr/aarch64-linux-gnu"]).arg(&host);
        qemu
    })
}

/// Type-checks every target of the workspace for Windows and macOS.
pub fn type_check() -> Result<()> {
    let mut cargo = cross("check")?;
    // The kernels are the same for every system, and compiling the tests' would take minutes.
    cargo.env(TOOLS, "none").env_remove(REQUIRE_COMPILER).arg("--keep-going");
    // One dependency assembles a file. Nothing is linked, so no compiler for macOS has to do that.
    cargo.env("CC_aarch64_apple_darwin", "true").env("AR_aarch64_apple_darwin", "true");
    run::shown(cargo.args(["--workspace", "--all-targets", "--target", WINDOWS, "--target", MACOS]))
}

fn try_program(away: &Path, host: impl Fn() -> Command) -> Result<()> {
    // The back end is left to choose itself, as on a laptop with no driver.
    let host = || {
        let mut host = host();
        host.env_remove("GPU_BACKEND").env_remove("CUDA_SIM_CHECKS");
        host
    };
    let tour = run::captured(&mut host())?;
    for part in ["1048576 of 1048576 elements", "750000 of 750000 pixels", "[4, 6, 8, 10]: correct"]
    {
        ensure!(tour.contains(part), "the tour did not print {part:?}:\n{tour}");
    }
    println!("the tour passed");
    add_two_files(host(), away)
}

fn build(target: &str) -> Result<PathBuf> {
    let mut cargo = cross("build")?;
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    let artifacts = run::artifacts(cargo.args(["--package=host", "--target", target]))?;
    run::executable(&artifacts, "bin", "host")
}

/// Cargo for another system. Nothing is optimised.
fn cross(verb: &str) -> Result<Command> {
    setup::compiler()?;
    let dir = run::target_dir()?.join("platforms");
    let (config, settings) = (dir.join("settings.toml"), user::unoptimised(root())?);
    let more = "profile.dev.debug = false\nprofile.dev.debug-assertions = false\n";
    files::put(&config, settings + more)?;

    let mut cargo = run::cargo(root());
    cargo.args([verb, "--locked", "-Zbuild-std=std,panic_unwind", "--config"]).arg(config);
    // This leaves out the reading of backtraces, and the crates that it needs.
    cargo.arg("-Zbuild-std-features=panic-unwind");
    cargo.env("CARGO_TARGET_DIR", dir).env_remove("CARGO_BUILD_BUILD_DIR");
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_INCREMENTAL", "0");
    let downloads = Rustc::find()?.download_dir().context("the kernel compiler is hidden")?;
    let library = downloads.join("lib/rustlib/src/rust/library");
    // Cargo has no other way to take that source from outside the toolchain.
    cargo.envs(library.exists().then_some(("__CARGO_TESTS_ONLY_SRC_ROOT", &library)));
    Ok(cargo)
}
