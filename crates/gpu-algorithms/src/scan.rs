//! Running totals, and the totals of runs.

use gpu::{Plain, Result, SliceMut, Stream, launch};
use gpu_algorithm_kernels::kernels::{self, Runs, runs_tiling, scan_tiling};

use crate::array::{Input, Output};
use crate::call::{Call, single};
use crate::tuning::Tuning;

/// `output[i]` combines `input[..=i]`.
///
/// `identity` and `op` are as for [`reduce`](crate::reduce). How the elements are grouped depends only
/// on their places and their size, so a float scan has the same bits on every run and every device.
#[track_caller]
pub fn inclusive_scan<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    output: impl Into<Output<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    scan(stream, input.into(), output.into(), true, identity, op)
}

/// `output[i]` combines `input[..i]`, so the first is `identity`. Otherwise as [`inclusive_scan`].
#[track_caller]
pub fn exclusive_scan<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Input<'a, T>>,
    output: impl Into<Output<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    scan(stream, input.into(), output.into(), false, identity, op)
}

#[track_caller]
fn scan<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &'a Stream,
    input: Input<'a, T>,
    output: Output<'a, T>,
    inclusive: bool,
    identity: T,
    op: F,
) -> Result<()> {
    let (call, tiling) =
        (Call::new(stream, &input)?.and("the output", &output)?, scan_tiling::<T>());
    let (input, mut output) = (call.read(input)?, call.write(output)?);
    // SAFETY: the lengths are checked, and the blocks and the links are for this tiling.
    unsafe {
        launch!(
            stream,
            call.blocks(tiling),
            kernels::scan_tiles::<T, F>(
                input.slice(),
                call.count(),
                output.slice_mut(),
                &mut call.links::<T>(tiling)?,
                Tuning::of(stream).pause,
                u32::from(inclusive),
                identity,
                op
            )
        )?;
    }
    output.finish()
}

/// Combines the values of each run of equal keys. To group by key, call
/// [`sort_pairs`](crate::sort_pairs) first.
///
/// Each run's first key goes to the start of `run_keys`, its total to the start of `totals`, and their
/// number to the one element of `count`. The rest is left as it was. The four arrays are equally long,
/// with fewer than 2³² elements. `identity` and `op` are as for [`inclusive_scan`].
#[track_caller]
#[expect(clippy::too_many_arguments)]
pub fn reduce_by_key<'a, K: Plain + PartialEq, V: Plain, F: Fn(V, V) -> V + Copy>(
    stream: &Stream,
    keys: impl Into<Input<'a, K>>,
    values: impl Into<Input<'a, V>>,
    run_keys: impl Into<Output<'a, K>>,
    totals: impl Into<Output<'a, V>>,
    count: impl Into<SliceMut<'a, u32>>,
    identity: V,
    op: F,
) -> Result<()> {
    let (keys, values, run_keys, totals) =
        (keys.into(), values.into(), run_keys.into(), totals.into());
    let (count, tiling) = (single("the count", count)?, runs_tiling::<K, V>());
    let call = Call::new(stream, &keys)?.at_most("reduce_by_key", u32::MAX as usize)?;
    let call = call.and("the array of values", &values)?;
    let call = call.and("the output for keys", &run_keys)?.and("the output for totals", &totals)?;
    let (keys, values) = (call.read(keys)?, call.read(values)?);
    let (mut run_keys, mut totals) = (call.update(run_keys)?, call.update(totals)?);
    // SAFETY: the lengths are checked, and the blocks and the links are for this tiling.
    unsafe {
        launch!(
            stream,
            call.blocks(tiling),
            kernels::reduce_runs::<K, V, F>(
                keys.slice(),
                values.slice(),
                call.count(),
                run_keys.slice_mut(),
                totals.slice_mut(),
                count,
                &mut call.links::<Runs<V>>(tiling)?,
                Tuning::of(stream).pause,
                identity,
                op
            )
        )?;
    }
    run_keys.finish()?;
    totals.finish()
}
