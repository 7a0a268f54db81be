//! `host pipeline`.

use std::path::PathBuf;

use anyhow::Result;
use array_files::{Precision, Shape, Source};
use clap::builder::RangedU64ValueParser;
use gpu::Device;
use gpu_report::{Recorder, Stage};
use host::workloads::Noise;
use host::workloads::add::Input;
use host::workloads::pipeline::{self, Mode, Pixel, above_least};
use serde_json::json;

use super::args::word;
use super::inputs::{Raw, explain};
use super::{Options, Outcome, tell};

const EXAMPLES: &str = "\
Examples:
  host pipeline --mode naive
  host pipeline scan.tiff --mode resident --threshold 0.8
  host pipeline --mode fused --repeat 100 --shape 1080x1920";

/// The side of the generated image.
const SIDE: usize = 4096;

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An image, taken by its brightness, or an array [default: 4096×4096 of noise]
    image: Option<PathBuf>,
    #[command(flatten)]
    raw: Raw,
    /// What becomes of the image between the two steps
    #[arg(long, value_enum, default_value_t = Mode::Fused)]
    mode: Mode,
    /// Count the pixels above this, where the darkest is 0 and the brightest 1
    #[arg(long, value_name = "T", default_value_t = 0.5, allow_negative_numbers = true)]
    #[arg(value_parser = threshold)]
    threshold: f64,
    /// Passes over the same buffers, up to 1000000. Those after the first replay a graph
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    repeat: usize,
    /// Check the count against the CPU's
    #[arg(long)]
    verify: bool,
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or("it is not a finite number")
}

impl Args {
    fn count<T: Pixel>(
        &self,
        device: &Device,
        timer: &mut Recorder,
        input: &mut dyn Input<T>,
        len: usize,
        threshold: T,
    ) -> Result<u32> {
        let mut how = pipeline::Options::default();
        (how.mode, how.threshold) = (self.mode, threshold);
        (how.repeat, how.verify) = (self.repeat, self.verify);
        pipeline::run(device, timer, input, len, how)
    }
}

pub fn run(options: &Options, args: &Args) -> Result<Outcome> {
    let mut timer = Recorder::start();
    let mut file = timer.host(Stage::Input, 0, || match &args.image {
        Some(path) => args.raw.open([path]).map(|[it]| Some(it.brightness())),
        None => args.raw.open([]).map(|[]| None),
    })?;
    if args.raw.shape.is_some() && file.as_ref().is_some_and(|it| !it.is_raw()) {
        tell("note", "--shape is ignored, as the input is not a raw file");
    }
    let named = file.as_ref().and_then(Source::file);
    let device = options.open(&mut timer, named.as_slice())?;
    let shape = file.as_ref().map(Source::shape).or(args.raw.shape.as_ref());
    let len = shape.map_or(SIDE * SIDE, Shape::len);
    let precision = file.as_ref().map_or(Precision::F32, |file| Precision::of(&[file]));

    let (narrow, wide) = (args.threshold as f32, args.threshold);
    let count = match (&mut file, precision) {
        (None, _) => args.count(&device, &mut timer, &mut Noise::new(1), len, narrow),
        (Some(file), Precision::F32) => args.count(&device, &mut timer, file, len, narrow),
        (Some(file), Precision::F64) => args.count(&device, &mut timer, file, len, wide),
        (Some(file), Precision::I64 | Precision::U64) => {
            let pixels = timer.host(Stage::Input, 0, || match precision {
                Precision::I64 => above_least::<i64>(file, len),
                _ => above_least::<u64>(file, len),
            })?;
            args.count(&device, &mut timer, &mut &pixels[..], len, wide)
        }
    }
    .map_err(explain)?;
    let report = timer.close(device, len)?;

    file.iter().flat_map(Source::notices).for_each(|notice| tell("note", &notice));
    let (mode, threshold) = (word(args.mode), args.threshold);
    let agreed = if args.verify { ", as on the CPU" } else { "" };
    let text = format!("{count} of {len} pixels are above {threshold}{agreed} ({mode} mode)");
    let json = json!({
        "result": count,
        "dtype": precision.to_string(),
        "mode": mode,
        "threshold": threshold,
        "repeat": args.repeat,
        "verified": args.verify,
    });
    Ok(Outcome::new(text, json, report))
}
