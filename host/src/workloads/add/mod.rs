//! `c = a + b`, with four ways of moving the data.

mod io;
mod overlapped;
mod whole;

use anyhow::{Result, bail};

pub use io::{Input, Output};
pub(crate) use overlapped::{CHUNK, SLOTS};

use super::{bytes, same};
use crate::gpu::{Device, Slice, SliceMut, Stream};
use crate::kernels;
use crate::report::{Recorder, Stage};

/// Up to this many elements, pinning memory and making streams is not worth its cost.
const SMALL: usize = 1 << 21;

/// How the data gets to the device and back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Mode {
    /// Blocking up to 8 MiB an array, and overlapped above that or when memory is short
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
    /// [`kernels::tuned_add`].
    Tuned,
    /// [`kernels::vector_add`].
    Vector,
    /// [`kernels::add_images`].
    Image {
        /// The values in a row.
        width: usize,
    },
}

/// One addition.
#[non_exhaustive]
pub struct Job<'a> {
    a: &'a mut dyn Input,
    b: &'a mut dyn Input,
    sum: &'a mut dyn Output,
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
}

impl<'a> Job<'a> {
    /// Adds the next `len` values of `a` and `b`, and hands the result to `sum` in order.
    pub fn new(
        a: &'a mut dyn Input,
        b: &'a mut dyn Input,
        sum: &'a mut dyn Output,
        len: usize,
    ) -> Self {
        let (mode, kernel) = (Mode::Auto, Kernel::Tuned);
        Self { a, b, sum, len, delivered: 0, mode, kernel, chunk: None, verify: false }
    }

    /// Runs it, and gives the mode that was used.
    pub fn run(mut self, device: &Device, timer: &mut Recorder) -> Result<Mode> {
        match self.mode {
            Mode::Auto => {
                let small = self.len <= self.chunk.unwrap_or(SMALL).min(SMALL);
                let whole = small && 3 * bytes(self.len) <= device.free_memory()? / 2;
                self.mode = if whole { Mode::Blocking } else { Mode::Overlapped };
                return self.run(device, timer);
            }
            Mode::Blocking => whole::blocking(&mut self, device, timer)?,
            Mode::Pinned => whole::pinned(&mut self, device, timer)?,
            Mode::Managed => whole::managed(&mut self, device, timer)?,
            Mode::Overlapped => overlapped::run(&mut self, device, timer)?,
        }
        Ok(self.mode)
    }

    /// Stage 1: fills `a` and `b` with the next values.
    fn read(&mut self, timer: &mut Recorder, a: &mut [f32], b: &mut [f32]) -> Result<()> {
        timer.host(Stage::Input, 2 * bytes(a.len()), || {
            self.a.read(a)?;
            self.b.read(b)
        })
    }

    /// Stage 5: queues the kernel.
    fn launch(
        &self,
        timer: &mut Recorder,
        stream: &Stream,
        (a, b, mut c): (Slice<'_, f32>, Slice<'_, f32>, SliceMut<'_, f32>),
    ) -> Result<()> {
        let moved = 3 * bytes(a.len());
        match self.kernel {
            Kernel::Tuned => timer
                .kernel(stream, "tuned_add", moved, || kernels::tuned_add(stream, a, b, &mut c)),
            Kernel::Vector => timer
                .kernel(stream, "vector_add", moved, || kernels::vector_add(stream, a, b, &mut c)),
            Kernel::Image { width } => timer.kernel(stream, "add_images", moved, || {
                // A chunk need not be whole rows. What is left over makes one short row.
                let rest = a.len().checked_rem(width).unwrap_or(a.len());
                let cut = a.len() - rest;
                let (rows, tail) = c.split_at(cut)?;
                kernels::add_images(stream, a.slice(..cut)?, b.slice(..cut)?, rows, width)?;
                kernels::add_images(stream, a.slice(cut..)?, b.slice(cut..)?, tail, rest)
            }),
        }
    }

    /// Stage 8: checks the next sums if asked to, and hands them on.
    fn deliver(&mut self, timer: &mut Recorder, a: &[f32], b: &[f32], c: &[f32]) -> Result<()> {
        timer.host(Stage::Use, bytes(c.len()), || {
            let wrong = || a.iter().zip(b).zip(c).position(|((a, b), c)| !same(a + b, *c));
            if let Some(i) = self.verify.then(wrong).flatten() {
                let (index, a, b, c) = (self.delivered + i, a[i], b[i], c[i]);
                bail!("element {index} is wrong: {a} + {b} is {}, and the device gave {c}", a + b);
            }
            self.delivered += c.len();
            self.sum.write(c)
        })
    }
}
