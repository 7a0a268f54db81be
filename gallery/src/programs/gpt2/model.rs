//! GPT-2 on the device: its weights, its forward pass, and greedy generation.

use anyhow::{Result, ensure};
use gallery_gpt2_kernels as kernels;
use gpu::{DeviceBuffer, Stream, launch};
use gpu_algorithms::{arg_max, matmul, matmul_with};
use indicatif::{ProgressBar, ProgressFinish};

use super::files::Config;
use crate::run::Run;

type Tensor = DeviceBuffer<f32>;

/// The weight and the bias of a linear layer or of a layer norm.
struct Affine(Tensor, Tensor);

pub struct Model<'a> {
    config: &'a Config,
    wte: Tensor,
    wpe: Tensor,
    layers: Vec<[Affine; 6]>,
    ln_f: Affine,
    /// `None` if it is tied to `wte`.
    lm_head: Option<Tensor>,
}

/// All that one pass hands to the next.
struct State {
    tokens: DeviceBuffer<u32>,
    /// The position of the first token that is not yet in the caches.
    start: DeviceBuffer<u32>,
    /// For each layer, a row of keys and values for each position.
    caches: Vec<Tensor>,
    logits: Tensor,
}

impl<'a> Model<'a> {
    /// Uploads the weights. `tensor` gives the values for a name and a shape.
    pub fn load(
        stream: &Stream,
        config: &'a Config,
        tensor: impl Fn(&str, &[usize]) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let Config { vocab_size, n_positions, n_embd: width, .. } = *config;
        let upload = |name: &str, dims: &[_]| anyhow::Ok(stream.to_device(&tensor(name, dims)?)?);
        let affine = |name: &str, dims: &[usize]| {
            let weight = upload(&format!("{name}.weight"), dims)?;
            anyhow::Ok(Affine(weight, upload(&format!("{name}.bias"), &dims[dims.len() - 1..])?))
        };
        let layer = |i: usize| {
            Ok([
                affine(&format!("h.{i}.ln_1"), &[width])?,
                affine(&format!("h.{i}.attn.c_attn"), &[width, 3 * width])?,
                affine(&format!("h.{i}.attn.c_proj"), &[width, width])?,
                affine(&format!("h.{i}.ln_2"), &[width])?,
                affine(&format!("h.{i}.mlp.c_fc"), &[width, config.inner()])?,
                affine(&format!("h.{i}.mlp.c_proj"), &[config.inner(), width])?,
            ])
        };
        let lm_head = || upload("lm_head.weight", &[vocab_size, width]);
        Ok(Self {
            config,
            wte: upload("wte.weight", &[vocab_size, width])?,
            wpe: upload("wpe.weight", &[n_positions, width])?,
            layers: (0..config.n_layer).map(layer).collect::<Result<_>>()?,
            ln_f: affine("ln_f", &[width])?,
            lm_head: if config.is_tied() { None } else { Some(lm_head()?) },
        })
    }

    /// Gives the logits of the prompt's last token, and the next `n` tokens, or at least one.
    pub fn generate(&self, run: &Run, prompt: &[u32], n: usize) -> Result<(Vec<f32>, Vec<u32>)> {
        let Config { vocab_size, n_positions, n_embd: width, .. } = *self.config;
        let (stream, device, given) = (&run.stream, run.stream.device(), prompt.len());
        ensure!(given > 0, "the prompt is empty: it needs at least one token");
        for &id in prompt {
            let is_known = (id as usize) < vocab_size;
            ensure!(is_known, "token {id} is out of range: `vocab_size` is {vocab_size}");
        }
        let len = given.saturating_add(n);
        ensure!(
            len <= n_positions,
            "{given} tokens and {n} more exceed `n_positions`, {n_positions}"
        );

        let caches = self.layers.iter().map(|_| device.alloc(len * 2 * width));
        let mut state = State {
            tokens: stream.to_device(&[prompt, &vec![0; n.max(1)]].concat())?,
            start: device.alloc(1)?,
            caches: caches.collect::<Result<_, _>>()?,
            logits: device.alloc(vocab_size)?,
        };
        let bar = ProgressBar::new(n as u64).with_finish(ProgressFinish::AndClear);
        run.kernel("gpt2_prompt", || {
            stream.zero(&mut state.start)?;
            self.forward(stream, &mut state, given)
        })?;
        let logits = stream.to_vec(&state.logits)?;
        ensure!(logits.iter().all(|it| it.is_finite()), "the model's logits are not finite");

        let step = device.capture(|stream| self.forward(stream, &mut state, 1))?;
        for done in 1..n {
            // The bar shows only on a terminal. Nothing else waits between steps.
            if !bar.is_hidden() {
                stream.synchronize()?;
                bar.set_position(done as u64);
            }
            stream.replay(&step)?;
        }
        Ok((logits, stream.to_vec(state.tokens.slice(given..)?)?))
    }

    /// Queues a pass over the next `rows` tokens, which chooses the token after them.
    fn forward(&self, stream: &Stream, state: &mut State, rows: usize) -> gpu::Result<()> {
        let State { tokens, start, caches, logits } = state;
        let Config { vocab_size, n_positions, n_embd: width, n_head: heads, .. } = *self.config;
        let matrix = |columns: usize| stream.alloc_scratch::<f32>(rows * columns);
        let (mut x, mut y) = (matrix(width)?, matrix(width)?);
        let (mut qkv, mut hidden) = (matrix(3 * width)?, matrix(self.config.inner())?);
        let epsilon = self.config.layer_norm_epsilon.unwrap_or(1e-5);
        let norm = |x: &Tensor, Affine(weight, bias): &Affine, y: &mut Tensor| {
            let (x, y) = (x.view([rows, width])?, y.view_mut([rows, width])?);
            launch!(stream, kernels::layer_norm(x, weight, bias, epsilon, y))
        };

        let wte = self.wte.view([vocab_size, width])?;
        let wpe = self.wpe.view([n_positions, width])?;
        launch!(stream, kernels::embed(&*tokens, &*start, wte, wpe, x.view_mut([rows, width])?))?;
        for (i, cache) in caches.iter_mut().enumerate() {
            let [ln_1, c_attn, attn_proj, ln_2, c_fc, mlp_proj] = &self.layers[i];
            norm(&x, ln_1, &mut y)?;
            linear(stream, rows, &y, c_attn, &mut qkv, kernels::add_bias)?;
            let (len, size) = (cache.len() / (2 * width), width / heads);
            let new = qkv.view([rows, 3 * width])?.slice_axis(1, width..)?;
            launch!(stream, kernels::append(new, &*start, cache.view_mut([len, 2 * width])?))?;

            let queries = qkv.view([rows, 3, heads, size])?.index_axis(1, 0)?;
            let cache = cache.view([len, 2, heads, size])?;
            let (keys, values) = (cache.index_axis(1, 0)?, cache.index_axis(1, 1)?);
            let (scale, out) = (self.config.attention_scale(i), y.view_mut([rows, heads, size])?);
            launch!(stream, kernels::attend(queries, keys, values, &*start, scale, out))?;
            linear(stream, rows, &y, attn_proj, &mut x, kernels::add_residual)?;

            norm(&x, ln_2, &mut y)?;
            linear(stream, rows, &y, c_fc, &mut hidden, kernels::gelu)?;
            linear(stream, rows, &hidden, mlp_proj, &mut x, kernels::add_residual)?;
        }
        norm(&x, &self.ln_f, &mut y)?;
        let last = y.view([rows, width])?.slice_axis(0, rows - 1..)?;
        let head = self.lm_head.as_ref().unwrap_or(&self.wte).view([vocab_size, width])?;
        matmul(stream, last, head.t(), logits.view_mut([1, vocab_size])?)?;

        let mut chosen = stream.alloc_scratch(1)?;
        arg_max(stream, &*logits, &mut chosen)?;
        launch!(stream, kernels::advance(rows as u32, &chosen, start, tokens))
    }
}

/// Multiplies the rows of `x` by the layer's matrix. `epilogue` makes each element of `y`.
fn linear(
    stream: &Stream,
    rows: usize,
    x: &Tensor,
    Affine(weight, bias): &Affine,
    y: &mut Tensor,
    epilogue: impl Fn(f32, f32, f32) -> f32 + Copy,
) -> gpu::Result<()> {
    let (k, n) = (x.len() / rows, bias.len());
    let (x, y) = (x.view([rows, k])?, y.view_mut([rows, n])?);
    matmul_with(stream, x, weight.view([k, n])?, bias.view([n])?, y, epilogue)
}
