//! How the algorithms are launched on each architecture. No result depends on any of it.
//!
//! One PTX serves every GPU, so a tile's size is fixed when it is compiled, and this table has what a
//! launch can choose. None of it has been tuned on a GPU yet.

use gpu::{Shape, Stream};
use gpu_algorithm_kernels::kernels::THREADS;

#[derive(Clone, Copy)]
pub struct Tuning {
    /// The threads in a block of `map`.
    pub map_threads: usize,
    /// The blocks for each multiprocessor in a long reduction: a few times as many as it holds.
    pub reduce_blocks: usize,
    /// The same in a count, where each block ends by adding all its bins to the result.
    pub count_blocks: usize,
    /// The nanoseconds that a look-back waits for a tile that is not ready. It is about the time that
    /// a store takes to reach another multiprocessor.
    pub pause: u32,
}

/// Each row serves its compute capability, and later ones up to the next row's.
const TABLE: [((u32, u32), Tuning); 4] = [
    ((7, 0), Tuning { map_threads: 128, reduce_blocks: 16, count_blocks: 4, pause: 350 }),
    ((8, 0), Tuning { map_threads: 256, reduce_blocks: 32, count_blocks: 8, pause: 270 }),
    ((8, 6), Tuning { map_threads: 128, reduce_blocks: 24, count_blocks: 5, pause: 350 }),
    ((9, 0), Tuning { map_threads: 256, reduce_blocks: 32, count_blocks: 8, pause: 650 }),
];

impl Tuning {
    pub fn of(stream: &Stream) -> Self {
        let capability = stream.device().properties().compute_capability;
        TABLE.iter().rfind(|row| row.0 <= capability).unwrap_or(&TABLE[0]).1
    }
}

/// The launch of a kernel that counts `len` elements. A block takes enough to repay adding its bins.
pub fn counting(stream: &Stream, len: usize) -> Shape {
    let most = stream.device().properties().multiprocessors * Tuning::of(stream).count_blocks;
    Shape::new(len.div_ceil(32 * THREADS).clamp(1, most), THREADS)
}
