//! Softmax and layer norm, as a transformer applies them to each row of a matrix.

#![forbid(unsafe_code)]

use anyhow::Result;
use gallery_kernels::rows::{EPSILON, layer_norm, softmax};
use gpu::launch;

use crate::run::{Run, noise};

pub fn run(run: &Run) -> Result<String> {
    let stream = &run.stream;
    let (rows, cols) = run.size((37, 5003), (4096, 8192));
    let values: Vec<f32> = noise(1, rows * cols).iter().map(|value| 4.0 * value + 1.0).collect();
    let (gains, biases) = (noise(2, cols), noise(3, cols));
    let matrix = stream.to_device(&values)?;
    let (gain, bias) = (stream.to_device(&gains)?, stream.to_device(&biases)?);
    let mut out = stream.alloc_pooled(values.len())?;

    let sums = |term: fn(f64) -> f64| -> Vec<f64> {
        values.chunks(cols).map(|row| row.iter().map(|&x| term(x.into())).sum()).collect()
    };
    run.in_place("softmax", |afresh| {
        if afresh {
            stream.copy(&matrix, &mut out)?;
        }
        launch!(stream, softmax(out.view_mut([rows, cols])?))
    })?;
    let totals = sums(f64::exp);
    run.check("the softmax", &stream.to_vec(&out)?, 1e-5, |i| {
        f64::from(values[i]).exp() / totals[i / cols]
    })?;

    run.kernel("layer_norm", || {
        launch!(
            stream,
            layer_norm(matrix.view([rows, cols])?, &gain, &bias, out.view_mut([rows, cols])?)
        )
    })?;
    let (totals, squares) = (sums(|x| x), sums(|x| x * x));
    run.check("the layer norm", &stream.to_vec(&out)?, 1e-5, |i| {
        let mean = totals[i / cols] / cols as f64;
        let variance = squares[i / cols] / cols as f64 - mean * mean;
        let normal = (f64::from(values[i]) - mean) / (variance + f64::from(EPSILON)).sqrt();
        normal * f64::from(gains[i % cols]) + f64::from(biases[i % cols])
    })?;
    Ok(format!("{rows} rows of {cols}: the softmax and the layer norm match the CPU's."))
}
