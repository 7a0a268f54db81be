//! The ways for threads to share an output or a tile.

use cuda_std::thread;
use gpu_kernel::*;

/// A number that tells an index from all others in the tests.
pub fn code<const N: usize>(index: [usize; N]) -> u32 {
    index.iter().fold(0, |code, &it| code * 100 + it as u32) + 1
}

#[kernel]
pub fn mark_pixels(out: Out<u32, Pixel>) {
    out.mine().into_iter().for_each(|((x, y), it)| *it += code([y, x]));
}

#[kernel]
pub fn mark_rows(out: Out<u32, Row>) {
    if let Some((y, row)) = out.mine() {
        row.iter_mut().enumerate().for_each(|(x, it)| *it += code([y, x]));
    }
}

#[kernel]
pub fn mark_warp_rows(out: Out<u32, WarpRow>, _block: Block<64, 2>) {
    if let Some((y, row)) = out.mine() {
        row.for_each(|(x, it)| *it += code([y, x]));
    }
}

#[kernel]
pub fn mark_block_rows(out: Out<u32, BlockRow>, block: Block<16, 2>) {
    out.mine().for_each(|(x, it)| *it += code([block.index(), x]));
}

#[kernel]
pub fn mark_deep_rows(out: Out<u32, WarpRow<4>>) {
    let [_, d, h, _] = out.shape();
    if let Some((y, row)) = out.mine() {
        row.for_each(|(x, it)| *it += code([y / h / d, y / h % d, y % h, x]));
    }
}

#[kernel]
pub fn cells_and_rows(cells: Out<u32, Each<2>>, rows: Out<u32, WarpRow>) {
    cells.mine().into_iter().for_each(|(_, it)| *it += 1);
    rows.mine().into_iter().flat_map(|it| it.1).for_each(|(_, it)| *it += 1);
}

/// Each of these three counts the elements that each block has.
#[kernel]
pub fn count_in_a_line(x: View<u32, 1>, counts: Out<u32, BlockRow>, block: Block<64>) {
    let count = block.reduce(x.get([index()]).is_some().into(), |a: u32, b| a + b);
    counts.mine().for_each(|(_, it)| *it = count);
}

#[kernel]
pub fn count_in_a_product(x: View<u32, 2>, counts: Out<u32, BlockRow>, block: Block<64>) {
    let count = block.reduce((index() < x.len()).into(), |a: u32, b| a + b);
    counts.mine().for_each(|(_, it)| *it = count);
}

#[kernel]
pub fn count_in_squares(x: View<u32, 2>, counts: Out<u32, BlockRow>, block: Block<8, 8>) {
    let ((across, down), (column, row)) = (block.index_2d(), block.thread_2d());
    let is_in = x.get([8 * down + row, 8 * across + column]).is_some();
    let count = block.reduce(is_in.into(), |a: u32, b| a + b);
    counts.mine().for_each(|(_, it)| *it = count);
}

#[kernel]
pub fn mark_patches(out: Out<u32, Patch<3, 2, 4>>) {
    let mut patch = out.mine();
    let [w, z, top, left] = patch.corner();
    let codes = [0, 1, 2].map(|y| [0, 1].map(|x| code([w, z, top + y, left + x])));
    patch.update(codes, |index, it, mark| *it += if mark == code(index) { mark } else { 0 });
}

#[kernel]
pub fn store_patches(out: Out<u32, Patch<2, 4>>) {
    let mut patch = out.mine();
    let [top, left] = patch.corner();
    patch.store([0, 1].map(|y| [0, 1, 2, 3].map(|x| code([top + y, left + x]))));
}

/// Each block is one cell, so a small grid passes a launch's limits.
#[kernel]
pub fn places(out: Out<[u32; 3], Voxel>, block: Block<1>) {
    if let Some(([z, y, x], it)) = out.mine() {
        assert!(block.index_3d() == (x, y, z));
        *it = [block.index() as u32, z as u32, y as u32];
    }
}

#[kernel]
pub fn tall_pixels(out: Out<u32, Pixel>, _block: Block<2, 1>) {
    out.mine().into_iter().for_each(|((_, y), it)| *it += y as u32);
}

#[kernel]
pub fn raw_place(out: Out<u32, Pixel>, _block: Block<1>) {
    out.mine().into_iter().for_each(|(_, it)| *it = thread::block_idx_y());
}

#[kernel]
pub fn two_rules(cells: Out<u32, Voxel>, pixels: Out<u32, Pixel>) {
    cells.mine().into_iter().for_each(|(_, it)| *it = 1);
    pixels.mine().into_iter().for_each(|(_, it)| *it = 1);
}

#[kernel]
pub fn split_warps(out: Out<u32, WarpRow>, _block: Block<48>) {
    out.mine().into_iter().flat_map(|it| it.1).for_each(|(_, it)| *it = 1);
}

/// Doubles each element, and then takes its row's least from it.
#[kernel]
pub fn above_least(rows: Out<u32, WarpRow>, block: Block<96>) {
    let Some((_, mut row)) = rows.mine() else { return };
    row.iter_mut().for_each(|(_, it)| *it *= 2);
    let least =
        block.warp_reduce(row.iter().map(|(_, &it)| it).min().unwrap_or(u32::MAX), u32::min);
    row.for_each(|(_, it)| *it -= least);
}

/// One level of a breadth-first search. Many threads may set one node's level.
#[kernel]
pub fn visit(edges: &[[u32; 2]], level: u32, levels: &[Scatter<u32>], found: &Scatter<u8>) {
    let Some(&[from, to]) = edges.get(index()) else { return };
    if levels[from as usize].get() == level && levels[to as usize].get() == 0 {
        levels[to as usize].set(level + 1);
        found.set(1);
    }
}

#[kernel]
pub fn scatter_widths(to: &[u32], halves: &[Scatter<i16>], doubles: &[Scatter<f64>]) {
    for i in stride(to.len()) {
        let (half, double) = (&halves[to[i] as usize], &doubles[to[i] as usize]);
        half.set(-(i as i16));
        double.set(f64::from(half.get()) + double.get());
    }
}

/// Three tiles change places in one step, so each closure must see the old contents.
#[kernel]
pub fn rotate_tiles(
    out: Out<[u32; 3]>,
    block: Block<32>,
    a: Tile<u32, 50>,
    b: Tile<u32, 10, 5, 3>,
    c: Tile<u32, 50>,
) {
    block.fill((a.with(|i| i as u32), b.with_2d(|x, y| (100 + 10 * y + x) as u32), c.with(|_| 7)));
    block.fill((
        a.with(|i| b.get(49 - i)),
        b.with(|i| c.get(i) + a.get(i)),
        c.with(|i| a.get(49 - i)),
    ));
    out.mine().into_iter().for_each(|(i, it)| *it = [a.get(i), b.get_2d(i % 10, i / 10), c.get(i)]);
}

#[kernel]
pub fn transpose(
    #[shape(x, y)] from: View<u32, 2>,
    #[shape(y, x)] to: Out<u32, Patch<4, 1>>,
    block: Block<32, 8>,
    tile: Tile<u32, 32, 32, 1>,
) {
    let mut patch = to.mine();
    let ([top, left], (x, y)) = (patch.block_corner(), block.thread_2d());
    tile.fill_2d(block, |x, y| from.get([left + y, top + x]).copied().unwrap_or(0));
    patch.store([0, 1, 2, 3].map(|row| [tile.get_2d(4 * y + row, x)]));
}

/// 60 KiB in two tiles, beside a reduction's words.
#[kernel]
pub fn large_tiles(out: Out<u32>, block: Block<256>, a: Tile<u32, 8192>, b: Tile<u32, 7168>) {
    let zero = a.get(8191) + b.get(0);
    block.fill((a.with(|i| i as u32), b.with(|i| 3 * i as u32)));
    let sum = block.reduce(1, |a, b| a + b);
    out.mine()
        .into_iter()
        .for_each(|(i, it)| *it = zero + sum + a.get(8191 - i) + b.get(7167 - i) + b.get(i));
}

#[kernel]
pub fn too_large_a_tile(out: Out<u32>, _block: Block<1024>, tile: Tile<u32, 100_000>) {
    out.mine().into_iter().for_each(|(i, it)| *it = tile.get(i));
}

/// Each block reverses its part of `x` into `y`, and puts its sum behind a pointer.
#[kernel]
pub unsafe fn with_a_pointer(
    x: &[u32],
    sums: *mut u32,
    y: Out<u32>,
    block: Block<64>,
    tile: Tile<u32, 64>,
) {
    tile.fill(block, |i| x[64 * block.index() + i]);
    let sum = block.reduce(tile.get(block.thread()), |a, b| a + b);
    thread::sync_threads();
    if block.thread() == 0 {
        *sums.add(block.index()) = sum;
    }
    y.mine().into_iter().for_each(|(_, it)| *it = tile.get(63 - block.thread()));
}
