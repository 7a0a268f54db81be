//! The library's matrix products: in `f32`, in `f16` on tensor cores, and with a vector.

#![forbid(unsafe_code)]

use std::fmt::Display;

use anyhow::Result;
use gpu::f16;
use gpu_algorithms::{Factor, matmul};

use crate::run::{Run, noise};

pub fn run(run: &Run, size @ [_, k, n]: [usize; 3]) -> Result<String> {
    let device = run.stream.device();
    let (major, minor) = device.properties().compute_capability;
    let Some(ptx) = run.modules.tensor.filter(|_| major >= 8) else {
        return Ok(format!(
            "The library's products need sm_80 here, and this is sm_{major}{minor}."
        ));
    };
    device.load(ptx)?;
    product::<f32>(run, "f32_product", size, 1e-4)?;
    product::<f16>(run, "f16_product", size, 1e-3)?;
    product::<f32>(run, "vector_product", [1, k, n], 1e-4)?;
    Ok("From the library, in f32, with a vector, and in f16 on tensor cores: the products match \
        the CPU's."
        .to_owned())
}

fn product<T: Factor<Sum = f32> + Display + Into<f64>>(
    run: &Run,
    name: &'static str,
    [m, k, n]: [usize; 3],
    tolerance: f64,
) -> Result<()> {
    let stream = &run.stream;
    let random = |seed, len| Vec::from_iter(noise(seed, len).into_iter().map(T::round));
    let (left, right) = (random(1, m * k), random(2, k * n));
    let (a, b) = (stream.to_device(&left)?, stream.to_device(&right)?);
    let mut c = stream.alloc_pooled::<T>(m * n)?;
    run.kernel(name, || matmul(stream, a.view([m, k])?, b.view([k, n])?, c.view_mut([m, n])?))?;
    run.check(name, &stream.to_vec(&c)?, tolerance, |at| {
        (0..k).map(|i| left[at / n * k + i].into() * right[i * n + at % n].into()).sum()
    })
}
