//! Compiles the fixture crates to the PTX that the tests embed.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, CudaBuilderError};

fn main() -> Result<(), CudaBuilderError> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    CudaBuilder::new("gpu").copy_to(out.join("kernels.ptx")).build()?;
    CudaBuilder::new("panics").copy_to(out.join("traps.ptx")).build()?;
    CudaBuilder::new("panics").panic_messages(true).copy_to(out.join("messages.ptx")).build()?;
    Ok(())
}
