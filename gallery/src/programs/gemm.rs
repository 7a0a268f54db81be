//! A batch of matrix products.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use gallery_kernels::gemm::gemm;
use gpu::launch;

use crate::run::{Run, noise};

/// The most elements in the three arrays together, which is 4 GiB of them.
const MOST: usize = 1 << 30;

pub fn run(run: &Run, [batch, m, k, n]: [usize; 4]) -> Result<String> {
    let (stream, elements) = (&run.stream, batch * (m * k + k * n + m * n));
    ensure!(elements <= MOST, "the matrices have {elements} elements, and the limit is {MOST}");
    let (left, right) = (noise(1, batch * m * k), noise(2, batch * k * n));
    let (a, b) = (stream.to_device(&left)?, stream.to_device(&right)?);
    let (a, b) = (a.view([batch, m, k])?, b.view([batch, k, n])?);
    let mut c = stream.alloc_pooled(batch * m * n)?;
    run.kernel("gemm", || launch!(stream, gemm(a, b, c.view_mut([batch, m, n])?)))?;
    run.check("the products", &stream.to_vec(&c)?, 1e-4, |at| {
        let (row, matrix) = (&left[at / n * k..][..k], &right[at / (m * n) * k * n..]);
        (0..k).map(|i| f64::from(row[i]) * f64::from(matrix[i * n + at % n])).sum()
    })?;
    Ok(format!("{batch} products of {m}×{k} and {k}×{n}: they match the CPU's."))
}
