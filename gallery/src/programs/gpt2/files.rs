//! A model's `config.json` and `model.safetensors`, as Hugging Face's `transformers` saves them.

use anyhow::{Context, Result, bail, ensure};
use gpu::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

/// The settings that change what the model computes. `None` stands for GPT-2's own choice.
#[derive(serde::Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub n_positions: usize,
    pub n_embd: usize,
    pub n_head: usize,
    pub n_layer: usize,
    n_inner: Option<usize>,
    pub layer_norm_epsilon: Option<f32>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
    tie_word_embeddings: Option<bool>,
    model_type: Option<String>,
    activation_function: Option<String>,
}

impl Config {
    pub fn parse(json: &str) -> Result<Self> {
        let config: Self = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
        let kind = config.model_type.as_deref().unwrap_or("gpt2");
        ensure!(kind == "gpt2", "`model_type` is {kind:?}, and only \"gpt2\" is supported");
        // These are three names for one function.
        let known = ["gelu_new", "gelu_pytorch_tanh", "gelu_fast"];
        let name = config.activation_function.as_deref().unwrap_or(known[0]);
        ensure!(known.contains(&name), "`activation_function` is {name:?}, not one of {known:?}");
        let Self { n_embd, n_head, .. } = config;
        ensure!(
            n_embd > 0 && n_embd.is_multiple_of(n_head),
            "`n_embd` is {n_embd}, which is not a positive multiple of `n_head`, {n_head}"
        );
        Ok(config)
    }

    /// The width of a block's hidden layer.
    pub fn inner(&self) -> usize {
        self.n_inner.unwrap_or(4 * self.n_embd)
    }

    pub fn is_tied(&self) -> bool {
        self.tie_word_embeddings.unwrap_or(true)
    }

    /// What attention's scores are multiplied by.
    pub fn attention_scale(&self, layer: usize) -> f32 {
        let size = self.n_embd / self.n_head;
        let size = if self.scale_attn_weights == Some(false) { 1 } else { size };
        let depth = if self.scale_attn_by_inverse_layer_idx == Some(true) { layer + 1 } else { 1 };
        1.0 / (size as f32).sqrt() / depth as f32
    }
}

/// The values of the tensor `name`, which must have this `shape`.
pub fn tensor(file: &SafeTensors, is_tied: bool, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let mut found = file.tensor(name).or_else(|_| file.tensor(&format!("transformer.{name}"))).ok();
    // A tied matrix may be saved under either of its names, or under both.
    if let (true, "wte.weight", Ok(head)) = (is_tied, name, file.tensor("lm_head.weight")) {
        let is_same = *found.get_or_insert(head.clone()) == head;
        ensure!(is_same, "`lm_head.weight` is not `{name}`: set `tie_word_embeddings` to false");
    }
    let tensor = found.with_context(|| format!("the model has no tensor `{name}`"))?;
    let (dims, bytes) = (tensor.shape(), tensor.data());
    ensure!(dims == shape, "`{name}` has the shape {dims:?}, and the config calls for {shape:?}");
    let halves = bytes.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes));
    Ok(match tensor.dtype() {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        Dtype::F16 => halves.map(|bits| f16::from_bits(bits).to_f32()).collect(),
        Dtype::BF16 => halves.map(|bits| bf16::from_bits(bits).to_f32()).collect(),
        other => bail!("`{name}` holds {other}, and only F32, F16 and BF16 are supported"),
    })
}
