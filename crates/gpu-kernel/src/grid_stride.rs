//! Loops that all the threads of a 1D launch share.

use crate::place;

/// This thread's share of `0..len`: its [`index`](crate::index), and then on by the size of the
/// grid. The launch must be 1D.
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> {
    stride_from(place::start_of_stride(), len)
}

#[inline(always)]
pub(crate) fn stride_from(mut next: usize, len: usize) -> impl Iterator<Item = usize> + Clone {
    let step = place::grid_width();
    // With a step that is not a constant, this is cheaper than `step_by`. The counter could wrap only
    // past a `len` that is larger than any memory.
    core::iter::from_fn(move || {
        let current = next;
        (current < len).then(|| {
            next = current.wrapping_add(step);
            current
        })
    })
}
