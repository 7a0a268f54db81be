//! Reducing, scanning and selecting.

use gpu::{DeviceBuffer, Plain, Result, Shape, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::kernels::{self, LINKS_HEADER, TILE_THREADS, tile_len};

use crate::{require_at_most, require_len};

/// Combines all of `input` into the one element of `total`.
///
/// `op` must be associative, and `identity` must leave any value as it is. The elements keep their
/// order, so `op` need not be commutative. How they are grouped depends only on their number and size,
/// so a float sum has the same bits on every run and every device.
#[track_caller]
pub fn reduce<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    let (input, mut total) = (input.into(), total.into());
    require_len("the total", total.len(), 1)?;
    stream.zero_unwritten(input)?;
    let mut totals: Option<DeviceBuffer<T>> = None;
    loop {
        let input = totals.as_ref().map_or(input, Slice::from);
        let tiles = tiles::<T>(input.len());
        let shape = Shape::new(tiles, TILE_THREADS);
        let mut next = if tiles == 1 { None } else { Some(stream.alloc_scratch(tiles)?) };
        let output = next.as_mut().map_or((&mut total).into(), SliceMut::from);
        // SAFETY: each tile has a block, and an element for its total.
        unsafe {
            launch!(stream, shape, kernels::reduce_tiles::<T, F>(input, output, identity, op))?
        };
        if next.is_none() {
            return Ok(());
        }
        totals = next;
    }
}

/// `output[i]` combines `input[..=i]`. The conditions and promises are those of [`reduce`].
#[track_caller]
pub fn inclusive_scan<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    scan(stream, input.into(), output.into(), true, identity, op)
}

/// `output[i]` combines `input[..i]`, so the first is `identity`. Otherwise as [`inclusive_scan`].
#[track_caller]
pub fn exclusive_scan<'a, T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    identity: T,
    op: F,
) -> Result<()> {
    scan(stream, input.into(), output.into(), false, identity, op)
}

#[track_caller]
fn scan<T: Plain, F: Fn(T, T) -> T + Copy>(
    stream: &Stream,
    input: Slice<'_, T>,
    output: SliceMut<'_, T>,
    inclusive: bool,
    identity: T,
    op: F,
) -> Result<()> {
    require_len("the output", output.len(), input.len())?;
    stream.zero_unwritten(input)?;
    let (shape, mut links, mut sums) = chain::<T>(stream, tiles::<T>(input.len()))?;
    let inclusive = u32::from(inclusive);
    // SAFETY: the output is as long as the input, and the rest is as the kernel needs it.
    unsafe {
        launch!(
            stream,
            shape,
            kernels::scan_tiles::<T, F>(
                input, output, &mut links, &mut sums, inclusive, identity, op
            )
        )
    }
}

/// Copies the elements that `keep` accepts to the start of `output`, in order, and sets the one element
/// of `count` to their number. `output` is as long as `input`, which has fewer than 2³² elements. The
/// rest of it is left as it was.
#[track_caller]
pub fn select<'a, T: Plain, F: Fn(T) -> bool + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u32>>,
    keep: F,
) -> Result<()> {
    let (input, mut output, count) = (input.into(), output.into(), count.into());
    require_at_most("select", input.len(), u32::MAX as usize)?;
    require_len("the output", output.len(), input.len())?;
    require_len("the count", count.len(), 1)?;
    stream.zero_unwritten(input)?;
    stream.zero_unwritten(&mut output)?;
    let (shape, mut links, mut sums) = chain::<u32>(stream, tiles::<T>(input.len()))?;
    // SAFETY: the lengths are checked, and the rest is as the kernel needs it.
    unsafe {
        launch!(
            stream,
            shape,
            kernels::select_tiles::<T, F>(input, output, count, &mut links, &mut sums, keep)
        )
    }
}

/// At least one, so that an empty input has its total or count written too.
fn tiles<T>(len: usize) -> usize {
    len.div_ceil(tile_len::<T>()).max(1)
}

/// A block for each tile, and the links and sums by which the blocks pass on a running total.
#[track_caller]
fn chain<S: Plain>(
    stream: &Stream,
    tiles: usize,
) -> Result<(Shape, DeviceBuffer<u32>, DeviceBuffer<S>)> {
    let mut links = stream.alloc_scratch(LINKS_HEADER + tiles)?;
    stream.zero(&mut links)?;
    Ok((Shape::new(tiles, TILE_THREADS), links, stream.alloc_scratch(2 * tiles)?))
}
