//! `host bench`: each of this project's kernels and modes, against the machine's ceilings.

mod kernels;
mod launch;
mod modes;
pub mod queuing;

use anyhow::Result;
use gpu::Device;
use gpu_bench::{Bench, Options, Results};
use gpu_report::Recorder;

use crate::workloads::Noise;

/// Measures everything, with the kernels that `device` has loaded.
pub fn run(device: &Device, timer: &mut Recorder, options: Options) -> Result<Results> {
    let noise = |seed, len| Noise::new(seed).take(len);
    Bench::new(device, timer, options, noise)?.run(|bench, len| {
        kernels::measure(bench, len)?;
        launch::measure(bench)?;
        modes::measure(bench, len)
    })
}
