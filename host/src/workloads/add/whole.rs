//! The three modes that hold the whole arrays at once.
//!
//! Each allocates before it reads, so that arrays which cannot fit are refused at once.

use anyhow::Result;
use gpu::Device;
use gpu_report::{Recorder, Stage};

use super::{Addend, Job, bytes};
use crate::workloads::zeros;

/// The textbook program. The driver stages pageable memory through a pinned buffer of its own, and
/// the host waits meanwhile.
pub(super) fn blocking<T: Addend>(
    job: &mut Job<'_, T>,
    device: &Device,
    timer: &mut Recorder,
) -> Result<()> {
    let (len, size) = (job.len, bytes::<T>(job.len));
    let stream = timer.host(Stage::DeviceMemory, 0, || device.stream())?;
    let [mut a, mut b, mut c] = three(timer, Stage::DeviceMemory, size, || device.alloc(len))?;
    let [mut host_a, mut host_b, mut host_c] =
        three(timer, Stage::HostMemory, size, || zeros(len))?;
    job.read(timer, &mut host_a, &mut host_b)?;

    timer.blocking(&stream, Stage::CopyIn, size, || stream.upload(&host_a, &mut a))?;
    timer.blocking(&stream, Stage::CopyIn, size, || stream.upload(&host_b, &mut b))?;
    job.launch(timer, &stream, ((&a).into(), (&b).into(), (&mut c).into()))?;
    timer.wait(&stream)?;
    timer.blocking(&stream, Stage::CopyOut, size, || stream.download(&c, &mut host_c))?;

    job.deliver(timer, &host_a, &host_b, &host_c)?;
    timer.host(Stage::Release, 0, || drop((a, b, c, host_a, host_b, host_c, stream)));
    Ok(())
}

/// The device reads pinned memory directly, so everything is queued and the host waits once.
pub(super) fn pinned<T: Addend>(
    job: &mut Job<'_, T>,
    device: &Device,
    timer: &mut Recorder,
) -> Result<()> {
    let (len, size) = (job.len, bytes::<T>(job.len));
    let stream = timer.host(Stage::DeviceMemory, 0, || device.stream())?;
    let [mut a, mut b, mut c] = three(timer, Stage::DeviceMemory, size, || device.alloc(len))?;
    let [mut host_a, mut host_b, mut host_c] =
        three(timer, Stage::HostMemory, size, || device.alloc_pinned(len))?;
    job.read(timer, &mut host_a.write()?, &mut host_b.write()?)?;

    timer.queue(&stream, Stage::CopyIn, size, || stream.copy(&host_a, &mut a))?;
    timer.queue(&stream, Stage::CopyIn, size, || stream.copy(&host_b, &mut b))?;
    job.launch(timer, &stream, ((&a).into(), (&b).into(), (&mut c).into()))?;
    timer.queue(&stream, Stage::CopyOut, size, || stream.copy(&c, &mut host_c))?;
    timer.wait(&stream)?;

    job.deliver(timer, &host_a.read()?, &host_b.read()?, &host_c.read()?)?;
    timer.host(Stage::Release, 0, || drop((a, b, c, host_a, host_b, host_c, stream)));
    Ok(())
}

/// One pointer serves both sides. Prefetches move the pages in bulk, ahead of their use.
pub(super) fn managed<T: Addend>(
    job: &mut Job<'_, T>,
    device: &Device,
    timer: &mut Recorder,
) -> Result<()> {
    let (len, size) = (job.len, bytes::<T>(job.len));
    let stream = timer.host(Stage::DeviceMemory, 0, || device.stream())?;
    let [mut a, mut b, mut c] =
        three(timer, Stage::DeviceMemory, size, || device.alloc_managed(len))?;
    job.read(timer, &mut a.write()?, &mut b.write()?)?;

    timer.queue(&stream, Stage::CopyIn, 3 * size, || {
        // `c` holds nothing yet, but without this the kernel would fault in each of its pages.
        [&a, &b, &c].into_iter().try_for_each(|buffer| stream.prefetch_to_device(buffer))
    })?;
    job.launch(timer, &stream, ((&a).into(), (&b).into(), (&mut c).into()))?;
    timer.queue(&stream, Stage::CopyOut, size, || stream.prefetch_to_host(&c))?;
    timer.wait(&stream)?;

    job.deliver(timer, &a.read()?, &b.read()?, &c.read()?)?;
    timer.host(Stage::Release, 0, || drop((a, b, c, stream)));
    Ok(())
}

/// Allocates one array each for `a`, `b` and `c`.
pub(super) fn three<T, E: Into<anyhow::Error>>(
    timer: &mut Recorder,
    stage: Stage,
    size: usize,
    allocate: impl Fn() -> Result<T, E>,
) -> Result<[T; 3]> {
    let mut one = || timer.host(stage, size, &allocate).map_err(Into::into);
    Ok([one()?, one()?, one()?])
}
