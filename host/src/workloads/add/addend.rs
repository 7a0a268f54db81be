//! The types that are added, and the kernels for each.

use anyhow::Result;
use array_files::Value;
use gpu::{Shape, Slice, SliceMut, Stream, launch};

use super::Kernel;
use crate::kernels::{self, Tuning, input, one_each, same_len};

/// `a`, `b` and `c`, on the device.
pub type Operands<'a, T> = (Slice<'a, T>, Slice<'a, T>, SliceMut<'a, T>);

/// A type that a [`Job`](super::Job) adds: `f32`, `f64`, `i64` or `u64`.
pub trait Addend: Value {
    /// The type of the same size that its kernels take. A `u64` adds as an `i64` with its bits.
    type OnDevice: Value;

    /// The sum that the device should give. That of two integers wraps.
    fn plus(self, other: Self) -> Self;

    /// Whether that sum has lost whole units: an integer overflows, or an `f64` is rounded past
    /// 2⁵³. For floats this is asked only where they stand for integers.
    fn loses_units(self, other: Self) -> bool;

    /// The name of `kernel` for this type.
    fn kernel_name(kernel: Kernel) -> &'static str;

    /// Queues `c = a + b`.
    fn launch(
        kernel: Kernel,
        stream: &Stream,
        operands: Operands<'_, Self::OnDevice>,
    ) -> Result<()>;
}

impl Addend for f32 {
    type OnDevice = Self;

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn loses_units(self, _: Self) -> bool {
        false
    }

    fn kernel_name(kernel: Kernel) -> &'static str {
        match kernel {
            Kernel::Tuned => "tuned_add",
            Kernel::Vector => "vector_add",
            Kernel::Image { .. } => "add_images",
        }
    }

    fn launch(kernel: Kernel, stream: &Stream, (a, b, c): Operands<'_, Self>) -> Result<()> {
        match kernel {
            Kernel::Tuned => kernels::tuned_add(stream, a, b, c),
            Kernel::Vector => kernels::vector_add(stream, a, b, c),
            Kernel::Image { width } => {
                // A chunk need not be whole rows. What is left over makes one short row.
                let rest = a.len().checked_rem(width).unwrap_or(a.len());
                let cut = a.len() - rest;
                let (rows, tail) = c.split_at(cut)?;
                kernels::add_images(stream, a.slice(..cut)?, b.slice(..cut)?, rows, width)?;
                kernels::add_images(stream, a.slice(cut..)?, b.slice(cut..)?, tail, rest)
            }
        }
    }
}

/// The last two methods of an [`Addend`] of 64 bits. An image is added as a vector.
macro_rules! kernels_for_64_bits {
    ($tuned:ident, $textbook:ident) => {
        fn kernel_name(kernel: Kernel) -> &'static str {
            if kernel == Kernel::Tuned { stringify!($tuned) } else { stringify!($textbook) }
        }

        fn launch(kernel: Kernel, s: &Stream, (a, b, c): Operands<Self::OnDevice>) -> Result<()> {
            let (a, b, lengths) = (input(s, a)?, input(s, b)?, [a.len(), b.len(), c.len()]);
            let two_each = Shape::tiled(same_len(&lengths)?.div_ceil(2), Tuning::DEFAULT.block);
            // SAFETY: the lengths are equal, and `c` is borrowed alone.
            Ok(unsafe {
                match kernel {
                    Kernel::Tuned => launch!(s, two_each, kernels_gpu::$tuned(a, b, c)),
                    _ => launch!(s, one_each(&lengths)?, kernels_gpu::$textbook(a, b, c)),
                }
            }?)
        }
    };
}

impl Addend for f64 {
    type OnDevice = Self;

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn loses_units(self, other: Self) -> bool {
        let sum = self + other;
        // Taking the larger term from the sum is exact, and gives the other only if the sum was.
        let rounded = sum - self != other || sum - other != self;
        rounded && sum.is_finite() && sum.abs() >= (1_u64 << Self::MANTISSA_DIGITS) as f64
    }

    kernels_for_64_bits!(tuned_add_f64, vector_add_f64);
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Addend for $type {
            type OnDevice = i64;

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn loses_units(self, other: Self) -> bool {
                self.checked_add(other).is_none()
            }

            kernels_for_64_bits!(tuned_add_i64, vector_add_i64);
        }
    )*};
}

integers!(i64, u64);
