//! Runs the fixtures' PTX through `launch!`: on a GPU if there is one, else on the simulator with
//! all checks on. `GPU_BACKEND` chooses.

#![cfg_attr(no_ptx, allow(dead_code, unused_imports, unused_macros))]

mod fixture;
mod on_host;
#[path = "../../crates/cuda_maths/tests/accuracy/subject/reference.rs"]
mod reference;

/// These tests exist only where the fixtures were compiled. Clippy sees them everywhere.
#[cfg(any(not(no_ptx), clippy))]
#[path = "."]
mod on_device {
    mod algorithm_speed;
    mod algorithms;
    mod arrays;
    mod assemble;
    mod atomics;
    mod float;
    mod generic;
    mod language;
    mod matmul;
    mod memory;
    mod messages;
    mod names;
    mod nans;
    mod numbers;
    mod panics;
    mod safe;
    mod sharing;
    mod spread;
    mod tensor;
    mod threads;
    mod types;
    mod unwritten;
    mod views;
    mod warps;
}

#[cfg(no_ptx)]
#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn on_device() {
    panic!("the fixtures were not compiled: run `cargo xtask test`");
}
