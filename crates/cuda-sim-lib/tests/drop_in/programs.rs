//! Programs that are linked against NVIDIA's stub, and know nothing of the simulator.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::{Project, library};

const PRELOAD: &str = "LD_PRELOAD";
const PROGRAM: &str = include_str!("program.c");

/// Gives whether it succeeded, its stdout and its stderr. `variable` is either of the two that can
/// put the library in the driver's place.
fn run(project: &Project, variable: &str, arguments: &[&str]) -> (bool, String, String) {
    let folder = project.folder.path();
    let name = if variable == PRELOAD { "libcuda_sim.so" } else { "libcuda.so.1" };
    symlink(library(), folder.join(name)).unwrap();
    let output = Command::new(folder.join("a.out"))
        .args(arguments)
        .env_clear()
        .current_dir(folder)
        .env(variable, if variable == PRELOAD { "./libcuda_sim.so" } else { "." })
        .env("CUDA_SIM_CHECKS", "all")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.success(), text(output.stdout), text(output.stderr))
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn a_c_program_runs_with_either_kind_of_default_stream() {
    for (project, per_thread) in Project::variants("program.c", PROGRAM) {
        project.nvcc(&["-cudart=none", "-lcuda"]);
        let expected = format!(
            "Simulated CUDA device\nlaunched: 1 1000\nlooked up: 2 1001\nreplayed: 4 1003\n\
             updated: 14 1013\nthe null stream can be captured: {}\n",
            u8::from(per_thread)
        );
        let outcome = run(&project, PRELOAD, &[]);
        assert_eq!(outcome, (true, expected, String::new()), "{:?}", project.flags);
    }
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn a_finding_names_the_line_of_a_c_program() {
    let project = Project::new("program.c", PROGRAM);
    project.nvcc(&["-cudart=none", "-lcuda", "-g"]);
    let (succeeded, _, stderr) = run(&project, "LD_LIBRARY_PATH", &["overrun"]);
    let line = 1 + PROGRAM.lines().position(|line| line.contains("size + 1")).unwrap();
    let title = "error: out-of-bounds write of 4001 bytes";
    assert!(!succeeded && stderr.starts_with(title), "{stderr}");
    assert!(stderr.contains(&format!("program.c:{line}\n")), "{stderr}");
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn a_c_program_is_profiled() {
    let project = Project::new("program.c", PROGRAM);
    project.nvcc(&["-cudart=none", "-lcuda"]);
    symlink(library(), project.folder.path().join("libcuda.so.1")).unwrap();
    let mut program = Command::new(project.folder.path().join("a.out"));
    program.current_dir(&project.folder).env_clear().env("LD_LIBRARY_PATH", ".");
    crate::stdout(program.env("CUDA_SIM_PROFILE", "profile.json"));
    let profile = std::fs::read_to_string(project.folder.path().join("profile.json")).unwrap();
    assert!(profile.contains("\"global_store_sectors\""), "{profile}");
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn the_cuda_runtime_is_refused_by_name() {
    let source = "#include <cuda_runtime_api.h>\nint main(void) { return cudaFree(0); }";
    let project = Project::new("runtime.c", source);
    project.nvcc(&[]);
    let (succeeded, _, stderr) = run(&project, PRELOAD, &[]);
    assert!(!succeeded && stderr.contains("the CUDA runtime"), "{stderr}");
}
