//! Fails each driver call of each workload in turn.

use crate::support::{Folder, LOG_CALLS, NO_HOST_LINES};

const DEVICES: (&str, &str) = ("CUDA_SIM_DEVICES", "2");

/// Every command makes dozens of these calls as it opens the device, in the same code.
const OPENING: [&str; 2] = ["cuDeviceGetAttribute", "cuModuleGetFunction"];

fn fail_each_call(args: &str, skipped: &[&str]) {
    let folder = Folder::with_raw("a.f32", &[1.0; 7]);
    let calls = folder.simulate(args, &[DEVICES, LOG_CALLS]).passed().calls;
    assert!(calls.contains("cuLaunchKernel"), "{calls}");

    folder.write_raw("c.f32", &[42.0]);
    for (line, number) in calls.lines().zip(1..) {
        if skipped.iter().any(|call| line.starts_with(call)) {
            continue;
        }
        let call = line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(line);
        let failing = ("CUDA_SIM_FAIL_CALL", &*number.to_string());
        let run = folder.simulate(args, &[DEVICES, NO_HOST_LINES, failing]);
        let count = |start| run.stderr.lines().filter(|line| line.starts_with(start)).count();
        let one_clear_error = run.status == Some(1)
            && (count("error"), count("warning")) == (1, 0)
            && run.stderr.contains(call)
            && run.stdout.is_empty();
        assert!(one_clear_error, "{args}: call {number}, {call}: {run}");
        assert_eq!(folder.list(), ["a.f32", "c.f32"], "{args}: call {number}, {call}");
        assert_eq!(folder.read_raw("c.f32"), [42.0], "{args}: call {number}, {call}");
    }
}

#[test]
fn any_failed_call_gives_one_clear_error_and_leaves_the_old_output() {
    std::thread::scope(|scope| {
        scope.spawn(|| fail_each_call("add a.f32 a.f32 -o c.f32 --mode auto", &[]));
        scope.spawn(|| fail_each_call("add a.f32 a.f32 -o c.f32 --devices all", &[]));
        for args in [
            "add a.f32 a.f32 -o c.f32 --mode pinned --kernel textbook",
            "add a.f32 a.f32 -o c.f32 --mode managed",
            "add a.f32 a.f32 -o c.f32 --mode overlapped --chunk 2",
            "streams --verify",
            "pipeline a.f32 --mode naive",
            "pipeline a.f32 --mode resident",
            "pipeline a.f32 --mode fused --repeat 2",
        ] {
            scope.spawn(|| fail_each_call(args, &OPENING));
        }
    });
}
