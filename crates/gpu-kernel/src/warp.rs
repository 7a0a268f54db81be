//! Reductions and scans in a warp, by shuffles.

use cuda_std::warp::{
    lane_id, warp_match_any, warp_shuffle_down, warp_shuffle_idx, warp_shuffle_up,
};
use plain_data::Plain;

const ALL: u32 = u32::MAX;

/// Replaces each 32-bit word of a value by what `f` makes of its number and itself.
#[inline(always)]
pub(crate) fn map_words<T: Plain>(value: T, mut f: impl FnMut(usize, u32) -> u32) -> T {
    const { assert!(size_of::<T>() <= 16, "threads exchange values of at most 16 bytes") };
    let mut words = [0_u32; 4];
    // SAFETY: the value fits.
    unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
    let mut map = |k: usize| if 4 * k < size_of::<T>() { f(k, words[k]) } else { 0 };
    let words = [map(0), map(1), map(2), map(3)];
    // SAFETY: the value fits, and any bytes are a `T`.
    unsafe { words.as_ptr().cast::<T>().read_unaligned() }
}

/// The mask of a warp's first lanes, of which there is at least one.
#[inline(always)]
fn first(lanes: u32) -> u32 {
    ALL >> (32 - lanes)
}

/// In lane 0, the values of the first `lanes` combined. Those all make this call.
#[inline(always)]
pub(crate) fn sum_in_first<T: Plain>(
    value: T,
    lane: u32,
    lanes: u32,
    op: &impl Fn(T, T) -> T,
) -> T {
    let step = |sum: T, distance: u32| {
        let is_inside = lane + distance < lanes;
        let distance = if lanes == 32 || is_inside { distance } else { 0 };
        // SAFETY: all of the lanes do this, and each reads one of them.
        let above = map_words(sum, |_, word| unsafe {
            warp_shuffle_down(first(lanes), word, distance, 32).0
        });
        if is_inside { op(sum, above) } else { sum }
    };
    step(step(step(step(step(value, 1), 2), 4), 8), 16)
}

/// The values of the lanes up to this one combined. The first `lanes` all make this call.
#[inline(always)]
pub(crate) fn running_sum<T: Plain>(value: T, lane: u32, lanes: u32, op: &impl Fn(T, T) -> T) -> T {
    let step = |sum: T, distance: u32| {
        // SAFETY: all of the lanes do this, and each reads one of them.
        let below = map_words(sum, |_, word| unsafe {
            warp_shuffle_up(first(lanes), word, distance, 32).0
        });
        if lane >= distance { op(below, sum) } else { sum }
    };
    step(step(step(step(step(value, 1), 2), 4), 8), 16)
}

/// Combines the values of all lanes if `WHOLE`, and else of those up to this one.
///
/// `op` is `Sync`, so it holds no `Block`, and cannot make a lane wait for anything else.
#[inline(always)]
pub(crate) fn combine<T: Plain, const WHOLE: bool>(value: T, op: impl Fn(T, T) -> T + Sync) -> T {
    // SAFETY: the builder has proved that every lane makes this call, or returns with no other.
    let lanes = unsafe { warp_match_any(ALL, 0_u32) };
    let me = lane_id();
    let from = |value: T, lane: u32| {
        // SAFETY: all of `lanes` do this, and read one of them.
        map_words(value, |_, word| unsafe { warp_shuffle_idx(lanes, word, lane, 32).0 })
    };
    if lanes == ALL {
        let sum = running_sum(value, me, 32, &op);
        return if WHOLE { from(sum, 31) } else { sum };
    }
    let (mut sum, mut left) = (from(value, lanes.trailing_zeros()), lanes & lanes.wrapping_sub(1));
    while left != 0 {
        let lane = left.trailing_zeros();
        let theirs = from(value, lane);
        if WHOLE || lane <= me {
            sum = op(sum, theirs);
        }
        left &= left - 1;
    }
    sum
}
