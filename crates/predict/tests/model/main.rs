//! The model and its reports, on nvcc's PTX.

mod advice;
mod counts;
mod files;
mod harness;
mod measured;

use std::sync::LazyLock;

use harness::Argument;
use predict::{Gpu, Kernel};
use ptx_vm::Sample;

static CASES: LazyLock<String> = LazyLock::new(|| harness::compile("cases.cu", &[]));

/// What is predicted of one launch, from a small sample of it.
fn sampled(
    ptx: &str,
    gpu: &str,
    name: &str,
    shape: [[u32; 3]; 2],
    arguments: &[Argument],
) -> Kernel {
    let profile = harness::profile(ptx, name, shape, arguments, Sample::Blocks(12));
    harness::predict(&profile, Gpu::named(gpu).unwrap()).kernels.remove(0)
}

/// A shape of one axis.
fn row(blocks: u32, threads: u32) -> [[u32; 3]; 2] {
    [[blocks, 1, 1], [threads, 1, 1]]
}

fn problems(kernel: &Kernel) -> Vec<&str> {
    kernel.advice.iter().map(|advice| advice.problem).collect()
}
