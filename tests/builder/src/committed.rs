//! The committed copy of the PTX is used only while it matches its source.

use std::fs;
use std::process::Command;

use crate::project::{KERNELS, Project, Run, repository};

const COPY: &str = "kernels/kernels.ptx";
const SETUP: &str = "run `cargo xtask setup`";

fn without_compiler(project: &Project) -> Run {
    project.cargo(&["run"], &[("CUDA_BUILDER_TOOLS", "none")])
}

/// A project with a current copy, and the PTX in it.
fn committed(name: &str) -> (Project, String) {
    let project = Project::new(name);
    let run = project.run();
    let copy = run.fresh_copy();
    assert_eq!(copy.path, project.dir.canonicalize().unwrap().join(COPY));
    fs::write(copy.path, copy.text).unwrap();
    (project, run.ptx().to_owned())
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_matching_copy_is_used_with_one_warning_unless_the_compiler_is_required() {
    let (project, ptx) = committed("matching");
    let run = without_compiler(&project);
    assert_eq!(run.ptx(), ptx);
    let warnings: Vec<_> = run.stderr.lines().filter(|line| line.contains("warning")).collect();
    assert!(warnings.len() == 1 && warnings[0].contains(COPY), "{warnings:?}");
    assert!(!without_compiler(&project).success().stderr.contains("Compiling"));

    let variables = [("CUDA_BUILDER_TOOLS", "none"), ("CUDA_BUILDER_REQUIRE_COMPILER", "1")];
    project.cargo(&["run"], &variables).fails_with(&["CUDA_BUILDER_REQUIRE_COMPILER", SETUP]);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_stale_copy_never_runs() {
    let (project, ptx) = committed("stale");
    let edits = [
        (KERNELS, "1234", "4321", "kernels/src/lib.rs has changed"),
        ("kernels/Cargo.toml", "2024", "2021", "kernels/Cargo.toml has changed"),
        ("build.rs", ".build()", ".panic_messages(true).build()", "options has changed"),
        ("build.rs", ".build()", ".build_args(&[\"--features=x\"]).build()", "options has changed"),
        (COPY, " 1234;", " 4321;", "is not as `cargo xtask ptx` wrote it"),
    ];
    for (file, old, new, reason) in edits {
        assert_eq!(without_compiler(&project).ptx(), ptx);
        let text = project.read(file);
        without_compiler(project.write(file, &text.replace(old, new))).fails_with(&[reason, SETUP]);
        project.write(file, &text);
    }

    // With the compiler, the copy plays no part.
    project.write(KERNELS, &project.read(KERNELS).replace("1234", "4321"));
    assert!(project.run().ptx().contains(" 4321;"));
    fs::remove_file(project.dir.join(COPY)).unwrap();
    without_compiler(&project).fails_with(&["kernels/kernels.ptx cannot be read", SETUP]);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn this_repositorys_copy_equals_a_fresh_build() {
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.current_dir(repository()).args(["xtask", "ptx", "--check"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "kernels-gpu/kernels.ptx is current\n");
}
