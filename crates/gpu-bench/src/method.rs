//! How a case is timed. `bench/peers.cu` and `bench/torch_add.py` do the same: change them together.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gpu::{Backend, Stream};
use gpu_report::{Recorder, Stage};

use crate::{Arrays, Bench, Case, KIB, Kind, MIB, Measurement, Place, bytes};

/// The amounts that differ between a GPU and the simulator.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Method {
    /// Timings of each case.
    pub samples: usize,
    /// How long a case runs before it is timed. A GPU and its link slow down while they are idle.
    pub warm_up: Duration,
    /// Runs are timed several at once, up to this many bytes of an array, since the events
    /// themselves take a microsecond or two.
    pub batch_bytes: usize,
    /// The size of the buffer whose fills keep the device busy while the host queues a batch.
    pub scratch_bytes: usize,
    /// The most fills before one batch.
    pub max_fills: usize,
}

/// Each sample adds to the trace. Cases this short follow each other too closely for the GPU to idle.
const MAX_WARM_UPS: usize = 200;

impl Method {
    /// The most runs that are timed at once.
    pub const MAX_BATCH: usize = 32;

    /// The amounts for a back end.
    pub fn of(backend: Backend) -> Self {
        if backend == Backend::Cuda {
            let (warm_up, batch_bytes) = (Duration::from_millis(100), 256 * MIB);
            Self { samples: 21, warm_up, batch_bytes, scratch_bytes: 64 * MIB, max_fills: 256 }
        } else {
            let (warm_up, batch_bytes) = (Duration::ZERO, 64 * KIB);
            Self { samples: 3, warm_up, batch_bytes, scratch_bytes: KIB, max_fills: 2 }
        }
    }

    /// The results of `samples` calls that follow the warm-up, which is at least one call.
    pub fn repeat<T>(self, mut sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
        let start = Instant::now();
        for _ in 0..MAX_WARM_UPS {
            sample()?;
            if start.elapsed() >= self.warm_up {
                break;
            }
        }
        (0..self.samples).map(|_| sample()).collect()
    }
}

/// One run, on the given range of the arrays.
pub trait Run: FnMut(&Stream, &mut Arrays, Range<usize>) -> Result<()> {}
impl<F: FnMut(&Stream, &mut Arrays, Range<usize>) -> Result<()>> Run for F {}

impl Bench<'_> {
    /// Times queued work by events, and then has `check` look at the last range.
    ///
    /// A short run is over before the host has queued the next, so events round it would time the
    /// host. Fills go first, as many as it takes for the whole batch to be queued before it starts.
    pub fn by_events(
        &mut self,
        case: Case<'_>,
        stage: Stage,
        mut run: impl Run,
        check: impl Run,
    ) -> Result<()> {
        let Method { batch_bytes, max_fills, .. } = self.method;
        let batch = (batch_bytes / bytes(case.len)).clamp(1, Method::MAX_BATCH);
        let moved = batch * case.arrays * bytes(case.len);
        let (mut fills, mut ready) = (1, self.stream.device().event()?);
        self.measure(case, check, |Bench { stream, arrays, timer, .. }| {
            loop {
                (0..fills).try_for_each(|_| stream.zero(&mut arrays.scratch))?;
                // An untimed run leaves the cache as each timed one does.
                let mut range = arrays.next_range(case.len);
                run(stream, arrays, range.clone())?;
                stream.record(&mut ready)?;
                let mut late = false;
                let time = timer.blocking(stream, stage, moved, || {
                    for _ in 0..batch {
                        range = arrays.next_range(case.len);
                        run(stream, arrays, range.clone())?;
                    }
                    late = ready.is_done()?;
                    anyhow::Ok(())
                })?;
                if !late || fills >= max_fills {
                    return Ok((time / batch as u32, range));
                }
                fills = max_fills.min(2 * fills);
            }
        })
    }

    /// Times work that is over when `run` returns, by the host's clock.
    pub fn by_clock(&mut self, case: Case<'_>, mut run: impl Run, check: impl Run) -> Result<()> {
        self.measure(case, check, |Bench { stream, arrays, timer, .. }| {
            let range = arrays.next_range(case.len);
            Ok((clock(timer, || run(stream, arrays, range.clone()))?, range))
        })
    }

    /// Times whatever `sample` does. That gives the time of one run, and the range that it made.
    pub fn measure(
        &mut self,
        case: Case<'_>,
        mut check: impl Run,
        mut sample: impl FnMut(&mut Self) -> Result<(Duration, Range<usize>)>,
    ) -> Result<()> {
        if !self.is_due(case) {
            return Ok(());
        }
        self.arrays.clear_outputs(&self.stream, case.kind != Kind::Kernel)?;
        let (method, mut last) = (self.method, 0..0);
        let times = method.repeat(|| {
            let (time, range) = sample(self)?;
            last = range;
            Ok(time)
        })?;
        let Self { stream, arrays, timer, .. } = self;
        timer
            .host(Stage::Use, 0, || check(stream, arrays, last))
            .with_context(|| format!("`{}` is wrong on {} elements", case.name, case.len))?;
        self.record(case, times);
        Ok(())
    }

    /// Adds a case that the caller has timed, unless it has no times.
    pub fn record(&mut self, case: Case<'_>, times: Vec<Duration>) {
        if !times.is_empty() {
            let (array_bytes, timed) =
                (bytes(case.len), Measurement::new(case.name, case.kind, times));
            let bytes_moved = case.arrays * array_bytes;
            self.results.measurements.push(Measurement { array_bytes, bytes_moved, ..timed });
        }
    }
}

/// Times the work that `queue` puts on `stream`, by events. It is called twice, and first with `true`:
/// that run is not timed, and keeps the device busy while the host queues the second.
pub fn time_queued(
    stream: &Stream,
    mut queue: impl FnMut(bool) -> gpu::Result<()>,
) -> Result<Duration> {
    let (mut start, mut end) = (stream.device().event()?, stream.device().event()?);
    queue(true)?;
    stream.record(&mut start)?;
    queue(false)?;
    stream.record(&mut end)?;
    end.synchronize()?;
    Ok(end.since(&start)?)
}

/// Times `work` by the host's clock, as a round trip.
pub fn clock(timer: &mut Recorder, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    timer.host(Stage::RoundTrip, 0, || {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    })
}

/// A check that `c`, in the given place, is `expected(a, b)`.
pub fn expect(place: Place, expected: impl Fn(f32, f32) -> f32) -> impl Run {
    move |stream: &Stream, arrays: &mut Arrays, range: Range<usize>| {
        arrays.check(stream, place, range, &expected)
    }
}
