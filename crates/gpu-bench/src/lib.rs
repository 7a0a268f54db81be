//! Times kernels and transfers on arrays of `f32`, against the ceilings of the same machine.
//! Users name this crate.
//!
//! # Invariants
//! Device work is timed by events, and whole round trips by the host's clock. Every figure is a
//! median after a warm-up, on data that is rotated past the L2 cache, with its result checked.
//!
//! # Example
//! ```
//! use gpu_bench::{Bench, Case, Kind, Options, Place, expect};
//! use gpu_report::{Recorder, Stage};
//!
//! let (device, mut timer) = (gpu::Device::open(0)?, Recorder::start());
//! let mut options = Options::default();
//! options.max_size = Some(1024);
//! let data = |seed: u64, len| Ok(vec![seed as f32; len]);
//!
//! let results = Bench::new(&device, &mut timer, options, data)?.run(|bench, len| {
//!     bench.by_events(
//!         Case { name: "fill", kind: Kind::Kernel, len, arrays: 1 },
//!         Stage::Kernel,
//!         |stream, arrays, range| Ok(stream.fill(arrays.c.slice_mut(range)?, 7.0)?),
//!         expect(Place::Device, |_, _| 7.0),
//!     )
//! })?;
//! assert!(results.to_string().contains("fill"));
//! # anyhow::Ok(())
//! ```

mod arrays;
mod ceilings;
mod measurement;
mod memory;
mod method;
mod render;
mod results;
mod targets;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu::device::Bytes;
use gpu::{Backend, Device, Stream};
use gpu_report::Recorder;

pub use arrays::{Arrays, Place};
pub use ceilings::{DEVICE_COPY, PINNED_IN, PINNED_OUT};
pub use measurement::{Kind, Measurement, Verdict};
pub use method::{Method, Run, clock, expect, time_queued};
pub use results::Results;
pub use targets::{OVERLAPPED, RAW_LAUNCH, TUNED_ADD, TYPED_LAUNCH, Target};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Bytes in an array.
const SIZES: [usize; 7] = [KIB, 16 * KIB, 256 * KIB, 4 * MIB, 64 * MIB, 256 * MIB, 1024 * MIB];

/// How much to measure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The largest array, in bytes. By default 1 GiB on a GPU, or 256 MiB with a `budget`, and
    /// 16 MiB on the simulator.
    pub max_size: Option<usize>,
    /// Timings of each case. By default 21 on a GPU, and 3 on the simulator.
    pub samples: Option<usize>,
    /// The cases that the targets need come first, and after this long no other is started.
    pub budget: Option<Duration>,
    /// The host memory to stay within, in bytes. By default, what is available.
    pub host_memory: Option<usize>,
}

/// A benchmark in progress.
#[derive(Debug)]
pub struct Bench<'a> {
    /// The stream that timed work goes on.
    pub stream: Stream,
    /// The data.
    pub arrays: Arrays,
    /// Gets a span for each sample.
    pub timer: &'a mut Recorder,
    /// How cases are timed.
    pub method: Method,
    results: Results,
    /// Elements in an array, for each size.
    lens: Vec<usize>,
    deadline: Option<Instant>,
    only_targets: bool,
}

/// What is being measured.
#[derive(Debug, Clone, Copy)]
pub struct Case<'a> {
    /// Its name in the table.
    pub name: &'a str,
    /// Its sort, which decides its ceiling.
    pub kind: Kind,
    /// The elements in each array.
    pub len: usize,
    /// How many arrays' worth of bytes one run moves.
    pub arrays: usize,
}

impl<'a> Bench<'a> {
    /// Sets up arrays as large as the memory allows. `data` gives so many values for a seed.
    pub fn new(
        device: &Device,
        timer: &'a mut Recorder,
        options: Options,
        data: impl Fn(u64, usize) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let deadline = options.budget.and_then(|budget| Instant::now().checked_add(budget));
        let on_gpu = device.backend() == Backend::Cuda;
        let wanted = options.max_size.unwrap_or(match (on_gpu, deadline) {
            (false, _) => 16 * MIB,
            (true, Some(_)) => targets::SIZE,
            (true, None) => 1024 * MIB,
        });
        // There are three arrays in each of device, managed, pinned and ordinary memory, and room
        // is left to spare. On a Jetson or the simulator, all twelve are in the host's memory.
        let on_host = options.host_memory.or_else(memory::available).unwrap_or(usize::MAX);
        let fitting = 1 << (device.free_memory()? / 8).min(on_host / 16).max(1).ilog2();
        let largest = wanted.min(fitting) / KIB * KIB;
        ensure!(largest > 0, "the benchmark needs arrays of at least 1 KiB");
        let sizes = SIZES.into_iter().filter(|&size| size < largest).chain([largest]);
        let lens = sizes.map(|size| size / size_of::<f32>()).collect();

        // One trip through any array then passes more than twice the cache's size.
        let rotated = if on_gpu { (4 * device.properties().l2_cache).min(fitting) } else { 0 };
        let mut method = Method::of(device.backend());
        method.samples = options.samples.unwrap_or(method.samples).max(1);
        let stream = device.stream()?;
        let len = largest.max(rotated) / size_of::<f32>();
        let arrays = Arrays::new(&stream, timer, len, method.scratch_bytes.min(fitting), data)?;
        let mut results = Results::new(device.backend());
        if fitting < wanted {
            let most = Bytes(fitting as u64);
            results.left_out.push(format!("arrays over {most}, for lack of memory"));
        }
        Ok(Self { stream, arrays, timer, method, results, lens, deadline, only_targets: false })
    }

    /// Measures the ceilings at each size, and has `cases` measure its own on that many elements.
    pub fn run(mut self, mut cases: impl FnMut(&mut Self, usize) -> Result<()>) -> Result<Results> {
        let lens = std::mem::take(&mut self.lens);
        let mut at =
            |bench: &mut Self, len| ceilings::measure(bench, len).and_then(|()| cases(bench, len));
        if self.deadline.is_some() {
            self.only_targets = true;
            let len = lens.iter().rfind(|&&len| bytes(len) <= targets::SIZE);
            len.map_or(Ok(()), |&len| at(&mut self, len))?;
            self.only_targets = false;
        }
        lens.iter().try_for_each(|&len| at(&mut self, len))?;
        Ok(self.results)
    }

    /// Whether to measure a case now: it is not yet measured, no target waits, and there is time.
    /// The timing methods ask this themselves.
    pub fn is_due(&mut self, case: Case<'_>) -> bool {
        if self.results.find(case.name, bytes(case.len)).is_some() {
            return false;
        }
        if self.only_targets {
            return targets::CASES.contains(&case.name);
        }
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late {
            let note = format!("some cases at {}, for lack of time", Bytes(bytes(case.len) as u64));
            if !self.results.left_out.contains(&note) {
                self.results.left_out.push(note);
            }
        }
        !is_late
    }
}

/// Makes nvcc's PTX for C++ baselines fit for a safe `launch!`, which goes by the builder's comments
/// on a kernel. The baselines get those in `ours`, and so must take the same parameters and keep the same rules.
#[doc(hidden)]
pub fn launchable(baselines: String, ours: &str) -> String {
    let kinds = ["// .safe ", "// .signature ", "// .spread "];
    let comments = ours.lines().filter(|line| kinds.iter().any(|it| line.starts_with(it)));
    comments.fold(baselines, |ptx, comment| ptx + comment + "\n")
}

fn bytes(len: usize) -> usize {
    len * size_of::<f32>()
}
