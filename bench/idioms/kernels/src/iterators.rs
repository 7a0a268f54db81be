//! Loops made of iterators.

use core::sync::atomic::{AtomicU32, Ordering};

use gpu_kernel::{Block, BlockRow, Out, Stride, kernel, stride};

/// `y += a * x`, a grid apart.
#[kernel]
pub fn axpy(a: f32, x: &[f32], y: Out<f32, Stride>) {
    for (i, y) in y.mine() {
        *y += a * x[i];
    }
}

/// Each block's part of a dot product: `map` and `sum`, a grid apart.
#[kernel]
pub fn dot(a: &[f32], b: &[f32], parts: Out<f32, BlockRow>, block: Block<256>) {
    let sum: f32 = stride(a.len()).map(|i| a[i] * b[i]).sum();
    let sum = block.reduce(sum, |a, b| a + b);
    parts.mine().for_each(|(_, part)| *part = sum);
}

/// Counts values from 0 to 1 in equal bins: a float as an index.
#[kernel]
pub fn bin(x: &[f32], counts: &[AtomicU32]) {
    for i in stride(x.len()) {
        let bin = (x[i] * counts.len() as f32) as usize;
        counts[bin.min(counts.len() - 1)].fetch_add(1, Ordering::Relaxed);
    }
}

/// The sum of each column: `chunks_exact`.
#[kernel]
pub fn column_sums(matrix: &[f32], sums: Out<f32>) {
    let width = sums.len();
    let Some((column, sum)) = sums.mine() else { return };
    *sum = matrix.chunks_exact(width).map(|row| row[column]).sum();
}

/// The greatest in each column: `skip` and `step_by`.
#[kernel]
pub fn column_maxima(matrix: &[f32], maxima: Out<f32>) {
    let width = maxima.len();
    let Some((column, most)) = maxima.mine() else { return };
    *most = matrix.iter().skip(column).step_by(width).fold(f32::MIN, |a, &b| a.max(b));
}

/// How many values are below each: `filter` and `count`.
#[kernel]
pub fn rank(x: &[f32], ranks: Out<u32>) {
    let Some((i, rank)) = ranks.mine() else { return };
    *rank = x.iter().filter(|&&other| other < x[i]).count() as u32;
}

/// How far each row goes up and down: `windows`.
#[kernel]
pub fn variation(matrix: &[f32], width: usize, totals: Out<f32>) {
    let Some((row, total)) = totals.mine() else { return };
    let row = &matrix[row * width..(row + 1) * width];
    *total = row.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
}

/// The FNV-1a hash of each record: `fold` over bytes.
#[kernel]
pub fn hash(records: &[u8], size: usize, hashes: Out<u32>) {
    let Some((i, hash)) = hashes.mine() else { return };
    let bytes = records[i * size..][..size].iter();
    *hash =
        bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
}
