//! Normalises an image and counts its bright pixels: much data in, four bytes out.

mod pixel;

use anyhow::{Result, ensure};

pub use pixel::{Pixel, above_least};

use super::add::Input;
use super::bytes;
use gpu::{Device, PinnedBuffer, Stream};
use gpu_report::{Recorder, Stage};

/// What becomes of the image between the two steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Mode {
    /// It is copied to the host and back
    Naive,
    /// It stays on the device
    Resident,
    /// It never exists: one kernel does both steps
    Fused,
}

/// How to run the pipeline.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Options<T = f32> {
    /// [`Mode::Fused`] by default.
    pub mode: Mode,
    /// Normalised pixels above this are counted. 0.5 by default.
    pub threshold: T,
    /// Passes over the image. Those after the first replay a graph.
    pub repeat: usize,
    /// Whether to check the count against the CPU's.
    pub verify: bool,
}

impl<T: Pixel> Default for Options<T> {
    fn default() -> Self {
        Self { mode: Mode::Fused, threshold: 0.5.into(), repeat: 1, verify: false }
    }
}

/// Counts the pixels, of the next `len` in `input`, for which
/// `(x - min) / (max - min) > threshold` in `T`. A flat image is 0 all over.
pub fn run<T: Pixel>(
    device: &Device,
    timer: &mut Recorder,
    input: &mut dyn Input<T>,
    len: usize,
    options: Options<T>,
) -> Result<u32> {
    let (Options { mode, threshold, .. }, size) = (options, bytes::<T>(len));
    // The buffers that a mode does not need are empty.
    let on_device = if mode == Mode::Fused { 0 } else { len };
    let on_host = if mode == Mode::Naive { len } else { 0 };
    let (stream, mut image, mut between, mut total) =
        timer.host(Stage::DeviceMemory, size + bytes::<T>(on_device + 1), || {
            let (image, between) = (device.alloc(len)?, device.alloc(on_device)?);
            anyhow::Ok((device.stream()?, image, between, device.alloc(1)?))
        })?;
    let (mut host_image, mut host_between, mut host_total) =
        timer.host(Stage::HostMemory, size + bytes::<T>(on_host + 1), || {
            let (image, between) = (device.alloc_pinned(len)?, device.alloc_pinned(on_host)?);
            anyhow::Ok((image, between, device.alloc_pinned(1)?))
        })?;
    let levels = timer.host(Stage::Input, size, || {
        let mut pixels = host_image.write()?;
        input.read(&mut pixels)?;
        anyhow::Ok(levels(&mut pixels))
    })?;

    // A graph cannot hold the timer's events, so a pass that is captured has no timer.
    let mut pass =
        |s: &Stream, result: &mut PinnedBuffer<u32>, mut timer: Option<&mut Recorder>| {
            let mut step = |stage, size, work: &mut dyn FnMut() -> Result<()>| match &mut timer {
                Some(timer) => timer.queue(s, stage, size, work),
                None => work(),
            };
            step(Stage::CopyIn, size, &mut || Ok(s.copy(&host_image, &mut image)?))?;
            if mode != Mode::Fused {
                step(Stage::Kernel, 2 * size, &mut || T::rescale(s, &image, &mut between, levels))?;
            }
            if mode == Mode::Naive {
                step(Stage::CopyOut, size, &mut || Ok(s.copy(&between, &mut host_between)?))?;
                step(Stage::CopyIn, size, &mut || Ok(s.copy(&host_between, &mut between)?))?;
            }
            step(Stage::Kernel, size, &mut || match mode {
                Mode::Fused => T::count(s, &image, Some(levels), threshold, &mut total),
                _ => T::count(s, &between, None, threshold, &mut total),
            })?;
            step(Stage::CopyOut, size_of::<u32>(), &mut || Ok(s.copy(&total, &mut *result)?))
        };
    pass(&stream, &mut host_total, Some(timer))?;
    timer.wait(&stream)?;
    let count = host_total.read()?[0];

    if options.repeat > 1 {
        let capture = || device.capture(|stream| pass(stream, &mut host_total, None));
        let graph = timer.host(Stage::DeviceMemory, 0, capture)?;
        for pass in 2..=options.repeat {
            timer.blocking(&stream, Stage::RoundTrip, size, || stream.replay(&graph))?;
            let again = host_total.read()?[0];
            ensure!(again == count, "pass {pass} counted {again}, and the first {count}");
        }
    }

    if options.verify {
        let (image, (min, range)) = (host_image.read()?, levels);
        let above = |&&x: &&T| (x - min) / range > threshold;
        let expected = timer.host(Stage::Use, size, || image.iter().filter(above).count());
        ensure!(count as usize == expected, "the device counted {count}, and the CPU {expected}");
    }
    let buffers = (host_image, host_between, host_total, image, between, total);
    timer.host(Stage::Release, 0, || drop((buffers, stream)));
    Ok(count)
}

/// The least finite pixel, and the range above it. Halves an image whose range `T` cannot hold.
fn levels<T: Pixel>(pixels: &mut [T]) -> (T, T) {
    let infinity = T::from(f32::INFINITY);
    let mut finite = pixels.iter().copied().filter(|&x| x.into().is_finite());
    let first = finite.next().unwrap_or(0.0.into());
    let widen = |(min, max), x| (if x < min { x } else { min }, if x > max { x } else { max });
    let (min, max) = finite.fold((first, first), widen);
    if max - min == infinity {
        pixels.iter_mut().for_each(|x| *x = *x / 2.0.into());
        return levels(pixels);
    }
    (min, if max > min { max - min } else { infinity })
}
