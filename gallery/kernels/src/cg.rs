//! The steps of conjugate gradients, which solves `A x = b` for a sparse, symmetric, positive `A`.
//!
//! Each dot product stays on the device, so an iteration needs nothing from the host, and can be a graph.

use gpu_kernel::{Block, BlockRow, Out, kernel, stride};

/// `q = A p`. `A` is in compressed sparse rows: row `i` has the entries `starts[i]..starts[i + 1]`.
#[kernel]
pub fn spmv(
    starts: &[u32],
    #[shape(entries)] columns: &[u32],
    #[shape(entries)] values: &[f64],
    p: &[f64],
    q: Out<f64>,
) {
    if let Some((row, q)) = q.mine() {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        *q = entries.map(|at| values[at] * p[columns[at] as usize]).sum();
    }
}

/// Each block's part of `a · b`.
#[kernel]
pub fn dot(
    #[shape(n)] a: &[f64],
    #[shape(n)] b: &[f64],
    parts: Out<f64, BlockRow>,
    block: Block<256>,
) {
    let sum = block.reduce(stride(a.len()).map(|i| a[i] * b[i]).sum(), |a: f64, b| a + b);
    parts.mine().for_each(|(_, part)| *part = sum);
}

/// The sum of those parts, by one block.
#[kernel]
pub fn total(parts: &[f64], total: Out<f64, BlockRow>, block: Block<256>) {
    let sum = block.reduce(block.stride(parts.len()).map(|i| parts[i]).sum(), |a: f64, b| a + b);
    total.mine().for_each(|(_, total)| *total = sum);
}

/// Moves `x` along `p` as far as is best, and keeps `r = b - A x`.
#[kernel]
pub fn advance(
    rr: &f64,
    pq: &f64,
    #[shape(n)] p: &[f64],
    #[shape(n)] q: &[f64],
    #[shape(n)] x: Out<f64>,
    #[shape(n)] r: Out<f64>,
) {
    if let (Some((i, x)), Some((_, r))) = (x.mine(), r.mine()) {
        let alpha = ratio(*rr, *pq);
        *x += alpha * p[i];
        *r -= alpha * q[i];
    }
}

/// Turns `p` to the next direction.
#[kernel]
pub fn turn(rr: &f64, old_rr: &f64, #[shape(n)] r: &[f64], #[shape(n)] p: Out<f64>) {
    if let Some((i, p)) = p.mine() {
        *p = r[i] + ratio(*rr, *old_rr) * *p;
    }
}

/// Once `x` is exact, both numbers are 0, and further iterations must leave it so.
fn ratio(a: f64, b: f64) -> f64 {
    if b == 0.0 { 0.0 } else { a / b }
}
