//! Reducing, scanning and selecting, a tile to a block.

use cuda_std::{kernel, thread};
use gpu_kernel::Plain;

use crate::chain::{look_back, next_tile};
use crate::tile::{MAX_ROWS, Part, Vector, across_warps, each_element, rows, unrolled, width};
use crate::warp::{self, LANES};

/// Writes each tile's total.
///
/// # Safety
/// There is a block of `TILE_THREADS` and an element of `totals` for each tile, and at least one.
#[kernel]
pub unsafe fn reduce_tiles<T: Plain, F: Fn(T, T) -> T + Copy>(
    input: &[T],
    totals: *mut T,
    identity: T,
    op: F,
) {
    let tile = thread::block_idx_x() as usize;
    // SAFETY: the whole block stays together, and one thread writes the tile's total.
    unsafe {
        let vectors = Part::of::<T>(tile, input.len()).load(input, identity);
        let mut total = identity;
        unrolled(rows::<T>(), |row| {
            let so_far = warp::scan(sum(vectors[row], op), op);
            // In any other lane, the total so far stops short of this row's start.
            if warp::lane() == LANES - 1 {
                total = op(total, so_far);
            }
        });
        across_warps(total, identity, op, |total| {
            if warp::lane() == 0 {
                *totals.add(tile) = total;
            }
            identity
        });
    }
}

/// Writes for each element the total of those before it and, if `inclusive` is not 0, itself.
///
/// # Safety
/// There is a block of `TILE_THREADS` for each tile, and `output` is as long as `input`. `links` and
/// `sums` are as `chain` needs them.
#[kernel]
pub unsafe fn scan_tiles<T: Plain, F: Fn(T, T) -> T + Copy>(
    input: &[T],
    output: *mut T,
    links: *mut u32,
    sums: *mut T,
    inclusive: u32,
    identity: T,
    op: F,
) {
    // SAFETY: the whole block stays together, and each thread writes only its own part.
    unsafe {
        let tile = next_tile(links);
        let part = Part::of::<T>(tile, input.len());
        let mut vectors = part.load(input, identity);
        let mut so_far = before_each_row(rows::<T>(), |row| sum(vectors[row], op), identity, op, {
            |total| look_back((links, sums), tile, total, identity, op)
        });
        each_element::<T>(|row, i| {
            let after = op(so_far[row], vectors[row][i]);
            vectors[row][i] = if inclusive != 0 { after } else { so_far[row] };
            so_far[row] = after;
        });
        part.store(output, &vectors);
    }
}

/// Copies the elements that `keep` accepts to the start of `output`, in order, and writes their count.
///
/// # Safety
/// As for [`scan_tiles`], with at least one block. `input` has fewer than 2³² elements.
#[kernel]
pub unsafe fn select_tiles<T: Plain, F: Fn(T) -> bool + Copy>(
    input: &[T],
    output: *mut T,
    count: *mut u32,
    links: *mut u32,
    sums: *mut u32,
    keep: F,
) {
    // SAFETY: the whole block stays together. `keep` is asked once about each element, so whatever it
    // answers, the kept ones get different places, all below the input's length.
    unsafe {
        let tile = next_tile(links);
        let part = Part::of::<T>(tile, input.len());
        let vectors = part.load(input, T::zeroed());
        let mut kept = [0_u32; MAX_ROWS];
        each_element::<T>(|row, i| {
            kept[row] |= u32::from(part.has::<T>(row, i) && keep(vectors[row][i])) << i;
        });
        let add = u32::wrapping_add;
        let mut places = before_each_row(
            rows::<T>(),
            |row| kept[row].count_ones(),
            0,
            add,
            |total| {
                let before = look_back((links, sums), tile, total, 0, add);
                if tile + 1 == thread::grid_dim_x() as usize && warp::lane() == 0 {
                    *count = before + total;
                }
                before
            },
        );
        each_element::<T>(|row, i| {
            if kept[row] >> i & 1 != 0 {
                *output.add(places[row] as usize) = vectors[row][i];
                places[row] += 1;
            }
        });
    }
}

#[inline(always)]
fn sum<T: Copy>(vector: Vector<T>, op: impl Fn(T, T) -> T) -> T {
    let mut sum = vector[0];
    unrolled(width::<T>() - 1, |i| sum = op(sum, vector[i + 1]));
    sum
}

/// For each of this thread's vectors, the total of all that comes before it in the array.
/// `before_tile` turns the tile's total into that of the tiles before it.
///
/// # Safety
/// As for [`across_warps`].
#[inline(always)]
unsafe fn before_each_row<S: Plain>(
    rows: usize,
    sum_of: impl Fn(usize) -> S,
    identity: S,
    op: impl Fn(S, S) -> S + Copy,
    before_tile: impl FnOnce(S) -> S,
) -> [S; MAX_ROWS] {
    let (mut before, mut total) = ([identity; MAX_ROWS], identity);
    // SAFETY: the whole block is here.
    unsafe {
        unrolled(rows, |row| {
            let so_far = warp::scan(sum_of(row), op);
            let earlier = warp::from_below(so_far, 1);
            before[row] = if warp::lane() == 0 { total } else { op(total, earlier) };
            total = op(total, warp::from_lane(so_far, LANES - 1));
        });
        let before_warp = across_warps(total, identity, op, before_tile);
        unrolled(rows, |row| before[row] = op(before_warp, before[row]));
    }
    before
}
