//! Matrix products: one kernel for tiles of a large product, and one for a product of a few rows.
//!
//! Both take any strides. They look at where a factor's elements lie, and share its loads out so that
//! neighbouring threads read neighbouring elements.

mod factor;
mod fused;
mod slab;
mod tensor;

use cuda_std::unroll;
pub use factor::Factor;
use gpu_kernel::{Block, Out, Patch, Plain, Tile, View, WarpPatch, kernel, uses};
use slab::{Threads, has_whole_rows};

/// Compiles `matmul` for factors and a product of this type.
pub fn matmul<T: Factor>() {
    matmul_into::<T, T>();
}

/// Compiles `matmul` for factors of `T` and a product of `U`, such as `f16` and `f32`.
pub fn matmul_into<T: Factor, U: Factor<Sum = T::Sum>>() {
    matmul_with(matmul_kernels::rounded::<T, U>);
}

/// Compiles `matmul_with` with this epilogue.
pub fn matmul_with<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy>(epilogue: F) {
    uses! {
        matmul_kernels::matmul_tiles::<T, U, F>(_, _, _, _, epilogue);
        matmul_kernels::matmul_rows::<T, U, F>(_, _, _, _, epilogue)
    }
}

/// What `gpu-algorithms` launches.
#[doc(hidden)]
pub mod matmul_kernels {
    pub use gpu_kernel::Axes;

    use super::*;

    /// How the two kernels share out a product.
    pub type ByWarps = WarpPatch<64, 32, 3>;
    pub type ByThreads = Patch<1, 1, 3>;

    /// The columns that a block of [`matmul_rows`] makes, and the parts into which it cuts each sum.
    const COLUMNS: usize = 16;
    const PARTS: usize = 32;

    /// The epilogue of a plain product.
    pub fn rounded<T: Factor, U: Factor<Sum = T::Sum>>(sum: T::Sum, _: T, _: U) -> U {
        U::round(sum)
    }

    /// A block makes 128 by 128 elements of `c`. A `bias` that is too small counts as zeros.
    #[kernel(min_blocks = 8 / size_of::<T::Sum>())]
    pub fn matmul_tiles<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy>(
        #[shape(batch, m, k)] a: View<T, 3>,
        #[shape(batch, k, n)] b: View<T, 3>,
        bias: View<T, 3>,
        #[shape(batch, m, n)] c: Out<U, ByWarps>,
        epilogue: F,
        block: Block<128, 2>,
    ) {
        let ([_, m, n], mut patch) = (c.shape(), c.mine());
        let ([batch, top, left], [_, row, column]) = (patch.block_corner(), patch.corner());
        let factors = [a.index_axis(0, batch), b.index_axis(0, batch).t()];
        let threads = Threads { block, corner: [top, left], has_work: row < m && column < n };
        // SAFETY: the whole block is here, with the same factors and corner. The launch has no block
        // outside `c`, so the corner is in it.
        let mut sums = unsafe { T::multiply(factors, threads) };

        // The loop is not unrolled, to keep the copies of the epilogue few.
        for band in (0..m.saturating_sub(row).min(64)).step_by(8) {
            unroll!(1);
            // All of a band's loads come before its first store, so that they overlap.
            let mut inputs = [(T::zeroed(), U::zeroed()); 8];
            patch.update_band(band, |i, index, c| inputs[i] = (or_zero(bias, index), *c));
            patch.update_band(band, |i, _, c| *c = epilogue(sums[0][i], inputs[i].0, inputs[i].1));
            let [first, s1, s2, s3, s4, s5, s6, s7] = sums;
            sums = [s1, s2, s3, s4, s5, s6, s7, first];
        }
    }

    /// A block makes `COLUMNS` columns of `c`, which has at most `PARTS` rows. Term `i` of a sum goes to
    /// part `i % PARTS`, and the parts are added in order.
    #[kernel]
    pub fn matmul_rows<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy>(
        #[shape(batch, m, k)] a: View<T, 3>,
        #[shape(batch, k, n)] b: View<T, 3>,
        bias: View<T, 3>,
        #[shape(batch, m, n)] c: Out<U, ByThreads>,
        epilogue: F,
        block: Block<COLUMNS, PARTS>,
        parts: Tile<T::Sum, PARTS, COLUMNS, 1>,
    ) {
        let ([_, m, k], mut patch, (x, y)) = (a.shape(), c.mine(), block.thread_2d());
        let [batch, _, left] = patch.block_corner();
        let (a, b) = (a.index_axis(0, batch), b.index_axis(0, batch));
        let by_columns = has_whole_rows(b.t());
        for row in 0..m {
            parts.fill(block, |slot| {
                let (column, part) = if by_columns { (slot / PARTS, slot % PARTS) } else { (x, y) };
                let mut sum = T::Sum::default();
                if left + column < b.shape()[1] {
                    for i in (part..k).step_by(PARTS) {
                        unroll!(8);
                        sum = a[[row, i]].add_product(b[[i, left + column]], sum);
                    }
                }
                sum
            });
            if y == row {
                let add = |sum, part| sum + part;
                let sum = match by_columns {
                    true => (0..PARTS).map(|i| parts.get_2d(i, x)).fold(T::Sum::default(), add),
                    false => {
                        (0..PARTS).map(|i| parts.get(i * COLUMNS + x)).fold(T::Sum::default(), add)
                    }
                };
                patch.update([[sum]], |index, c, sum| *c = epilogue(sum, or_zero(bias, index), *c));
            }
        }
    }
}

#[inline(always)]
fn or_zero<T: Plain>(view: View<T, 3>, index: [usize; 3]) -> T {
    view.get(index).copied().unwrap_or(T::zeroed())
}
