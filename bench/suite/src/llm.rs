//! The cases of `suite_kernels::llm`. The full sizes are mostly those of the smallest GPT-2.

use gpu::launch;
use suite_kernels::llm::*;

use crate::trial::{Case, sum};

pub const CASES: &[Case] = &[
    ("encoder", |t| {
        let [batch, len, c, words] = t.size([3, 7, 19, 11], [16, 1024, 768, 16384]);
        let tokens = t.below(batch * len, words)?;
        let [wte, wpe, mut out] = t.floats([words * c, len * c, batch * len * c])?;
        t.run(|s| launch!(s, encoder(&tokens.gpu, &wte.gpu, &wpe.gpu, len, c, &mut out.gpu)))?;
        t.check(&out, |i| wte[tokens[i / c] as usize * c + i % c] + wpe[i % (len * c)])
    }),
    ("layernorm", |t| {
        let [rows, c] = t.size([3, 2311], [16384, 768]);
        let [x, weight, bias, mut out] = t.floats([rows * c, c, c, rows * c])?;
        t.run(|s| launch!(s, layernorm(&x.gpu, &weight.gpu, &bias.gpu, (&mut out.gpu, c))))?;
        t.check(&out, |i| {
            let moment = |p| sum(0..c, |k| x[i - i % c + k].powi(p)) / c as f32;
            let mean = moment(1);
            (x[i] - mean) / (moment(2) - mean * mean + 1e-5).sqrt() * weight[i % c] + bias[i % c]
        })
    }),
    ("rmsnorm", |t| {
        let [rows, c] = t.size([11, 599], [16384, 768]);
        let [x, weight, mut out] = t.floats([rows * c, c, rows * c])?;
        t.run(|s| launch!(s, rmsnorm(&x.gpu, &weight.gpu, (&mut out.gpu, c))))?;
        let square = |row| sum(0..c, |k| x[row * c + k].powi(2)) / c as f32;
        t.check(&out, |i| x[i] / (square(i / c) + 1e-5).sqrt() * weight[i % c])
    }),
    ("linear", |t| {
        let [rows, c, n] = t.size([19, 39, 21], [4096, 768, 3072]);
        let [x, weight, bias, mut out] = t.floats([rows * c, c * n, n, rows * n])?;
        t.run(|s| launch!(s, linear(&x.gpu, &weight.gpu, &bias.gpu, c, (&mut out.gpu, n))))?;
        t.check(&out, |i| bias[i % n] + sum(0..c, |k| x[i / n * c + k] * weight[k * n + i % n]))
    }),
    ("permute", |t| {
        let [batch, len, heads, size] = t.size([2, 7, 3, 11], [8, 1024, 12, 64]);
        let (c, n) = (heads * size, batch * len * heads * size);
        let [qkv, mut q, mut k, mut v] = t.floats([3 * n, n, n, n])?;
        t.run(|s| {
            launch!(s, permute(&qkv.gpu, len, heads, size, &mut q.gpu, &mut k.gpu, &mut v.gpu))
        })?;
        let row = |i| i / (len * c) * len + i / size % len;
        let from =
            |i, part| (3 * row(i) + part) * c + i % (len * c) / (len * size) * size + i % size;
        (0..3).try_for_each(|part| t.check([&q, &k, &v][part], |i| qkv[from(i, part)]))
    }),
    ("attention_scores", |t| {
        let shape @ [heads, n, size] = t.size([3, 19, 39], [12, 1024, 64]);
        let [q, k, mut out] = t.floats([heads * n * size, heads * n * size, heads * n * n])?;
        let (queries, keys) = (q.gpu.view(shape)?, k.gpu.view(shape)?);
        t.run(|s| {
            launch!(s, attention_scores(&queries, &keys, 0.125, out.gpu.view_mut([heads, n, n])?))
        })?;
        let dot = |i, j| sum(0..size, |at| q[i * size + at] * k[j * size + at]) / 8.0;
        t.check(&out, |i| match i % n > i / n % n {
            true => f32::NEG_INFINITY,
            false => dot(i / n, i / (n * n) * n + i % n),
        })
    }),
    ("softmax", |t| {
        let [rows, c] = t.size([2, 4621], [256, 50257]);
        let [x, mut out] = t.floats([rows * c; 2])?;
        t.run(|s| launch!(s, softmax(&x.gpu, (&mut out.gpu, c))))?;
        t.check(&out, |i| x[i].exp() / sum(0..c, |k| x[i - i % c + k].exp()))
    }),
    ("attention_values", |t| {
        let [heads, n, size] = t.size([3, 39, 5], [12, 1024, 64]);
        let [weights, v, mut out] =
            t.floats([heads * n * n, heads * n * size, heads * n * size])?;
        t.run(|s| launch!(s, attention_values(&weights.gpu, &v.gpu, n, size, &mut out.gpu)))?;
        t.check(&out, |i| {
            let (row, token) = (i / size, i / size % n);
            sum(0..token + 1, |k| weights[row * n + k] * v[i - (token - k) * size])
        })
    }),
    ("gelu", |t| {
        let n = t.size(517, 4096 * 3072);
        let (x, [mut out]) = (t.array(n, |rng, _| 8.0 * rng.f32() - 4.0)?, t.floats([n])?);
        t.run(|s| launch!(s, gelu(&x.gpu, &mut out.gpu)))?;
        t.check(&out, |i| x[i] / (1.0 + (-1.595_769 * (x[i] + 0.044715 * x[i].powi(3))).exp()))
    }),
    ("cross_entropy", |t| {
        let [rows, words] = t.size([261, 11], [1 << 17, 256]);
        let (probs, targets, [mut out]) =
            (t.positive(rows * words)?, t.below(rows, words)?, t.floats([rows])?);
        t.run(|s| launch!(s, cross_entropy(&probs.gpu, &targets.gpu, words, &mut out.gpu)))?;
        t.check(&out, |i| probs[i * words + targets[i] as usize].recip().ln())
    }),
    ("adamw", |t| {
        let n = t.size(517, 1 << 23);
        let ([g, mut p, mut m], mut v) = (t.floats([n; 3])?, t.positive(n)?);
        let adam = Adam { rate: 0.1, beta: [0.9, 0.95], correction: [0.4, 0.2], decay: 0.05 };
        t.run(|s| launch!(s, adamw(adam, &g.gpu, &mut p.gpu, &mut m.gpu, &mut v.gpu)))?;
        let (first, second) = (|i| 0.9 * m[i] + 0.1 * g[i], |i| 0.95 * v[i] + 0.05 * g[i] * g[i]);
        t.check(&m, first)?;
        t.check(&v, second)?;
        t.check(&p, |i| 0.995 * p[i] - 0.1 * (first(i) / 0.4) / (second(i) / 0.2).sqrt())
    }),
];
