//! Softmax and layer norm over the rows of a matrix.

use cuda_maths::Rsqrt;
use gpu_kernel::{Block, BlockRow, Out, View, WarpRow, kernel};

/// Added to a row's variance, so that a constant row can be normalised.
pub const EPSILON: f32 = 1e-5;

/// Turns each row into probabilities, in place, with a block for each.
#[kernel]
pub fn softmax(matrix: Out<f32, BlockRow>, block: Block<256>) {
    let row = matrix.mine();
    let max = row.iter().map(|(_, &x)| x).fold(f32::NEG_INFINITY, f32::max);
    let max = block.reduce(max, f32::max);
    let sum: f32 = row.iter().map(|(_, x)| (x - max).exp()).sum();
    let scale = 1.0 / block.reduce(sum, |a, b| a + b);
    for (_, x) in row {
        *x = (*x - max).exp() * scale;
    }
}

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each column. It has a
/// warp for each row.
#[kernel]
pub fn layer_norm(
    #[shape(rows, cols)] matrix: View<f32, 2>,
    #[shape(cols)] gain: &[f32],
    #[shape(cols)] bias: &[f32],
    #[shape(rows, cols)] out: Out<f32, WarpRow>,
    block: Block<256>,
) {
    let cols = out.width();
    let Some((r, out)) = out.mine() else { return };
    let row = matrix.index_axis(0, r);

    let (mut sum, mut squares) = (0.0, 0.0);
    for (c, _) in out.iter() {
        sum += row[c];
        squares += row[c] * row[c];
    }
    let average = |value: f32| block.warp_reduce(value, |a, b| a + b) / cols as f32;
    let mean = average(sum);
    let scale = (average(squares) - mean * mean + EPSILON).rsqrt();
    for (c, out) in out {
        *out = (row[c] - mean) * scale * gain[c] + bias[c];
    }
}
