//! `cargo xtask rehearse`: does what a user would do with each thing that this workspace ships.

mod manual;
mod page;
mod platforms;
mod projects;
mod rebuilds;
mod tutorial;
mod user;

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::project::source;
use crate::run::{self, root};
use crate::{bundle, dist};
use user::User;

#[derive(clap::Subcommand)]
pub enum What {
    /// Follow docs/first-kernel.md, and time the rebuild after a kernel edit
    FirstKernel,
    /// Run the manual's examples in a new project
    Manual {
        /// Only these pages, such as `streams`
        pages: Vec<String>,
    },
    /// Build and test starter/ where it is
    Starter,
    /// Make a project with `new --git`, from the latest commit, and use it
    Git,
    /// Use `add` on a workspace
    Add,
    /// Use `update` on a project that a release made
    Update {
        /// The release's commit
        release: String,
        /// Have the project take the template's crates from git
        #[arg(long)]
        git: bool,
    },
    /// Time the rebuild after an edit, against the release, and as the kernels grow
    Rebuilds,
    /// Run the tour and `host add` for Windows, under Wine
    Windows,
    /// Run the tour and `host add` for aarch64, under QEMU
    Arm,
    /// Type-check the workspace for Windows and macOS
    TypeCheck,
    /// Unpack the archive, and run `host add`
    Dist,
    /// Install the latest commit with plain Rust, and run `host add`
    Install,
    /// Move the GPU bundle elsewhere, and run it on the simulator
    GpuBundle,
}

pub fn run(what: &What) -> Result<()> {
    let away = tempfile::Builder::new().prefix("a user's folder ").tempdir()?;
    let away = away.path();
    match what {
        What::FirstKernel => tutorial::follow(away),
        What::Starter => projects::starter(away),
        What::Git => projects::git(away),
        What::Add => projects::add(away),
        What::Update { release, git } => projects::update(away, release, *git),
        What::Manual { pages } => manual::follow(away, pages),
        What::Rebuilds => rebuilds::compare(away),
        What::Windows => platforms::windows(away),
        What::Arm => platforms::arm(away),
        What::TypeCheck => platforms::type_check(),
        What::Dist => unpack(away),
        What::Install => install(away),
        What::GpuBundle => bundle::rehearse(away),
    }
}

fn unpack(away: &Path) -> Result<()> {
    run::shown(Command::new("tar").current_dir(away).arg("-xzf").arg(dist::build()?))?;
    let dir = fs::read_dir(away)?.next().context("the archive is empty")??.path();
    for (file, part) in [("LICENSE-MIT", "Permission"), ("LICENSE-THIRD-PARTY", "cust 0.3.2")] {
        ensure!(
            fs::read_to_string(dir.join(file))?.contains(part),
            "{file} does not mention {part}"
        );
    }
    add_two_files(bare(dir.join(format!("host{EXE_SUFFIX}")), away), away)
}

fn install(away: &Path) -> Result<()> {
    // Cargo takes files in its git checkouts never to change, so in a folder that has an earlier
    // revision's crates, it would use those.
    let user = User { dir: away.into(), plain_rust: true, target_dir: away.join("target") };
    let mut cargo = user.cargo();
    cargo.args(["install", "--locked", "--git", &source::file_url(root()), "host", "--root", "."]);
    // `dist` tries the optimised program.
    cargo.arg("--config=profile.release.opt-level=0");
    run::shown(&mut cargo)?;
    add_two_files(bare(away.join(format!("bin/host{EXE_SUFFIX}")), away), away)
}

/// `host` is the program, to be run in `dir`.
fn add_two_files(mut host: Command, dir: &Path) -> Result<()> {
    let raw = |scale: f32| {
        (0..1001_u16).flat_map(|i| (scale * f32::from(i)).to_le_bytes()).collect::<Vec<_>>()
    };
    fs::write(dir.join("a.f32"), raw(1.0))?;
    fs::write(dir.join("b.f32"), raw(0.5))?;
    run::shown(host.args(["add", "a.f32", "b.f32", "-o", "sum.f32"]))?;
    ensure!(fs::read(dir.join("sum.f32"))? == raw(1.5), "`host add` wrote a wrong sum");
    println!("`host add` gave the right sum, outside the checkout");
    Ok(())
}

/// A program that gets nothing from cargo or from this shell.
fn bare(program: impl Into<OsString>, dir: &Path) -> Command {
    let mut command = Command::new(program.into());
    command.current_dir(dir).env_clear().env("PATH", "/usr/bin:/bin");
    // Windows' own libraries need this one.
    command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    command
}
