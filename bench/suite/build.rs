//! Compiles the kernels.

#[path = "../../tests/uncommitted_ptx.rs"]
mod uncommitted_ptx;

fn main() -> Result<(), cuda_builder::CudaBuilderError> {
    uncommitted_ptx::compile(cuda_builder::CudaBuilder::new("kernels"), "kernels.ptx")
}
