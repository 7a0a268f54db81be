//! Matrix products that any GPU can run.

/// Each argument shows in the result, and so does the captured value.
pub fn blend(scale: f32) -> impl Fn(f32, f32, f32) -> f32 + Copy {
    move |sum, bias, old| (scale * sum + bias).max(-1.0) - old
}

gpu_kernel::instances! {
    gpu_algorithm_kernels::matmul_with(blend(_));
    gpu_algorithm_kernels::matmul::<f64>();
}
