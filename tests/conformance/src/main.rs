//! Records the driver's answers to edge cases, and shows where the simulator's differ from a GPU's.
//!
//! The simulator must give the answer written beside each case. A `Documented` answer follows from
//! `cuda.h` or the programming guide. An `Assumed` one is our best knowledge of the real driver.
//! None has yet been confirmed on a GPU. There, a difference is listed and does not fail the test.
//!
//! Each case has a process of its own, since a fault is sticky and a bad handle may crash a driver.

/// Defines `CASES` from lines of `Basis "question" => "answer" { code }`. The code runs with a
/// current context, and gives a status or an array of them.
macro_rules! cases {
    ($($basis:ident $question:literal => $expected:literal $code:block)*) => {
        #[allow(unused_unsafe)]
        pub const CASES: &[crate::Case] = &[$(crate::Case {
            basis: crate::Basis::$basis,
            question: $question,
            expected: $expected,
            // SAFETY: none is promised. A case misuses the driver, in a process of its own.
            ask: || crate::Answer::text(unsafe { $code }),
        }),*];
    };
}

/// The result that a call, which must succeed, gives through its first argument.
macro_rules! made {
    ($call:ident($($arg:expr),*)) => {{
        let mut made = std::mem::zeroed();
        crate::driver::must($call(&mut made, $($arg),*));
        made
    }};
}

mod capture;
mod contexts;
mod driver;
mod kernels;
mod memory;
mod streams;

use std::io::{Read, Write, stdout};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use driver_loader::{Backend, Choice};

/// Set in a child, to the question that it must answer.
const QUESTION: &str = "CONFORMANCE_QUESTION";
const ANSWER: &str = "the answer is: ";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
enum Basis {
    Documented,
    Assumed,
}

struct Case {
    basis: Basis,
    question: &'static str,
    expected: &'static str,
    ask: fn() -> String,
}

trait Answer {
    fn text(self) -> String;
}

impl Answer for u32 {
    fn text(self) -> String {
        let name = driver_loader::error_name(self).unwrap_or("an unknown code");
        name.trim_start_matches("CUDA_").trim_start_matches("ERROR_").to_owned()
    }
}

impl<const N: usize> Answer for [u32; N] {
    fn text(self) -> String {
        self.map(Answer::text).join(" ")
    }
}

/// A status, and something that the call gave.
impl<T: std::fmt::Debug> Answer for (u32, T) {
    fn text(self) -> String {
        format!("{} {:?}", self.0.text(), self.1)
    }
}

fn cases() -> impl Iterator<Item = &'static Case> {
    let topics = [contexts::CASES, memory::CASES, streams::CASES, capture::CASES, kernels::CASES];
    topics.into_iter().flatten()
}

/// Asks in a new process.
fn answer(case: &Case, backend: Backend) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env(QUESTION, case.question).env("GPU_BACKEND", backend.to_string());
    if backend == Backend::Sim {
        // The answers are those of its default settings.
        let names = env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.to_string_lossy().starts_with("CUDA_SIM_")) {
            command.env_remove(name);
        }
    }
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(2));
    }
    _ = child.kill();
    let (status, mut printed) = (child.wait().unwrap(), String::new());
    child.stdout.unwrap().read_to_string(&mut printed).unwrap();
    let answer = printed.lines().find_map(|line| Some(line.split_once(ANSWER)?.1.to_owned()));
    answer.unwrap_or_else(|| format!("no answer ({status})"))
}

/// Written directly, since the harness hides what `println!` prints.
fn show(line: String) {
    stdout().write_all((line + "\n").as_bytes()).unwrap();
}

#[test]
fn edge_cases() {
    if let Ok(question) = env::var(QUESTION) {
        let case = cases().find(|case| case.question == question).unwrap();
        driver::start();
        return show(format!("{ANSWER}{}", (case.ask)()));
    }
    let selected = Choice::from_env().and_then(driver_loader::select);
    let backend = selected.unwrap_or_else(|error| panic!("{error}")).backend;
    show(format!("\nback end under test: {backend}"));

    let (mut wrong, mut differences) = (Vec::new(), Vec::new());
    for case @ Case { basis, question, expected, .. } in cases() {
        let simulated = answer(case, Backend::Sim);
        if simulated != *expected {
            wrong.push(format!("{question}: {simulated}, not {expected}"));
        }
        if backend == Backend::Cuda {
            let real = answer(case, backend);
            show(format!("{question}: {real}"));
            if real != simulated {
                differences.push(format!(
                    "differs: {question}\n  driver:    {real}\n  simulator: {simulated} ({basis:?})"
                ));
            }
        }
    }
    let count = cases().count();
    show(match backend {
        Backend::Sim => format!("{count} cases were asked of the simulator, and none of a GPU"),
        Backend::Cuda => {
            format!("\nthe simulator differs in {} of {count} cases", differences.len())
        }
    });
    differences.into_iter().for_each(show);
    assert!(wrong.is_empty(), "the simulator's answers have changed:\n{}", wrong.join("\n"));
}
