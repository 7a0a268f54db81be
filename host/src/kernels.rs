//! A safe function for each kernel. It checks the lengths, picks the shape and queues the launch.

use anyhow::{Result, ensure};
use gpu::{Shape, Slice, SliceMut, Stream, launch};

/// Elements that a kernel reads: a `&Buffer<T>` or a [`Slice`].
pub trait In<'a, T: 'a = f32>: Into<Slice<'a, T>> {}
impl<'a, T: 'a, S: Into<Slice<'a, T>>> In<'a, T> for S {}

/// Elements that a kernel writes: a `&mut Buffer<T>` or a [`SliceMut`].
pub trait Out<'a, T: 'a = f32>: Into<SliceMut<'a, T>> {}
impl<'a, T: 'a, S: Into<SliceMut<'a, T>>> Out<'a, T> for S {}

/// The textbook index is a `u32`, and the spare threads of the last block must fit in it too.
const MAX_TEXTBOOK_LEN: usize = u32::MAX as usize - Shape::BLOCK;

/// The side of the square blocks of [`add_images`].
const TILE: usize = 16;

/// `c = a + b`, one element a thread.
pub fn vector_add<'a>(s: &Stream, a: impl In<'a>, b: impl In<'a>, c: impl Out<'a>) -> Result<()> {
    let (a, b, c) = (input(s, a)?, input(s, b)?, c.into());
    let shape = one_each(&[a.len(), b.len(), c.len()])?;
    // SAFETY: the lengths are equal, and `c` is borrowed alone.
    Ok(unsafe { launch!(s, shape, kernels_gpu::vector_add(a, b, c)) }?)
}

/// `c = a + b` for images with rows of `width` values, one value a thread.
pub fn add_images<'a>(
    s: &Stream,
    a: impl In<'a>,
    b: impl In<'a>,
    c: impl Out<'a>,
    width: usize,
) -> Result<()> {
    let (a, b, mut c) = (input(s, a)?, input(s, b)?, c.into());
    let len = same_len(&[a.len(), b.len(), c.len()])?;
    ensure!(len.is_multiple_of(width), "{len} values do not make whole rows of {width}");
    ensure!(width <= MAX_TEXTBOOK_LEN, "a row has at most {MAX_TEXTBOOK_LEN} values, not {width}");
    if len == 0 {
        return Ok(());
    }
    // A grid is only 65535 blocks high, so a taller image takes a launch for each band of rows.
    let band = width * (s.device().properties().max_grid[1] * TILE).min(MAX_TEXTBOOK_LEN / width);
    for start in (0..len).step_by(band) {
        let range = start..len.min(start + band);
        let height = range.len() / width;
        let (a, b, c) = (a.slice(range.clone())?, b.slice(range.clone())?, c.slice_mut(range)?);
        let shape = Shape::tiled((width, height), (TILE, TILE));
        // SAFETY: each band has `width * height` values, which fits a `u32`.
        unsafe {
            launch!(s, shape, kernels_gpu::add_images(a, b, c, width as u32, height as u32))
        }?;
    }
    Ok(())
}

/// `c = a + b` with 16-byte loads and stores, for any length and alignment.
pub fn tuned_add<'a>(s: &Stream, a: impl In<'a>, b: impl In<'a>, c: impl Out<'a>) -> Result<()> {
    Tuning::DEFAULT.add(s, a, b, c)
}

/// The forms of the tuned add.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variant {
    /// One 16-byte vector a thread.
    X1,
    /// Two vectors a thread.
    X2,
    /// One vector a thread, not loaded through the read-only cache as the others' are.
    PlainLoads,
}

/// A form of the tuned add and its block size. `host bench` compares several.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tuning {
    /// The kernel.
    pub variant: Variant,
    /// Threads in a block.
    pub block: usize,
}

impl Tuning {
    /// What [`tuned_add`] uses.
    pub const DEFAULT: Self = Self { variant: Variant::X1, block: 256 };

    /// `c = a + b`.
    pub fn add<'a>(
        self,
        s: &Stream,
        a: impl In<'a>,
        b: impl In<'a>,
        c: impl Out<'a>,
    ) -> Result<()> {
        let (a, b, c) = (input(s, a)?, input(s, b)?, c.into());
        let len = same_len(&[a.len(), b.len(), c.len()])?;
        let shape = |each: usize| Shape::tiled(len.div_ceil(each), self.block);
        // SAFETY: the lengths are equal, and `c` is borrowed alone.
        Ok(unsafe {
            match self.variant {
                Variant::X1 => launch!(s, shape(4), kernels_gpu::tuned_add(a, b, c)),
                Variant::X2 => launch!(s, shape(8), kernels_gpu::tuned_add_x2(a, b, c)),
                Variant::PlainLoads => {
                    launch!(s, shape(4), kernels_gpu::tuned_add_plain_loads(a, b, c, len))
                }
            }
        }?)
    }
}

/// `out = x + 1`.
pub fn add_one<'a>(s: &Stream, x: impl In<'a>, out: impl Out<'a>) -> Result<()> {
    let (x, out) = (input(s, x)?, out.into());
    let shape = one_each(&[x.len(), out.len()])?;
    // SAFETY: the lengths are equal, and `out` is borrowed alone.
    Ok(unsafe { launch!(s, shape, kernels_gpu::add_one(x, out)) }?)
}

/// `out = 2 * x`.
pub fn times_two<'a>(s: &Stream, x: impl In<'a>, out: impl Out<'a>) -> Result<()> {
    let (x, out) = (input(s, x)?, out.into());
    let shape = one_each(&[x.len(), out.len()])?;
    // SAFETY: the lengths are equal, and `out` is borrowed alone.
    Ok(unsafe { launch!(s, shape, kernels_gpu::times_two(x, out)) }?)
}

/// `out = x * x`.
pub fn square<'a>(s: &Stream, x: impl In<'a>, out: impl Out<'a>) -> Result<()> {
    let (x, out) = (input(s, x)?, out.into());
    let shape = one_each(&[x.len(), out.len()])?;
    // SAFETY: the lengths are equal, and `out` is borrowed alone.
    Ok(unsafe { launch!(s, shape, kernels_gpu::square(x, out)) }?)
}

/// The map `(x - low) * scale`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Levels {
    /// The value that becomes 0.
    pub low: f32,
    /// One over the range that becomes 0 to 1.
    pub scale: f32,
}

impl Levels {
    /// The map, on the host.
    pub fn apply(self, x: f32) -> f32 {
        (x - self.low) * self.scale
    }
}

/// `out = levels.apply(image)`.
pub fn normalise<'a>(s: &Stream, image: impl In<'a>, out: impl Out<'a>, by: Levels) -> Result<()> {
    let (image, out) = (input(s, image)?, out.into());
    let shape = one_each(&[image.len(), out.len()])?;
    // SAFETY: the lengths are equal, and `out` is borrowed alone.
    Ok(unsafe { launch!(s, shape, kernels_gpu::normalise(image, out, by.low, by.scale)) }?)
}

/// Sets the one element of `count` to the number of `values` above `threshold`.
pub fn count_above<'a>(
    s: &Stream,
    values: impl In<'a>,
    threshold: f32,
    count: impl Out<'a, u32>,
) -> Result<()> {
    let (values, mut count) = (input(s, values)?, count.into());
    let shape = start_count(s, values.len(), &mut count)?;
    // SAFETY: `count` has one element, and the blocks have the size that the kernel needs.
    Ok(unsafe { launch!(s, shape, kernels_gpu::count_above(values, threshold, count)) }?)
}

/// [`normalise`] and [`count_above`] in one kernel, with no image in between.
pub fn normalise_and_count<'a>(
    s: &Stream,
    image: impl In<'a>,
    Levels { low, scale }: Levels,
    threshold: f32,
    count: impl Out<'a, u32>,
) -> Result<()> {
    let (image, mut count) = (input(s, image)?, count.into());
    let shape = start_count(s, image.len(), &mut count)?;
    // SAFETY: `count` has one element, and the blocks have the size that the kernel needs.
    Ok(unsafe {
        launch!(s, shape, kernels_gpu::normalise_and_count(image, low, scale, threshold, count))
    }?)
}

/// A raw kernel must not read memory that nothing has written.
pub(crate) fn input<'a, T: Copy>(s: &Stream, values: impl In<'a, T>) -> Result<Slice<'a, T>> {
    let values = values.into();
    s.zero_unwritten(values)?;
    Ok(values)
}

pub(crate) fn same_len(lengths: &[usize]) -> Result<usize> {
    ensure!(lengths.iter().all(|&len| len == lengths[0]), "the lengths differ: {lengths:?}");
    Ok(lengths[0])
}

pub(crate) fn one_each(lengths: &[usize]) -> Result<Shape> {
    let len = same_len(lengths)?;
    ensure!(len <= MAX_TEXTBOOK_LEN, "this kernel takes {MAX_TEXTBOOK_LEN} elements, not {len}");
    Ok(Shape::covering(len))
}

/// Zeroes the count. The grid just fills the device, since each thread loops over its share.
pub(crate) fn start_count(s: &Stream, len: usize, count: &mut SliceMut<'_, u32>) -> Result<Shape> {
    ensure!(count.len() == 1, "the count is one element, not {}", count.len());
    ensure!(u32::try_from(len).is_ok(), "{len} values are too many for a 32-bit count");
    s.fill(count, 0)?;
    let block = kernels_gpu::REDUCE_BLOCK as usize;
    let device = s.device().properties();
    let resident = device.multiprocessors * (device.threads_per_multiprocessor / block);
    Ok(Shape::new(len.div_ceil(4 * block).min(resident), block))
}
