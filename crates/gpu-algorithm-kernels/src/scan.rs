//! Running totals: of a whole array, and of each run of equal keys.

use gpu_kernel::plain_data::{Pod, Zeroable};
use gpu_kernel::{Plain, kernel};

use crate::MAX_ELEMENT;
use crate::chain::Chain;
use crate::tile::{Tiling, WARPS, across_warps, counted, widest};
use crate::warp::{self, LANES, unrolled};

const MOST_ROWS: usize = 6;

/// The tiling of [`scan_tiles`]. It decides how a scan groups its elements, so it is the same on every
/// device.
pub const fn scan_tiling<T>() -> Tiling {
    assert!(size_of::<T>() <= MAX_ELEMENT, "an element may take at most 64 bytes");
    Tiling::vectors(size_of::<T>(), MOST_ROWS)
}

/// Writes for each element the total of those before it and, if `inclusive` is not 0, itself.
///
/// # Safety
/// There is a block for each tile, and `output` is as long as `input`. `links` are zeroed, for a `T`.
#[kernel(block_size = crate::tile::THREADS, min_blocks = if size_of::<T>() <= 4 { 4 } else { 1 })]
#[expect(clippy::too_many_arguments)]
pub unsafe fn scan_tiles<T: Plain, Op: Fn(T, T) -> T + Copy>(
    input: &[T],
    count: &[u32],
    output: *mut T,
    links: *mut u64,
    pause: u32,
    inclusive: u32,
    identity: T,
    op: Op,
) {
    let (tiling, len) = (const { scan_tiling::<T>() }, counted(input, count).len());
    // SAFETY: the whole block stays together, and each warp writes only its own part.
    unsafe {
        let Some(chain) = Chain::join(links, pause, tiling, len) else { return };
        let part = tiling.part(chain.tile * WARPS + warp::index(), len);
        let mut items = part.load(input.as_ptr(), identity);
        let before_tile = |total| chain.look_back(total, identity, op);
        let mut so_far = before_each_row(tiling, |item| items[item], identity, op, before_tile);
        unrolled(tiling.items(), |item| {
            let before = so_far[item / tiling.width];
            let after = op(before, items[item]);
            items[item] = if inclusive != 0 { after } else { before };
            so_far[item / tiling.width] = after;
        });
        part.store(output, &items);
    }
}

/// What some neighbouring elements hold: the ends of so many runs, and after those a total.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Runs<V> {
    total: V,
    ends: u32,
}

// SAFETY: it is packed, and its fields are plain.
unsafe impl<V: Plain> Zeroable for Runs<V> {}
// SAFETY: the same.
unsafe impl<V: Plain> Pod for Runs<V> {}

/// The tiling of [`reduce_runs`].
pub const fn runs_tiling<K, V>() -> Tiling {
    assert!(widest::<K, V>() <= MAX_ELEMENT, "an element may take at most 64 bytes");
    Tiling::vectors(widest::<K, V>(), 4)
}

/// For each run of equal keys, writes its first key and the total of its values. It counts the runs.
///
/// # Safety
/// There is a block for each tile, and the four arrays are equally long, with fewer than 2³² elements.
/// `links` are zeroed, for [`Runs`].
#[kernel(block_size = crate::tile::THREADS)]
#[expect(clippy::too_many_arguments)]
pub unsafe fn reduce_runs<K: Plain + PartialEq, V: Plain, Op: Fn(V, V) -> V + Copy>(
    keys: &[K],
    values: &[V],
    count: &[u32],
    run_keys: *mut K,
    totals: *mut V,
    run_count: *mut u32,
    links: *mut u64,
    pause: u32,
    identity: V,
    op: Op,
) {
    let (tiling, keys) = (const { runs_tiling::<K, V>() }, counted(keys, count));
    let join = |left: Runs<V>, right: Runs<V>| Runs {
        total: if right.ends > 0 { right.total } else { op(left.total, right.total) },
        ends: left.ends + right.ends,
    };
    let nothing = Runs { total: identity, ends: 0 };
    // SAFETY: the whole block stays together. Each two keys are compared once, so whatever that gives,
    // the runs get different places, all below the input's length.
    unsafe {
        let Some(chain) = Chain::join(links, pause, tiling, keys.len()) else { return };
        let part = tiling.part(chain.tile * WARPS + warp::index(), keys.len());
        let values = part.load(values.as_ptr(), identity);
        let (own, mut ends) = (part.load(keys.as_ptr(), K::zeroed()), 0_u32);
        let next = |item: usize| match (item + 1) % tiling.width {
            0 => keys.get(part.index(item) + 1).copied(),
            _ => part.has(item + 1).then_some(own[item + 1]),
        };
        unrolled(tiling.items(), |item| {
            ends |= u32::from(part.has(item) && next(item) != Some(own[item])) << item;
        });
        let runs = |item: usize| match ends >> item & 1 {
            0 => Runs { total: values[item], ends: 0 },
            _ => Runs { total: identity, ends: 1 },
        };
        let mut so_far = before_each_row(tiling, runs, nothing, join, |total| {
            let before = chain.look_back(total, nothing, join);
            if chain.is_last && warp::lane() == 0 {
                *run_count = before.ends + total.ends;
                keys.first().inspect(|&&first| *run_keys = first);
            }
            before
        });
        unrolled(tiling.items(), |item| {
            let before = so_far[item / tiling.width];
            if runs(item).ends > 0 {
                *totals.add(before.ends as usize) = op(before.total, values[item]);
                next(item).inspect(|&next| *run_keys.add(before.ends as usize + 1) = next);
            }
            so_far[item / tiling.width] = join(before, runs(item));
        });
    }
}

/// For each of this thread's vectors, the total of all that comes before it in the array.
/// `before_tile` turns the tile's total into that of the tiles before it.
///
/// # Safety
/// As for [`across_warps`].
#[inline(always)]
unsafe fn before_each_row<S: Plain>(
    Tiling { rows, width }: Tiling,
    item: impl Fn(usize) -> S,
    identity: S,
    op: impl Fn(S, S) -> S + Copy,
    before_tile: impl FnOnce(S) -> S,
) -> [S; MOST_ROWS] {
    let (mut before, mut total) = ([identity; MOST_ROWS], identity);
    // SAFETY: the whole block is here.
    unsafe {
        unrolled(rows, |row| {
            let mut vector = item(row * width);
            unrolled(width - 1, |i| vector = op(vector, item(row * width + i + 1)));
            let so_far = warp::scan(vector, LANES, op);
            let earlier = warp::from_below(so_far, 1);
            before[row] = if warp::lane() == 0 { total } else { op(total, earlier) };
            total = op(total, warp::from_lane(so_far, LANES - 1));
        });
        let before_warp = across_warps(total, op, before_tile);
        unrolled(rows, |row| before[row] = op(before_warp, before[row]));
    }
    before
}
