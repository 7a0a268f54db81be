//! Matrix products: one kernel for the tiles of a large product, and one for a product of a few rows.
//!
//! Both take any strides. They look at how a factor lies in memory, and share its loads out so that
//! neighbouring threads read neighbouring elements.

mod factor;
mod fused;
#[doc(hidden)]
pub mod matmul_kernels;
mod slab;
mod tensor;

pub use factor::Factor;
use gpu_kernel::{Plain, uses};
use matmul_kernels::{matmul_rows, matmul_tiles, rounded};

/// Compiles `matmul` for factors and a product of this type.
pub fn matmul<T: Factor>() {
    matmul_into::<T, T>();
}

/// Compiles `matmul` for factors of `T` and a product of `U`, such as `f16` and `f32`.
pub fn matmul_into<T: Factor, U: Factor<Sum = T::Sum>>() {
    matmul_with(rounded::<T, U>);
}

/// Compiles `matmul_with` with this epilogue.
pub fn matmul_with<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy>(epilogue: F) {
    uses! {
        matmul_rows::<T, U, F>(_, _, _, _, epilogue, _, _);
        matmul_rows::<T, T::Sum, _>(_, _, _, _, rounded::<T, T::Sum>, _, _)
    }
    if const { T::WARP_COLUMNS == 64 } {
        uses! { matmul_tiles::<T, U, F, 64, 64>(_, _, _, _, epilogue) }
    } else {
        uses! { matmul_tiles::<T, U, F, 128, 32>(_, _, _, _, epilogue) }
    }
}
