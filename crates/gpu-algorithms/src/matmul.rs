//! Matrix products.

use gpu::{Error, Plain, Result, Stream, View, ViewMut, launch};
pub use gpu_algorithm_kernels::Factor;
use gpu_algorithm_kernels::matmul_kernels::{
    self as kernels, Axes, ByThreads, ByWarps, COLUMNS, PARTS,
};

/// A product of more rows and columns than this is made in tiles.
const FEW: usize = 8;
/// If a product of few rows has fewer blocks than this, its sums are cut into spans of at least so many terms.
/// Neither depends on the device, since the results must not.
const ENOUGH_BLOCKS: usize = 512;
const SHORTEST_SPAN: usize = 2048;

/// `c = a × b`, for views of two axes, or of three for a batch. They may have any strides, so a
/// transpose or a broadcast needs no copy.
///
/// `c` has the factors' type, or that of [their sums](Factor::Sum).
#[track_caller]
pub fn matmul<T: Factor, U: Factor<Sum = T::Sum>, const N: usize>(
    stream: &Stream,
    a: View<'_, T, N>,
    b: View<'_, T, N>,
    c: ViewMut<'_, U, N>,
) -> Result<()>
where
    ByWarps<32>: Axes<N>,
    ByWarps<64>: Axes<N>,
    ByThreads: Axes<N>,
{
    let [a, b] = factors(a, b, c.shape())?;
    // This epilogue reads no bias, so any view will do for that.
    multiply(stream, [a, b, a], c, kernels::rounded::<T, U>)
}

/// As [`matmul`], but each element of `c` becomes `epilogue(sum, bias, old)`. `sum` is the product's
/// element, `bias` is that of the view `bias` once it is broadcast to the shape of `c`, and `old` is the
/// element that `c` had. An argument that the epilogue ignores is not loaded.
#[track_caller]
pub fn matmul_with<T: Factor, U: Plain, const N: usize, const M: usize>(
    stream: &Stream,
    a: View<'_, T, N>,
    b: View<'_, T, N>,
    bias: View<'_, T, M>,
    c: ViewMut<'_, U, N>,
    epilogue: impl Fn(T::Sum, T, U) -> U + Copy,
) -> Result<()>
where
    ByWarps<32>: Axes<N>,
    ByWarps<64>: Axes<N>,
    ByThreads: Axes<N>,
{
    let ([a, b], shape) = (factors(a, b, c.shape())?, c.shape());
    let Ok(bias) = bias.broadcast(shape) else {
        let bias = bias.shape();
        let problem = format!("a bias of shape {bias:?} does not fit a product of shape {shape:?}");
        return Err(Error::invalid(problem));
    };
    multiply(stream, [a, b, bias.broadcast(batch(shape))?], c, epilogue)
}

/// The shape, with one matrix as a batch of one.
fn batch<const N: usize>(shape: [usize; N]) -> [usize; 3] {
    [if N == 3 { shape[0] } else { 1 }, shape[N - 2], shape[N - 1]]
}

/// The factors as batches, if their product has the shape `c`.
#[track_caller]
fn factors<'a, T, const N: usize>(
    a: View<'a, T, N>,
    b: View<'a, T, N>,
    c: [usize; N],
) -> Result<[View<'a, T, 3>; 2]> {
    let ([count, m, n], k) = (batch(c), a.shape()[N - 1]);
    if [a.shape(), b.shape()].map(batch) != [[count, m, k], [count, k, n]] {
        let (a, b, batch) = (a.shape(), b.shape(), if N == 3 { "batch, " } else { "" });
        return Err(Error::invalid(format!(
            "`matmul` needs shapes [{batch}m, k] × [{batch}k, n] = [{batch}m, n], and was given \
             {a:?} × {b:?} = {c:?}"
        )));
    }
    Ok([a.broadcast([count, m, k])?, b.broadcast([count, k, n])?])
}

#[track_caller]
fn multiply<T: Factor, U: Plain, F: Fn(T::Sum, T, U) -> U + Copy, const N: usize>(
    stream: &Stream,
    [mut a, mut b, mut bias]: [View<'_, T, 3>; 3],
    mut c: ViewMut<'_, U, N>,
    epilogue: F,
) -> Result<()>
where
    ByWarps<32>: Axes<N>,
    ByWarps<64>: Axes<N>,
    ByThreads: Axes<N>,
{
    let ([_, m, k], [.., n]) = (a.shape(), b.shape());
    // Each of a few rows ends with a sum across a block, which short rows do not repay.
    let is_thin = m.min(n) == 1 || (m.min(n) <= FEW && k >= 32 * m.min(n));
    if !is_thin {
        return match T::WARP_COLUMNS {
            64 => {
                launch!(stream, kernels::matmul_tiles::<T, U, F, 64, 64>(a, b, bias, c, epilogue))
            }
            _ => {
                launch!(stream, kernels::matmul_tiles::<T, U, F, 128, 32>(a, b, bias, c, epilogue))
            }
        };
    }
    if n < m {
        // The transpose of a product is the product of the transposes, in the other order.
        let [new_a, new_b, new_bias] = [b, a, bias].map(|view| view.permuted_axes([0, 2, 1]));
        (a, b, bias) = (new_a?, new_b?, new_bias?);
        let mut order = std::array::from_fn(|axis| axis);
        order.swap(N - 2, N - 1);
        c = c.permuted_axes(order)?;
    }
    let [count, _, n] = b.shape();
    let blocks = count.saturating_mul(n.div_ceil(COLUMNS)).max(1);
    let spans = (ENOUGH_BLOCKS / blocks).min(k / SHORTEST_SPAN).max(1);
    let shape = [count, if spans > 1 { spans * PARTS } else { 0 }, n];
    let mut totals = stream.alloc_scratch::<T::Sum>(shape.iter().product())?;
    if spans > 1 {
        let (sums, keep) = (totals.view_mut(shape)?, kernels::rounded::<T, T::Sum>);
        let (none, len) = (stream.alloc_scratch::<T::Sum>(0)?, k.div_ceil(spans));
        let none = none.view([count, 0, n])?;
        launch!(stream, kernels::matmul_rows::<T, T::Sum, _>(a, b, a, sums, keep, len, none))?;
    }
    launch!(
        stream,
        kernels::matmul_rows::<T, U, F>(a, b, bias, c, epilogue, k, totals.view(shape)?)
    )
}
