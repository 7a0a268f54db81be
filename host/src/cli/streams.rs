//! `host streams`.

use anyhow::Result;
use gpu::Device;
use gpu_report::{Recorder, Stage};
use host::workloads::{same, streams};
use serde_json::json;

use super::{Options, Outcome};

const EXAMPLES: &str = "\
Examples:
  host streams --values 1,2,3,4
  host streams --trace streams.json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// x, from which A makes u = x + 1, and B makes y = 2u
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, default_value = "1,2,3,4")]
    #[arg(value_parser = |text: &str| text.trim().parse::<f32>())]
    values: Vec<f32>,
    /// Bring back C's result too, and check it
    #[arg(long)]
    verify: bool,
}

/// A run's `y`, and whether all that came back was right.
pub struct Checked {
    pub y: Vec<f32>,
    pub correct: bool,
}

pub fn run(options: &Options, args: &Args) -> Result<Outcome> {
    let mut timer = Recorder::start();
    let device = options.open(&mut timer, &[])?;
    let Checked { y, correct } = checked(&device, &mut timer, &args.values, args.verify)?;
    let text = format!("x = {}\ny = {}", list(&args.values), list(&y));
    let report = timer.close(device, y.len())?;
    let failure = (!correct).then(|| "the result differs from the CPU's".to_owned());
    Ok(Outcome { failure, ..Outcome::new(text, json!({ "y": y, "correct": correct }), report) })
}

pub fn checked(device: &Device, timer: &mut Recorder, x: &[f32], with_c: bool) -> Result<Checked> {
    let w: Vec<f32> = (0..x.len()).map(|i| i as f32 + 0.5).collect();
    let streams::Outcome { y, z, .. } = streams::run(device, timer, x, &w)?;
    let mut correct = x.iter().zip(&y).all(|(x, &y)| same(2.0 * (x + 1.0), y));
    if with_c {
        let (stream, mut squares) = (device.stream()?, vec![0.0; w.len()]);
        let download = || stream.download(&z, &mut squares);
        timer.blocking(&stream, Stage::CopyOut, size_of_val(&*w), download)?;
        correct &= w.iter().zip(squares).all(|(w, z)| same(w * w, z));
    }
    Ok(Checked { y, correct })
}

/// As in `[4, 6, 8.5]`.
pub fn list(values: &[f32]) -> String {
    format!("[{}]", values.iter().map(f32::to_string).collect::<Vec<_>>().join(", "))
}
