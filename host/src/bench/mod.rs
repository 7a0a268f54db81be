//! `host bench`: ceilings first, then each kernel and mode against them.
//!
//! Device work is timed by events, and whole round trips by the host's clock. Every figure is a
//! median after a warm-up, on random data that is rotated past the L2 cache, with its result checked.

mod arrays;
mod ceilings;
mod kernels;
mod launch;
mod modes;
mod results;
mod targets;

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use arrays::{Arrays, Place};
pub use results::{Kind, Measurement, Results};
pub use targets::Target;

use crate::gpu::{Backend, Device, Stream};
use crate::report::{Recorder, Stage};
use crate::workloads::bytes;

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

    // Each case uses at least two arrays, so one turn through them is twice the cache.
    let cache = if on_gpu { device.properties().l2_cache.min(fitting) } else { 0 };
    let stream = device.stream()?;
    let mut bench = Bench {
        arrays: Arrays::new(&stream, timer, largest.max(cache) / size_of::<f32>())?,
        stream,
        timer,
        samples: options.samples.unwrap_or(if on_gpu { 21 } else { 3 }).max(1),
        turn: 0,
        measurements: Vec::new(),
    };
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
    samples: usize,
    turn: usize,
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

/// One run, on the given range of the arrays.
trait Run: FnMut(&Stream, &mut Arrays, Range<usize>) -> Result<()> {}
impl<F: FnMut(&Stream, &mut Arrays, Range<usize>) -> Result<()>> Run for F {}

impl Bench<'_> {
    /// The next `len` elements, going round the arrays.
    fn next_range(&mut self, len: usize) -> Range<usize> {
        self.turn += 1;
        let start = self.turn % (self.arrays.a.len() / len) * len;
        start..start + len
    }

    /// Times queued work by events, and then has `check` look at the last range.
    fn by_events(
        &mut self,
        case: Case<'_>,
        stage: Stage,
        mut run: impl Run,
        check: impl Run,
    ) -> Result<()> {
        // Short runs are timed several at once, since an event's own cost is about a microsecond.
        let batch = (16 * MIB / bytes(case.len)).clamp(1, 32);
        self.measure(case, check, |bench| {
            let ranges: Vec<_> = (0..=batch).map(|_| bench.next_range(case.len)).collect();
            let Bench { stream, arrays, timer, .. } = bench;
            let mut runs = ranges.iter().map(|range| run(stream, arrays, range.clone()));
            // An untimed run goes first, so that the device is busy when the timed ones arrive.
            runs.next().transpose()?;
            let moved = batch * case.arrays * bytes(case.len);
            let time = timer.blocking(stream, stage, moved, || runs.collect::<Result<()>>())?;
            Ok((time / batch as u32, ranges[batch].clone()))
        })
    }

    /// Times work that is over when `run` returns, by the host's clock.
    fn by_clock(&mut self, case: Case<'_>, mut run: impl Run, check: impl Run) -> Result<()> {
        self.measure(case, check, |bench| {
            let range = bench.next_range(case.len);
            let Bench { stream, arrays, timer, .. } = bench;
            let time = clock(timer, || run(stream, arrays, range.clone()))?;
            Ok((time, range))
        })
    }

    fn measure(
        &mut self,
        case: Case<'_>,
        mut check: impl Run,
        mut sample: impl FnMut(&mut Self) -> Result<(Duration, Range<usize>)>,
    ) -> Result<()> {
        self.arrays.clear_outputs(&self.stream)?;
        let (_warm_up, mut last) = sample(self)?;
        let mut times = Vec::new();
        for _ in 0..self.samples {
            let (time, range) = sample(self)?;
            times.push(time);
            last = range;
        }
        let Self { stream, arrays, timer, .. } = self;
        timer
            .host(Stage::Use, 0, || check(stream, arrays, last))
            .with_context(|| format!("`{}` is wrong on {} elements", case.name, case.len))?;
        self.record(case, times);
        Ok(())
    }

    fn record(&mut self, case: Case<'_>, mut times: Vec<Duration>) {
        times.sort_unstable();
        self.measurements.push(Measurement {
            name: case.name.to_owned(),
            kind: case.kind,
            array_bytes: bytes(case.len),
            bytes_moved: case.arrays * bytes(case.len),
            median: times[times.len() / 2],
            min: times[0],
            max: times[times.len() - 1],
        });
    }
}

fn clock(timer: &mut Recorder, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    timer.host(Stage::RoundTrip, 0, || {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    })
}

/// A check that `c`, in the given place, is `expected(a, b)`.
fn expect(place: Place, expected: impl Fn(f32, f32) -> f32) -> impl Run {
    move |stream: &Stream, arrays: &mut Arrays, range: Range<usize>| {
        arrays.check(stream, place, range, &expected)
    }
}
