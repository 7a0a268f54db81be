//! `cargo xtask cust-tests`: the published cust's own tests, run against `libcuda_sim.so`.
//!
//! Its sources are copied from the registry unchanged. Only the manifest and the build script are
//! ours, so that it links the simulator as it would link NVIDIA's library.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::project::files;
use crate::run;

const ARRAY: &str = "`cuArray3DCreate` is unsupported by the simulator";
/// Four examples in cust's documentation are out of date, and compile on no machine.
const STALE: &str = "Couldn't compile the test";

/// The tests that must fail, each with what it must print.
const FAILING: [(&str, &str); 18] = [
    ("memory::array::test::allow_1d_arrays", ARRAY),
    ("memory::array::test::allow_1d_layered_arrays", ARRAY),
    ("memory::array::test::allow_2d_arrays", ARRAY),
    ("memory::array::test::allow_cubemaps", ARRAY),
    ("memory::array::test::allow_layered_cubemaps", ARRAY),
    ("memory::array::test::descriptor_round_trip", ARRAY),
    ("memory::array::ArrayObject::new (line 493)", ARRAY),
    ("memory::array::ArrayObject::new_1d (line 523)", ARRAY),
    ("memory::array::ArrayObject::new_2d (line 553)", ARRAY),
    ("memory::array::ArrayObject::new_layered (line 585)", ARRAY),
    ("memory::array::ArrayObject::new_layered_1d (line 622)", ARRAY),
    ("memory::array::ArrayObject::new_cubemap (line 657)", ARRAY),
    ("memory::array::ArrayObject::new_layered_cubemap (line 694)", ARRAY),
    ("module::Module::from_cubin (line 228)", "a cubin is unsupported by the simulator"),
    ("memory::device::device_box::DeviceBox<T>::from_raw (line 284)", STALE),
    ("memory::device::device_slice::DeviceSlice<T>::as_device_ptr (line 74)", STALE),
    ("memory::pointer::DevicePointer<T>::is_null (line 69)", STALE),
    ("module::Module::from_ptx (line 285)", STALE),
];

/// The published manifest, less its optional dependencies and an `image` that no test uses.
const MANIFEST: &str = r#"
[package]
name = "cust"
version = "0.3.2"
edition = "2018"

[features]
default = ["bytemuck"]

[dependencies]
bitflags = "1.2"
bytemuck = { version = "1.7.3", optional = true }
cust_core = "0.1.0"
cust_derive = "0.2"
cust_raw = "0.11.2"

[lints.rust]
warnings = "allow"

[profile.dev]
debug = false
incremental = false
# Its `DevicePointer::sub` counts on wrapping.
overflow-checks = false

[workspace]
"#;

const BUILD_SCRIPT: &str = r#"
fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-link-search={}/lib", env!("CARGO_MANIFEST_DIR"));
    println!("cargo:rustc-link-lib=dylib=cuda");
}
"#;

/// Each test's name, with what it printed if it failed.
type Outcomes = BTreeMap<String, Option<String>>;

pub fn run() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the simulator stands in for libcuda.so.1 on Linux only");
    let dir = stage()?;
    let mut outcomes = test(&dir, "--lib")?;
    let unit_tests = outcomes.len();
    outcomes.append(&mut test(&dir, "--doc")?);

    let surprises = surprises(&outcomes, &FAILING);
    if !surprises.is_empty() {
        bail!("cust's tests did not end as expected:\n\n{}", surprises.join("\n\n"));
    }
    for (name, reason) in FAILING {
        println!("fails as expected: {name}: {reason}");
    }
    let (doctests, passed) = (outcomes.len() - unit_tests, outcomes.len() - FAILING.len());
    println!("{passed} of cust's {unit_tests} unit tests and {doctests} doctests pass");
    Ok(())
}

/// Makes a folder with cust's sources, and the simulator under the driver's names in its `lib`.
fn stage() -> Result<PathBuf> {
    let metadata = run::captured(run::cargo(run::root()).args(["metadata", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let path = |value: &Value| value.as_str().map(PathBuf::from).context("odd cargo metadata");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let cust = packages.find(|it| it["name"] == "cust").context("the workspace has no cust")?;
    let published = path(&cust["manifest_path"])?;
    let target = path(&metadata["target_directory"])?;

    let dir = target.join("cust-tests");
    let is_unused = |path: &str| !path.starts_with("src") && !path.starts_with("resources");
    let mut all = files::read(&published.with_file_name(""), &is_unused)?;
    let helper = serde_json::to_string(&run::root().join("crates/find_cuda_helper"))?;
    let patch = format!("[patch.crates-io]\nfind_cuda_helper = {{ path = {helper} }}\n");
    all.insert("Cargo.toml".into(), format!("{MANIFEST}\n{patch}").into());
    all.insert("build.rs".into(), BUILD_SCRIPT.into());
    // The same versions as the workspace has, so that nothing is downloaded.
    all.insert("Cargo.lock".into(), fs::read(run::root().join("Cargo.lock"))?);
    let library = fs::read(build_library()?)?;
    all.extend(["lib/libcuda.so", "lib/libcuda.so.1"].map(|name| (name.into(), library.clone())));
    files::write(&all, &dir)?;
    Ok(dir)
}

fn build_library() -> Result<PathBuf> {
    // Any narrower choice would change the dependencies' features, and build the simulator again.
    let built = run::artifacts(run::cargo(run::root()).args(["test", "--workspace", "--no-run"]))?;
    let files = built.iter().flat_map(|it| it["filenames"].as_array().into_iter().flatten());
    let library = files.filter_map(Value::as_str).find(|file| file.ends_with("libcuda_sim.so"));
    Ok(library.context("cargo built no libcuda_sim.so")?.into())
}

fn test(dir: &Path, which: &str) -> Result<Outcomes> {
    let mut cargo = run::cargo(dir);
    cargo.args(["test", "--offline", "--target-dir=target", which, "--", "--color=never"]);
    let settings = env::vars_os().map(|(name, _)| name);
    for name in settings.filter(|name| name.to_string_lossy().starts_with("CUDA_SIM_")) {
        cargo.env_remove(name);
    }
    cargo.env("LD_LIBRARY_PATH", dir.join("lib")).env_remove("RUST_TEST_NOCAPTURE");
    eprintln!("running `cargo test {which}` in {}", dir.display());
    let output = cargo.output().context("cannot run cargo")?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
    let (stdout, stderr) = (stdout?, stderr?);
    ensure!(stdout.contains("\ntest result: "), "cust's tests did not finish:\n{stdout}{stderr}");
    // The harness shows a doctest's stderr with it, but not what a library writes in a unit test.
    Ok(outcomes(&stdout, if which == "--lib" { &stderr } else { "" }))
}

/// Reads the harness's report. `shared` is output that may be any test's.
fn outcomes(report: &str, shared: &str) -> Outcomes {
    let results = report.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    let outcome = |(full, result): (&str, &str)| {
        let printed = (result != "ok").then(|| {
            let (_, rest) =
                report.split_once(&format!("---- {full} stdout ----")).unwrap_or_default();
            format!("{}{shared}", rest.split("\n---- ").next().unwrap_or(rest))
        });
        // A doctest's name starts with its file.
        let name = full.split(" - ").find(|part| !part.ends_with(".rs")).unwrap_or(full);
        (name.to_owned(), printed)
    };
    results.filter(|(_, result)| !result.starts_with("ignored")).map(outcome).collect()
}

/// Each way in which the failures differ from those in `failing`.
fn surprises(outcomes: &Outcomes, failing: &[(&str, &str)]) -> Vec<String> {
    let unexpected = outcomes.iter().filter_map(|(name, printed)| {
        let printed = printed.as_ref()?;
        let expected = failing.iter().any(|(it, reason)| it == name && printed.contains(reason));
        (!expected).then(|| format!("{name} failed:{printed}"))
    });
    let missing = failing.iter().filter(|(name, _)| !matches!(outcomes.get(*name), Some(Some(_))));
    unexpected
        .chain(missing.map(|(name, _)| format!("{name} is listed, but did not fail")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_other_set_of_failures_is_a_surprise() {
        let report = "test a - should panic ... ok\ntest src/b.rs - b (line 1) ... FAILED\n\
            test c ... ignored\n\n---- src/b.rs - b (line 1) stdout ----\nno arrays\n";
        let count = |failing: &[_]| surprises(&outcomes(report, ""), failing).len();
        assert_eq!(count(&[("b (line 1)", "no arrays")]), 0);
        assert_eq!(count(&[("b (line 1)", "no cubins")]), 1);
        assert_eq!(count(&[]), 1);
        assert_eq!(count(&[("b (line 1)", ""), ("a", ""), ("c", "")]), 2);
    }
}
