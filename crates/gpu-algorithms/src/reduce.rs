//! Combining many elements into one.

use gpu::{Error, Plain, Result, Shape, Slice, SliceMut, Stream, View, launch};
use gpu_algorithm_kernels::Key;
use gpu_algorithm_kernels::kernels::{
    self, LANES, LINE_TILING, THREADS, Tiling, UNRANKED, higher, itself, of_both, of_first, ranked,
    reduce_tiling,
};

use crate::array::{Input, Output};
use crate::call::{Call, single};
use crate::tuning::Tuning;

/// Combines all of `input` into the one element of `total`.
///
/// `op` must be associative, and `identity` must leave any value as it is. The elements keep their
/// order, so `op` need not be commutative. They are combined in pairs, those pairs in pairs, and so on.
/// A float sum is therefore accurate, and has the same bits on every run and every device.
#[track_caller]
pub fn reduce<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    let (input, total) = (input.into(), single("the total", total)?);
    let call = Call::new(stream, &input)?;
    let input = call.read(input)?;
    reduce_tiles(&call, (input.slice(), input.slice()), total, itself::<T>, identity, op)
}

/// As [`reduce`], of `f(input[i])`. Those values are not stored.
#[track_caller]
pub fn map_reduce<'a, T: Plain, U: Plain>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    total: impl Into<SliceMut<'a, U>>,
    f: impl Fn(T) -> U + Copy,
    identity: U,
    op: impl Fn(U, U) -> U + Copy,
) -> Result<()> {
    let (input, total) = (input.into(), single("the total", total)?);
    let call = Call::new(stream, &input)?;
    let input = call.read(input)?;
    reduce_tiles(&call, (input.slice(), input.slice()), total, of_both(of_first(f)), identity, op)
}

/// As [`reduce`], of `f(a[i], b[i])`, as in a dot product. Those values are not stored.
#[track_caller]
pub fn zip_reduce<'a, A: Plain, B: Plain, U: Plain>(
    stream: &Stream,
    a: impl Into<Input<'a, A>>,
    b: impl Into<Input<'a, B>>,
    total: impl Into<SliceMut<'a, U>>,
    f: impl Fn(A, B) -> U + Copy,
    identity: U,
    op: impl Fn(U, U) -> U + Copy,
) -> Result<()> {
    let (a, b, total) = (a.into(), b.into(), single("the total", total)?);
    let call = Call::new(stream, &a)?.and("the second input", &b)?;
    let (a, b) = (call.read(a)?, call.read(b)?);
    reduce_tiles(&call, (a.slice(), b.slice()), total, of_both(f), identity, op)
}

/// Sets the one element of `index` to the place of the first largest key, in the order of
/// [`sort`](crate::sort). With no keys it is `u32::MAX`, and there are fewer than that.
#[track_caller]
pub fn arg_max<'a, K: Key>(
    stream: &Stream,
    keys: impl Into<Input<'a, K>>,
    index: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    first_highest(stream, keys.into(), single("the index", index)?, false)
}

/// As [`arg_max`], for the first smallest key.
#[track_caller]
pub fn arg_min<'a, K: Key>(
    stream: &Stream,
    keys: impl Into<Input<'a, K>>,
    index: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    first_highest(stream, keys.into(), single("the index", index)?, true)
}

#[track_caller]
fn first_highest<K: Key>(
    stream: &Stream,
    keys: Input<'_, K>,
    index: SliceMut<'_, u32>,
    is_reversed: bool,
) -> Result<()> {
    let name = if is_reversed { "arg_min" } else { "arg_max" };
    let call = Call::new(stream, &keys)?.at_most(name, u32::MAX as usize)?;
    let (keys, mut best) = (call.read(keys)?, stream.alloc_scratch(1)?);
    let rank = ranked(is_reversed);
    reduce_tiles(&call, (keys.slice(), keys.slice()), (&mut best).into(), rank, UNRANKED, higher)?;
    stream.copy(best.cast::<u32>()?.slice(..1)?, index)
}

/// Each block makes the total of some tiles, and then those totals are reduced in the same way.
#[track_caller]
fn reduce_tiles<A: Plain, B: Plain, S: Plain, F, Op>(
    call: &Call<'_>,
    (a, b): (Slice<'_, A>, Slice<'_, B>),
    mut total: SliceMut<'_, S>,
    f: F,
    identity: S,
    op: Op,
) -> Result<()>
where
    F: Fn(A, B, usize) -> S + Copy,
    Op: Fn(S, S) -> S + Copy,
{
    let (stream, tiles) = (call.stream, call.blocks(reduce_tiling::<A, B, S>()).grid()[0]);
    let wanted = stream.device().properties().multiprocessors * Tuning::of(stream).reduce_blocks;
    // A few tiles take one block less time than another launch would.
    let each = if tiles <= 4 { tiles } else { tiles.div_ceil(wanted) };
    let each = each.next_power_of_two().min(LANES);
    let blocks = tiles.div_ceil(each);
    let mut totals = if blocks > 1 { Some(stream.alloc_scratch(blocks)?) } else { None };
    let to = totals.as_mut().map_or((&mut total).into(), SliceMut::from);
    // SAFETY: the inputs are equally long, and each block has an element for its total.
    unsafe {
        launch!(
            stream,
            Shape::new(blocks, THREADS),
            kernels::reduce_tiles::<A, B, S, F, Op>(
                a,
                b,
                call.count(),
                each as u32,
                to,
                identity,
                f,
                op
            )
        )?;
    }
    totals.map_or(Ok(()), |totals| reduce(stream, &totals, total, identity, op))
}

/// Reduces a view along one axis, so that `output` has its other axes. Each result has the bits that
/// [`reduce`] would give for its elements.
#[track_caller]
pub fn reduce_axis<'a, T: Plain, const N: usize, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: View<'a, T, N>,
    axis: usize,
    output: impl Into<Output<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    if axis >= N {
        let shape = input.shape();
        return Err(Error::invalid(format!("a view of shape {shape:?} has no axis {axis}")));
    }
    let mut order: [usize; N] = std::array::from_fn(|axis| axis);
    order[axis..].rotate_left(1);
    let (lines, output) = (input.permuted_axes(order)?.with_four_axes(), output.into());
    let call = Call::shaped(stream, &lines.shape()[..3])?.and("the output", &output)?;
    let call = call.whole("the output")?;
    let mut output = call.write(output)?;
    stream.zero_unwritten(lines)?;
    reduce_lines(stream, lines, output.slice_mut(), identity, op)?;
    output.finish()
}

/// Makes the totals of runs along the last axis, and then reduces those in the same way.
#[track_caller]
fn reduce_lines<T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: View<'_, T, 4>,
    mut output: SliceMut<'_, T>,
    identity: T,
    op: F,
) -> Result<()> {
    let (shape, strides, lines) = (input.shape(), input.strides(), output.len());
    // Neighbouring threads should read neighbouring elements, of one line or else of several.
    let is_nearer = |axis: usize| shape[axis] > 1 && strides[axis].abs() < strides[3].abs();
    let (tiling @ Tiling { width, .. }, len) = (LINE_TILING, shape[3]);
    let lanes =
        if (0..3).any(is_nearer) { 1 } else { len.div_ceil(width).next_power_of_two().min(LANES) };
    let runs = len.div_ceil(tiling.items() * lanes).max(1);
    let mut totals = if runs > 1 { Some(stream.alloc_scratch(lines * runs)?) } else { None };
    let to = totals.as_mut().map_or((&mut output).into(), SliceMut::from);
    let threads = Shape::tiled((lines * runs * lanes).max(1), THREADS);
    // SAFETY: each run of each line has a group of lanes, and an element for its total.
    unsafe {
        launch!(
            stream,
            threads,
            kernels::reduce_lines::<T, F>(input, lanes.ilog2(), runs, to, identity, op)
        )?;
    }
    let Some(totals) = totals else { return Ok(()) };
    let totals =
        if lanes == 1 { totals.view([runs, lines])?.t() } else { totals.view([lines, runs])? };
    reduce_lines(stream, totals.with_four_axes(), output, identity, op)
}
