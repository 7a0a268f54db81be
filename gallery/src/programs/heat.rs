//! Heat spreading through a solid block.

#![forbid(unsafe_code)]

use anyhow::Result;
use gallery_kernels::heat::heat;
use gpu::launch;

use crate::run::{Run, noise};

const ALPHA: f64 = 0.1;
const STEPS: usize = 4;

pub fn run(run: &Run) -> Result<String> {
    let stream = &run.stream;
    let shape @ [nz, ny, nx] = run.size([19, 27, 45], [384; 3]);
    let start = Vec::from_iter(noise(1, nz * ny * nx).into_iter().map(f64::from));
    let (mut u, mut next) = (stream.to_device(&start)?, stream.alloc_pooled(start.len())?);
    let mut expected = start;
    for _ in 0..STEPS {
        run.kernel("heat", || launch!(stream, heat(u.view(shape)?, ALPHA, next.view_mut(shape)?)))?;
        std::mem::swap(&mut u, &mut next);
        expected = Vec::from_iter((0..expected.len()).map(|i| step(&expected, shape, i)));
    }
    run.check("the temperature", &stream.to_vec(&u)?, 1e-14, |i| expected[i])?;
    Ok(format!("{STEPS} steps on {nz}×{ny}×{nx} cells: the temperatures match the CPU's."))
}

/// The next temperature of cell `i`.
fn step(u: &[f64], [nz, ny, nx]: [usize; 3], i: usize) -> f64 {
    let axes = [(ny * nx, nz), (nx, ny), (1, nx)];
    if axes.iter().any(|&(stride, len)| [0, len - 1].contains(&(i / stride % len))) {
        return u[i];
    }
    u[i] + ALPHA
        * axes.iter().map(|(stride, _)| u[i - stride] - 2.0 * u[i] + u[i + stride]).sum::<f64>()
}
