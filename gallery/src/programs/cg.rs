//! Conjugate gradients on a sparse matrix, with each iteration as one graph.

#![forbid(unsafe_code)]

use anyhow::Result;
use gallery_kernels::cg::{advance, dot, spmv, total, turn};
use gpu::{DeviceBuffer, Stream, launch};

use crate::run::{Run, noise};

type Vector = DeviceBuffer<f64>;

const ITERATIONS: usize = 30;

pub fn run(run: &Run) -> Result<String> {
    let (stream, side) = (&run.stream, run.size(37, 2048));
    let (n, matrix) = (side * side, Sparse::of_a_grid(side));
    let solution = Vec::from_iter(noise(1, n).into_iter().map(f64::from));
    let b = stream.to_device(&matrix.times(&solution))?;
    let (starts, columns) = (stream.to_device(&matrix.starts)?, stream.to_device(&matrix.columns)?);
    let values = stream.to_device(&matrix.values)?;
    let device = stream.device();
    let alloc = |len| device.alloc::<f64>(len);
    let (mut x, mut r, mut p, mut q) = (alloc(n)?, alloc(n)?, alloc(n)?, alloc(n)?);
    let (mut rr, mut old_rr, mut pq) = (alloc(1)?, alloc(1)?, alloc(1)?);

    let mut parts = alloc(n.div_ceil(256).min(1024))?;
    let mut product = |stream: &Stream, a: &Vector, b: &Vector, sum: &mut Vector| {
        launch!(stream, dot(a, b, (&mut parts, 1)))?;
        launch!(stream, total(&parts, (sum, 1)))
    };
    let start = device.capture(|stream| {
        stream.zero(&mut x)?;
        stream.copy(&b, &mut r)?;
        stream.copy(&b, &mut p)?;
        product(stream, &r, &r, &mut rr)
    })?;
    let iteration = device.capture(|stream| {
        launch!(stream, spmv(&starts, &columns, &values, &p, &mut q))?;
        product(stream, &p, &q, &mut pq)?;
        launch!(stream, advance(&rr, &pq, &p, &q, &mut x, &mut r))?;
        stream.copy(&rr, &mut old_rr)?;
        product(stream, &r, &r, &mut rr)?;
        launch!(stream, turn(&rr, &old_rr, &r, &mut p))
    })?;
    run.kernel("cg", || {
        stream.replay(&start)?;
        (0..ITERATIONS).try_for_each(|_| stream.replay(&iteration))
    })?;

    run.check("the solution", &stream.to_vec(&x)?, 1e-9, |i| solution[i])?;
    let residual = stream.to_vec(&rr)?[0].sqrt();
    Ok(format!(
        "{n} unknowns, {ITERATIONS} iterations, a residual of {residual:.1e}: the solution matches the CPU's."
    ))
}

/// A matrix in compressed sparse rows.
struct Sparse {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    /// The matrix of one implicit step of diffusion on a square grid.
    fn of_a_grid(side: usize) -> Self {
        let mut matrix = Self { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for (y, x) in (0..side * side).map(|cell| (cell / side, cell % side)) {
            let (up, left) = (y.wrapping_sub(1), x.wrapping_sub(1));
            for cell @ (row, column) in [(up, x), (y, left), (y, x), (y, x + 1), (y + 1, x)] {
                if row < side && column < side {
                    matrix.columns.push((row * side + column) as u32);
                    matrix.values.push(if cell == (y, x) { 3.0 } else { -0.5 });
                }
            }
            matrix.starts.push(matrix.columns.len() as u32);
        }
        matrix
    }

    fn times(&self, x: &[f64]) -> Vec<f64> {
        let term = |at: u32| self.values[at as usize] * x[self.columns[at as usize] as usize];
        self.starts.windows(2).map(|row| (row[0]..row[1]).map(term).sum()).collect()
    }
}
