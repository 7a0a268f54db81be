//! Keeping some of the elements. A warp packs its choice in shared memory, and then stores it in order.

use gpu_kernel::{Plain, kernel, shared};

use crate::MAX_ELEMENT;
use crate::chain::Chain;
use crate::tile::{THREADS, Tiling, WARPS, across_warps, counted, widest};
use crate::warp::{self, LANES, unrolled};

const ROWS: usize = 24;

/// Room for a tile of elements that are packed, which have at most [`MAX_ELEMENT`] bytes.
#[repr(C, align(64))]
struct Packed([[u32; ROWS]; THREADS]);

/// The tiling of a selection that reads or writes these two types.
pub const fn select_tiling<A, B>() -> Tiling {
    Tiling::stripes(widest::<A, B>(), ROWS)
}

/// Copies each element for which `keep(input[i], flags[i])` to the start of `output`, in order, and
/// counts them. Flags that `keep` ignores are not read.
///
/// # Safety
/// There is a block for each tile, and the three arrays are equally long, with fewer than 2³² elements.
/// `links` are zeroed, for a `u32`.
#[kernel(block_size = THREADS)]
#[expect(clippy::too_many_arguments)]
pub unsafe fn select_tiles<T: Plain, Flag: Plain, F: Fn(T, Flag) -> bool + Copy>(
    input: &[T],
    flags: &[Flag],
    count: &[u32],
    output: *mut T,
    kept: *mut u32,
    links: *mut u64,
    pause: u32,
    keep: F,
) {
    let (tiling, input) = (const { select_tiling::<T, Flag>() }, counted(input, count));
    let choose = |element, flag, _| keep(element, flag).then_some(element);
    // SAFETY: the caller's promise.
    unsafe {
        let Some(chain) = Chain::join(links, pause, tiling, input.len()) else { return };
        compact(chain, tiling, (input, flags), (output, u32::MAX), kept, choose);
    }
}

/// Writes what `choose(a[i], b[i], i)` gives to `output`, as far as there is `room`, and counts it all.
///
/// # Safety
/// As for [`select_tiles`], and the whole block calls this together, once. The tiling suits a `U`.
#[inline(always)]
pub unsafe fn compact<A: Plain, B: Plain, U: Plain>(
    chain: Chain,
    tiling: Tiling,
    (a, b): (&[A], &[B]),
    (output, room): (*mut U, u32),
    count: *mut u32,
    choose: impl Fn(A, B, usize) -> Option<U>,
) {
    let part = tiling.part(chain.tile * WARPS + warp::index(), a.len());
    // SAFETY: `choose` is asked once about each element, so whatever it answers, the chosen ones get
    // different places, all below the input's length. A barrier parts the packing from the stores.
    unsafe {
        let count_before_warp = |kept| {
            across_warps(kept, u32::wrapping_add, |total| {
                let before = chain.look_back(total, 0, u32::wrapping_add);
                if chain.is_last && warp::lane() == 0 {
                    *count = before + total;
                }
                before
            })
        };
        if const { size_of::<U>() > MAX_ELEMENT } {
            // A thread has only one such element, which fills whole sectors without being packed.
            let i = part.index(0);
            let chosen = part.has(0).then(|| choose(a[i], b[i], i)).flatten();
            let lanes = warp::ballot(chosen.is_some());
            let place = count_before_warp(lanes.count_ones()) + warp::count_before(lanes);
            chosen.filter(|_| place < room).inspect(|&it| *output.add(place as usize) = it);
            return;
        }
        let packed = shared::<Packed, 0>().cast::<U>().add(warp::index() * tiling.part_len());
        let (a, b) = (part.load(a.as_ptr(), A::zeroed()), part.load(b.as_ptr(), B::zeroed()));
        let mut kept = 0;
        unrolled(tiling.items(), |item| {
            let chosen =
                part.has(item).then(|| choose(a[item], b[item], part.index(item))).flatten();
            let lanes = warp::ballot(chosen.is_some());
            chosen.inspect(|&it| *packed.add((kept + warp::count_before(lanes)) as usize) = it);
            kept += lanes.count_ones();
        });
        let before = count_before_warp(kept);
        let (mut i, end) = (warp::lane() as u32, kept.min(room.saturating_sub(before)));
        while i < end {
            cuda_std::unroll!(4);
            *output.add(before as usize + i as usize) = *packed.add(i as usize);
            i += LANES as u32;
        }
    }
}
