//! The program under Open MPI's `mpiexec`, on this machine's shared memory and loopback only.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Neither 2 nor 4 divides the rows, and with 4 ranks the shares are 1, 2, 2 and 2.
const SMALL: (usize, usize) = (7, 5);
const LARGE: (usize, usize) = (37, 70);

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs one rank for each list of variables.
fn heat(folder: &Path, ranks: &[&str], args: &str) -> Run {
    let mut command = Command::new("mpiexec");
    command.args("--quiet --oversubscribe --bind-to none --timeout 300".split(' '));
    for setting in ["pml ob1", "btl self,vader", "oob_tcp_if_include lo", "mpi_yield_when_idle 1"] {
        command.arg("--mca").args(setting.split(' '));
    }
    let rank = |variables: &&str| {
        let mut words = vec!["-n", "1", "env", "CUDA_SIM_CHECKS=all"];
        words.extend(variables.split_whitespace());
        words.push(env!("CARGO_BIN_EXE_heat"));
        words.into_iter().chain(args.split_whitespace()).map(String::from).collect()
    };
    command.args(ranks.iter().map(rank).collect::<Vec<Vec<String>>>().join(&":".to_owned()));
    let output = command.current_dir(folder).output().expect("mpiexec is installed");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The plate's bytes and the last line of the report, from one loop over the whole plate.
fn on_the_cpu((rows, columns): (usize, usize), steps: usize, tolerance: f32) -> (Vec<u8>, String) {
    let mut plate = vec![vec![0.0_f32; columns + 2]; rows + 2];
    plate[0].fill(100.0);
    let cells = || (1..=rows).flat_map(|y| (1..=columns).map(move |x| (y, x)));
    cells().for_each(|(y, x)| plate[y][x] = (((y - 1) ^ (x - 1)) % 32) as f32);
    let (mut taken, mut residual) = (0, f32::INFINITY);
    while taken < steps && residual > tolerance {
        let old = plate.clone();
        (taken, residual) = (taken + 1, 0.0);
        for (y, x) in cells() {
            plate[y][x] = ((old[y][x - 1] + old[y][x + 1]) + (old[y - 1][x] + old[y + 1][x])) / 4.0;
            residual = residual.max((plate[y][x] - old[y][x]).abs());
        }
    }
    let bytes = cells().flat_map(|(y, x)| plate[y][x].to_le_bytes()).collect();
    (bytes, format!("residual {residual} after {taken} steps\n"))
}

#[test]
fn one_two_and_four_ranks_give_the_cpus_bits() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, (rows, columns), steps, tolerance) in
        [(0, LARGE, 12, 0.0), (1, LARGE, 12, 0.0), (2, SMALL, 99, 2.0)]
    {
        let (bytes, last_line) = on_the_cpu((rows, columns), steps, tolerance);
        let args =
            format!("--rows {rows} --columns {columns} --steps {steps} --tolerance {tolerance}");
        let variables = format!("CUDA_SIM_SEED={seed} CUDA_SIM_DEVICES=4");
        for count in [1, 2, 4] {
            let name = format!("{seed}-{count}.f32");
            let run = heat(folder.path(), &vec![&*variables; count], &format!("{args} -o {name}"));
            assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{name}");
            assert!(run.stdout.ends_with(&last_line), "{name}: {}", run.stdout);
            assert!(fs::read(folder.path().join(&name)).unwrap() == bytes, "{name}");
        }
    }
}

/// Checks that the run ends with one error that has `parts`, and leaves the old output alone.
#[track_caller]
fn assert_fails(ranks: &[&str], args: &str, parts: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.f32"), "old").unwrap();
    let Run { status, stdout, stderr } = heat(folder.path(), ranks, args);
    assert_eq!((status, &*stdout), (Some(1), ""), "{ranks:?}: {stderr}");
    assert_eq!(stderr.lines().filter(|line| line.starts_with("error")).count(), 1, "{stderr}");
    assert!(parts.iter().all(|part| stderr.contains(part)), "{parts:?} in {stderr}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("out.f32")).unwrap(), "old");
}

#[test]
fn a_driver_call_that_fails_on_one_rank_ends_all() {
    const ARGS: &str = "--rows 10 --columns 5 --steps 2 -o out.f32";
    const SIM: &str = "GPU_BACKEND=sim";
    let folder = tempfile::tempdir().unwrap();
    heat(folder.path(), &[SIM, &format!("{SIM} CUDA_SIM_CALL_LOG=calls"), SIM], ARGS);
    let log = fs::read_to_string(folder.path().join("calls")).unwrap();
    let calls: Vec<&str> = log.lines().collect();
    let first = |name| calls.iter().position(|call| call.starts_with(name)).expect(name);
    let last = |name| calls.iter().rposition(|call| call.starts_with(name)).expect(name);
    // While opening and allocating, before the first exchange, after the last, and while closing.
    for (index, name) in [
        (first("cuModuleLoad"), "cuModuleLoad"),
        (first("cuMemAlloc"), "cuMemAlloc"),
        (first("cuLaunchKernel"), "cuLaunchKernel"),
        (last("cuLaunchKernel"), "cuLaunchKernel"),
        (last("cuMemFree"), "cuMemFree"),
    ] {
        let failing = format!("{SIM} CUDA_SIM_FAIL_CALL={}", index + 1);
        assert_fails(&[SIM, &failing, SIM], ARGS, &["error: rank 1: ", name]);
    }
}

#[test]
fn an_error_on_all_ranks_or_in_writing_is_told_once() {
    assert_fails(&[""; 3], "--rows 2 -o out.f32", &["2 rows are too few for 3 ranks"]);
    assert_fails(&[""; 2], "--rows many -o out.f32", &["invalid value 'many'"]);
    assert_fails(&[""; 2], "--steps 1 -o gone/out.f32", &["rank 0: cannot write gone/out.f32"]);
}
