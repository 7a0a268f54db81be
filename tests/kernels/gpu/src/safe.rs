//! Safe kernels: each kind of output, tiles, collectives and constants.

#![forbid(unsafe_code)]

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI8, AtomicU32};

use cuda_std::atomic::AtomicF32;
use gpu_kernel::{Block, BlockRow, Out, Pixel, Row, Stride, Tile, constant, instances, kernel};

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    if let Some((i, y)) = y.mine() {
        *y += a * x[i];
    }
}

#[kernel]
pub fn add_three(a: &[u32], b: &[u32], c: &[u32], sum: Out<u32>) {
    if let Some((i, sum)) = sum.mine() {
        *sum = a[i] + b[i] + c[i];
    }
}

/// Adds each element's index plus one to it, in three ways.
#[kernel]
pub fn number_lines(each: Out<u32>, strided: Out<u32, Stride>, rows: Out<u32, Row>) {
    each.mine().into_iter().chain(strided.mine()).for_each(|(i, slot)| *slot += i as u32 + 1);
    if let Some((y, row)) = rows.mine() {
        (y * row.len()..).zip(row).for_each(|(i, slot)| *slot += i as u32 + 1);
    }
}

#[kernel]
pub fn number_pixels(image: Out<u32, Pixel>) {
    let width = image.width();
    if let Some(((x, y), slot)) = image.mine() {
        *slot += (y * width + x) as u32 + 1;
    }
}

#[kernel]
pub fn number_block_rows(rows: Out<u32, BlockRow>, block: Block<8, 5>) {
    let first = block.index() * rows.width();
    rows.mine().for_each(|(x, slot)| *slot += (first + x) as u32 + 1);
}

#[kernel]
pub fn histogram(values: &[u8], bins: &[AtomicU32], block: Block<64>, tile: Tile<AtomicU32, 256>) {
    for i in gpu_kernel::stride(values.len()) {
        tile.atomics()[usize::from(values[i])].fetch_add(1, Relaxed);
    }
    block.sync();
    for i in block.stride(256) {
        bins[i].fetch_add(tile.atomics()[i].load(Relaxed), Relaxed);
    }
}

constant! {
    pub static STENCIL: [[i32; 3]; 3] = [[0, 0, 0], [0, 1, 0], [0, 0, 0]];
}

/// Convolves with [`STENCIL`], with zeros round the image.
#[kernel]
pub fn convolve(image: &[i32], out: Out<i32, Pixel>, block: Block<8, 4>, tile: Tile<i32, 10, 6>) {
    let ((width, height), (left, top)) = ((out.width(), out.height()), block.index_2d());
    tile.fill_2d(block, |x, y| {
        let (x, y) = ((8 * left + x).wrapping_sub(1), (4 * top + y).wrapping_sub(1));
        if x < width && y < height { image[y * width + x] } else { 0 }
    });
    if let Some((_, out)) = out.mine() {
        let (x, y) = block.thread_2d();
        *out = (0..9).map(|i| STENCIL[i / 3][i % 3] * tile.get_2d(x + i % 3, y + i / 3)).sum();
    }
}

/// Composes the maps `x -> a * x + b`, which is associative and not commutative.
pub fn then([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[kernel]
pub fn collectives<const N: usize>(maps: &[[u32; 2]], out: Out<[[u32; 2]; 4]>, block: Block<N>) {
    let map = maps[gpu_kernel::index()];
    let whole = [block.reduce(map, then), block.scan(map, then)];
    let row = [whole[0], whole[1], block.warp_reduce(map, then), block.warp_scan(map, then)];
    if let Some((_, out)) = out.mine() {
        *out = row;
    }
}

/// Each block follows its own script of eight steps.
#[kernel]
pub fn follow<const X: usize, const Y: usize>(
    scripts: &[u32],
    out: Out<u32, BlockRow>,
    block: Block<X, Y>,
    tile: Tile<u32, 50, 9>,
) {
    let (me, mut value) = (block.thread(), block.thread() as u32);
    for step in (0..8).map(|i| scripts[block.index()] >> (4 * i) & 15) {
        match step {
            0 => return,
            1..4 => tile.fill(block, |i| tile.get(449 - i) + i as u32),
            4..6 => value = block.reduce(value, u32::wrapping_add),
            6..9 => value = block.scan(value, u32::wrapping_add),
            9..12 if block.reduce(value, u32::max).is_multiple_of(2) => block.sync(),
            _ if me % 3 == 0 => continue,
            _ => value ^= tile.get(value as usize % 450),
        }
    }
    out.mine().for_each(|(_, slot)| *slot = value);
}

/// Each lane returns after its own number of steps.
#[kernel]
pub fn leave_a_warp(steps: &[u32], out: Out<u64>, block: Block<40>) {
    let Some((i, out)) = out.mine() else { return };
    for step in 0..steps[i] {
        *out = block.warp_scan(*out, u64::wrapping_add);
        *out ^= block.warp_reduce(*out + u64::from(step), u64::max);
    }
}

/// Reverses a tile where it is.
#[kernel]
pub fn reverse<const N: usize>(out: Out<u16, BlockRow>, block: Block<32>, tile: Tile<u16, N>) {
    tile.fill(block, |i| i as u16);
    tile.fill(block, |i| tile.get(N - 1 - i));
    out.mine().for_each(|(i, slot)| *slot = tile.get(i));
}

/// Gives what each kind of atomic gives, on variables that may be a thread's own.
#[inline(never)]
pub fn each_atomic(word: &AtomicU32, byte: &AtomicI8, x: i8) -> [i8; 12] {
    let exchange = |old| byte.compare_exchange(old, 3, AcqRel, Acquire).unwrap_or_else(|it| !it);
    word.store(word.fetch_add(2, Relaxed) + word.load(Acquire), Release);
    let failed = word.compare_exchange(x as u32, 9, SeqCst, SeqCst).is_err();
    [
        byte.fetch_add(x, Relaxed),
        byte.fetch_nand(x, Release),
        byte.fetch_max(x, Relaxed),
        byte.fetch_sub(7, SeqCst),
        byte.fetch_xor(x, Relaxed),
        byte.fetch_min(x / 2, Relaxed),
        byte.swap(x & 1, Relaxed),
        exchange(1),
        exchange(3),
        byte.load(Relaxed),
        word.fetch_max(4, Relaxed) as i8,
        failed.into(),
    ]
}

#[kernel]
pub fn own_atomics(
    words: &[AtomicU32],
    bytes: &[AtomicI8],
    out: Out<[[i8; 12]; 2]>,
    sums: Out<f32>,
) {
    let (Some((i, out)), Some((_, sum))) = (out.mine(), sums.mine()) else { return };
    let (word, byte) = (AtomicU32::new(5), [5; 3].map(AtomicI8::new));
    *out = [each_atomic(&words[i], &bytes[i], i as i8), each_atomic(&word, &byte[i % 3], i as i8)];
    let floats = [1.0, 2.0].map(AtomicF32::new);
    floats[i % 2].store(floats[i % 2].fetch_add(0.5, Relaxed) + floats[0].load(Relaxed), Relaxed);
    *sum = floats[i % 2].load(Relaxed);
}

/// Counts in a byte that shares its word with the output.
#[kernel]
pub fn count_beside(count: &AtomicI8, out: Out<i8>) {
    if let Some((_, out)) = out.mine() {
        *out = 1;
        count.fetch_add(1, Relaxed);
    }
}

instances! {
    collectives::<50>(_, _);
    collectives::<256>(_, _);
    follow::<40, 1>(_, _);
    follow::<16, 5>(_, _);
    reverse::<250>(_);
    reverse::<1000>(_);
    reverse::<8000>(_);
    reverse::<9000>(_);
}
