//! The layers of a transformer, and its optimiser. `t` counts tokens, and `c` channels.

use cuda_maths::Rsqrt;
use gpu_kernel::{Block, BlockRow, Each, Out, Pixel, Tile, View, WarpRow, kernel};

/// Adds each token's embedding and that of its position, in sequences of `t` tokens.
#[kernel]
pub fn encoder(tokens: &[u32], wte: &[f32], wpe: &[f32], t: usize, c: usize, out: Out<f32>) {
    if let Some((i, out)) = out.mine() {
        let (place, channel) = (i / c, i % c);
        *out = wte[tokens[place] as usize * c + channel] + wpe[place % t * c + channel];
    }
}

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each channel.
#[kernel]
pub fn layernorm(
    x: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: Out<f32, BlockRow>,
    block: Block<128>,
) {
    let c = out.width();
    let x = &x[block.index() * c..][..c];
    let sum: f32 = block.stride(c).map(|i| x[i]).sum();
    let mean = block.reduce(sum, |a, b| a + b) / c as f32;
    let squares: f32 = block.stride(c).map(|i| (x[i] - mean) * (x[i] - mean)).sum();
    let scale = (block.reduce(squares, |a, b| a + b) / c as f32 + 1e-5).rsqrt();
    for (i, out) in out.mine() {
        *out = (x[i] - mean) * scale * weight[i] + bias[i];
    }
}

/// Divides each row by its root mean square, and scales each channel. A warp has a row.
#[kernel]
pub fn rmsnorm(x: &[f32], weight: &[f32], out: Out<f32, WarpRow>, block: Block<256>) {
    let c = out.width();
    let Some((row, out)) = out.mine() else { return };
    let mut squares = 0.0;
    for i in (block.thread() % 32..c).step_by(32) {
        squares += x[row * c + i] * x[row * c + i];
    }
    let scale = (block.warp_reduce(squares, |a, b| a + b) / c as f32 + 1e-5).rsqrt();
    for (i, out) in out {
        *out = x[row * c + i] * scale * weight[i];
    }
}

const TILE: usize = 16;

/// `out = x weight + bias`, in tiles, where `x` has `c` columns.
#[kernel]
pub fn linear(
    x: &[f32],
    weight: &[f32],
    bias: &[f32],
    c: usize,
    out: Out<f32, Pixel>,
    block: Block<TILE, TILE>,
    xs: Tile<f32, TILE, TILE>,
    ws: Tile<f32, TILE, TILE>,
) {
    let (rows, cols) = (out.height(), out.width());
    let ((tx, ty), (bx, by)) = (block.thread_2d(), block.index_2d());
    let mut sum = 0.0;
    for step in 0..c.div_ceil(TILE) {
        xs.fill_2d(block, |i, j| {
            let (row, k) = (by * TILE + j, step * TILE + i);
            if row < rows && k < c { x[row * c + k] } else { 0.0 }
        });
        ws.fill_2d(block, |i, j| {
            let (k, col) = (step * TILE + j, bx * TILE + i);
            if k < c && col < cols { weight[k * cols + col] } else { 0.0 }
        });
        for k in 0..TILE {
            sum += xs.get_2d(k, ty) * ws.get_2d(tx, k);
        }
    }
    if let Some(((col, _), out)) = out.mine() {
        *out = sum + bias[col];
    }
}

/// Splits `[batch, t, 3, heads, size]` into queries, keys and values of `[batch, heads, t, size]`.
#[kernel]
pub fn permute(
    qkv: &[f32],
    t: usize,
    heads: usize,
    size: usize,
    q: Out<f32>,
    k: Out<f32>,
    v: Out<f32>,
) {
    let (Some((i, q)), Some((_, k)), Some((_, v))) = (q.mine(), k.mine(), v.mine()) else { return };
    let (batch, head) = (i / (heads * t * size), i / (t * size) % heads);
    let (token, channel) = (i / size % t, i % size);
    let from = ((batch * t + token) * 3 * heads + head) * size + channel;
    *q = qkv[from];
    *k = qkv[from + heads * size];
    *v = qkv[from + 2 * heads * size];
}

/// Each query's scaled product with each key up to its own. Later keys get minus infinity.
#[kernel]
pub fn attention_scores(
    #[shape(heads, t, size)] q: View<f32, 3>,
    #[shape(heads, t, size)] k: View<f32, 3>,
    scale: f32,
    #[shape(heads, t, t)] scores: Out<f32, Each<3>>,
) {
    let Some(([head, i, j], score)) = scores.mine() else { return };
    *score = if j > i {
        f32::NEG_INFINITY
    } else {
        let (query, key) = (q.index_axis(0, head).row(i), k.index_axis(0, head).row(j));
        scale * query.iter().zip(key).map(|(q, k)| q * k).sum::<f32>()
    };
}

/// Turns each row into probabilities.
#[kernel]
pub fn softmax(x: &[f32], out: Out<f32, BlockRow>, block: Block<256>) {
    let (c, row) = (out.width(), block.index());
    let mut max = f32::NEG_INFINITY;
    for i in block.stride(c) {
        max = max.max(x[row * c + i]);
    }
    let max = block.reduce(max, f32::max);
    let (mut out, mut sum) = (out.mine(), 0.0);
    for (i, out) in out.iter_mut() {
        *out = (x[row * c + i] - max).exp();
        sum += *out;
    }
    let scale = 1.0 / block.reduce(sum, |a, b| a + b);
    for (_, out) in out {
        *out *= scale;
    }
}

/// For each head and token, the weighted sum of the values up to its own.
#[kernel]
pub fn attention_values(weights: &[f32], v: &[f32], t: usize, size: usize, out: Out<f32>) {
    let Some((i, out)) = out.mine() else { return };
    let (head, token, channel) = (i / (t * size), i / size % t, i % size);
    let weights = &weights[(head * t + token) * t..];
    let mut sum = 0.0;
    for earlier in 0..=token {
        sum += weights[earlier] * v[(head * t + earlier) * size + channel];
    }
    *out = sum;
}

/// The Gaussian error linear unit, in its form with `tanh`.
#[kernel]
pub fn gelu(x: &[f32], out: Out<f32>) {
    if let Some((i, out)) = out.mine() {
        let x = x[i];
        *out = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044715 * x * x * x)).tanh());
    }
}

/// Each row's loss, from the probability that it gives its target.
#[kernel]
pub fn cross_entropy(probs: &[f32], targets: &[u32], vocabulary: usize, losses: Out<f32>) {
    if let Some((i, loss)) = losses.mine() {
        *loss = -probs[i * vocabulary + targets[i] as usize].ln();
    }
}

/// The settings of [`adamw`] for one step.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Adam {
    /// The learning rate.
    pub rate: f32,
    /// How much of each moment is kept.
    pub beta: [f32; 2],
    /// For each moment, 1 less its `beta` to the power of the step's number.
    pub correction: [f32; 2],
    /// The weight decay.
    pub decay: f32,
}

/// A step of Adam with weight decay. `m` and `v` are the gradients' moments.
#[kernel]
pub fn adamw(adam: Adam, grads: &[f32], params: Out<f32>, m: Out<f32>, v: Out<f32>) {
    let (Some((i, param)), Some((_, m)), Some((_, v))) = (params.mine(), m.mine(), v.mine()) else {
        return;
    };
    *m = adam.beta[0] * *m + (1.0 - adam.beta[0]) * grads[i];
    *v = adam.beta[1] * *v + (1.0 - adam.beta[1]) * grads[i] * grads[i];
    let step = *m / adam.correction[0] / ((*v / adam.correction[1]).sqrt() + 1e-8);
    *param -= adam.rate * (step + adam.decay * *param);
}
