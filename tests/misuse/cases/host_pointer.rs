use gpu::*;

fn misuse(stream: &Stream, a: DeviceBuffer<f32>, c: &mut [f32]) -> Result<()> {
    let shape = Shape::covering(c.len());
    unsafe { launch!(stream, shape, kernels_gpu::vector_add(&a, &a, c.as_mut_ptr())) }
}

fn main() {}
