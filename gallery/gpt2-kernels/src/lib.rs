//! GPT-2's kernels. Each takes a row for each new token, and `start` is the first one's position.
//! That is in device memory, so that one graph serves every step.

#![no_std]
#![forbid(unsafe_code)]

use gpu_algorithm_kernels as algorithms;
use gpu_kernel::{Block, BlockRow, Each, Out, Scatter, Tile, View, kernel, stride};

/// Adds each token's embedding to that of its position.
#[kernel]
pub fn embed(
    tokens: &[u32],
    start: &u32,
    #[shape(_, width)] of_token: View<f32, 2>,
    #[shape(_, width)] of_position: View<f32, 2>,
    #[shape(_, width)] x: Out<f32, Each<2>>,
) {
    if let Some(([row, c], x)) = x.mine() {
        let position = *start as usize + row;
        *x = of_token[[tokens[position] as usize, c]] + of_position[[position, c]];
    }
}

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each column.
#[kernel]
pub fn layer_norm(
    #[shape(rows, width)] x: View<f32, 2>,
    #[shape(width)] gain: &[f32],
    #[shape(width)] bias: &[f32],
    epsilon: f32,
    #[shape(rows, width)] out: Out<f32, BlockRow>,
    block: Block<256>,
) {
    let row = x.row(block.index());
    let average = |part: f32| block.reduce(part, |a, b| a + b) / row.len() as f32;
    let mean = average(block.stride(row.len()).map(|c| row[c]).sum());
    let variance = average(block.stride(row.len()).map(|c| (row[c] - mean).powi(2)).sum());
    let scale = 1.0 / (variance + epsilon).sqrt();
    for (c, out) in out.mine() {
        *out = (row[c] - mean) * scale * gain[c] + bias[c];
    }
}

/// Copies the rows into the cache.
#[kernel]
pub fn append(new: View<f32, 2>, start: &u32, cache: View<Scatter<f32>, 2>) {
    let [rows, width] = new.shape();
    for (row, c) in stride(rows * width).map(|i| (i / width, i % width)) {
        cache[[*start as usize + row, c]].set(new[[row, c]]);
    }
}

/// The number of positions that `attend` takes at a time.
const CHUNK: usize = 64;

/// Causal attention, with a block for each head of each row. The softmax is online: when a chunk
/// raises the greatest score, the sums so far are scaled down to match. So no scores are stored.
#[kernel]
#[allow(clippy::too_many_arguments, reason = "a kernel's views cannot be in a struct")]
pub fn attend(
    #[shape(rows, heads, size)] queries: View<f32, 3>,
    #[shape(positions, heads, size)] keys: View<f32, 3>,
    #[shape(positions, heads, size)] values: View<f32, 3>,
    start: &u32,
    scale: f32,
    #[shape(rows, heads, size)] out: Out<f32, BlockRow<3>>,
    block: Block<CHUNK>,
    tile: Tile<f32, CHUNK>,
) {
    let [_, heads, size] = queries.shape();
    let (row, head) = (block.index() / heads, block.index() % heads);
    let end = *start as usize + row + 1;
    let dot = |t| (0..size).map(|c| queries[[row, head, c]] * keys[[t, head, c]]).sum::<f32>();
    let score = |t| if t < end { scale * dot(t) } else { f32::NEG_INFINITY };

    let (mut out, mut max, mut total) = (out.mine(), f32::NEG_INFINITY, 0.0);
    out.iter_mut().for_each(|(_, out)| *out = 0.0);
    for first in (0..end).step_by(CHUNK) {
        tile.fill(block, |i| score(first + i));
        let new_max = block.reduce(tile.get(block.thread()), f32::max).max(max);
        tile.fill(block, |i| (tile.get(i) - new_max).exp());
        let fade = (max - new_max).exp();
        total = fade * total + block.reduce(tile.get(block.thread()), |a, b| a + b);
        max = new_max;
        for (c, out) in out.iter_mut() {
            let terms =
                (0..CHUNK.min(end - first)).map(|i| tile.get(i) * values[[first + i, head, c]]);
            *out = fade * *out + terms.sum::<f32>();
        }
    }
    out.for_each(|(_, out)| *out /= total);
}

/// Moves `start` past the rows that are done, and puts the chosen token there.
#[kernel]
pub fn advance(rows: u32, chosen: &u32, start: Out<u32>, tokens: &[Scatter<u32>]) {
    if let Some((_, start)) = start.mine() {
        *start += rows;
        tokens[*start as usize].set(*chosen);
    }
}

/// The epilogue of a plain linear layer.
pub fn add_bias(sum: f32, bias: f32, _old: f32) -> f32 {
    sum + bias
}

/// The epilogue of a layer whose result is added to the residual stream.
pub fn add_residual(sum: f32, bias: f32, old: f32) -> f32 {
    old + (sum + bias)
}

/// The epilogue of the hidden layer: GELU, in its approximation by `tanh`.
pub fn gelu(sum: f32, bias: f32, _old: f32) -> f32 {
    let x = sum + bias;
    0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x * x * x)).tanh())
}

gpu_kernel::instances! {
    algorithms::matmul::<f32>();
    algorithms::matmul_with(add_bias);
    algorithms::matmul_with(add_residual);
    algorithms::matmul_with(gelu);
    algorithms::arg_max::<f32>();
}
