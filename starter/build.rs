//! The build script: compiles `kernels-gpu` to PTX, which the program embeds.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

fn main() -> Result<(), CudaBuilderError> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    CudaBuilder::new("kernels-gpu")
        // The oldest GPU to run on: 7.5 is a T4 or an RTX 20. The driver compiles for newer ones.
        .arch(NvvmArch::Compute75)
        // As on the host: `cargo test` and `cargo run` check for overflow, and `--release` does not.
        .debug_checks(env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some())
        .copy_to(out_dir.join("kernels.ptx"))
        .build()?;
    Ok(())
}
