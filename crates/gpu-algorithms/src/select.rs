//! Keeping some of the elements.

use gpu::{Error, Plain, Result, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::Key;
use gpu_algorithm_kernels::kernels::{
    self, DIGITS, MAX_SORTED, is_flagged, of_first, select_tiling,
};

use crate::array::{Array, Input, Output};
use crate::call::{Call, single, zeros};
use crate::elementwise::gather;
use crate::sort::sort_in;
use crate::tuning::{Tuning, counting};

/// Copies the elements that `keep` accepts to the start of `output`, in order, and sets the one element
/// of `count` to their number. `output` is as long as `input`, which has fewer than 2³² elements. The
/// rest of it is left as it was.
#[track_caller]
pub fn select<'a, T: Plain, F: Fn(T) -> bool + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    output: impl Into<Output<'a, T>>,
    count: impl Into<SliceMut<'a, u32>>,
    keep: F,
) -> Result<()> {
    let (input, output, count) = (input.into(), output.into(), single("the count", count)?);
    let call = Call::new(stream, &input)?.at_most("select", u32::MAX as usize)?;
    let call = call.and("the output", &output)?;
    let input = call.read(input)?;
    select_tiles(&call, (input.slice(), input.slice()), output, count, of_first(keep))
}

/// As [`select`], of the elements whose flag is not zero.
#[track_caller]
pub fn select_flagged<'a, T: Plain, Flag: Plain + PartialEq>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    flags: impl Into<Input<'a, Flag>>,
    output: impl Into<Output<'a, T>>,
    count: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    let (input, flags, output) = (input.into(), flags.into(), output.into());
    let call = Call::new(stream, &input)?.at_most("select_flagged", u32::MAX as usize)?;
    let call = call.and("the array of flags", &flags)?.and("the output", &output)?;
    let (count, input, flags) = (single("the count", count)?, call.read(input)?, call.read(flags)?);
    select_tiles(&call, (input.slice(), flags.slice()), output, count, is_flagged::<T, Flag>)
}

#[track_caller]
fn select_tiles<'a, T: Plain, Flag: Plain, F: Fn(T, Flag) -> bool + Copy>(
    call: &Call<'a>,
    (input, flags): (Slice<'_, T>, Slice<'_, Flag>),
    output: Output<'a, T>,
    kept: SliceMut<'_, u32>,
    keep: F,
) -> Result<()> {
    let (tiling, mut output) = (select_tiling::<T, Flag>(), call.update(output)?);
    let (to, links) = (output.slice_mut(), &mut call.links::<u32>(tiling)?);
    let (count, pause) = (call.count(), Tuning::of(call.stream).pause);
    // SAFETY: the lengths are checked, and the blocks and the links are for this tiling.
    unsafe {
        launch!(
            call.stream,
            call.blocks(tiling),
            kernels::select_tiles::<T, Flag, F>(input, flags, count, to, kept, links, pause, keep)
        )?;
    }
    output.finish()
}

/// Fills `top` with the largest keys, largest first, and `indices` with their places in `keys`.
///
/// The order is that of [`sort`](crate::sort), and of equal keys the first comes first. `top` and
/// `indices` are equally long, and no longer than `keys`, which has fewer than 2³² elements. If its
/// count leaves too few, the rest of the outputs is left as it was.
#[track_caller]
pub fn top_k<'a, K: Key>(
    stream: &Stream,
    keys: impl Into<Input<'a, K>>,
    top: impl Into<Output<'a, K>>,
    indices: impl Into<Output<'a, u32>>,
) -> Result<()> {
    let (keys, mut top, indices) = (keys.into(), top.into(), indices.into());
    let call = Call::new(stream, &keys)?.at_most("top_k", u32::MAX as usize)?;
    let best = Call::new(stream, &top)?.and("the output for indices", &indices)?;
    let best = best.whole("the outputs")?.at_most("top_k", MAX_SORTED)?;
    let (len, k) = (call.len, best.len);
    if k > len {
        return Err(Error::invalid(format!(
            "the outputs have room for the top {k}, and the input has only {len}"
        )));
    }
    let (count, keys, mut indices) = (keys.count, call.read(keys)?, best.update(indices)?);
    let (keys, k) = (keys.slice(), k as u32);

    let mut floor = zeros::<u64>(stream, 1)?;
    for byte in (0..size_of::<K>() as u32).rev() {
        let (shape, mut counts) = (counting(stream, len), zeros(stream, DIGITS)?);
        // SAFETY: each digit has a count.
        unsafe {
            launch!(
                stream,
                shape,
                kernels::count_top::<K>(keys, call.count(), &floor, byte, &mut counts)
            )?;
        }
        launch!(stream, kernels::raise_floor::<K>(&counts, k, byte, &mut floor))?;
    }

    let (tiling, pause) = (select_tiling::<K, u32>(), Tuning::of(stream).pause);
    let mut above = stream.alloc_scratch(0)?;
    for _above_and_then_on_the_floor in 0..2 {
        let (mut found, links) = (stream.alloc_scratch(1)?, &mut call.links::<u32>(tiling)?);
        let (count, to) = (call.count(), indices.slice_mut());
        // SAFETY: there are `k` indices, and the blocks and the links are for this tiling.
        unsafe {
            launch!(
                stream,
                call.blocks(tiling),
                kernels::select_top::<K>(
                    keys, count, &floor, &above, to, k, &mut found, links, pause
                )
            )?;
        }
        above = found;
    }

    gather(stream, keys, Array { count, ..indices.slice().into() }, &mut top.view)?;
    sort_in(stream, Array { count, ..top }, Some(indices.slice_mut().into()), true)?;
    indices.finish()
}
