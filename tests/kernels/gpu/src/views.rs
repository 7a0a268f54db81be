//! Kernels that take views.

#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering};

use gpu_kernel::{Each, Out, View, Voxel, instances, kernel};

/// It adds, so that an element which two threads had would show.
#[kernel]
pub fn add_view<const N: usize>(from: View<u32, N>, to: Out<u32, Each<N>>) {
    if let Some((index, to)) = to.mine() {
        *to += from[index];
    }
}

instances! {
    add_view::<1>(_, _);
    add_view::<2>(_, _);
    add_view::<3>(_, _);
    add_view::<4>(_, _);
}

/// What `rearrange` does to its view, in this order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Recipe {
    pub range: (usize, usize, usize),
    pub step: (usize, isize),
    pub order: [usize; 3],
    pub index: (usize, usize),
}

#[kernel]
pub fn rearrange(from: View<u32, 3>, recipe: Recipe, to: Out<u32, Voxel>) {
    let Recipe { range: (axis, start, end), step, order, index } = recipe;
    let from = from.slice_axis(axis, start..end).step_by(step.0, step.1).permuted_axes(order);
    let from = from.index_axis(index.0, index.1).t().broadcast(to.shape());
    if let Some((index, to)) = to.mine() {
        *to = from[index];
    }
}

#[kernel]
pub fn smooth(#[shape(z, y, x)] u: View<u32, 3>, #[shape(z, y, x)] next: Out<u32, Voxel>) {
    let [nz, ny, nx] = u.shape();
    let Some(([z, y, x], next)) = next.mine() else { return };
    if z != 0 && z != nz - 1 && y != 0 && y != ny - 1 && x != 0 && x != nx - 1 {
        *next = u[[z - 1, y, x]]
            + 2 * u[[z, y + 1, x]]
            + 4 * u[[z + 1, y - 1, x - 1]]
            + 8 * u[[z, y, x + 1]];
    }
}

/// Each case of `reach` goes one past an edge that the one before it stays inside.
#[kernel]
pub fn neighbour(
    #[shape(y, x)] u: View<u32, 2>,
    reach: u32,
    #[shape(y, x)] next: Out<u32, Each<2>>,
) {
    let width = u.shape()[1];
    let Some(([y, x], next)) = next.mine() else { return };
    *next = match reach {
        0 if x != width - 1 => u[[y, x + 1]],
        1 if x != width - 1 => u[[y, x + 2]],
        2 if x != 0 => u[[y, x - 1]],
        3 if x != 0 => u[[y, x - 2]],
        4 => u.row(y)[x],
        5 => u.t().row(x)[y],
        _ => 0,
    };
}

/// The product of each head's query with each key that the cache has so far.
#[kernel]
pub fn scores(
    #[shape(heads, d)] queries: View<u32, 2>,
    #[shape(heads, t, d)] keys: View<u32, 3>,
    #[shape(heads, t)] scores: Out<u32, Each<2>>,
) {
    if let Some(([head, t], score)) = scores.mine() {
        let key = keys.index_axis(0, head).row(t);
        *score = key.iter().zip(queries.index_axis(0, head).iter()).map(|(a, b)| a * b).sum();
    }
}

#[kernel]
pub fn count_pairs(
    #[shape(n)] rows: &[u32],
    #[shape(n)] columns: &[u32],
    counts: View<AtomicU32, 2>,
) {
    for i in gpu_kernel::stride(rows.len()) {
        counts[[rows[i] as usize, columns[i] as usize]].fetch_add(1, Ordering::Relaxed);
    }
}

#[kernel]
pub fn copy_bytes(from: View<u8, 2>, at: [usize; 2], to: Out<u8, Each<2>>) {
    if let Some(([y, x], to)) = to.mine() {
        *to = from.get([at[0] + y, at[1] + x]).copied().unwrap_or(u8::MAX);
    }
}

#[kernel]
pub fn reverse_fours(#[shape(n)] x: &[[f32; 4]], #[shape(n)] y: Out<[f32; 4]>) {
    if let Some((i, y)) = y.mine() {
        let [a, b, c, d] = x[i];
        *y = [d, c, b, a + 1.0];
    }
}
