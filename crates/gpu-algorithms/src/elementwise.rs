//! The algorithms that treat each element alone.

use std::ops::Range;

use gpu::{Plain, Result, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::kernels;

use crate::{counting_threads, require_at_most, require_len};

/// `output[i] = f(input[i])`.
#[track_caller]
pub fn map<'a, T: Plain, U: Plain, F: Fn(T) -> U + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, U>>,
    f: F,
) -> Result<()> {
    let (input, mut output) = (input.into(), output.into());
    require_len("the output", output.len(), input.len())?;
    for part in parts(input.len()) {
        let input = input.slice(part.clone())?;
        // SAFETY: the kernel writes every element, and reads none.
        let output = unsafe { output.slice_mut(part)?.overwritten() };
        launch!(stream, kernels::map_elements::<T, U, F>(input, output, f))?;
    }
    Ok(())
}

/// `output[i] = f(a[i], b[i])`.
#[track_caller]
pub fn zip<'a, A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(
    stream: &Stream,
    a: impl Into<Slice<'a, A>>,
    b: impl Into<Slice<'a, B>>,
    output: impl Into<SliceMut<'a, U>>,
    f: F,
) -> Result<()> {
    let (a, b, mut output) = (a.into(), b.into(), output.into());
    require_len("the second input", b.len(), a.len())?;
    require_len("the output", output.len(), a.len())?;
    for part in parts(a.len()) {
        let (a, b) = (a.slice(part.clone())?, b.slice(part.clone())?);
        // SAFETY: the kernel writes every element, and reads none.
        let output = unsafe { output.slice_mut(part)?.overwritten() };
        launch!(stream, kernels::zip_elements::<A, B, U, F>(a, b, output, f))?;
    }
    Ok(())
}

/// Sets `counts[b]` to the number of elements for which `bin` gives `b`. An element whose bin is past
/// the last is not counted. It takes fewer than 2³² elements.
#[track_caller]
pub fn histogram<'a, T: Plain, F: Fn(T) -> usize + Copy>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    counts: impl Into<SliceMut<'a, u32>>,
    bin: F,
) -> Result<()> {
    let (input, mut counts) = (input.into(), counts.into());
    require_at_most("histogram", input.len(), u32::MAX as usize)?;
    stream.zero(&mut counts)?;
    let threads = counting_threads(stream, input.len());
    launch!(stream, kernels::count_bins::<T, F>(input, counts, bin), threads = threads)
}

/// `0..len`, in parts that one `Out` can cover. There is always one, so that a closure which was
/// not compiled is an error at any length.
fn parts(len: usize) -> impl Iterator<Item = Range<usize>> {
    const MOST: usize = 1 << 32;
    (0..len.max(1)).step_by(MOST).map(move |start| start..len.min(start + MOST))
}

#[test]
fn parts_cover_any_length() {
    assert!(parts(0).eq(Some(0..0)) && parts(1 << 32).eq(Some(0..1 << 32)));
    assert!(parts((1 << 32) + 5).eq([0..1 << 32, 1 << 32..(1 << 32) + 5]));
}
