//! The library's matrix products, as the gallery uses them. The one on tensor cores needs sm_80, so they
//! are a crate of their own, and the gallery's other kernels run on older GPUs too.

#![no_std]
#![forbid(unsafe_code)]

gpu_kernel::instances! {
    gpu_algorithm_kernels::matmul::<f32>();
    gpu_algorithm_kernels::matmul::<cuda_std::f16>();
}
