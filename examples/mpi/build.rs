//! Compiles `kernels` to PTX, which the program embeds.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

fn main() -> Result<(), CudaBuilderError> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    CudaBuilder::new("kernels")
        .arch(NvvmArch::Compute75)
        .copy_to(out_dir.join("kernels.ptx"))
        .build()?;
    Ok(())
}
