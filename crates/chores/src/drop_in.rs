//! `cargo xtask drop-in`: builds the simulator as a library that stands in for `libcuda.so.1`.
//!
//! No project depends on that library, so a small workspace under `target/` does.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde_json::{Value, json};

use crate::{own_dir, run};

/// Builds the library, and prints its path alone on stdout.
pub fn run(root: &Path) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the simulator stands in for libcuda.so.1 on Linux only");
    let target = run::target_dir(root)?;
    let stage = target.join("drop-in");
    fs::create_dir_all(&stage)?;
    fs::write(stage.join("Cargo.toml"), manifest())?;
    fs::write(stage.join("lib.rs"), "")?;
    if root.join("Cargo.lock").exists() {
        fs::copy(root.join("Cargo.lock"), stage.join("Cargo.lock"))?;
    }

    let mut cargo = run::cargo(root);
    cargo.args(["build", "--release", "--package=cuda-sim-lib", "--manifest-path"]);
    let built =
        run::artifacts(cargo.arg(stage.join("Cargo.toml")).arg("--target-dir").arg(target))?;
    let files = built.iter().flat_map(|it| run::list(&it["filenames"]));
    let library = files.filter_map(Value::as_str).find(|file| file.ends_with("libcuda_sim.so"));
    println!("{}", library.context("cargo built no libcuda_sim.so")?);
    Ok(())
}

fn manifest() -> String {
    // A string in JSON is one in TOML too.
    let [library, helper] =
        ["cuda-sim-lib", "find_cuda_helper"].map(|name| json!(own_dir().with_file_name(name)));
    format!(
        r#"[workspace]
[package]
name = "drop-in"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
cuda-sim-lib = {{ path = {library} }}
[patch.crates-io]
find_cuda_helper = {{ path = {helper} }}
"#
    )
}
