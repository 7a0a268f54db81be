//! The types that the pipeline computes in, and the kernels for each.

use std::ops::{Div, Sub};

use anyhow::{Result, ensure};
use array_files::Value;
use gpu::{DeviceBuffer, SliceMut, Stream, launch};

use crate::kernels::{input, one_each, start_count};
use crate::workloads::add::Input;
use crate::workloads::zeros;

/// A type that the pipeline computes in: `f32` or `f64`.
pub trait Pixel: Value + From<f32> + Into<f64> + Sub<Output = Self> + Div<Output = Self> {
    /// Queues `out = (image - low) / range`, where `levels` is `(low, range)`.
    fn rescale(
        s: &Stream,
        image: &DeviceBuffer<Self>,
        out: &mut DeviceBuffer<Self>,
        levels: (Self, Self),
    ) -> Result<()>;

    /// Queues a count of the pixels that are above `threshold`, after rescaling by any `levels`.
    fn count(
        s: &Stream,
        image: &DeviceBuffer<Self>,
        levels: Option<(Self, Self)>,
        threshold: Self,
        count: &mut DeviceBuffer<u32>,
    ) -> Result<()>;
}

macro_rules! pixel {
    ($type:ty: $rescale:ident, $count:ident, $both:ident) => {
        impl Pixel for $type {
            fn rescale(
                s: &Stream,
                image: &DeviceBuffer<Self>,
                out: &mut DeviceBuffer<Self>,
                (low, range): (Self, Self),
            ) -> Result<()> {
                let (shape, image) = (one_each(&[image.len(), out.len()])?, input(s, image)?);
                // SAFETY: the lengths are equal, and `out` is borrowed alone.
                Ok(unsafe { launch!(s, shape, kernels_gpu::$rescale(image, out, low, range)) }?)
            }

            fn count(
                s: &Stream,
                image: &DeviceBuffer<Self>,
                levels: Option<(Self, Self)>,
                threshold: Self,
                count: &mut DeviceBuffer<u32>,
            ) -> Result<()> {
                let (image, mut count) = (input(s, image)?, SliceMut::from(count));
                let shape = start_count(s, image.len(), &mut count)?;
                // SAFETY: `count` has one element, and the blocks have the size that the kernel needs.
                Ok(unsafe {
                    match levels {
                        Some((low, range)) => {
                            launch!(
                                s,
                                shape,
                                kernels_gpu::$both(image, low, range, threshold, count)
                            )
                        }
                        None => launch!(s, shape, kernels_gpu::$count(image, threshold, count)),
                    }
                }?)
            }
        }
    };
}

pixel!(f32: rescale, count_above, rescale_and_count);
pixel!(f64: rescale_f64, count_above_f64, rescale_and_count_f64);

/// The next `len` 64-bit integers, less the least of them, as pixels with the same count. `f64`
/// often holds those differences where it would round the integers. If not, this fails.
pub fn above_least<T: Value + Into<i128>>(
    input: &mut dyn Input<T>,
    len: usize,
) -> Result<Vec<f64>> {
    let mut integers = zeros::<T>(len)?;
    input.read(&mut integers)?;
    let least = integers.iter().map(|&value| value.into()).min().unwrap_or(0);
    let pixel = |(index, value): (usize, T)| {
        let above = value.into() - least;
        ensure!(
            above as f64 as i128 == above,
            "element {index}, {value:?}, is {above} above the least, and f64 cannot hold that \
             exactly; to count rounded values, save them as f64"
        );
        Ok(above as f64)
    };
    integers.into_iter().enumerate().map(pixel).collect()
}
