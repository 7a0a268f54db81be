//! Reductions. They all add *pairwise*: neighbouring elements in pairs, then those pairs in pairs, and
//! so on. Any aligned run whose length is a power of two is one branch of that tree. So the result
//! does not depend on how the runs are shared out among threads, blocks and launches.

use cuda_std::thread;
use gpu_kernel::{Plain, View, kernel};

use crate::tile::{Tiling, across_warps, counted, widest};
use crate::warp::{self, LANES, unrolled};
use crate::{Key, MAX_ELEMENT};

/// The tiling of a reduction that makes an `S` of each `A` and `B`.
pub const fn reduce_tiling<A, B, S>() -> Tiling {
    let fits = widest::<A, B>() <= MAX_ELEMENT && size_of::<S>() <= MAX_ELEMENT;
    assert!(fits, "an element may take at most 64 bytes");
    Tiling::vectors(widest::<A, B>(), if size_of::<S>() > 16 { 2 } else { 4 })
}

/// Each block writes the total of `f(a[i], b[i], i)` over its `tiles` tiles. An input that `f` ignores
/// is not read.
///
/// # Safety
/// `b` is as long as `a`, and `totals` has an element for each block. `tiles` is a power of two up to 32.
#[kernel(block_size = crate::tile::THREADS)]
#[expect(clippy::too_many_arguments)]
pub unsafe fn reduce_tiles<A: Plain, B: Plain, S: Plain, F, Op>(
    a: &[A],
    b: &[B],
    count: &[u32],
    tiles: u32,
    totals: *mut S,
    identity: S,
    f: F,
    op: Op,
) where
    F: Fn(A, B, usize) -> S + Copy,
    Op: Fn(S, S) -> S + Copy,
{
    let (tiling, len) = (const { reduce_tiling::<A, B, S>() }, counted(a, count).len());
    // A warp takes `tiles` parts in a row, and each lane keeps the total of one.
    let mut kept = identity;
    // SAFETY: the whole block stays together, and one thread writes its total.
    unsafe {
        for turn in 0..tiles as usize {
            cuda_std::unroll!(1);
            let part = tiling.part(warp::index_in_grid() * tiles as usize + turn, len);
            let (a, b) = (part.load(a.as_ptr(), A::zeroed()), part.load(b.as_ptr(), B::zeroed()));
            let value = |item| f(a[item], b[item], part.index(item));
            let rows = match part.is_whole() {
                true => vector_totals(tiling, identity, op, value),
                false => vector_totals(tiling, identity, op, |item| match part.has(item) {
                    true => value(item),
                    false => identity,
                }),
            };
            let total =
                pairwise(tiling.rows, identity, op, |row| warp::reduce(rows[row], LANES, op));
            if warp::lane() == turn {
                kept = total;
            }
        }
        across_warps(warp::reduce(kept, LANES, op), op, |total| {
            if warp::lane() == 0 {
                *totals.add(thread::block_idx_x() as usize) = op(identity, total);
            }
            identity
        });
    }
}

/// The tiling of [`reduce_lines`], whose parts are as many lanes wide as it is told.
pub const LINE_TILING: Tiling = Tiling { rows: 4, width: 4 };

/// Cuts each line along the last axis into `runs`, and has a group of `1 << shift` lanes add up each.
/// `totals` is by lines and then runs. If a group is one lane, it is by runs and then lines, so that
/// neighbouring threads take neighbouring lines.
///
/// # Safety
/// There are a group and an element of `totals` for each run of each line. `shift` is at most 5.
#[kernel(block_size = crate::tile::THREADS)]
pub unsafe fn reduce_lines<T: Plain, Op: Fn(T, T) -> T + Copy>(
    input: View<T, 4>,
    shift: u32,
    runs: usize,
    totals: *mut T,
    identity: T,
    op: Op,
) {
    const { reduce_tiling::<T, T, T>() };
    let ([a, b, c, _], Tiling { rows, width }, lanes) = (input.shape(), LINE_TILING, 1 << shift);
    let (lines, group) = (a * b * c, (warp::index_in_grid() * LANES + warp::lane()) >> shift);
    let (lane, mut vectors) = (warp::lane() % lanes, [identity; 4]);
    let is_inside = group < lines * runs;
    if is_inside {
        let (line, run) =
            if shift == 0 { (group % lines, group / lines) } else { (group / runs, group % runs) };
        let line =
            input.index_axis(0, line / c / b).index_axis(0, line / c % b).index_axis(0, line % c);
        vectors = vector_totals(LINE_TILING, identity, op, |item| {
            let at = ((run * rows + item / width) * lanes + lane) * width + item % width;
            line.get([at]).copied().unwrap_or(identity)
        });
    }
    // SAFETY: the whole warp is here, and one lane of each group writes its total.
    unsafe {
        let total = pairwise(rows, identity, op, |row| warp::reduce(vectors[row], lanes, op));
        if is_inside && lane == 0 {
            *totals.add(group) = op(identity, total);
        }
    }
}

/// The total of each of a thread's vectors, of which there are at most four.
#[inline(always)]
fn vector_totals<S: Copy>(
    Tiling { rows, width }: Tiling,
    identity: S,
    op: impl Fn(S, S) -> S + Copy,
    item: impl Fn(usize) -> S,
) -> [S; 4] {
    let mut totals = [identity; 4];
    unrolled(rows, |row| totals[row] = pairwise(width, identity, op, |i| item(row * width + i)));
    totals
}

/// The total of one, two or four values.
#[inline(always)]
fn pairwise<S: Copy>(
    count: usize,
    identity: S,
    op: impl Fn(S, S) -> S,
    value: impl Fn(usize) -> S,
) -> S {
    // The values come first, and after them the totals of their pairs.
    let mut tree = [identity; 7];
    unrolled(count, |i| tree[i] = value(i));
    unrolled(count - 1, |i| tree[count + i] = op(tree[2 * i], tree[2 * i + 1]));
    tree[2 * count - 2]
}

/// An element's index, and the low and high halves of its rank.
pub type Ranked = [u32; 3];

/// What [`higher`] ranks below every element.
pub const UNRANKED: Ranked = [u32::MAX, 0, 0];

/// Ranks keys in their order, or else in the opposite one.
pub fn ranked<K: Key>(is_reversed: bool) -> impl Fn(K, K, usize) -> Ranked + Copy {
    let mask = if is_reversed { u64::MAX } else { 0 };
    move |key, _, index| {
        let rank = key.ordered() ^ mask;
        [index as u32, rank as u32, (rank >> 32) as u32]
    }
}

/// The higher of two, or the first if they are equal.
#[inline(always)]
pub fn higher(left: Ranked, right: Ranked) -> Ranked {
    let rank = |[_, low, high]: Ranked| u64::from(high) << 32 | u64::from(low);
    if (rank(right) > rank(left)) | (left[0] == UNRANKED[0]) { right } else { left }
}
