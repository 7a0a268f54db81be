//! `host add`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use host::files::{Shape, Sink, Source};
use host::gpu::{self, ErrorKind};
use host::report::{Recorder, Stage};
use host::workloads::add::{Job, Kernel, Mode, Output};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::args::word;
use super::{Options, Outcome, tell};

const EXAMPLES: &str = "\
Files are raw little-endian f32 (.bin, .raw, .f32), .npy, .png, .tif or .tiff.

Examples:
  host add a.npy b.npy -o sum.npy --verify
  host add left.png right.png -o sum.tiff
  host add a.f32 b.f32 -o sum.png --shape 1080x1920 --mode pinned";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The first array or image
    a: PathBuf,
    /// The second, of the same shape
    b: PathBuf,
    /// The sum. It appears only when complete, and may be one of the inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The shape of raw files
    #[arg(long, value_name = "HxW")]
    shape: Option<Shape>,
    /// Which kernel adds
    #[arg(long, value_enum, default_value_t = KernelChoice::Tuned)]
    kernel: KernelChoice,
    /// How the data gets to the device and back
    #[arg(long, value_enum, default_value_t = Mode::Auto)]
    mode: Mode,
    /// The elements in a chunk of the overlapped mode [default: up to 1048576]
    #[arg(long, value_name = "N")]
    chunk: Option<std::num::NonZeroUsize>,
    /// Check every element against the CPU's sum
    #[arg(long)]
    verify: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum KernelChoice {
    /// 16-byte loads and stores
    Tuned,
    /// One element a thread: `vector_add`, or `add_images` for two or more dimensions
    Textbook,
}

pub fn run(options: &Options, args: &Args) -> Result<Outcome> {
    add(options, args)
        .map_err(|error| match error.downcast_ref().map(gpu::Error::kind) {
            Some(ErrorKind::OutOfMemory { .. }) if !matches!(args.mode, Mode::Auto) => {
                anyhow::anyhow!("{error}\nhelp: `--mode auto` sends chunks that fit")
            }
            _ => error,
        })
        .with_context(|| format!("cannot add {} and {}", args.a.display(), args.b.display()))
}

fn add(options: &Options, args: &Args) -> Result<Outcome> {
    let mut timer = Recorder::start();
    let mut open = |path| timer.host(Stage::Input, 0, || Source::open(path, args.shape.as_ref()));
    let (mut a, mut b) = (open(&args.a)?, open(&args.b)?);
    let shape = a.shape().clone();
    ensure!(shape == *b.shape(), "their shapes differ: {shape} and {}", b.shape());
    if let Some(given) = &args.shape {
        ensure!(shape == *given, "their shape is {shape}, and --shape says {given}");
    }
    let wider = if b.value_bytes() > a.value_bytes() { &b } else { &a };
    let mut sum = Progress::new(Sink::create(&args.output, wider)?, shape.len())?;

    let device = options.open(&mut timer, &[&args.a, &args.b, &args.output])?;
    let mut job = Job::new(&mut a, &mut b, &mut sum, shape.len());
    (job.mode, job.chunk, job.verify) = (args.mode, args.chunk.map(usize::from), args.verify);
    job.kernel = match (args.kernel, shape.dims()) {
        (KernelChoice::Tuned, _) => Kernel::Tuned,
        (KernelChoice::Textbook, &[rows, _, ..]) => {
            Kernel::Image { width: shape.len() / rows.max(1) }
        }
        (KernelChoice::Textbook, _) => Kernel::Vector,
    };
    let mode = word(job.run(&device, &mut timer)?);

    // The output takes its name only after the last driver call has succeeded.
    let mut report = timer.close(device, shape.len())?;
    let written = report.then(Stage::Use, || sum.finish())?;
    for notice in [a.notices(), b.notices(), written].concat() {
        tell("note", &notice);
    }
    let (kernel, len) = (word(args.kernel), shape.len());
    let mut text =
        format!("Wrote {}: {shape}, {kernel} kernel, {mode} mode", args.output.display());
    if args.verify {
        text += &format!("\n{len} of {len} elements correct");
    }
    let json =
        json!({ "shape": shape.dims(), "kernel": kernel, "mode": mode, "verified": args.verify });
    Ok(Outcome::new(text, json, report))
}

/// An output file with a progress bar, which shows only on a terminal.
struct Progress {
    sink: Sink,
    bar: ProgressBar,
}

impl Progress {
    fn new(sink: Sink, len: usize) -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:40} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::new((len as u64).saturating_mul(size_of::<f32>() as u64));
        Ok(Self { sink, bar: bar.with_style(style).with_finish(ProgressFinish::AndClear) })
    }

    fn finish(self) -> Result<Vec<String>> {
        Ok(self.sink.finish()?)
    }
}

impl Output for Progress {
    fn write(&mut self, values: &[f32]) -> Result<()> {
        self.sink.write(values)?;
        self.bar.inc(size_of_val(values) as u64);
        Ok(())
    }
}
