//! `host` with no command: three small programs, with every element checked.

use anyhow::Result;
use gpu::Device;
use gpu_report::{Recorder, Stage};
use host::workloads::add::{Job, Kernel};
use host::workloads::{Noise, same};
use serde_json::json;

use super::streams::{self, Checked, list};
use super::{Options, Outcome};

const LEN: usize = 1 << 20;
/// Neither side is a multiple of 16, so that both of the kernel's guards matter.
const WIDTH: usize = 1000;
const HEIGHT: usize = 750;
const X: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

pub fn run(options: &Options) -> Result<Outcome> {
    let mut timer = Recorder::start();
    let device = options.open(&mut timer, &[])?;

    let (a, b) = timer.host(Stage::Input, 0, || (vec![1.0; LEN], vec![2.0; LEN]));
    let (first, vector) = add(&device, &mut timer, &a, &b, Kernel::Vector)?;

    let pixels = WIDTH * HEIGHT;
    let mut image = |seed| timer.host(Stage::Input, 0, || Noise::new(seed).take(pixels));
    let (a, b) = (image(1)?, image(2)?);
    let (_, image) = add(&device, &mut timer, &a, &b, Kernel::Image { width: WIDTH })?;

    let Checked { y, correct } = streams::checked(&device, &mut timer, &X, true)?;

    let text = format!(
        "Vector add: 1 + 2, 256 threads a block\n\
         Result[0] = {first}\n\
         {vector} of {LEN} elements correct\n\n\
         Image add: {HEIGHT}×{WIDTH}, 16×16 threads a block\n\
         {image} of {pixels} pixels correct\n\n\
         Streams: y = 2(x + 1), across two streams and an event\n\
         x = {}, y = {}: {}",
        list(&X),
        list(&y),
        if correct { "correct" } else { "wrong" },
    );
    let correct = correct && vector == LEN && image == pixels;
    let report = timer.close(device, LEN + pixels + X.len())?;
    let failure = (!correct).then(|| "some results differ from the CPU's".to_owned());
    Ok(Outcome { failure, ..Outcome::new(text, json!({ "y": y, "correct": correct }), report) })
}

/// Gives the first sum, and how many are right.
pub fn add(
    device: &Device,
    timer: &mut Recorder,
    a: &[f32],
    b: &[f32],
    kernel: Kernel,
) -> Result<(f32, usize)> {
    let (mut left, mut right, mut c) = (a, b, Vec::with_capacity(a.len()));
    let mut job = Job::new(&mut left, &mut right, &mut c, a.len());
    job.kernel = kernel;
    job.run(device, timer)?;
    let count = || a.iter().zip(b).zip(&c).filter(|&((a, b), &c)| same(a + b, c)).count();
    Ok((c[0], timer.host(Stage::Use, 0, count)))
}
