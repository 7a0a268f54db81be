//! The benchmark's data: the same two inputs in each kind of memory, and an output in each.

use std::ops::Range;

use anyhow::{Result, bail};
use gpu::{DeviceBuffer, PinnedBuffer, Stream};
use gpu_report::{Recorder, Stage};

use crate::bytes;

/// Two inputs and an output in each kind of memory.
#[derive(Debug)]
pub struct Arrays {
    /// The first input, on the device.
    pub a: DeviceBuffer<f32>,
    /// The second.
    pub b: DeviceBuffer<f32>,
    /// The output.
    pub c: DeviceBuffer<f32>,
    /// One element, for the result of a reduction.
    pub count: DeviceBuffer<u32>,
    /// Filled only to keep the device busy.
    pub(crate) scratch: DeviceBuffer<u32>,
    /// `a`, in pinned memory.
    pub pinned_a: PinnedBuffer<f32>,
    /// `b`, in pinned memory.
    pub pinned_b: PinnedBuffer<f32>,
    /// An output in pinned memory.
    pub pinned_c: PinnedBuffer<f32>,
    /// `a`, in ordinary memory.
    pub host_a: Vec<f32>,
    /// `b`, in ordinary memory.
    pub host_b: Vec<f32>,
    /// An output in ordinary memory.
    pub host_c: Vec<f32>,
    runs: usize,
}

/// Which `c` holds a result.
#[derive(Debug, Clone, Copy)]
pub enum Place {
    /// [`Arrays::c`].
    Device,
    /// [`Arrays::pinned_c`].
    Pinned,
    /// [`Arrays::host_c`].
    Host,
}

impl Arrays {
    pub(crate) fn new(
        stream: &Stream,
        timer: &mut Recorder,
        len: usize,
        scratch_bytes: usize,
        data: impl Fn(u64, usize) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let device = stream.device();
        timer.host(Stage::Input, 2 * bytes(len), || {
            let (host_a, host_b) = (data(1, len)?, data(2, len)?);
            Ok(Self {
                a: stream.to_device(&host_a)?,
                b: stream.to_device(&host_b)?,
                c: device.alloc(len)?,
                count: device.alloc(1)?,
                scratch: device.alloc(scratch_bytes / size_of::<u32>())?,
                pinned_a: device.to_pinned(&host_a)?,
                pinned_b: device.to_pinned(&host_b)?,
                pinned_c: device.alloc_pinned(len)?,
                host_c: data(3, len)?,
                host_a,
                host_b,
                runs: 0,
            })
        })
    }

    /// The next `len` elements, going round the arrays so that no run finds its data in a cache.
    pub fn next_range(&mut self, len: usize) -> Range<usize> {
        self.runs += 1;
        let start = self.runs % (self.a.len() / len) * len;
        start..start + len
    }

    /// Keeps one case's result from passing the check of the next.
    pub(crate) fn clear_outputs(&mut self, stream: &Stream, on_host_too: bool) -> Result<()> {
        stream.fill(&mut self.c, -1.0)?;
        stream.fill(&mut self.count, u32::MAX)?;
        if on_host_too {
            self.pinned_c.write()?.fill(-1.0);
            self.host_c.fill(-1.0);
        }
        Ok(stream.synchronize()?)
    }

    /// Checks that a range of `c` is `expected(a, b)`.
    pub(crate) fn check(
        &mut self,
        stream: &Stream,
        place: Place,
        range: Range<usize>,
        expected: impl Fn(f32, f32) -> f32,
    ) -> Result<()> {
        let c = &mut self.host_c[range.clone()];
        match place {
            Place::Device => stream.download(self.c.slice(range.clone())?, c)?,
            Place::Pinned => c.copy_from_slice(&self.pinned_c.read()?[range.clone()]),
            Place::Host => {}
        }
        for i in range {
            let (found, wanted) = (self.host_c[i], expected(self.host_a[i], self.host_b[i]));
            // A GPU does not keep a NaN's payload.
            if found.to_bits() != wanted.to_bits() && !(found.is_nan() && wanted.is_nan()) {
                bail!("it gave {found} where the CPU has {wanted}");
            }
        }
        Ok(())
    }
}
