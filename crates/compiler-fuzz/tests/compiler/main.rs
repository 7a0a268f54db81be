//! The kernel compiler gives the host's results, on generated code and where it is known to fail.

mod assembly;
mod generated;
mod known;
mod safe;

use std::path::Path;

use compiler_fuzz::{Difference, Function, Suite};

fn suite(name: &str, functions: Vec<Function>) -> Suite {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    Suite::new(target, name, functions).unwrap()
}

#[track_caller]
fn assert_agrees(suite: &Suite, ptx: &str) {
    let differences: String =
        suite.differences(ptx).unwrap().iter().map(|it| it.to_string()).collect();
    assert!(differences.is_empty(), "{differences}");
}

/// The functions that go wrong without `pass`.
fn wrong_without(suite: &Suite, pass: &str) -> Vec<Difference> {
    let ptx = suite.compile(|builder| builder.without_pass(pass).unwrap()).unwrap();
    suite.differences(&ptx).unwrap()
}
