//! The element types of a product's factors.

use core::ops::Add;

use cuda_std::{bf16, f16};
use gpu_kernel::tensor::Tf32;
use gpu_kernel::{Plain, View};

use super::slab::{LaneSums, Threads};
use super::{fused, tensor};

/// What `matmul` multiplies: `f32`, `f64`, or on tensor cores `f16`, `bf16` and `Tf32`, which need sm_80.
pub trait Factor: Plain + Sync + sealed::Sealed {
    /// The type in which products are added: `f64` for `f64`, and otherwise `f32`.
    type Sum: Factor<Sum = Self::Sum> + Default + Add<Output = Self::Sum>;

    /// The columns of a warp's patch. Halves need more, or they would wait for shared memory.
    #[doc(hidden)]
    const WARP_COLUMNS: usize = if size_of::<Self>() == 2 { 64 } else { 32 };

    /// The nearest value to a sum.
    fn round(sum: Self::Sum) -> Self;

    /// `self * other + sum`, rounded once.
    #[doc(hidden)]
    fn add_product(self, other: Self, sum: Self::Sum) -> Self::Sum;

    /// # Safety
    /// The whole block calls this together, once, with the same factors and a corner that is in them.
    /// Their lines have one length, and the block has a warp for each patch of 128 by 128 elements.
    #[doc(hidden)]
    unsafe fn multiply<const X: usize>(
        factors: [View<Self, 2>; 2],
        threads: Threads<X>,
    ) -> LaneSums<Self::Sum>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! factors {
    ($($factor:ty, $sum:ty, $round:expr, $multiply:path $(, $add:path)?;)*) => {$(
        impl sealed::Sealed for $factor {}
        impl Factor for $factor {
            type Sum = $sum;

            #[inline(always)]
            fn round(sum: $sum) -> Self {
                $round(sum)
            }

            #[inline(always)]
            fn add_product(self, other: Self, sum: $sum) -> $sum {
                <$sum>::from(self).mul_add(other.into(), sum)
            }

            #[inline(always)]
            unsafe fn multiply<const X: usize>(
                factors: [View<Self, 2>; 2],
                threads: Threads<X>,
            ) -> LaneSums<$sum> {
                // SAFETY: the caller's promise.
                unsafe { $multiply(factors, threads $(, $add)?) }
            }
        }
    )*};
}

factors! {
    f32, f32, f32::from, fused::multiply, Self::add_product;
    f64, f64, f64::from, fused::multiply, Self::add_product;
    Tf32, f32, Tf32::from, fused::multiply_tf32;
    f16, f32, f16::from_f32, tensor::multiply;
    bf16, f32, bf16::from_f32, tensor::multiply;
}
