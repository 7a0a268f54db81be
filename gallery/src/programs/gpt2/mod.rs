//! GPT-2: a published model's logits and greedy tokens, or a random model's beside the CPU's.

#![forbid(unsafe_code)]

mod cpu;
mod files;
mod model;

use std::path::PathBuf;

use anyhow::{Context, Result};
use array_files::{Sink, Source};
use fs_err as fs;
use safetensors::SafeTensors;

use crate::run::Run;
use files::{Config, tensor};
use model::Model;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with config.json and model.safetensors [default: check a small random model]
    #[arg(long, value_name = "DIR", requires = "tokens")]
    pub model: Option<PathBuf>,
    /// The prompt's token ids, as in 5,77,9
    #[arg(long, value_name = "IDS", requires = "model", allow_hyphen_values = true)]
    tokens: Option<String>,
    /// Write the logits of the prompt's last token to this file
    #[arg(long, value_name = "OUT.npy", requires = "model")]
    logits: Option<PathBuf>,
    /// Generate this many tokens, each the likeliest after those before it
    #[arg(long, value_name = "N", requires = "model", default_value_t = 0)]
    generate: usize,
}

pub fn run(run: &Run, args: &Args) -> Result<String> {
    run.stream.device().load(crate::modules::GPT2)?;
    let Some((folder, tokens)) = args.model.as_ref().zip(args.tokens.as_ref()) else {
        return check(run);
    };
    let id = |id: &str| id.trim().parse().with_context(|| format!("{id:?} is not a token id"));
    let prompt: Vec<u32> = tokens.split_terminator(',').map(id).collect::<Result<_>>()?;
    let json = fs::read_to_string(folder.join("config.json"))?;
    let config = Config::parse(&json).context("cannot use config.json")?;
    let model = {
        let bytes = fs::read(folder.join("model.safetensors"))?;
        let file = SafeTensors::deserialize(&bytes)
            .context("model.safetensors is damaged or cut short")?;
        Model::load(&run.stream, &config, |name, dims| tensor(&file, config.is_tied(), name, dims))?
    };

    let sink = args.logits.as_ref().map(|path| {
        // A sink takes its shape from a source, which here is a blank file.
        let blank = tempfile::NamedTempFile::with_suffix(".f32")?;
        blank.as_file().set_len(4 * config.vocab_size as u64)?;
        anyhow::Ok(Sink::create(path, &Source::open(blank.path(), None)?)?)
    });
    let sink = sink.transpose()?;

    let (logits, tokens) = model.generate(run, &prompt, args.generate)?;
    if let Some(mut sink) = sink {
        sink.write(&logits)?;
        sink.finish()?;
    }
    let label = if args.generate == 0 { "Likeliest next token" } else { "Generated" };
    Ok(format!("{label}: {}", Vec::from_iter(tokens.iter().map(u32::to_string)).join(",")))
}

fn check(run: &Run) -> Result<String> {
    let config = Config::parse(cpu::CONFIG)?;
    let random = |name: &str, shape: &[usize]| Ok(cpu::random(name, shape.iter().product()));
    let model = Model::load(&run.stream, &config, random)?;
    let (prompt, count) = ([5, 77, 9, 100, 0, 31, 31, 64, 2, 18, 43], 8);
    let (logits, tokens) = model.generate(run, &prompt, count)?;

    let all = cpu::logits(&config, &[&prompt, &tokens[..count - 1]].concat());
    let expected = &all[prompt.len() - 1..];
    run.check("the logits", &logits, 1e-4, |i| expected[0][i])?;
    let best = |row: &Vec<f64>| (0..).zip(row).max_by(|a, b| a.1.total_cmp(b.1)).map(|it| it.0);
    run.check_equal("the tokens", &tokens, expected.iter().filter_map(best))?;
    Ok(format!("A random model: its logits and {count} generated tokens match the CPU's."))
}
