//! Matrix products on tensor cores.

use cuda_std::{bf16, f16};
use gpu_algorithm_kernels::Tf32;

pub fn add_bias(sum: f32, bias: bf16, _: bf16) -> bf16 {
    bf16::from_f32(sum + bias.to_f32())
}

gpu_kernel::instances! {
    gpu_algorithm_kernels::matmul_into::<f16, f32>();
    gpu_algorithm_kernels::matmul_with(add_bias);
    gpu_algorithm_kernels::matmul_into::<Tf32, f32>();
    gpu_algorithm_kernels::map::<f32, _, _>(Tf32::from);
}
