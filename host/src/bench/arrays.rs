//! The benchmark's data: the same two inputs in each kind of memory, and an output in each.

use std::ops::Range;

use anyhow::{Result, bail};

use crate::gpu::{DeviceBuffer, PinnedBuffer, Stream};
use crate::report::{Recorder, Stage};
use crate::workloads::{Noise, bytes, same, zeros};

pub(super) struct Arrays {
    pub a: DeviceBuffer<f32>,
    pub b: DeviceBuffer<f32>,
    pub c: DeviceBuffer<f32>,
    pub count: DeviceBuffer<u32>,
    /// Filled only to keep the device busy.
    pub scratch: DeviceBuffer<u32>,
    pub pinned_a: PinnedBuffer<f32>,
    pub pinned_b: PinnedBuffer<f32>,
    pub pinned_c: PinnedBuffer<f32>,
    pub host_a: Vec<f32>,
    pub host_b: Vec<f32>,
    pub host_c: Vec<f32>,
    turn: usize,
}

/// Which `c` holds a result.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Device,
    Pinned,
    Host,
}

impl Arrays {
    pub fn new(
        stream: &Stream,
        timer: &mut Recorder,
        len: usize,
        scratch_bytes: usize,
    ) -> Result<Self> {
        let device = stream.device();
        timer.host(Stage::Input, 2 * bytes(len), || {
            let (host_a, host_b) = (Noise::new(1).take(len)?, Noise::new(2).take(len)?);
            Ok(Self {
                a: stream.to_device(&host_a)?,
                b: stream.to_device(&host_b)?,
                c: device.alloc(len)?,
                count: device.alloc(1)?,
                scratch: device.alloc(scratch_bytes / size_of::<u32>())?,
                pinned_a: device.to_pinned(&host_a)?,
                pinned_b: device.to_pinned(&host_b)?,
                pinned_c: device.alloc_pinned(len)?,
                host_c: zeros(len)?,
                host_a,
                host_b,
                turn: 0,
            })
        })
    }

    /// The next `len` elements, going round the arrays so that no run finds its data in a cache.
    pub fn next_range(&mut self, len: usize) -> Range<usize> {
        self.turn += 1;
        let start = self.turn % (self.a.len() / len) * len;
        start..start + len
    }

    /// Keeps one case's result from passing the check of the next.
    pub fn clear_outputs(&mut self, stream: &Stream, on_host_too: bool) -> Result<()> {
        stream.fill(&mut self.c, -1.0)?;
        stream.fill(&mut self.count, u32::MAX)?;
        if on_host_too {
            self.pinned_c.write()?.fill(-1.0);
            self.host_c.fill(-1.0);
        }
        Ok(stream.synchronize()?)
    }

    /// Checks that a range of `c` is `expected(a, b)`.
    pub fn check(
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
            if !same(found, wanted) {
                bail!("it gave {found} where the CPU has {wanted}");
            }
        }
        Ok(())
    }
}
