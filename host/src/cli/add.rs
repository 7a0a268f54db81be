//! `host add`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use array_files::{Dtype, Precision, Sink, Source, Value, shown};
use gpu::{Device, ErrorKind};
use gpu_report::{Recorder, Report, Stage};
use host::workloads::add::{Addend, Job, Kernel, Mode, Output};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::args::{Devices, word};
use super::inputs::{Raw, explain};
use super::{Options, Outcome, tell};

const EXAMPLES: &str = "\
Read and written: raw values (.bin, .raw, .f32, .f64), .npy, PNG and TIFF.
Only read: .npz (FILE.npz:NAME picks an array), CSV, JPEG, BMP, GIF, WebP and PGM.
`-` is standard input or output.
The sum is in a type that holds the inputs: f32, f64, i64 or u64.

Examples:
  host add a.npy b.npy -o sum.npy --verify --devices all
  host add left.png right.png -o sum.tiff
  host add a.f32 b.f32 -o sum.png --shape 1080x1920 --clamp
  cat a.f64 | host add - b.csv -o - --dtype f64 --shape 4x4 --out-dtype f64 > sum.f64";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The first array or image
    a: PathBuf,
    /// The second, of the same shape
    b: PathBuf,
    /// The sum. It appears only when complete, and may be one of the inputs
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    #[command(flatten)]
    raw: Raw,
    /// The type in the output [default: the sum's; f32 for raw values, or f64 for .f64]
    #[arg(long, value_name = "TYPE")]
    out_dtype: Option<Dtype>,
    /// Lets a sum be clamped or rounded to fit the output's format
    #[arg(long)]
    clamp: bool,
    /// Which kernel adds
    #[arg(long, value_enum, default_value_t = KernelChoice::Tuned)]
    kernel: KernelChoice,
    /// How the data gets to the device and back
    #[arg(long, value_enum, default_value_t = Mode::Auto)]
    mode: Mode,
    /// The elements in a chunk of the overlapped mode [default: up to 4 MiB of them]
    #[arg(long, value_name = "N")]
    chunk: Option<std::num::NonZeroUsize>,
    /// Split the work between these devices
    #[arg(long, value_name = "all|0,1")]
    devices: Option<Devices>,
    /// Check every element against the CPU's sum
    #[arg(long)]
    verify: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum KernelChoice {
    /// 16-byte loads and stores
    Tuned,
    /// One element a thread: `vector_add`, or `add_images` for f32 in two or more dimensions
    Textbook,
}

pub fn run(options: &Options, args: &Args) -> Result<Outcome> {
    add(options, args)
        .map_err(|error| match error.downcast_ref().map(gpu::Error::kind) {
            Some(ErrorKind::OutOfMemory { .. }) if !matches!(args.mode, Mode::Auto) => {
                anyhow::anyhow!("{error:#}\nhelp: `--mode auto` sends chunks that fit")
            }
            _ => explain(error),
        })
        .with_context(|| format!("cannot add {} and {}", shown(&args.a), shown(&args.b)))
}

fn add(options: &Options, args: &Args) -> Result<Outcome> {
    let mut timer = Recorder::start();
    let [mut a, mut b] = timer.host(Stage::Input, 0, || args.raw.open([&args.a, &args.b]))?;
    let shape = a.shape().clone();
    ensure!(shape == *b.shape(), "their shapes differ: {shape} and {}", b.shape());
    if let Some(given) = &args.raw.shape {
        ensure!(shape == *given, "their shape is {shape}, and --shape says {given}");
    }
    if let (Some(left), Some(right)) = (a.colour_model(), b.colour_model()) {
        ensure!(
            left == right,
            "one holds {left}, and the other {right}; convert both to grey or RGB"
        );
    }
    let precision = Precision::of(&[&a, &b]);
    let sink = Sink::create_as(&args.output, &[&a, &b], args.out_dtype)?;
    let mut sum = Progress::new(if args.clamp { sink.clamping() } else { sink }, shape.len())?;

    let files: Vec<_> = [a.file(), b.file(), Some(&args.output)].into_iter().flatten().collect();
    let devices = options.open_several(&mut timer, &files, args.devices.as_ref())?;
    let mut timers: Vec<Recorder> = devices[1..].iter().map(|_| timer.fork()).collect();
    timers.insert(0, timer);
    let run_job = match precision {
        Precision::F32 => run_job::<f32>,
        Precision::F64 => run_job::<f64>,
        Precision::I64 => run_job::<i64>,
        Precision::U64 => run_job::<u64>,
    };
    let (mode, shares) = run_job(args, [&mut a, &mut b], &mut sum, &devices, &mut timers)?;

    // The output takes its name only after the last driver call has succeeded.
    let (mut reports, mut lines, mut listed) = (Vec::new(), String::new(), Vec::new());
    for ((device, timer), share) in devices.into_iter().zip(timers).zip(shares) {
        let (ordinal, name) = (device.ordinal(), device.properties().name.clone());
        reports.push(timer.close(device, share).with_context(|| format!("on device {ordinal}"))?);
        let percent = 100.0 * share as f64 / shape.len().max(1) as f64;
        lines += &format!("\nDevice {ordinal} ({name}): {share} elements, {percent:.1}%");
        listed.push(json!({ "device": ordinal, "name": name, "elements": share }));
    }
    let mut report = Report::merge(reports);
    let written = report.then(Stage::Use, || sum.finish())?;
    for notice in [a.notices(), b.notices(), written].concat() {
        tell("note", &notice);
    }
    let (kernel, mode, len) = (word(args.kernel), word(mode), shape.len());
    let mut text = format!(
        "Wrote {}: {shape}, {kernel} kernel, {mode} mode, added in {precision}",
        shown(&args.output)
    );
    if args.devices.is_some() {
        text += &lines;
    }
    if args.verify {
        text += &format!("\n{len} of {len} elements correct");
    }
    let json = json!({
        "shape": shape.dims(),
        "dtype": precision.to_string(),
        "kernel": kernel,
        "mode": mode,
        "verified": args.verify,
        "devices": listed,
    });
    Ok(Outcome::new(text, json, report))
}

/// Gives the mode that was used, and the elements that each device added.
fn run_job<T: Addend>(
    args: &Args,
    [a, b]: [&mut Source; 2],
    sum: &mut Progress,
    devices: &[Device],
    timers: &mut [Recorder],
) -> Result<(Mode, Vec<usize>)> {
    let (shape, long_integers) =
        (a.shape().clone(), a.has_long_integers() || b.has_long_integers());
    let mut job = Job::<T>::new(a, b, sum, shape.len());
    (job.mode, job.chunk) = (args.mode, args.chunk.map(usize::from));
    (job.verify, job.long_integers) = (args.verify, long_integers);
    job.kernel = match (args.kernel, shape.dims()) {
        (KernelChoice::Tuned, _) => Kernel::Tuned,
        (KernelChoice::Textbook, &[rows, _, ..]) => {
            Kernel::Image { width: shape.len() / rows.max(1) }
        }
        (KernelChoice::Textbook, _) => Kernel::Vector,
    };
    job.split(devices, timers)
}

/// An output file with a progress bar, which shows only on a terminal.
struct Progress {
    sink: Sink,
    bar: ProgressBar,
}

impl Progress {
    fn new(sink: Sink, len: usize) -> Result<Self> {
        let style =
            ProgressStyle::with_template("{bar:40} {human_pos} of {human_len} sums, {eta} left")?;
        let bar = ProgressBar::new(len as u64);
        Ok(Self { sink, bar: bar.with_style(style).with_finish(ProgressFinish::AndClear) })
    }

    fn finish(self) -> Result<Vec<String>> {
        Ok(self.sink.finish()?)
    }
}

impl<T: Value> Output<T> for Progress {
    fn write(&mut self, values: &[T]) -> Result<()> {
        self.sink.write_as(values)?;
        self.bar.inc(values.len() as u64);
        Ok(())
    }
}
