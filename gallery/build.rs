//! Compiles the gallery's kernels.

#[path = "../tests/uncommitted_ptx.rs"]
mod uncommitted_ptx;

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

fn main() -> Result<(), CudaBuilderError> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).build()?;
    let tensor = CudaBuilder::new("tensor-kernels").arch(NvvmArch::Compute80);
    tensor.copy_to(out.join("tensor.ptx")).build()?;
    CudaBuilder::new("algorithm-kernels").copy_to(out.join("algorithms.ptx")).build()?;
    CudaBuilder::new("gpt2-kernels").copy_to(out.join("gpt2.ptx")).build()?;
    uncommitted_ptx::compile(CudaBuilder::new("kernels").fma_contraction(true), "fused.ptx")
}
