//! The textbook program: ordinary host memory, and a wait at each copy.

use anyhow::{Result, ensure};
use gpu::{Shape, launch};

pub(crate) fn main() -> Result<()> {
    let device = host::open()?;
    let stream = device.stream()?;

    let n = 1 << 20;
    let a = stream.to_device(&vec![1.0; n])?;
    let b = stream.to_device(&vec![2.0; n])?;
    let mut c = device.alloc::<f32>(n)?;

    // SAFETY: the three buffers have the same length.
    unsafe { launch!(stream, Shape::covering(n), kernels_gpu::vector_add(&a, &b, &mut c))? };

    let sum = stream.to_vec(&c)?;
    ensure!(sum.iter().all(|&c| c == 3.0), "wrong sum");
    println!("Result[0] = {} on {device}", sum[0]);
    Ok(())
}
