//! Finding the `k` largest keys, by a radix selection.
//!
//! The *floor* is the `k`th largest key, as [`Key::ordered`] gives it. It starts at 0, and each count of
//! the keys settles one more of its bytes, from the highest down.

use gpu_kernel::{Block, Out, kernel};

use crate::Key;
use crate::chain::Chain;
use crate::count::{add, for_each, through_shared};
use crate::radix::DIGITS;
use crate::select::{compact, select_tiling};
use crate::tile::counted;

/// Counts the keys that reach the floor, by this byte of their distance from it. The last digit also
/// counts those that are further.
///
/// # Safety
/// `counts` has [`DIGITS`] elements.
#[kernel(block_size = crate::tile::THREADS)]
pub unsafe fn count_top<K: Key>(
    keys: &[K],
    count: &[u32],
    floor: &u64,
    byte: u32,
    counts: *mut u32,
) {
    let floor = *floor;
    // SAFETY: the whole block is here, and each digit has a count.
    unsafe {
        through_shared::<DIGITS>(counts, DIGITS, |counts| {
            for_each(counted(keys, count), |key| {
                if let Some(distance) = key.ordered().checked_sub(floor) {
                    add(counts, (distance as usize >> (8 * byte)).min(DIGITS - 1), 1);
                }
            });
        });
    }
}

/// Sets this byte of the floor to the highest digit that `k` keys reach.
#[kernel]
pub fn raise_floor<K: Key>(
    counts: &[u32],
    k: u32,
    byte: u32,
    floor: Out<u64>,
    block: Block<DIGITS>,
) {
    assert!((byte as usize) < size_of::<K>());
    let digit = DIGITS - 1 - block.thread();
    let reach = block.scan(counts[digit], u32::wrapping_add);
    let highest = block.reduce(if reach >= k { digit as u64 } else { 0 }, u64::max);
    if let Some((_, floor)) = floor.mine() {
        *floor |= highest << (8 * byte);
    }
}

/// With no `above`, writes the indices of the keys that are above the floor, and counts them. Given that
/// count, it goes on with the indices of the first keys that are on the floor, up to `k` in all.
///
/// # Safety
/// There is a block for each tile, and `links` are zeroed, for a `u32`. There are fewer than 2³² keys,
/// and `indices` has `k` elements.
#[kernel(block_size = crate::tile::THREADS)]
#[expect(clippy::too_many_arguments)]
pub unsafe fn select_top<K: Key>(
    keys: &[K],
    count: &[u32],
    floor: &u64,
    above: &[u32],
    indices: *mut u32,
    k: u32,
    found: *mut u32,
    links: *mut u64,
    pause: u32,
) {
    let (tiling, keys) = (const { select_tiling::<K, u32>() }, counted(keys, count));
    let (floor, start) = (*floor, above.first().map_or(0, |&above| above.min(k)));
    let choose = |key: K, _, index: usize| {
        let key = key.ordered();
        (if above.is_empty() { key > floor } else { key == floor }).then_some(index as u32)
    };
    // SAFETY: the caller's promise.
    unsafe {
        let Some(chain) = Chain::join(links, pause, tiling, keys.len()) else { return };
        compact(
            chain,
            tiling,
            (keys, keys),
            (indices.add(start as usize), k - start),
            found,
            choose,
        );
    }
}
