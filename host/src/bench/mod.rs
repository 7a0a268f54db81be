//! `host bench`: ceilings first, then each kernel and mode against them.
//!
//! Device work is timed by events, and whole round trips by the host's clock. Every figure is a
//! median after a warm-up, on random data that is rotated past the L2 cache, with its result checked.

mod arrays;
mod ceilings;
mod kernels;
mod launch;
mod method;
mod modes;
mod results;
mod targets;

use anyhow::{Result, ensure};

use arrays::{Arrays, Place};
use method::{Method, Run, clock, expect};
pub use results::{Kind, Measurement, Results};
pub use targets::Target;

use crate::gpu::{Backend, Device, Stream};
use crate::report::Recorder;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Bytes in an array.
const SIZES: [usize; 7] = [KIB, 16 * KIB, 256 * KIB, 4 * MIB, 64 * MIB, 256 * MIB, 1024 * MIB];

/// How much to measure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The largest array, in bytes. By default 1 GiB on a GPU, and 16 MiB on the simulator.
    pub max_size: Option<usize>,
    /// Timings of each case. By default 21 on a GPU, and 3 on the simulator.
    pub samples: Option<usize>,
}

/// Measures everything. `ptx` is what `device` has loaded.
pub fn run(device: &Device, timer: &mut Recorder, ptx: &str, options: Options) -> Result<Results> {
    let on_gpu = device.backend() == Backend::Cuda;
    // Three device arrays and three managed ones must fit, with room to spare.
    let wanted = options.max_size.unwrap_or(if on_gpu { 1024 * MIB } else { 16 * MIB });
    let fitting = 1 << (device.free_memory()? / 8).max(1).ilog2();
    let largest = wanted.min(fitting) / KIB * KIB;
    ensure!(largest > 0, "the benchmark needs arrays of at least 1 KiB");
    let sizes = SIZES.into_iter().filter(|&size| size < largest).chain([largest]);
    let lens: Vec<usize> = sizes.map(|size| size / size_of::<f32>()).collect();

    // One turn through any array then passes more than twice the cache's size.
    let rotated = if on_gpu { (4 * device.properties().l2_cache).min(fitting) } else { 0 };
    let mut method = Method::of(device.backend());
    method.samples = options.samples.unwrap_or(method.samples).max(1);
    let stream = device.stream()?;
    let len = largest.max(rotated) / size_of::<f32>();
    let arrays = Arrays::new(&stream, timer, len, method.scratch_bytes.min(fitting))?;
    let mut bench = Bench { stream, arrays, timer, method, measurements: Vec::new() };
    lens.iter().try_for_each(|&len| ceilings::measure(&mut bench, len))?;
    lens.iter().try_for_each(|&len| kernels::measure(&mut bench, len))?;
    launch::measure(&mut bench, ptx)?;
    // These come last, since they clear the inputs on the device.
    lens.iter().try_for_each(|&len| modes::measure(&mut bench, len))?;
    Ok(Results { backend: device.backend(), measurements: bench.measurements, peers: Vec::new() })
}

struct Bench<'a> {
    stream: Stream,
    arrays: Arrays,
    timer: &'a mut Recorder,
    method: Method,
    measurements: Vec<Measurement>,
}

/// What is being measured.
#[derive(Clone, Copy)]
struct Case<'a> {
    name: &'a str,
    kind: Kind,
    len: usize,
    /// How many arrays' worth of bytes one run moves.
    arrays: usize,
}
