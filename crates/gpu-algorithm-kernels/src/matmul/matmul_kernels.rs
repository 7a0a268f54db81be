//! What `gpu-algorithms` launches. A `bias` that is smaller than `c` counts as zeros past its edges.

use cuda_std::unroll;
pub use gpu_kernel::Axes;
use gpu_kernel::{Block, Out, Patch, Plain, Tile, View, WarpPatch, kernel};

use super::factor::Factor;
use super::slab::{Threads, has_whole_rows};

/// How the two kernels share out a product.
pub type ByWarps<const C: usize> = WarpPatch<64, C, 3>;
pub type ByThreads = Patch<1, 1, 3>;

/// The columns that a block of [`matmul_rows`] makes, and the parts into which it cuts each sum.
pub const COLUMNS: usize = 16;
pub const PARTS: usize = 32;

/// The epilogue of a plain product.
pub fn rounded<T: Factor, U: Factor<Sum = T::Sum>>(sum: T::Sum, _: T, _: U) -> U {
    U::round(sum)
}

/// A block makes 128 by 128 elements of `c`.
#[kernel(min_blocks = 8 / size_of::<T::Sum>())]
pub fn matmul_tiles<T, U, F, const X: usize, const C: usize>(
    #[shape(batch, m, k)] a: View<T, 3>,
    #[shape(batch, k, n)] b: View<T, 3>,
    bias: View<T, 3>,
    #[shape(batch, m, n)] c: Out<U, ByWarps<C>>,
    epilogue: F,
    block: Block<X, 2>,
) where
    T: Factor,
    U: Plain,
    F: Fn(T::Sum, T, U) -> U + Copy,
{
    assert!(C == T::WARP_COLUMNS && X * C == 32 * 128, "the block does not suit the factors");
    let (across, down, batch) = block.index_3d();
    let factors = [a.index_axis(0, batch), b.index_axis(0, batch).t()];
    let corner = [128 * down, 128 * across];
    if corner[0] >= a.shape()[1] || corner[1] >= b.shape()[2] {
        return;
    }
    // SAFETY: the whole block is here, with the same factors, and the rest has been tested.
    let mut sums = unsafe { T::multiply(factors, Threads { block, corner }) };

    let (mut patch, mut band) = (c.mine(), 0);
    // Counted from this lane's first column, the bias's columns are constants, which take no registers.
    let (left, end) = (patch.corner()[2] + block.thread() % 4 * 2, bias.shape()[2]);
    let bias = bias.slice_axis(2, left.min(end)..end);
    // The loop is not unrolled, to keep the copies of the epilogue few.
    while patch.corner()[1] + band < a.shape()[1] {
        unroll!(1);
        // All of a band's loads come before its first store, so that they overlap.
        let mut inputs = [(T::zeroed(), U::zeroed()); 16];
        patch.update_band(band, |i, [z, y, _], c| {
            inputs[i] = (or_zero(bias, [z, y, i / 2 * 8 + i % 2]), *c);
        });
        patch.update_band(band, |i, _, c| *c = epilogue(sums[0][i], inputs[i].0, inputs[i].1));
        let [first, s1, s2, s3, s4, s5, s6, s7] = sums;
        sums = [s1, s2, s3, s4, s5, s6, s7, first];
        // Given a plain counter, LLVM steps a pointer for each load, and the sums spill.
        band = (band + 8) % 64;
        if band == 0 {
            break;
        }
    }
}

/// A block makes `COLUMNS` columns of `c`, which has at most `PARTS` rows. It deals the terms of a sum
/// out to `PARTS` threads, and adds their results in order.
///
/// Long sums are cut into spans, and take two launches. In the first, `c` has `PARTS` rows for each
/// span, which get that span's sums. The second is given those as `totals`, and adds them up instead.
#[kernel(min_blocks = 2)]
#[allow(clippy::too_many_arguments, reason = "a kernel's views cannot be in a struct")]
pub fn matmul_rows<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy>(
    #[shape(batch, _, k)] a: View<T, 3>,
    #[shape(batch, k, n)] b: View<T, 3>,
    bias: View<T, 3>,
    #[shape(batch, _, n)] c: Out<U, ByThreads>,
    epilogue: F,
    span_len: usize,
    #[shape(batch, _, n)] totals: View<T::Sum, 3>,
    block: Block<COLUMNS, PARTS>,
    parts: Tile<T::Sum, PARTS, COLUMNS, 1>,
) {
    let (([_, m, k], [.., n]), mut patch) = ((a.shape(), b.shape()), c.mine());
    let ((x, y), (across, span, batch)) = (block.thread_2d(), block.index_3d());
    let (a, b, spans) = (a.index_axis(0, batch), b.index_axis(0, batch), totals.shape()[1] / PARTS);
    let (by_columns, zero, start) = (has_whole_rows(b.t()), T::Sum::default(), span * span_len);
    for row in 0..m {
        parts.fill(block, |slot| {
            let (column, part) = if by_columns { (slot / PARTS, slot % PARTS) } else { (x, y) };
            let (column, mut sum) = (across * COLUMNS + column, zero);
            if column < n && spans > 0 {
                for span in (part..spans).step_by(PARTS) {
                    unroll!(1);
                    sum = sum + or_zero(totals, [batch, span * PARTS + row, column]);
                }
            } else if column < n {
                for i in (start + part..k.min(start + span_len)).step_by(PARTS) {
                    unroll!(8);
                    sum = a[[row, i]].add_product(b[[i, column]], sum);
                }
            }
            sum
        });
        if y == row {
            let sum = match by_columns {
                true => (0..PARTS).fold(zero, |sum, i| sum + parts.get_2d(i, x)),
                false => (0..PARTS).fold(zero, |sum, i| sum + parts.get(i * COLUMNS + x)),
            };
            patch.update([[sum]], |index, c, sum| *c = epilogue(sum, or_zero(bias, index), *c));
        }
    }
}

#[inline(always)]
fn or_zero<T: Plain>(view: View<T, 3>, index: [usize; 3]) -> T {
    view.get(index).copied().unwrap_or(T::zeroed())
}
