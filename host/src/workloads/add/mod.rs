//! `c = a + b`, with four ways of moving the data.

mod addend;
mod io;
mod overlapped;
mod whole;

use std::slice;

use anyhow::{Error, Result, bail, ensure};
use bytemuck::{cast_slice, cast_slice_mut};

pub use addend::{Addend, Operands};
pub use io::{Input, Output};
pub(crate) use overlapped::{CHUNK_BYTES, SLOTS};

use super::{bytes, same};
use array_files::Precision;
use gpu::{Device, Stream};
use gpu_report::{Recorder, Stage};

/// Up to this many bytes an array, pinning memory and making streams is not worth its cost.
const SMALL_BYTES: usize = 8 << 20;

/// The rule behind the errors about 64-bit integers, and the way round it.
pub const EXACT_OR_AN_ERROR: &str =
    "64-bit integers are exact, or an error; to have them rounded, save them as f64";

/// How the data gets to the device and back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Mode {
    /// Blocking up to 8 MiB an array; overlapped above that, in short memory or on several devices
    Auto,
    /// Ordinary host memory, and a wait at each copy
    Blocking,
    /// Pinned host memory, and one wait at the end
    Pinned,
    /// Chunks through a ring of buffers on several streams, for any size
    Overlapped,
    /// Managed memory, with prefetches
    Managed,
}

/// Which kernel adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// [`tuned_add`](crate::kernels::tuned_add), or its form for a wider type.
    Tuned,
    /// [`vector_add`](crate::kernels::vector_add), or its form for a wider type.
    Vector,
    /// [`add_images`](crate::kernels::add_images). For a wider type it means [`Kernel::Vector`].
    Image {
        /// The values in a row.
        width: usize,
    },
}

/// One addition, in the type `T`. A sum of integers that overflows is an error.
#[non_exhaustive]
pub struct Job<'a, T = f32> {
    a: &'a mut dyn Input<T>,
    b: &'a mut dyn Input<T>,
    sum: &'a mut dyn Output<T>,
    len: usize,
    delivered: usize,
    /// [`Mode::Auto`] by default.
    pub mode: Mode,
    /// [`Kernel::Tuned`] by default.
    pub kernel: Kernel,
    /// The elements in a chunk of [`Mode::Overlapped`]. By default the free memory decides.
    pub chunk: Option<usize>,
    /// Whether to check every element against the CPU's sum.
    pub verify: bool,
    /// Whether `f64`s stand for 64-bit integers, so that a sum which is rounded past 2⁵³ is an error.
    pub long_integers: bool,
}

impl<'a, T: Addend> Job<'a, T> {
    /// Adds the next `len` values of `a` and `b`, and hands the result to `sum` in order.
    pub fn new(
        a: &'a mut dyn Input<T>,
        b: &'a mut dyn Input<T>,
        sum: &'a mut dyn Output<T>,
        len: usize,
    ) -> Self {
        let (mode, kernel) = (Mode::Auto, Kernel::Tuned);
        Self {
            a,
            b,
            sum,
            len,
            delivered: 0,
            mode,
            kernel,
            chunk: None,
            verify: false,
            long_integers: false,
        }
    }

    /// Runs it, and gives the mode that was used.
    pub fn run(self, device: &Device, timer: &mut Recorder) -> Result<Mode> {
        Ok(self.split(slice::from_ref(device), slice::from_mut(timer))?.0)
    }

    /// Runs it on all of `devices`, each with its own timer. Gives the mode that was used, and the
    /// elements that each added. They work at once only in [`Mode::Overlapped`], and else in turn.
    pub fn split(
        mut self,
        devices: &[Device],
        timers: &mut [Recorder],
    ) -> Result<(Mode, Vec<usize>)> {
        ensure!(!devices.is_empty() && devices.len() == timers.len(), "each device needs a timer");
        let add_whole = match (self.mode, devices) {
            (Mode::Auto, [device]) => {
                let small = bytes::<T>(self.len) <= SMALL_BYTES
                    && self.chunk.is_none_or(|chunk| self.len <= chunk);
                let whole = small && 3 * bytes::<T>(self.len) <= device.free_memory()? / 2;
                self.mode = if whole { Mode::Blocking } else { Mode::Overlapped };
                return self.split(devices, timers);
            }
            (Mode::Auto | Mode::Overlapped, _) => {
                return Ok((Mode::Overlapped, overlapped::run(&mut self, devices, timers)?));
            }
            (Mode::Blocking, _) => whole::blocking,
            (Mode::Pinned, _) => whole::pinned,
            (Mode::Managed, _) => whole::managed,
        };
        let (len, count) = (self.len, devices.len());
        let shares: Vec<usize> =
            (0..count).map(|index| (len + count - 1 - index) / count).collect();
        for (index, timer) in timers.iter_mut().enumerate() {
            self.len = shares[index];
            add_whole(&mut self, &devices[index], timer).map_err(blame(devices, index))?;
        }
        Ok((self.mode, shares))
    }

    /// Stage 1: fills `a` and `b` with the next values.
    fn read(
        &mut self,
        timer: &mut Recorder,
        a: &mut [T::OnDevice],
        b: &mut [T::OnDevice],
    ) -> Result<()> {
        timer.host(Stage::Input, 2 * bytes::<T>(a.len()), || {
            self.a.read(cast_slice_mut(a))?;
            self.b.read(cast_slice_mut(b))
        })
    }

    /// Stage 5: queues the kernel.
    fn launch(
        &self,
        timer: &mut Recorder,
        stream: &Stream,
        operands: Operands<'_, T::OnDevice>,
    ) -> Result<()> {
        let (name, moved) = (T::kernel_name(self.kernel), 3 * bytes::<T>(operands.0.len()));
        timer.kernel(stream, name, moved, || T::launch(self.kernel, stream, operands))
    }

    /// Stage 8: checks the next sums, and hands them on.
    fn deliver(
        &mut self,
        timer: &mut Recorder,
        a: &[T::OnDevice],
        b: &[T::OnDevice],
        c: &[T::OnDevice],
    ) -> Result<()> {
        let [a, b, c]: [&[T]; 3] = [a, b, c].map(cast_slice);
        timer.host(Stage::Use, bytes::<T>(c.len()), || {
            let wrong = || a.iter().zip(b).zip(c).position(|((a, b), c)| !same(a.plus(*b), *c));
            if let Some(i) = self.verify.then(wrong).flatten() {
                let (index, a, b, c) = (self.delivered + i, a[i], b[i], c[i]);
                let sum = a.plus(b);
                bail!("element {index} is wrong: {a} + {b} is {sum}, and the device gave {c}");
            }
            let exact =
                self.long_integers || matches!(T::PRECISION, Precision::I64 | Precision::U64);
            let inexact = || a.iter().zip(b).position(|(a, b)| a.loses_units(*b));
            if let Some(i) = exact.then(inexact).flatten() {
                let (index, a, b, precision) = (self.delivered + i, a[i], b[i], T::PRECISION);
                bail!(
                    "element {index} is {a:?} + {b:?}, which {precision} cannot hold exactly\n\
                     help: {EXACT_OR_AN_ERROR}"
                );
            }
            self.delivered += c.len();
            self.sum.write(c)
        })
    }
}

/// Names the device that failed, where there are several and no file is at fault.
fn blame(devices: &[Device], index: usize) -> impl Fn(Error) -> Error {
    move |error| match devices.len() > 1 && !error.is::<array_files::Error>() {
        true => error.context(format!("on device {}", devices[index].ordinal())),
        false => error,
    }
}
