//! Chunks through a ring of reused buffers, each slot with a stream of its own.
//!
//! While one chunk is copied in, another is added and a third is copied out, and the host reads and
//! writes files. Memory use does not depend on the size of the arrays. With several devices, the
//! slots go round them, so one thread keeps them all busy and the sums still come back in order.

use anyhow::{Result, ensure};
use gpu::{Device, DeviceBuffer, PinnedBuffer, Stream};
use gpu_report::{Recorder, Stage};

use super::whole::three;
use super::{Addend, Job, blame, bytes};

/// One each for the copy in, the kernel and the copy out.
pub(crate) const SLOTS: usize = 3;

/// For each array. The fixed cost of a copy is small beside it, and the ring is quick to pin.
pub(crate) const CHUNK_BYTES: usize = 4 << 20;

struct Slot<T: Addend> {
    stream: Stream,
    host: [PinnedBuffer<T::OnDevice>; 3],
    device: [DeviceBuffer<T::OnDevice>; 3],
    /// The length of the chunk in flight, or 0.
    len: usize,
}

/// Gives the elements that each device added.
pub(super) fn run<T: Addend>(
    job: &mut Job<'_, T>,
    devices: &[Device],
    timers: &mut [Recorder],
) -> Result<Vec<usize>> {
    let count = devices.len();
    let mut chunk =
        job.chunk.unwrap_or(job.len.div_ceil(count).clamp(1, CHUNK_BYTES / size_of::<T>()));
    ensure!(chunk > 0, "a chunk needs at least one element");
    for (on, device) in devices.iter().enumerate().filter(|_| job.chunk.is_none()) {
        // The ring takes at most half of what is free.
        let free = device.free_memory().map_err(|error| blame(devices, on)(error.into()))?;
        chunk = chunk.min(free / 2 / bytes::<T>(3 * SLOTS)).max(1);
    }
    let chunks = job.len.div_ceil(chunk);
    let mut ring = Vec::new();
    for on in (0..count).cycle().take(chunks.min(SLOTS * count)) {
        let slot = Slot::<T>::new(&devices[on], &mut timers[on], chunk.min(job.len));
        ring.push((on, slot.map_err(blame(devices, on))?));
    }

    // The last trip round the ring sends nothing, and only empties the slots.
    let (slots, mut shares) = (ring.len(), vec![0; count]);
    for index in 0..chunks + slots {
        let (on, ref mut slot) = ring[index % slots];
        slot.receive(job, &mut timers[on]).map_err(blame(devices, on))?;
        if index < chunks {
            let len = chunk.min(job.len - index * chunk);
            slot.send(job, &mut timers[on], len).map_err(blame(devices, on))?;
            shares[on] += len;
        }
    }
    timers[0].host(Stage::Release, 0, || drop(ring));
    Ok(shares)
}

impl<T: Addend> Slot<T> {
    fn new(device: &Device, timer: &mut Recorder, len: usize) -> Result<Self> {
        Ok(Self {
            stream: timer.host(Stage::DeviceMemory, 0, || device.stream())?,
            device: three(timer, Stage::DeviceMemory, bytes::<T>(len), || device.alloc(len))?,
            host: three(timer, Stage::HostMemory, bytes::<T>(len), || device.alloc_pinned(len))?,
            len: 0,
        })
    }

    /// Reads the next chunk, and queues its whole trip.
    fn send(&mut self, job: &mut Job<'_, T>, timer: &mut Recorder, len: usize) -> Result<()> {
        let Self { stream, host: [host_a, host_b, host_c], device: [a, b, c], .. } = self;
        job.read(timer, &mut host_a.write()?[..len], &mut host_b.write()?[..len])?;
        for (from, to) in [(&*host_a, &mut *a), (&*host_b, &mut *b)] {
            let (from, to) = (from.slice(..len)?, to.slice_mut(..len)?);
            timer.queue(stream, Stage::CopyIn, bytes::<T>(len), || stream.copy(from, to))?;
        }
        job.launch(timer, stream, (a.slice(..len)?, b.slice(..len)?, c.slice_mut(..len)?))?;
        let (from, to) = (c.slice(..len)?, host_c.slice_mut(..len)?);
        timer.queue(stream, Stage::CopyOut, bytes::<T>(len), || stream.copy(from, to))?;
        self.len = len;
        Ok(())
    }

    /// Waits for the chunk in flight, if there is one, and hands it on.
    fn receive(&mut self, job: &mut Job<'_, T>, timer: &mut Recorder) -> Result<()> {
        let len = std::mem::take(&mut self.len);
        if len == 0 {
            return Ok(());
        }
        timer.wait(&self.stream)?;
        let [a, b, c] = &self.host;
        job.deliver(timer, &a.read()?[..len], &b.read()?[..len], &c.read()?[..len])
    }
}
