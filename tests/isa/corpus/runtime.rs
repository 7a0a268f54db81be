//! The kernels of `runtime.cu`.

use std::process::Command;
use std::{env, thread};

use cust::error::CudaError;

use super::{BUILDS, File};
use crate::device::{Device, Kernels};

pub const FILE: File =
    File { arch: 75, name: "runtime", source: include_str!("../cuda/runtime.cu") };

/// For each build, runs `body` in a process of its own, and gives `check` all that it printed.
fn in_child(body: fn(&Kernels<'_>), check: fn(&str)) {
    const BUILD: &str = "ISA_CHILD_BUILD";
    if let Ok(build) = env::var(BUILD) {
        let text = FILE.ptx(BUILDS[build.parse::<usize>().unwrap()]);
        return body(&Device::open().load(&text).unwrap());
    }
    for build in 0..BUILDS.len() {
        let output = Command::new(env::current_exe().unwrap())
            .arg(thread::current().name().unwrap())
            .args(["--exact", "--ignored", "--nocapture", "--quiet"])
            .env(BUILD, build.to_string())
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{printed}");
        check(&printed);
    }
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn printf() {
    in_child(
        |kernels| launch!(kernels.print(1, 32)(255, 1234.5678)),
        |printed| {
            let mut lines: Vec<_> =
                printed.lines().filter_map(|line| line.strip_prefix("> ")).collect();
            // The order of different threads' lines is not promised.
            lines.sort_by_key(|line| line.strip_prefix("thread"));
            let expected = [
                "-255   255|ff   |010 -1099511627776 z%",
                "1234.567800 1.23e+03 1234.57 1e-07    0.500|text|cut|   pad",
                "plain",
                "thread 0",
                "thread 1",
                "thread 2",
            ];
            assert_eq!(lines, expected);
        },
    );
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn assertion() {
    in_child(
        |kernels| {
            launch!(kernels.require_below(2, 32)(64));
            let failed = kernels.run("require_below", (2, 32, 0), &mut [63.into()]);
            assert_eq!(failed, Err(CudaError::AssertError));
        },
        |printed| {
            let line = FILE.source.lines().position(|line| line.contains("assert(")).unwrap() + 1;
            assert!(printed.contains(&format!("runtime.cu:{line}")), "{printed}");
            assert!(printed.contains("global_index() < limit"), "{printed}");
        },
    );
}

corpus_test!(linked_lists, |kernels, _| {
    let mut sums = vec![-1; 100];
    launch!(kernels.linked_lists(2, 50)(&mut sums));
    assert_eq!(sums, (0..100).map(|t| (t..t + t % 6).sum()).collect::<Vec<i32>>());
});

corpus_test!(heap_across_launches, |kernels, _| {
    let mut out = vec![0; 41];
    launch!(kernels.allocate(1, 40)(40));
    launch!(kernels.release(1, 1)(&mut out, 40));
    assert_eq!(out.pop(), Some(1), "malloc gives null when the heap is too small");
    assert_eq!(out, (0..40).map(|t| 0x0101_0101 + t).collect::<Vec<_>>());
});
