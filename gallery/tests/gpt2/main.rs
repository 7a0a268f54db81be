//! Runs `gallery gpt2` on small models in files, beside what `reference.py` recorded of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use array_files::Source;
use gpu::{bf16, f16};
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Value, json};

/// A model, and what `transformers` makes of a prompt.
#[derive(serde::Deserialize)]
struct Case {
    config: Value,
    shapes: BTreeMap<String, Vec<usize>>,
    prompt: Vec<u32>,
    logits: Vec<f32>,
    tokens: Vec<u32>,
}

#[derive(Clone)]
struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

type Tensors = BTreeMap<String, Tensor>;

fn cases() -> Vec<Case> {
    include_str!("small.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The weights that `reference.py` gives a tensor of this name.
fn tensor(name: &str, shape: &[usize], dtype: Dtype) -> Tensor {
    let mut state: u32 = name.bytes().zip(1..).map(|(byte, i)| u32::from(byte) * i).sum();
    let divisor = if name.ends_with("bias") { 2048.0 } else { 128.0 };
    let next = |_| {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        let value = ((state >> 24) as f32 - 128.0) / divisor;
        match dtype {
            Dtype::F16 => f16::from_f32(value).to_le_bytes().to_vec(),
            Dtype::BF16 => bf16::from_f32(value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        }
    };
    let bytes = (0..shape.iter().product::<usize>()).flat_map(next).collect();
    Tensor { dtype, shape: shape.to_vec(), bytes }
}

fn save(folder: &Path, config: &Value, tensors: &Tensors) {
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    let views = tensors
        .iter()
        .map(|(name, it)| (name, TensorView::new(it.dtype, it.shape.clone(), &it.bytes).unwrap()));
    safetensors::serialize_to_file(views, None, &folder.join("model.safetensors")).unwrap();
}

fn list(tokens: &[u32]) -> String {
    Vec::from_iter(tokens.iter().map(u32::to_string)).join(",")
}

/// What the program printed and its logits, or else its error.
fn gpt2(folder: &Path, tokens: &str, count: usize) -> Result<(String, Vec<f32>), String> {
    let (mut command, out) = (Command::new(env!("CARGO_BIN_EXE_gallery")), folder.join("out.npy"));
    command.env("CUDA_SIM_CHECKS", "all").args(["gpt2", "--tokens", tokens]);
    if count > 0 {
        command.args(["--generate", &count.to_string()]);
    }
    let output = command.arg("--model").arg(folder).arg("--logits").arg(&out).output().unwrap();
    let [said, notes] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if !output.status.success() {
        assert!(output.status.code() == Some(1) && !out.exists(), "{notes}");
        return Err(notes);
    }
    assert!(!notes.contains(['\r', '█', '░']), "a progress bar went to a pipe: {notes}");
    let mut source = Source::open(&out, None).unwrap();
    let mut logits = vec![0.0; source.shape().len()];
    source.read(&mut logits).unwrap();
    assert_eq!(source.shape().dims(), [logits.len()]);
    drop(source);
    fs::remove_file(out).unwrap();
    Ok((said.lines().next().unwrap().to_owned(), logits))
}

impl Case {
    fn tensors(&self, dtype: Dtype) -> Tensors {
        self.shapes.iter().map(|(name, shape)| (name.clone(), tensor(name, shape, dtype))).collect()
    }

    fn assert_matches(&self, folder: &Path) {
        let (said, logits) = gpt2(folder, &list(&self.prompt), self.tokens.len()).unwrap();
        assert_eq!(logits.len(), self.logits.len());
        for (got, wanted) in logits.iter().zip(&self.logits) {
            assert!((got - wanted).abs() < 2e-4, "{got} for {wanted}, with {}", self.config);
        }
        assert_eq!(said, format!("Generated: {}", list(&self.tokens)), "{}", self.config);
    }
}

#[test]
fn small_models_match_transformers() {
    let folder = tempfile::tempdir().unwrap();
    for case in cases() {
        save(folder.path(), &case.config, &case.tensors(Dtype::F32));
        case.assert_matches(folder.path());
    }
}

#[test]
fn each_way_to_save_a_model_gives_the_same_results() {
    let (folder, case) = (tempfile::tempdir().unwrap(), cases().remove(0));
    for (dtype, prefix, tied_names) in [
        (Dtype::F16, "transformer.", &["transformer.wte.weight", "lm_head.weight"][..]),
        (Dtype::BF16, "", &["lm_head.weight"]),
    ] {
        let mut plain = case.tensors(dtype);
        let tied = plain.remove("wte.weight").unwrap();
        let mask = Tensor { dtype: Dtype::BOOL, shape: vec![1, 1, 3, 3], bytes: vec![1; 9] };
        plain.insert("h.0.attn.bias".into(), mask);
        let prefixed = plain.into_iter().map(|(name, it)| (format!("{prefix}{name}"), it));
        let tied = tied_names.iter().map(|name| (name.to_string(), tied.clone()));
        save(folder.path(), &case.config, &prefixed.chain(tied).collect());
        let mut config = case.config.clone();
        config["n_inner"] = Value::Null;
        fs::write(folder.path().join("config.json"), format!("\u{feff}{config:#}\r\n")).unwrap();
        case.assert_matches(folder.path());
    }
}

/// The steps read the cache that earlier steps filled, and a prompt fills it all at once.
#[test]
fn a_step_chooses_what_the_whole_prompt_would() {
    let (folder, case) = (tempfile::tempdir().unwrap(), cases().remove(0));
    save(folder.path(), &case.config, &case.tensors(Dtype::F32));
    let mut random = fastrand::Rng::with_seed(1);
    for given in [1, 8, 12] {
        let prompt = list(&Vec::from_iter((0..given).map(|_| random.u32(..37))));
        let (said, _) = gpt2(folder.path(), &prompt, 16 - given).unwrap();
        let (before, last) = said.strip_prefix("Generated: ").unwrap().rsplit_once(',').unwrap();
        let (said, _) = gpt2(folder.path(), &format!("{prompt},{before}"), 0).unwrap();
        assert_eq!(said, format!("Likeliest next token: {last}"));
    }
}

fn assert_fails(folder: &Path, tokens: &str, count: usize, message: &str) {
    let error = gpt2(folder, tokens, count).unwrap_err();
    assert!(error.contains(message), "no {message:?} in: {error}");
}

#[test]
fn a_prompt_must_fit_the_model() {
    let (folder, case) = (tempfile::tempdir().unwrap(), cases().remove(0));
    save(folder.path(), &case.config, &case.tensors(Dtype::F32));
    assert_eq!(gpt2(folder.path(), &list(&[36; 16]), 0).unwrap().1.len(), 37);
    for (tokens, count, message) in [
        ("", 0, "the prompt is empty"),
        ("1,37", 0, "token 37 is out of range: `vocab_size` is 37"),
        ("-1", 0, "\"-1\" is not a token id"),
        ("1,,2", 0, "\"\" is not a token id"),
        (&list(&[1; 17]), 0, "exceed `n_positions`, 16"),
        ("1,2", 15, "2 tokens and 15 more exceed"),
        ("1,2", usize::MAX, "exceed"),
    ] {
        assert_fails(folder.path(), tokens, count, message);
    }
}

#[test]
fn a_config_that_cannot_be_followed_is_refused_by_name() {
    let (folder, case) = (tempfile::tempdir().unwrap(), cases().remove(0));
    for (key, value, message) in [
        ("activation_function", json!("gelu"), "`activation_function` is \"gelu\""),
        ("model_type", json!("gpt_bigcode"), "`model_type` is \"gpt_bigcode\""),
        ("n_head", json!(0), "multiple of `n_head`, 0"),
        ("n_head", json!(4), "`n_embd` is 18, which is not a positive multiple of `n_head`, 4"),
        ("n_layer", json!(u64::MAX), "no tensor `h.2.ln_1.weight`"),
        (
            "n_inner",
            json!(9),
            "`h.0.mlp.c_fc.weight` has the shape [18, 72], and the config calls for [18, 9]",
        ),
        ("vocab_size", json!(u64::MAX), "`wte.weight` has the shape [37, 18]"),
        ("tie_word_embeddings", json!(false), "no tensor `lm_head.weight`"),
        ("layer_norm_epsilon", json!(-1e9), "not finite"),
    ] {
        let mut config = case.config.clone();
        config[key] = value;
        save(folder.path(), &config, &case.tensors(Dtype::F32));
        assert_fails(folder.path(), "1", 0, message);
    }
    save(folder.path(), &json!({}), &Tensors::new());
    assert_fails(folder.path(), "1", 0, "missing field `vocab_size`");
}

#[test]
fn a_bad_tensor_or_file_is_named() {
    let (folder, case) = (tempfile::tempdir().unwrap(), cases().remove(0));
    let (folder, file) = (folder.path(), folder.path().join("model.safetensors"));
    assert_fails(folder, "1", 0, "config.json");
    for (name, replacement, message) in [
        ("h.1.mlp.c_proj.bias", None, "no tensor `h.1.mlp.c_proj.bias`"),
        ("h.0.attn.c_attn.weight", Some((&[54, 18][..], Dtype::F32)), "has the shape [54, 18]"),
        ("ln_f.bias", Some((&[18], Dtype::I32)), "`ln_f.bias` holds I32"),
        ("lm_head.weight", Some((&[37, 18], Dtype::F32)), "set `tie_word_embeddings` to false"),
    ] {
        let mut tensors = case.tensors(Dtype::F32);
        tensors.remove(name);
        tensors.extend(replacement.map(|(shape, dtype)| (name.into(), tensor(name, shape, dtype))));
        save(folder, &case.config, &tensors);
        assert_fails(folder, "1", 0, message);
    }
    let whole = fs::read(&file).unwrap();
    for len in [0, 100, whole.len() - 1] {
        fs::write(&file, &whole[..len]).unwrap();
        assert_fails(folder, "1", 0, "model.safetensors is damaged or cut short");
    }
    fs::remove_file(file).unwrap();
    assert_fails(folder, "1", 0, "model.safetensors");
}

#[test]
fn with_no_arguments_a_random_model_matches_the_cpu() {
    for (seed, flags, wanted) in
        [("0", &[][..], "match the CPU's."), ("1", &["--time"], "gpt2_prompt")]
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gallery"));
        command.env("CUDA_SIM_CHECKS", "all").env("CUDA_SIM_SEED", seed).arg("gpt2").args(flags);
        let output = command.output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains(wanted), "{output:?}");
    }
}
