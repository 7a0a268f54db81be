//! Runs cases many to a module, and goes on after one that faults.
//!
//! A fault spoils every context of its process, so the cases after it run in a new process.

use std::process::{self, Command};
use std::{env, thread};

use cust::sys::CUresult::CUDA_ERROR_INVALID_PTX;
use fastrand::Rng;

use super::harness::{Case, Cases, HEADER};
use super::values::Ty::I32;
use crate::device::Device;

const CASES_IN_A_MODULE: usize = 128;
/// Set in a child, to the number of its first case.
const FIRST: &str = "ISA_FIRST_CASE";
/// What a child's lines start with.
const FAILURE: &str = "failed case: ";
const RESUME: &str = "resume at: ";

/// The number of the case at which the device failed, and its error.
type Fault = (usize, String);

/// Runs the cases with these numbers from one module, and adds a line for each that is wrong.
fn run(cases: &[Case], numbers: &[usize], failures: &mut Vec<String>) -> Result<(), Fault> {
    let device = Device::try_open().map_err(|error| (numbers[0], format!("{error:?}")))?;
    let variants = |&number: &usize| {
        let mut all = cases[number].variants(&mut Rng::with_seed(number as u64));
        // A GPU must compile each, and the others are there for the simulator's shortcuts.
        if !device.is_simulated() {
            all = vec![all.remove(0), all.remove(1)];
        }
        (number, all)
    };
    let all: Vec<_> = numbers.iter().map(variants).collect();
    let text: String =
        all.iter().map(|(number, some)| cases[*number].kernel(*number, some)).collect();
    let kernels = match device.load(&format!("{HEADER}{text}")) {
        Ok(kernels) => kernels,
        Err((CUDA_ERROR_INVALID_PTX, _)) if numbers.len() > 1 => {
            return numbers
                .chunks(numbers.len() / 2)
                .try_for_each(|half| run(cases, half, failures));
        }
        Err((CUDA_ERROR_INVALID_PTX, log)) => {
            failures.push(format!("{}  {log:?}", cases[numbers[0]].code));
            return Ok(());
        }
        Err(error) => return Err((numbers[0], format!("{error:?}"))),
    };
    for (number, variants) in all {
        let case = &cases[number];
        let wrong = case
            .run(&kernels, number, &variants)
            .map_err(|error| (number, format!("{error:?}")))?;
        failures.extend(wrong.map(|wrong| format!("{}  {wrong}", case.code)));
    }
    Ok(())
}

fn run_from(cases: &[Case], first: usize) -> (Vec<String>, Option<Fault>) {
    let (numbers, mut failures) = ((first..cases.len()).collect::<Vec<_>>(), Vec::new());
    let ended =
        numbers.chunks(CASES_IN_A_MODULE).try_for_each(|some| run(cases, some, &mut failures));
    (failures, ended.err())
}

/// In a child, runs its cases and ends the process. It is alone, so a fault is its case's.
fn serve_as_child(cases: &[Case]) {
    let Ok(first) = env::var(FIRST) else { return };
    let (failures, fault) = run_from(cases, first.parse().unwrap());
    failures.iter().for_each(|failure| println!("\n{FAILURE}{failure}"));
    if let Some((number, error)) = fault {
        println!("\n{FAILURE}{}  {error}\n{RESUME}{}", cases[number].code, number + 1);
    }
    process::exit(0);
}

/// Starts the current test again, as often as it takes to run the cases from `first` on.
fn run_in_children(first: usize) -> Vec<String> {
    let (mut next, mut failures) = (Some(first.to_string()), Vec::new());
    while let Some(first) = next {
        let output = Command::new(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
            .env(FIRST, first)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        let after = |mark| {
            printed.lines().filter_map(move |line| line.strip_prefix(mark)).map(String::from)
        };
        failures.extend(after(FAILURE));
        next = after(RESUME).next();
    }
    failures
}

/// Runs every case, and fails with one line for each that is wrong.
pub fn check(cases: Vec<Case>) {
    serve_as_child(&cases);
    let (mut failures, fault) = run_from(&cases, 0);
    // The fault may be another test's, so this case is run again too.
    failures.extend(fault.into_iter().flat_map(|(number, _)| run_in_children(number)));
    let (wrong, all) = (failures.len(), cases.len());
    assert!(all > 0 && wrong == 0, "{wrong} of {all} cases fail:\n{}", failures.join("\n"));
}

#[test]
fn the_failures_after_a_fault_are_still_listed() {
    let codes = ["not.b32", "trap;", "mov.b32", "nothing.b32", "trap;", "neg.s32", "mov.b32"];
    let mut cases = Cases::default();
    codes.into_iter().for_each(|code| cases.add(code, I32, &[I32], |[a, ..]| a));
    serve_as_child(&cases.0);
    let failures = run_in_children(0);
    let failed: Vec<_> = failures.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(failed, ["not.b32", "trap;", "nothing.b32", "trap;", "neg.s32"], "{failures:#?}");
}
