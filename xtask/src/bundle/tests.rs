//! The script's paths for a GPU, with shell scripts in place of every program.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, PoisonError};

use super::*;

const HOST: &str = r#"
echo "host $* on $GPU_BACKEND"
[ -z "${CUDA_DISABLE_PTX_JIT-}" ] || { echo "the JIT is disabled" >&2; exit 1; }
[ "${2-}" != --peers ] || sed 's/^/given /' "$3"
[ "${1-}" != add ] || { wc -c <a.npy; echo '"kernel":"tuned"'; echo sum >"$5"; }"#;
/// Two launches of one kernel, with the same value for each metric.
const NCU: &str = r#"
echo '"ID","Kernel Name","Block Size","Metric Name","Metric Value"'
for metric in $(echo "$5,$5" | tr , ' '); do echo '"0","k$compact","(1, 1, 1)","'$metric'","1,000"'; done"#;
const PROFILE: &str = r#"{"kernels": [{"name": "k", "shared_wavefronts": 7,
    "global_load_requests": 2000, "global_load_sectors": 2000,
    "global_store_requests": 2000, "global_store_sectors": 2000}]}"#;
const PASSED: &str = "echo \"test result: ok. 1 passed; $0 $*\"";
/// A clock that a program can move on, by writing the file `clock`.
const DATE: &str = "cat clock 2>/dev/null || echo 0";

const PROGRAMS: [(&str, &str); 13] = [
    ("algorithms", "echo sort 1 2 3"),
    ("bin/ncu", NCU),
    ("gallery", "echo \"gallery $*\""),
    ("host", HOST),
    ("peers", "echo '{\"name\":\"CUB\"}'"),
    ("suite", "echo \"suite $*\""),
    ("tests/conformance", "echo answers >\"$CONFORMANCE_OUT\""),
    ("tests/integration", PASSED),
    ("tests/isa", PASSED),
    ("tests/kernels", PASSED),
    ("bin/date", DATE),
    ("bin/python3", "exit 3"),
    ("bin/compute-sanitizer", "echo \"sanitizing $*\""),
];

/// A script cannot start while another thread's child holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

struct Run {
    status: Option<i32>,
    stderr: String,
    report: String,
    top: tempfile::TempDir,
}

impl Run {
    /// Runs the script with one program replaced.
    fn new(arguments: &str, replaced: (&str, &str)) -> Self {
        let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let top = tempfile::tempdir().unwrap();
        let dir = top.path().join("a bundle");
        let files = ["about.txt", "isa-ptx/a.ptx"];
        for (name, body) in PROGRAMS.into_iter().chain(files.map(|it| (it, ""))).chain([replaced]) {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
            fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        let checksum = run::captured(Command::new("sh").args(["-c", "echo sum | cksum"])).unwrap();
        for parts in ["add/f32", "add/f64"].map(|it| dir.join(it)) {
            fs::create_dir_all(&parts).unwrap();
            for name in ["header", "a.tile", "b.tile", "sum.cksum"] {
                fs::write(parts.join(name), &checksum).unwrap();
            }
        }
        fs::create_dir(dir.join("profile")).unwrap();
        fs::write(dir.join("profile/matmul"), gallery::counts(PROFILE).unwrap()).unwrap();
        place_scripts(&dir).unwrap();
        compress_tests(&dir).unwrap();

        let mut script = Command::new("/bin/sh");
        script.arg("a bundle/run.sh").args(arguments.split_whitespace());
        script.current_dir(&top).env_clear();
        let output =
            script.env("PATH", format!("{}/bin:/usr/bin:/bin", dir.display())).output().unwrap();
        let report = fs::read_to_string(top.path().join("gpu-report.txt")).unwrap_or_default();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), stderr, report, top }
    }

    /// Checks the exit status, and that the report has these parts in this order.
    #[track_caller]
    fn gave(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.report, self.stderr);
        parts.iter().fold(self.report.as_str(), |rest, part| {
            rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {}", self.report)).1
        });
        self
    }
}

#[test]
fn every_step_runs_and_the_most_valuable_first() {
    let parts = [
        "host doctor on cuda",
        "===== the tour",
        "host add a.npy b.npy -o sum.f32",
        "host add a.npy b.npy -o sum.f64",
        "given {\"name\":\"CUB\"}",
        "sort 1 2 3",
        "gallery matmul --fused --time --twins",
        "a bundle/predicted/matmul-fused\n",
        "suite --time --twins",
        "a bundle/twins/suite.ptx\n",
        "===== conformance",
        "===== a load with the JIT disabled",
        "===== tests: isa",
        "2000         2000\n",
        "7         2000  differs",
        "--tool racecheck",
        "memcheck: kernels",
        "skipped  peers: PyTorch",
        " 0 failed",
    ];
    let run = Run::new("", PROGRAMS[0]).gave(0, &parts);
    assert!(!run.report.contains("memcheck: conformance") && !run.report.contains("left out"));
    assert!(run.top.path().join("driver-answers.json").exists());
}

#[test]
fn a_failure_is_reported_and_the_rest_still_runs() {
    let wrong_sums = ["f32", "f64"].map(|dtype| format!("{HOST}\necho other >sum.{dtype}"));
    for (program, body, line) in [
        ("tests/isa", "exit 101", "FAILED   tests: isa (exit status 101)"),
        ("tests/kernels", "echo 'ok. 0 passed'", "(no test is named"),
        ("host", &wrong_sums[0], "f32 (the sum is not the CPU's"),
        ("host", &wrong_sums[1], "f64 (the sum is not the CPU's"),
        ("bin/ncu", "exit 1", "FAILED   the profile against ncu"),
        ("suite", "exit 1", "FAILED   the suite (exit status 1)"),
        ("peers", "exit 3", "FAILED   peers: CUDA C++"),
        ("bin/python3", "exit 1", "FAILED   peers: PyTorch"),
        ("bin/compute-sanitizer", "exit 1", "FAILED   compute-sanitizer memcheck: isa"),
    ] {
        Run::new("", (program, body)).gave(1, &[line, "memcheck: kernels"]);
    }
}

#[test]
fn ncu_leaves_the_clocks_alone() {
    let logging = format!("echo \"$*\" >>\"${{0%/*}}/calls\"{NCU}");
    let run = Run::new("", ("bin/ncu", &logging)).gave(0, &["ok       the profile against ncu"]);
    let calls = fs::read_to_string(run.top.path().join("a bundle/bin/calls")).unwrap();
    for call in calls.lines() {
        // What follows the program's name is the program's, and not ncu's.
        let (options, _) = call.split_once("/gallery ").unwrap();
        assert!(options.contains("--clock-control none "), "{call}");
    }
}

#[test]
fn what_there_was_no_time_for_is_named() {
    let parts = [
        "--seconds 31",
        "ok       conformance",
        "left out hardware",
        " 0 failed",
        "run.sh --only hardware,tests-integration,tests-isa,tests-kernels,profile,sanitizer-host,",
    ];
    Run::new("--minutes 1", ("tests/conformance", "echo 1000 >clock")).gave(0, &parts);
}

#[test]
fn a_command_that_never_ends_is_stopped_with_the_report_whole() {
    let hang = "echo 59 >clock; [ $1 = doctor ] || { echo 60 >clock; sleep 1000; }";
    let parts = ["left out host bench (stopped after", " 0 failed", "--only bench,conformance"];
    Run::new("--minutes 1 --only doctor,bench,conformance", ("host", hang)).gave(0, &parts);
}

#[test]
fn a_signal_ends_the_run_with_the_report_whole() {
    let signal = "echo begun; kill \"$(cut -d ' ' -f 4 /proc/$PPID/stat)\"; sleep 1000";
    let parts = ["begun", "left out tests: isa", "INTERRUPTED", "--only tests-isa,tests-kernels\n"];
    if cfg!(target_os = "linux") {
        Run::new("--only tests", ("tests/isa", signal)).gave(130, &parts);
    }
}

#[test]
fn only_runs_the_steps_named_and_bad_options_run_none() {
    Run::new("--only=tour --only tests", PROGRAMS[0]).gave(0, &["the tour", "\n4 passed"]);
    for (arguments, complaint) in [
        ("--only test", "no step 'test'"),
        ("--only .*", "no step '.*'"),
        ("--minutes 0", "from 1"),
        ("--minutes 1.5", "whole number"),
        ("--minutes", "needs a value"),
        ("one two", "one file"),
    ] {
        let run = Run::new(arguments, PROGRAMS[0]).gave(2, &[]);
        assert!(run.stderr.contains(complaint) && run.report.is_empty(), "{}", run.stderr);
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
