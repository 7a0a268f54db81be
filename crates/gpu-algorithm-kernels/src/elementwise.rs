//! The algorithms that treat each element alone. They are ordinary safe kernels.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gpu_kernel::{Block, Out, Plain, Tile, kernel, stride};

/// Up to this many bins are counted in shared memory first.
const SHARED_BINS: usize = 4096;

/// `output[i] = f(input[i])`.
#[kernel]
pub fn map_elements<T: Plain, U: Plain, F: Fn(T) -> U + Copy>(input: &[T], output: Out<U>, f: F) {
    if let Some((i, output)) = output.mine() {
        *output = f(input[i]);
    }
}

/// `output[i] = f(a[i], b[i])`.
#[kernel]
pub fn zip_elements<A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(
    a: &[A],
    b: &[B],
    output: Out<U>,
    f: F,
) {
    if let Some((i, output)) = output.mine() {
        *output = f(a[i], b[i]);
    }
}

/// Adds 1 to `counts[bin(element)]` for each element, where there is such a bin.
#[kernel]
pub fn count_bins<T: Plain, F: Fn(T) -> usize + Copy>(
    input: &[T],
    counts: &[AtomicU32],
    bin: F,
    block: Block<256>,
    tile: Tile<AtomicU32, SHARED_BINS>,
) {
    let count_in = |bins: &[AtomicU32]| {
        for slot in stride(input.len()).filter_map(|i| bins.get(bin(input[i]))) {
            slot.fetch_add(1, Relaxed);
        }
    };
    let Some(shared) = tile.atomics().get(..counts.len()) else { return count_in(counts) };
    count_in(shared);
    block.sync();
    for i in block.stride(counts.len()) {
        match shared[i].load(Relaxed) {
            0 => {}
            count => _ = counts[i].fetch_add(count, Relaxed),
        }
    }
}
