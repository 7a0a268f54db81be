//! Simulations, graphs and searches, most of which take indices from memory.

use gpu_kernel::{Block, Out, Pixel, Scatter, Tile, index, kernel};

/// A step of a chip's temperature. `rx`, `ry` and `rz` are conductances, and the air is at 80.
#[kernel]
pub fn hotspot(temp: &[f32], power: &[f32], rx: f32, ry: f32, rz: f32, next: Out<f32, Pixel>) {
    let (w, h) = (next.width(), next.height());
    let Some(((x, y), next)) = next.mine() else { return };
    let at = |x: usize, y: usize| temp[y * w + x];
    let here = at(x, y);
    let across = at(x.saturating_sub(1), y) + at((x + 1).min(w - 1), y) - 2.0 * here;
    let down = at(x, y.saturating_sub(1)) + at(x, (y + 1).min(h - 1)) - 2.0 * here;
    *next = here + 0.5 * (power[y * w + x] + across * rx + down * ry + (80.0 - here) * rz);
}

/// The coefficient of speckle-reducing diffusion, and the Laplacian. The four lists give each row's
/// and each column's neighbours, and `q0` is the square of the speckle's scale.
#[kernel]
pub fn srad(
    image: &[f32],
    north: &[u32],
    south: &[u32],
    west: &[u32],
    east: &[u32],
    q0: f32,
    laplacian: Out<f32>,
    coefficient: Out<f32>,
) {
    let (Some((i, laplacian)), Some((_, c))) = (laplacian.mine(), coefficient.mine()) else {
        return;
    };
    let cols = west.len();
    let (row, col, here) = (i / cols, i % cols, image[i]);
    let n = image[north[row] as usize * cols + col] - here;
    let s = image[south[row] as usize * cols + col] - here;
    let w = image[row * cols + west[col] as usize] - here;
    let e = image[row * cols + east[col] as usize] - here;
    *laplacian = n + s + w + e;
    let (g, l) = ((n * n + s * s + w * w + e * e) / (here * here), *laplacian / here);
    let q = (0.5 * g - 0.0625 * l * l) / ((1.0 + 0.25 * l) * (1.0 + 0.25 * l));
    *c = (1.0 / (1.0 + (q - q0) / (q0 * (1.0 + q0)))).clamp(0.0, 1.0);
}

/// The mass that flows out of each cell of a mesh, through its `faces`. Each array has one field or
/// one face after another. `state` has density and two momenta, and a negative neighbour is a wall.
#[kernel]
pub fn cfd_flux(neighbours: &[i32], normals: &[f32], state: &[f32], faces: usize, flux: Out<f32>) {
    let n = flux.len();
    let Some((i, flux)) = flux.mine() else { return };
    let (density, mx, my) = (state[i], state[n + i], state[2 * n + i]);
    let mut total = 0.0;
    for face in 0..faces {
        let other = neighbours[face * n + i];
        if other >= 0 {
            let j = other as usize;
            let (nx, ny) = (normals[2 * face * n + i], normals[(2 * face + 1) * n + i]);
            total += 0.5 * (nx * (mx + state[n + j]) + ny * (my + state[2 * n + j]));
            total += 0.2 * (density - state[j]);
        }
    }
    *flux = total;
}

/// `y = a x`, where row `i` of `a` has the entries `starts[i]..starts[i + 1]`.
#[kernel]
pub fn csr_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Out<f32>) {
    let Some((row, y)) = y.mine() else { return };
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    *y = sum;
}

/// A step of a breadth-first search: each unvisited neighbour of the frontier gets the cost `level`.
#[kernel]
pub fn bfs(
    starts: &[u32],
    edges: &[u32],
    frontier: &[u8],
    visited: &[u8],
    level: u32,
    cost: &[Scatter<u32>],
) {
    let node = index();
    if node < frontier.len() && frontier[node] != 0 {
        for &to in &edges[starts[node] as usize..starts[node + 1] as usize] {
            if visited[to as usize] == 0 {
                cost[to as usize].set(level);
            }
        }
    }
}

/// The nearest centre to each point. `points` has one feature after another, and `centres` one centre.
#[kernel]
pub fn kmeans(points: &[f32], centres: &[f32], features: usize, membership: Out<u32>) {
    let n = membership.len();
    let Some((i, membership)) = membership.mine() else { return };
    let (mut nearest, mut least) = (0, f32::INFINITY);
    for (c, centre) in centres.chunks_exact(features).enumerate() {
        let mut distance = 0.0;
        for f in 0..features {
            let apart = points[f * n + i] - centre[f];
            distance += apart * apart;
        }
        if distance < least {
            (nearest, least) = (c, distance);
        }
    }
    *membership = nearest as u32;
}

/// A particle filter's resampling: takes the first particle whose cumulative weight reaches `u[i]`.
#[kernel]
pub fn resample(cdf: &[f32], u: &[f32], particles: &[f32], out: Out<f32>) {
    let Some((i, out)) = out.mine() else { return };
    let (mut low, mut high) = (0, cdf.len() - 1);
    while low < high {
        let middle = (low + high) / 2;
        if cdf[middle] < u[i] { low = middle + 1 } else { high = middle }
    }
    *out = particles[low];
}

/// The cheapest way to each cell of a row, from the three cells above it.
#[kernel]
pub fn pathfinder(
    above: &[u32],
    wall: &[u32],
    costs: Out<u32>,
    block: Block<256>,
    tile: Tile<u32, 258>,
) {
    let (first, t) = (block.index() * 256, block.thread());
    tile.fill(block, |slot| above[(first + slot).saturating_sub(1).min(above.len() - 1)]);
    if let Some((i, cost)) = costs.mine() {
        *cost = wall[i] + tile.get(t).min(tile.get(t + 1)).min(tile.get(t + 2));
    }
}
