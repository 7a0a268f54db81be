//! A kernel of one maths function costs about what nvcc's does. `--nocapture` shows the table.

use std::path::PathBuf;
use std::{env, fs};

use chores::sass::{Figures, compile_baselines, measure};
use fixture_kernels::float_costs::BASELINES;

/// The same kernels in CUDA C++, where each function is overloaded for `float`.
fn baselines() -> String {
    let mut source = String::new();
    for (name, value) in BASELINES {
        for (width, float) in [("f32", "float"), ("f64", "double")] {
            source += &format!(
                "extern \"C\" __global__ void cost_of_{name}_{width}({float} *values) {{
                    using T = {float};
                    T *at = values + threadIdx.x, *other = at + 32, x = *at, y = *other;
                    int *exponent = (int *)other, n = *exponent;
                    *at = {value};
                }}\n"
            );
        }
    }
    source
}

fn meets_target(name: &str, ours: &Figures, baseline: &Figures) -> bool {
    let (instructions, fp64) = if name.ends_with("f32") { (1.25, 1.0) } else { (1.5, 1.5) };
    ours.instructions as f64 / baseline.instructions as f64 <= instructions
        && ours.fp64 as f64 <= baseline.fp64 as f64 * fp64
        && ours.stack_bytes <= baseline.stack_bytes
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn each_function_costs_about_what_nvccs_does() {
    let bin = PathBuf::from(env::var_os("CUDA_BIN").expect("CUDA_BIN is set"));
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("twins.cu");
    fs::write(&source, baselines()).unwrap();

    let mut misses = Vec::new();
    for arch in ["sm_80", "sm_90"] {
        let ours = measure(&bin, crate::fixture::ptx("float_costs"), arch).unwrap();
        let baselines =
            measure(&bin, &compile_baselines(&bin, &source, arch, "").unwrap(), arch).unwrap();
        assert!(ours.keys().eq(baselines.keys()) && ours.len() == 2 * BASELINES.len());
        for ((name, a), b) in ours.iter().zip(baselines.values()) {
            let line = format!(
                "{arch} {name}: instructions {} / {}, FP64 {} / {}, stack {} / {}",
                a.instructions, b.instructions, a.fp64, b.fp64, a.stack_bytes, b.stack_bytes
            );
            println!("{line}");
            misses.extend((!meets_target(name, a, b)).then_some(line));
        }
    }
    assert!(misses.is_empty(), "ours / nvcc's: {misses:#?}");
}
