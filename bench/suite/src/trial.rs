//! What each kernel's case is given: seeded inputs, and ways to run and to check the kernel.

use std::ops::{Index, Range};
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use gpu::{Device, DeviceBuffer, Stream};
use gpu_bench::{Method, time_queued};

/// A kernel's name, and what makes its inputs, launches it and checks it.
pub type Case = (&'static str, fn(&mut Trial) -> Result<()>);

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Check,
    /// The kernel runs many times, which changes the result of one that works in place.
    Time,
    /// The kernel runs once, and a sample leaves its results void.
    Profile,
}

/// One run of a case.
pub struct Trial {
    stream: Stream,
    rng: Rng,
    purpose: Purpose,
    is_full_size: bool,
    times: Vec<Duration>,
}

/// A buffer. An index gives what it held before the launch.
pub struct Array<T> {
    pub gpu: DeviceBuffer<T>,
    before: Vec<T>,
}

impl<T> Index<usize> for Array<T> {
    type Output = T;

    fn index(&self, i: usize) -> &T {
        &self.before[i]
    }
}

impl Trial {
    /// Runs a case, always on the same inputs, and gives its times if those are the purpose.
    pub fn of(
        case: &Case,
        device: &Device,
        purpose: Purpose,
        is_full_size: bool,
    ) -> Result<Vec<Duration>> {
        let (stream, rng) = (device.stream()?, Rng::with_seed(1));
        let mut trial = Self { stream, rng, purpose, is_full_size, times: Vec::new() };
        case.1(&mut trial).map(|()| trial.times)
    }

    /// A size that is odd and quick to simulate, or one that is worth a GPU's time.
    pub fn size<T>(&self, small: T, full: T) -> T {
        if self.is_full_size { full } else { small }
    }

    pub fn array<T: Copy>(
        &mut self,
        len: usize,
        mut element: impl FnMut(&mut Rng, usize) -> T,
    ) -> Result<Array<T>> {
        let before = Vec::from_iter((0..len).map(|i| element(&mut self.rng, i)));
        Ok(Array { gpu: self.stream.to_device(&before)?, before })
    }

    /// Arrays of numbers from -1 to 1. An output starts so too, which shows what is not written.
    pub fn floats<const N: usize>(&mut self, lens: [usize; N]) -> Result<[Array<f32>; N]> {
        let arrays = lens.map(|len| self.array(len, |rng, _| 2.0 * rng.f32() - 1.0));
        let mut arrays = arrays.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok(lens.map(|_| arrays.next().expect("there is one for each length")))
    }

    /// Numbers from 0.01 to 1.
    pub fn positive(&mut self, len: usize) -> Result<Array<f32>> {
        self.array(len, |rng, _| 0.01 + 0.99 * rng.f32())
    }

    pub fn below(&mut self, len: usize, limit: usize) -> Result<Array<u32>> {
        self.array(len, |rng, _| rng.u32(..limit as u32))
    }

    pub fn run(&mut self, mut launch: impl FnMut(&Stream) -> gpu::Result<()>) -> Result<()> {
        let (stream, method) = (&self.stream, Method::of(self.stream.device().backend()));
        match self.purpose {
            Purpose::Time => {
                self.times = method.repeat(|| time_queued(stream, |_| launch(stream)))?
            }
            _ => launch(stream)?,
        }
        Ok(stream.synchronize()?)
    }

    /// Compares an output with the CPU's, to within 10⁻⁵ of its largest value. At full size, the CPU
    /// would take too long, so it looks at some 500 places.
    pub fn check<T: Copy + Into<f64>>(
        &self,
        output: &Array<T>,
        expected: impl Fn(usize) -> T,
    ) -> Result<()> {
        if self.purpose != Purpose::Check {
            return Ok(());
        }
        let values = self.stream.to_vec(&output.gpu)?;
        let places = (0..values.len()).step_by(self.size(1, (values.len() / 500) | 1));
        let wanted = Vec::from_iter(places.map(|i| (i, expected(i).into())));
        let largest =
            wanted.iter().map(|it| it.1.abs()).filter(|it| it.is_finite()).fold(0.0, f64::max);
        for (i, wanted) in wanted {
            let got: f64 = values[i].into();
            let is_right = got == wanted || (got - wanted).abs() <= 1e-5 * largest;
            ensure!(is_right, "element {i} is {got}, and the CPU gives {wanted}");
        }
        Ok(())
    }
}

/// It adds in `f64`, so that only the kernel's rounding counts against it.
pub fn sum(range: Range<usize>, term: impl Fn(usize) -> f32) -> f32 {
    range.map(|k| f64::from(term(k))).sum::<f64>() as f32
}
