//! Each kind of advice is given where its fix would save time, and nowhere else.

use crate::harness::Argument::{Bytes, Int};
use crate::{CASES, problems, row, sampled};

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn each_fault_gets_its_own_advice_at_its_line() {
    let source = Vec::from_iter(include_str!("cases.cu").lines());
    for (name, gpu, shape, n, problem, on_its_line) in [
        ("strided", "a100", row(8192, 256), 0, "scattered stores", "16 * INDEX"),
        ("count", "a100", row(8192, 256), 0, "contended atomics", "atomicMax"),
        ("on_the_stack", "a100", row(8192, 256), 100, "local memory", "own[i * i"),
        ("one_lane", "a100", row(8192, 256), 500, "idle threads", "% 32 == 0"),
        ("unfused", "a100", row(8192, 256), 500, "unfused products", "__fmul_rn"),
        ("widens", "a6000", row(8192, 256), 50, "64-bit conversions", "unsigned long long"),
        ("divides", "a100", row(8192, 256), 50, "integer division", "~x /"),
        ("one_at_a_time", "h100", row(1056, 256), 1 << 27, "few loads in flight", "sum +="),
    ] {
        let kernel = sampled(&CASES, gpu, name, shape, &[Bytes(1 << 27), Bytes(1 << 27), Int(n)]);
        assert_eq!(problems(&kernel), [problem], "{name}");
        let line = source[kernel.advice[0].lines[0].number as usize - 1];
        assert!(line.contains(on_its_line), "{name}: {line}");
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_shape_gets_advice_only_if_it_starves_the_gpu() {
    let arguments = [Bytes(1 << 27), Bytes(1 << 27), Int(1 << 22)];
    let fixes = |name, shape| {
        let advice = sampled(&CASES, "h100", name, shape, &arguments).advice.into_iter();
        Vec::from_iter(advice.filter(|it| it.problem == "low occupancy").map(|it| it.fix))
    };
    assert_eq!(fixes("copy", row(1 << 17, 256)), [""; 0]);
    assert_eq!(fixes("copy", row(1 << 20, 32)), ["use larger blocks, of 128 threads or more"]);
    assert_eq!(fixes("one_at_a_time", row(8, 256)), ["share the work among more blocks"]);
    // A launch's own time is all that this one takes.
    assert_eq!(fixes("copy", row(1, 32)), [""; 0]);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_librarys_lines_get_none() {
    let arguments = [Bytes(1 << 27), Bytes(1 << 27), Int(0)];
    for folder in ["/crates/", "/rust/", "/home/.cargo/registry/src/"] {
        let ptx = CASES.replace(".file\t1 \"", &format!(".file\t1 \"{folder}"));
        assert_eq!(
            problems(&sampled(&ptx, "a100", "strided", row(8192, 256), &arguments)),
            [""; 0]
        );
    }
}
