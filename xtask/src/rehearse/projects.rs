//! Each way in, from the first command to a result.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use super::tutorial;
use super::user::{self, User};
use crate::project::{files, starter};
use crate::run::{self, root};

const SUM: &str = "sum = [11.0, 22.0, 33.0]";

/// The most Rust that a project may hold when the template's crates come from git.
const MAX_LINES: usize = 200;

/// Builds and tests `starter/` where it is.
pub fn starter(away: &Path) -> Result<()> {
    let user = User::at(&starter::dir())?;
    user.run("cargo fmt --check -p starter -p kernels-gpu -p xtask", "")?;
    let config = user.be_quick(away)?;
    run::shown(user.cargo().args(["test", "--locked", "--config"]).arg(config))
}

/// `new --git`, with this checkout as the repository.
pub fn git(away: &Path) -> Result<()> {
    let mut user = User::at(&away.join("pinned"))?;
    user::xtask("new", &user.dir, &["--git".as_ref(), root().as_ref()])?;
    user.be_quick(away)?;
    let files = files::read(&user.dir, &|_| false)?;
    let rust = files.iter().filter(|(path, _)| path.ends_with(".rs"));
    let lines = rust.flat_map(|(_, bytes)| bytes).filter(|&&byte| byte == b'\n').count();
    ensure!(lines <= MAX_LINES, "the project has {lines} lines of Rust");

    user.plain_rust = true;
    user.run("cargo run --locked", &format!("using the committed\n{SUM}"))?;
    user.plain_rust = false;
    user.run("cargo xtask ptx --check", "")?;
    chores(&user, "xtask", "meets its target")?;
    drop_in(&user, "xtask")
}

/// `add`, on a workspace that has a program, a library and an `xtask` of its own.
pub fn add(away: &Path) -> Result<()> {
    let user = User::at(&away.join("shop"))?;
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    user.write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['apps/*', 'prices']\n")?;
    user.write(".cargo/config.toml", "[alias]\nxtask = 'check'\n")?;
    user.write("prices/Cargo.toml", &package("prices"))?;
    user.write("prices/src/lib.rs", "pub const TEA: u32 = 3;\n")?;
    let needs = "[dependencies]\nprices.path = '../../prices'\n";
    user.write("apps/till/Cargo.toml", &(package("till") + needs))?;
    user.write(
        "apps/till/src/main.rs",
        "fn main() {\n    println!(\"tea: {}\", prices::TEA);\n}\n",
    )?;

    user::xtask("add", &user.dir, &[])?;
    user.be_quick(away)?;
    user.run("cargo run --locked -p till --example vector_add", SUM)?;
    user.run("cargo run", "tea: 3")?;
    chores(&user, "gpu-xtask", "meets its target")?;
    drop_in(&user, "gpu-xtask")
}

/// `update`, on a project that a release made, with copies or with `git`, and in which its user has
/// followed that release's tutorial.
pub fn update(away: &Path, release: &str, git: bool) -> Result<()> {
    let template = User::at(&away.join("release"))?;
    user::check_out(release, &template.dir)?;
    let quick = template.be_quick(away)?;
    let mut new = template.cargo();
    new.args(["xtask", "new", "../old"]);
    run::shown(if git { new.arg("--git").arg(root()) } else { &mut new })?;
    std::fs::remove_file(quick)?;

    let user = User::at(&away.join("old"))?;
    for step in tutorial::parse(&template.read(tutorial::PAGE)?)? {
        step.edit(&user)?;
    }
    let is_ours =
        |path: &str| ["crates", "xtask", "Cargo.lock", "cuda-template.lock"].contains(&path);
    let before = files::read(&user.dir, &is_ours)?;

    user::xtask("update", &user.dir, &[])?;
    let after = files::read(&user.dir, &is_ours)?;
    let is_source = |(path, _): &(&String, _)| !path.ends_with("Cargo.toml");
    ensure!(
        after.iter().filter(is_source).eq(before.iter().filter(is_source)),
        "the update touched the user's files"
    );
    for old in ["crates/gpu/src/gpu", "crates/cuda_std_attributes"] {
        ensure!(!user.dir.join(old).exists(), "the update left {old} behind");
    }
    user.be_quick(away)?;
    user.run("cargo run --locked", &format!("{SUM}\nsaxpy = [12.0, 24.0, 36.0]"))?;
    user.run("cargo test --locked", "test saxpy_matches_the_cpu ... ok")?;
    user.run("cargo xtask ptx", "kernels.ptx refreshed")?;
    user.run("cargo xtask manual first-kernel", "# Your first kernel").map(drop)
}

/// The project can find the manual, and its machine code.
fn chores(user: &User, xtask: &str, sass_prints: &str) -> Result<()> {
    user.run(&format!("cargo {xtask} manual first-kernel"), "# Your first kernel")?;
    user.run(&format!("cargo {xtask} sass"), &format!("vector_add\n{sass_prints}")).map(drop)
}

/// The library builds, and the project's program takes it for NVIDIA's driver.
fn drop_in(user: &User, xtask: &str) -> Result<()> {
    let printed = user.run(&format!("cargo {xtask} drop-in"), "")?;
    let library = printed.lines().last().context("`drop-in` printed no path")?;
    let folder = tempfile::tempdir()?;
    fs::copy(library, folder.path().join("libcuda.so.1"))?;
    let program = if xtask == "xtask" { "pinned" } else { "examples/vector_add" };
    let mut program = std::process::Command::new(user.target_dir.join("debug").join(program));
    let printed =
        run::captured(program.env("LD_LIBRARY_PATH", folder.path()).env("GPU_BACKEND", "cuda"))?;
    ensure!(printed.contains(SUM), "on the drop-in library, the program printed:\n{printed}");
    Ok(())
}
