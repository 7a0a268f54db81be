//! The algorithms that treat each element alone.

use gpu::{Plain, Result, Shape, Stream, launch};
use gpu_algorithm_kernels::kernels::{self, LANES, Tiling, map_tiling, of_first};

use crate::array::{Input, Output};
use crate::call::Call;
use crate::tuning::{Tuning, counting};

/// `output[i] = f(input[i])`.
#[track_caller]
pub fn map<'a, T: Plain, U: Plain, F: Fn(T) -> U + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    output: impl Into<Output<'a, U>>,
    f: F,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    let call = Call::new(stream, &input)?.and("the output", &output)?;
    let input = call.read(input)?;
    map_elements(&call, input.slice(), input.slice(), output, of_first(f))
}

/// `output[i] = f(a[i], b[i])`.
#[track_caller]
pub fn zip<'a, A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(
    stream: &Stream,
    a: impl Into<Input<'a, A>>,
    b: impl Into<Input<'a, B>>,
    output: impl Into<Output<'a, U>>,
    f: F,
) -> Result<()> {
    let (a, b, output) = (a.into(), b.into(), output.into());
    let call = Call::new(stream, &a)?.and("the second input", &b)?.and("the output", &output)?;
    map_elements(&call, call.read(a)?.slice(), call.read(b)?.slice(), output, f)
}

#[track_caller]
fn map_elements<'a, A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(
    call: &Call<'a>,
    a: gpu::Slice<'_, A>,
    b: gpu::Slice<'_, B>,
    output: Output<'a, U>,
    f: F,
) -> Result<()> {
    let (shape, mut output) = (warps(call, map_tiling::<A, B, U>()), call.write(output)?);
    let (count, to) = (call.count(), output.slice_mut());
    // SAFETY: each part has a warp, and the lengths are checked.
    unsafe {
        launch!(call.stream, shape, kernels::map_elements::<A, B, U, F>(a, b, count, to, f))?
    };
    output.finish()
}

/// `output[i] = source[indices[i]]`. An index outside `source` fails the launch, as it would panic in Rust.
#[track_caller]
pub fn gather<'a, T: Plain, I: Plain + TryInto<usize>>(
    stream: &Stream,
    source: impl Into<Input<'a, T>>,
    indices: impl Into<Input<'a, I>>,
    output: impl Into<Output<'a, T>>,
) -> Result<()> {
    let (source, indices, output) = (source.into(), indices.into(), output.into());
    let call = Call::new(stream, &indices)?.and("the output", &output)?;
    let table = Call::new(stream, &source)?;
    let (source, indices, mut output) =
        (table.read(source)?, call.read(indices)?, call.write(output)?);
    let (source, indices, to) = (source.slice(), indices.slice(), output.slice_mut());
    // SAFETY: each part has a warp, and the lengths are checked.
    unsafe {
        launch!(
            stream,
            warps(&call, map_tiling::<I, I, T>()),
            kernels::gather_elements::<T, I>(source, table.count(), indices, call.count(), to)
        )?;
    }
    output.finish()
}

/// Sets `counts[b]` to the number of elements for which `bin` gives `b`. An element whose bin is past
/// the last is not counted. It takes fewer than 2³² elements.
#[track_caller]
pub fn histogram<'a, T: Plain, F: Fn(T) -> usize + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    counts: impl Into<Output<'a, u32>>,
    bin: F,
) -> Result<()> {
    let (input, counts) = (input.into(), counts.into());
    let call = Call::new(stream, &input)?.at_most("histogram", u32::MAX as usize)?;
    let bins = Call::new(stream, &counts)?.whole("the bins")?;
    let (input, mut counts) = (call.read(input)?, bins.write(counts)?);
    stream.zero(counts.slice_mut())?;
    let (shape, to) = (counting(stream, call.len), counts.slice_mut());
    // SAFETY: there are that many bins.
    unsafe {
        launch!(
            stream,
            shape,
            kernels::count_bins::<T, F>(input.slice(), call.count(), to, bins.len, bin)
        )?;
    }
    counts.finish()
}

/// A warp for each part, and at least one.
fn warps(call: &Call<'_>, tiling: Tiling) -> Shape {
    let warps = call.len.div_ceil(tiling.part_len()).max(1);
    Shape::tiled(warps * LANES, Tuning::of(call.stream).map_threads)
}
