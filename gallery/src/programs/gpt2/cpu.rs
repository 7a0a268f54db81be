//! A small random model, and what the CPU makes of it in `f64`.

use std::f64::consts::PI;

use super::files::Config;
use crate::run::noise;

pub const CONFIG: &str =
    r#"{"vocab_size": 101, "n_positions": 24, "n_embd": 30, "n_head": 3, "n_layer": 2}"#;

/// The first `len` values of the tensor `name`.
pub fn random(name: &str, len: usize) -> Vec<f32> {
    let seed = name.bytes().fold(0, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte));
    noise(seed, len).iter().map(|value| value / 2.0).collect()
}

/// The logits after each of `tokens`.
pub fn logits(config: &Config, tokens: &[u32]) -> Vec<Vec<f64>> {
    let (width, size) = (config.n_embd, config.n_embd / config.n_head);
    let tensor = |name: &str, len| Vec::from_iter(random(name, len).into_iter().map(f64::from));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let add = |a: &[f64], b: &[f64]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + b));
    let parameters = |name: &str, weights, biases| {
        (tensor(&format!("{name}.weight"), weights), tensor(&format!("{name}.bias"), biases))
    };
    let linear = |name: String, x: &[f64], n: usize| -> Vec<f64> {
        let (weight, bias) = parameters(&name, x.len() * n, n);
        (0..n)
            .map(|j| (0..x.len()).fold(bias[j], |sum, i| sum + x[i] * weight[i * n + j]))
            .collect()
    };
    let norm = |name: String, x: &[f64]| -> Vec<f64> {
        let ((gain, bias), mean) =
            (parameters(&name, width, width), x.iter().sum::<f64>() / width as f64);
        let deviation = (dot(x, x) / width as f64 - mean * mean + 1e-5).sqrt();
        (0..width).map(|c| (x[c] - mean) / deviation * gain[c] + bias[c]).collect()
    };
    let gelu = |x: &f64| x / (1.0 + (-(8.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).exp());

    let wte = tensor("wte.weight", config.vocab_size * width);
    let wpe = tensor("wpe.weight", config.n_positions * width);
    let mut earlier = vec![Vec::<Vec<f64>>::new(); config.n_layer];
    let step = |(&token, position): (&u32, &[f64])| {
        let mut x = add(&wte[token as usize * width..], position);
        for (i, qkvs) in earlier.iter_mut().enumerate() {
            let name = |part| format!("h.{i}.{part}");
            let own = linear(name("attn.c_attn"), &norm(name("ln_1"), &x), 3 * width);
            qkvs.push(own.clone());
            let attend = |c: usize| {
                let (query, key) = (&own[c - c % size..][..size], width + c - c % size);
                let weight =
                    |qkv: &Vec<f64>| (dot(query, &qkv[key..]) / (size as f64).sqrt()).exp();
                let sum: f64 = qkvs.iter().map(|qkv| weight(qkv) * qkv[2 * width + c]).sum();
                sum / qkvs.iter().map(weight).sum::<f64>()
            };
            x = add(
                &x,
                &linear(name("attn.c_proj"), &Vec::from_iter((0..width).map(attend)), width),
            );
            let hidden = linear(name("mlp.c_fc"), &norm(name("ln_2"), &x), 4 * width);
            x = add(
                &x,
                &linear(name("mlp.c_proj"), &Vec::from_iter(hidden.iter().map(gelu)), width),
            );
        }
        let x = norm("ln_f".into(), &x);
        wte.chunks(width).map(|row| dot(row, &x)).collect()
    };
    tokens.iter().zip(wpe.chunks(width)).map(step).collect()
}
