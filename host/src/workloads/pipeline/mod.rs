//! Normalises an image and counts its bright pixels: much data in, four bytes out.

mod pixel;

use anyhow::{Result, ensure};

pub use pixel::{Pixel, above_least};

use super::add::Input;
use super::bytes;
use gpu::{Device, DeviceBuffer, PinnedBuffer, Stream};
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

/// The buffers of every pass. Those that a mode does not need are empty.
struct Pipeline<T: Pixel> {
    options: Options<T>,
    /// The darkest pixel, and how far the brightest is above it.
    levels: (T, T),
    host_image: PinnedBuffer<T>,
    host_between: PinnedBuffer<T>,
    host_count: PinnedBuffer<u32>,
    image: DeviceBuffer<T>,
    between: DeviceBuffer<T>,
    count: DeviceBuffer<u32>,
}

#[derive(Clone, Copy)]
enum Step {
    Upload,
    Normalise,
    BetweenDown,
    BetweenUp,
    Count,
    Fused,
    Download,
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
    use Step::{BetweenDown, BetweenUp, Count, Download, Fused, Normalise, Upload};
    let steps: &[Step] = match options.mode {
        Mode::Naive => &[Upload, Normalise, BetweenDown, BetweenUp, Count, Download],
        Mode::Resident => &[Upload, Normalise, Count, Download],
        Mode::Fused => &[Upload, Fused, Download],
    };
    let stream = timer.host(Stage::DeviceMemory, 0, || device.stream())?;
    let mut pipeline = Pipeline::new(device, timer, input, len, options)?;

    for &step in steps {
        let (stage, size) = step.cost::<T>(len);
        timer.queue(&stream, stage, size, || pipeline.queue(&stream, step))?;
    }
    timer.wait(&stream)?;
    let count = pipeline.host_count.read()?[0];

    if options.repeat > 1 {
        let graph = timer.host(Stage::DeviceMemory, 0, || {
            device.capture(|stream| steps.iter().try_for_each(|&step| pipeline.queue(stream, step)))
        })?;
        for pass in 2..=options.repeat {
            timer.blocking(&stream, Stage::RoundTrip, bytes::<T>(len), || stream.replay(&graph))?;
            let again = pipeline.host_count.read()?[0];
            ensure!(again == count, "pass {pass} counted {again}, and the first {count}");
        }
    }

    if options.verify {
        let (image, (min, range)) = (pipeline.host_image.read()?, pipeline.levels);
        let above = |&&x: &&T| (x - min) / range > options.threshold;
        let expected =
            timer.host(Stage::Use, bytes::<T>(len), || image.iter().filter(above).count());
        ensure!(count as usize == expected, "the device counted {count}, and the CPU {expected}");
    }
    timer.host(Stage::Release, 0, || drop((pipeline, stream)));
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

impl<T: Pixel> Pipeline<T> {
    fn new(
        device: &Device,
        timer: &mut Recorder,
        input: &mut dyn Input<T>,
        len: usize,
        options: Options<T>,
    ) -> Result<Self> {
        let on_device = if options.mode == Mode::Fused { 0 } else { len };
        let on_host = if options.mode == Mode::Naive { len } else { 0 };
        let (image, between, count) =
            timer.host(Stage::DeviceMemory, bytes::<T>(len) + bytes::<T>(on_device + 1), || {
                anyhow::Ok((device.alloc(len)?, device.alloc(on_device)?, device.alloc(1)?))
            })?;
        let (mut host_image, host_between, host_count) =
            timer.host(Stage::HostMemory, bytes::<T>(len) + bytes::<T>(on_host + 1), || {
                let (image, between) = (device.alloc_pinned(len)?, device.alloc_pinned(on_host)?);
                anyhow::Ok((image, between, device.alloc_pinned(1)?))
            })?;
        let levels = timer.host(Stage::Input, bytes::<T>(len), || {
            let mut pixels = host_image.write()?;
            input.read(&mut pixels)?;
            anyhow::Ok(levels(&mut pixels))
        })?;
        Ok(Self { options, levels, host_image, host_between, host_count, image, between, count })
    }

    fn queue(&mut self, s: &Stream, step: Step) -> Result<()> {
        let Self { image, between, count, .. } = self;
        let (levels, threshold) = (self.levels, self.options.threshold);
        match step {
            Step::Upload => s.copy(&self.host_image, image)?,
            Step::Normalise => T::rescale(s, image, between, levels)?,
            Step::BetweenDown => s.copy(&*between, &mut self.host_between)?,
            Step::BetweenUp => s.copy(&self.host_between, between)?,
            Step::Count => T::count(s, between, None, threshold, count)?,
            Step::Fused => T::count(s, image, Some(levels), threshold, count)?,
            Step::Download => s.copy(&*count, &mut self.host_count)?,
        }
        Ok(())
    }
}

impl Step {
    /// Its stage, and the bytes that it moves for an image of `len` pixels.
    fn cost<T>(self, len: usize) -> (Stage, usize) {
        match self {
            Self::Upload | Self::BetweenUp => (Stage::CopyIn, bytes::<T>(len)),
            Self::Normalise => (Stage::Kernel, 2 * bytes::<T>(len)),
            Self::Count | Self::Fused => (Stage::Kernel, bytes::<T>(len)),
            Self::BetweenDown => (Stage::CopyOut, bytes::<T>(len)),
            Self::Download => (Stage::CopyOut, size_of::<u32>()),
        }
    }
}
