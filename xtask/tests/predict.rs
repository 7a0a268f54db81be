//! `cargo xtask predict` and `cargo xtask profile`, as a user runs them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// Its stdout, or else its stderr. `arguments` is split at spaces.
fn xtask(folder: &Path, arguments: &str, variables: &[(&str, &Path)]) -> Result<String, String> {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.current_dir(folder).args(arguments.split(' ')).envs(variables.iter().copied());
    let output = xtask.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// A profile of launches of an empty kernel.
fn profile(name: &str, launches: u32) -> String {
    let ptx = format!(
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry {name}() {{ ret; }}\n"
    );
    let shape = json!({
        "module": 0, "block": [32, 1, 1], "dynamic_shared": 0, "instructions": [], "skew": 1, "follows_void": false,
        "launches": launches, "blocks": launches, "counted_blocks": launches,
    });
    json!({"kernels": [{"name": name, "shapes": [shape]}], "modules": [ptx]}).to_string()
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_folder_of_profiles_is_one_report_with_the_slowest_kernel_first() {
    let folder = tempfile::tempdir().unwrap();
    for (file, name, launches) in [("1.json", "a", 30), ("2.json", "b", 20), ("3.json", "b", 20)] {
        fs::write(folder.path().join(file), profile(name, launches)).unwrap();
    }
    for gpu in ["t4", "a100", "a4000", "A6000", "rtx4090", "h100"] {
        let said =
            xtask(folder.path(), &format!("predict . --gpu {gpu} --json --html p.html"), &[])
                .unwrap();
        let kernels = serde_json::from_str::<Value>(&said).unwrap()["kernels"].take();
        assert_eq!(
            [&kernels[0]["name"], &kernels[0]["limit"], &kernels[1]["name"]],
            ["b", "launch", "a"]
        );
        assert!(
            (80e-6..90e-6).contains(&kernels[0]["predicted_seconds"].as_f64().unwrap()),
            "{said}"
        );
    }
    assert!(fs::read_to_string(folder.path().join("p.html")).unwrap().contains("in 40 launches"));
    let said = xtask(folder.path(), "predict 1.json", &[]).unwrap();
    assert!(said.starts_with("Predicted for the a100") && said.contains("median error"), "{said}");
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn each_mistake_is_named() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), profile("k", 1));
    fs::write(folder.path().join("p.json"), &whole).unwrap();
    fs::write(folder.path().join("cut.json"), &whole[..100]).unwrap();
    let target = ("CARGO_TARGET_DIR", folder.path());
    for (arguments, variable, complaint) in [
        ("predict cut.json", target, "cannot read the profile cut.json\n  it is cut short"),
        ("predict none.json", target, "none.json"),
        ("predict p.json --gpu v100", target, "no figures for `v100`; the GPUs are a100, a4000,"),
        ("predict p.json --html p.json", target, "would write over the profile"),
        ("predict p.json", ("CUDA_BIN", folder.path()), "which has no ptxas"),
        ("profile -- cargo --version", target, "the command did not use the simulator"),
        ("profile -- no-such-program", target, "cannot run `no-such-program`"),
        ("profile --sample some -- cargo --version", target, "--sample"),
    ] {
        let said = xtask(folder.path(), arguments, &[variable]).unwrap_err();
        assert!(said.contains(complaint) && !said.contains("panicked"), "{arguments}: {said}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("p.json")).unwrap(), whole);
}
