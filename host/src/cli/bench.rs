//! `host bench`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use gpu_bench::{Measurement, Results};
use gpu_report::{Recorder, Time};
use host::bench;

use super::{Options, Outcome, tell};

const EXAMPLES: &str = "\
Examples:
  host bench
  host bench --max-size 64MiB --samples 5
  host bench --seconds 30
  host bench --peers peers.jsonl --json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The largest array, such as 64MiB [default: 1GiB on a GPU, 16MiB on the simulator]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<usize>,
    /// Timings of each case, up to 1000 [default: 21 on a GPU, 3 on the simulator]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    samples: Option<usize>,
    /// Measure what the targets need first, and start nothing else after this long
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
    /// What the programs in bench/ printed on this machine, to compare with
    #[arg(long, value_name = "FILE")]
    peers: Option<PathBuf>,
    /// Instead, time the host's queuing of N operations, and of a twentieth as many [default: 20000]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "20000")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(20..=100_000))]
    #[arg(conflicts_with_all = ["max_size", "seconds", "peers"])]
    queuing: Option<usize>,
}

fn size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let shift = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kib" => 10,
        "m" | "mib" => 20,
        "g" | "gib" => 30,
        _ => return Err("the unit must be KiB, MiB or GiB"),
    };
    let size = digits.trim().parse().ok().and_then(|n: usize| n.checked_mul(1 << shift));
    size.filter(|&size| size >= 1024).ok_or("give a whole size of at least 1KiB")
}

pub fn run(options: &Options, args: &Args) -> Result<Outcome> {
    let peers = args.peers.as_deref().map(read_peers).transpose()?;
    if cfg!(debug_assertions) {
        tell("note", "this is a debug build; add `--release` for figures worth keeping");
    }
    let mut timer = Recorder::start();
    let device = options.open(&mut timer, args.peers.as_deref().as_slice())?;
    if let Some(count) = args.queuing {
        let pairs = bench::queuing::measure(&device, count, args.samples.unwrap_or(5))?;
        let line = |[few, many]: &[Measurement; 2]| {
            let ratio = many.median.div_duration_f64(few.median);
            let (few_time, many_time) = (Time(few.median), Time(many.median));
            format!("{}: {few_time} each\n{}: {many_time} each, {ratio:.2}×", few.name, many.name)
        };
        let text = pairs.iter().map(line).collect::<Vec<_>>().join("\n");
        let mut results = Results::new(device.backend());
        results.measurements = pairs.concat();
        return Ok(Outcome::new(text, results.to_json(), timer.close(device, 0)?));
    }
    let mut how = gpu_bench::Options::default();
    (how.max_size, how.samples) = (args.max_size, args.samples);
    how.budget = args.seconds.map(|seconds| Duration::from_secs(seconds.into()));
    let mut results = bench::run(&device, &mut timer, how)?;
    results.peers = peers.unwrap_or_default();

    let largest = results.measurements.iter().map(|it| it.array_bytes).max().unwrap_or(0);
    let report = timer.close(device, largest / size_of::<f32>())?;
    Ok(Outcome::new(results.to_string(), results.to_json(), report))
}

fn read_peers(path: &Path) -> Result<Vec<Measurement>> {
    let read = || Measurement::read_peers(File::open(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}
