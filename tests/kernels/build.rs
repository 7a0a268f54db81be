//! Compiles the fixture crates to the PTX that the tests embed.

use fixture_builder::{CudaBuilder, CudaBuilderError, compile};

fn main() -> Result<(), CudaBuilderError> {
    compile(CudaBuilder::new("gpu"), "kernels.ptx")?;
    compile(CudaBuilder::new("panics"), "traps.ptx")?;
    compile(CudaBuilder::new("panics").panic_messages(true), "messages.ptx")
}
