//! The script's paths for a GPU, with shell scripts in place of every program.

use std::os::unix::fs::PermissionsExt;

use super::*;

const PROGRAMS: [(&str, &str); 7] = [
    ("host", "echo \"host $* on $GPU_BACKEND\"; [ \"$2\" != --peers ] || sed 's/^/given /' \"$3\""),
    ("peers", "echo '{\"name\":\"CUB\"}'"),
    ("tests/conformance", "echo answers"),
    ("tests/isa", "echo \"isa $*\""),
    ("tests/kernels", "echo kernels"),
    ("bin/python3", "exit 3"),
    ("bin/compute-sanitizer", "echo \"sanitizing $*\""),
];

/// The exit status and the report, with one program replaced.
fn run_script(replaced: (&str, &str)) -> (Option<i32>, String) {
    let top = tempfile::tempdir().unwrap();
    let dir = top.path().join("a bundle");
    for (name, body) in PROGRAMS.into_iter().chain([("about.txt", ""), replaced]) {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(dir.join("run.sh"), include_str!("run.sh")).unwrap();
    let mut script = Command::new("/bin/sh");
    script.arg("a bundle/run.sh").current_dir(&top).env_clear();
    let output =
        script.env("PATH", format!("{}/bin:/usr/bin:/bin", dir.display())).output().unwrap();
    (output.status.code(), fs::read_to_string(top.path().join("gpu-report.txt")).unwrap())
}

/// One test, since a script cannot start while another thread's child holds it open for writing.
#[test]
fn the_script_reports_every_step_and_any_failure() {
    let (status, report) = run_script(PROGRAMS[0]);
    assert_eq!(status, Some(0), "{report}");
    for part in [
        "host doctor on cuda",
        "given {\"name\":\"CUB\"}",
        "--tool racecheck",
        "skipped  peers: PyTorch",
        " 0 failed",
    ] {
        assert!(report.contains(part), "no {part:?} in {report}");
    }
    assert!(report.contains("tests: conformance") && !report.contains("memcheck: conformance"));

    for (program, body, line) in [
        ("tests/isa", "exit 101", "FAILED   tests: isa (exit status 101)"),
        ("peers", "exit 3", "FAILED   peers: CUDA C++"),
        ("bin/python3", "exit 1", "FAILED   peers: PyTorch"),
        ("bin/compute-sanitizer", "exit 1", "FAILED   compute-sanitizer memcheck: kernels"),
    ] {
        let (status, report) = run_script((program, body));
        assert_eq!(status, Some(1), "{report}");
        assert!(report.contains(line) && report.contains("ok       host bench"), "{report}");
    }
}

#[test]
fn the_limit_counts_files_in_folders() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("tests")).unwrap();
    for name in ["host", "tests/isa"] {
        fs::write(dir.path().join(name), [0; 5]).unwrap();
    }
    require_within(dir.path(), 11).unwrap();
    assert!(require_within(dir.path(), 10).unwrap_err().to_string().contains("10 bytes"));
}
