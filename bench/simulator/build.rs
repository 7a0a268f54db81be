//! Compiles the matrix product.

use fixture_builder::{CudaBuilder, CudaBuilderError, compile};

fn main() -> Result<(), CudaBuilderError> {
    compile(CudaBuilder::new("kernels"), "kernels.ptx")
}
