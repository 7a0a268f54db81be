//! What each program is given: a stream, and ways to time and to check its work.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::time::Duration;

use anyhow::{Result, bail};
use gpu::{Backend, Device, Stream};

use crate::modules::Modules;

/// One program's run.
pub struct Run {
    pub stream: Stream,
    pub modules: Modules,
    /// How often each kernel is timed. With 0 it just runs once.
    samples: usize,
    /// Whether each kernel runs once at a benchmark's size, unchecked, for a sampled profile.
    is_profiled: bool,
    timings: RefCell<Vec<Timing>>,
    /// Which of them is for the kernel that ran last.
    latest: Cell<usize>,
}

/// What a benchmark found of one kernel.
pub struct Timing {
    pub name: &'static str,
    pub times: Vec<Duration>,
    /// The outcome of its checks, once there has been one.
    pub checked: Option<Result<(), String>>,
}

impl Run {
    pub fn new(modules: Modules, samples: usize) -> Result<Self> {
        let device = Device::open(0)?;
        device.load(&modules.main)?;
        let (timings, latest) = Default::default();
        Ok(Self { stream: device.stream()?, modules, samples, is_profiled: false, timings, latest })
    }

    /// A run for a sampled profile of what a GPU is timed on.
    pub fn for_profile(modules: Modules) -> Result<Self> {
        Ok(Self { is_profiled: true, ..Self::new(modules, 0)? })
    }

    /// `large` where a GPU is being timed, or its time predicted, and otherwise `small`.
    pub fn size<T>(&self, small: T, large: T) -> T {
        let is_timed = self.samples > 0 && self.stream.device().backend() == Backend::Cuda;
        if is_timed || self.is_profiled { large } else { small }
    }

    /// Queues a kernel's work, which must give the same result each time that it is repeated.
    /// The checks that follow are taken to be of this kernel.
    pub fn kernel(
        &self,
        name: &'static str,
        mut queue: impl FnMut() -> gpu::Result<()>,
    ) -> Result<()> {
        self.in_place(name, |_| queue())
    }

    /// As [`kernel`](Self::kernel), for work that changes its input. `queue` is told when to start
    /// afresh, which is not timed.
    pub fn in_place(
        &self,
        name: &'static str,
        mut queue: impl FnMut(bool) -> gpu::Result<()>,
    ) -> Result<()> {
        let mut timings = self.timings.borrow_mut();
        self.latest.set(timings.iter().position(|it| it.name == name).unwrap_or(timings.len()));
        if self.latest.get() < timings.len() {
            return Ok(if self.is_profiled { Ok(()) } else { queue(true) }?);
        }
        queue(true)?;
        let sample = |_| gpu_bench::time_queued(&self.stream, &mut queue);
        let times = (0..self.samples).map(sample).collect::<Result<_>>()?;
        if self.samples > 0 {
            queue(true)?;
        }
        timings.push(Timing { name, times, checked: None });
        Ok(())
    }

    /// Compares `values` with the CPU's, to within `tolerance` times the largest of those. The CPU
    /// would take too long over a benchmark's sizes, so there it looks at some 500 places.
    pub fn check<T: Copy + Display + Into<f64>>(
        &self,
        what: &str,
        values: &[T],
        tolerance: f64,
        expected: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let places = (0..values.len()).step_by(self.size(1, (values.len() / 500) | 1));
        let wanted: Vec<(usize, f64)> = places.map(|i| (i, expected(i))).collect();
        let finite = wanted.iter().map(|(_, value)| value.abs()).filter(|value| value.is_finite());
        let allowed = tolerance * finite.fold(0.0, f64::max);
        let is_right = |&(i, wanted): &(usize, f64)| {
            let got: f64 = values[i].into();
            got == wanted || (got.is_nan() && wanted.is_nan()) || (got - wanted).abs() <= allowed
        };
        let wrong = wanted.into_iter().find(|place| !is_right(place));
        self.conclude(wrong.map(|(i, wanted)| difference(what, i, values[i], wanted)))
    }

    /// Compares all of `values` with the CPU's, exactly.
    pub fn check_equal<T: PartialEq + Display>(
        &self,
        what: &str,
        values: &[T],
        expected: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let expected = Vec::from_iter(expected);
        let (len, wanted) = (values.len(), expected.len());
        self.conclude(match values.iter().zip(&expected).position(|(got, wanted)| got != wanted) {
            Some(i) => Some(difference(what, i, &values[i], &expected[i])),
            None => (len != wanted)
                .then(|| format!("{what} has {len} elements, and the CPU gives {wanted}")),
        })
    }

    /// A failed check ends a plain run. A benchmark notes it, and goes on to the next kernel.
    fn conclude(&self, problem: Option<String>) -> Result<()> {
        if let (0, false, Some(problem)) = (self.samples, self.is_profiled, &problem) {
            bail!("{problem}");
        }
        let checked = &mut self.timings.borrow_mut()[self.latest.get()].checked;
        if !matches!(checked, Some(Err(_))) {
            *checked = Some(problem.map_or(Ok(()), Err));
        }
        Ok(())
    }

    /// In the order in which the kernels first ran.
    pub fn into_timings(self) -> Vec<Timing> {
        self.timings.into_inner()
    }
}

fn difference(what: &str, index: usize, got: impl Display, wanted: impl Display) -> String {
    format!("element {index} of {what} is {got}, and the CPU gives {wanted}")
}

/// Numbers between -1 and 1, which are the same on every run.
pub fn noise(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| 2.0 * random.f32() - 1.0).collect()
}
