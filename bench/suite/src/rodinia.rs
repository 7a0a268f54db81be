//! The cases of `suite_kernels::rodinia`.

use anyhow::Result;
use gpu::launch;
use suite_kernels::rodinia::*;

use crate::trial::{Array, Case, Trial, sum};

/// The places before and after `i` in a line of `len`. Past an end, that is `i` itself.
fn beside(i: usize, len: usize) -> [usize; 2] {
    [i.max(1) - 1, (i + 1).min(len - 1)]
}

/// The four neighbours of cell `i` of a grid.
fn around(i: usize, [w, h]: [usize; 2]) -> [usize; 4] {
    let ([west, east], [north, south]) = (beside(i % w, w), beside(i / w, h));
    [i - i % w + west, i - i % w + east, north * w + i % w, south * w + i % w]
}

/// Where each node's edges start, and where they lead: up to 40 of them, to nodes not far away.
fn graph(t: &mut Trial, n: usize) -> Result<[Array<u32>; 2]> {
    let mut end = 0;
    let starts = t.array(n + 1, |rng, i| {
        end += if i == 0 { 0 } else { rng.u32(..=40) };
        end
    })?;
    Ok([starts, t.array(end as usize, |rng, k| ((k / 20 + rng.usize(..4096)) % n) as u32)?])
}

pub const CASES: &[Case] = &[
    ("hotspot", |t| {
        let sides @ [w, h] = t.size([37, 19], [4096; 2]);
        let [temp, power, mut next] = t.floats([w * h; 3])?;
        t.run(|s| launch!(s, hotspot(&temp.gpu, &power.gpu, 0.2, 0.3, 0.01, (&mut next.gpu, w))))?;
        t.check(&next, |i| {
            let flow = sum(0..4, |k| [0.2, 0.3][k / 2] * (temp[around(i, sides)[k]] - temp[i]));
            temp[i] + (power[i] + flow + 0.01 * (80.0 - temp[i])) / 2.0
        })
    }),
    ("srad", |t| {
        let sides @ [w, h] = t.size([37, 19], [4096, 2048]);
        let (image, [mut l, mut c]) = (t.positive(w * h)?, t.floats([w * h; 2])?);
        let mut list =
            |len, side: usize| t.array(len, |_, i| beside(i, len)[side] as u32).map(|it| it.gpu);
        let [north, south, west, east] = [list(h, 0)?, list(h, 1)?, list(w, 0)?, list(w, 1)?];
        t.run(|s| {
            launch!(s, srad(&image.gpu, &north, &south, &west, &east, 0.1, &mut l.gpu, &mut c.gpu))
        })?;
        let moment = |i, p| sum(0..4, |k| (image[around(i, sides)[k]] / image[i] - 1.0).powi(p));
        t.check(&l, |i| moment(i, 1) * image[i])?;
        t.check(&c, |i| {
            let q = (8.0 * moment(i, 2) - moment(i, 1).powi(2)) / (4.0 + moment(i, 1)).powi(2);
            (0.11 / (q + 0.01)).min(1.0)
        })
    }),
    ("cfd_flux", |t| {
        let (n, faces) = t.size((261, 5), (1 << 20, 4));
        let others = t.array(faces * n, |rng, k| match rng.u8(..16) {
            0 => -1,
            _ => ((k + rng.usize(..1024)) % n) as i32,
        })?;
        let [normals, state, mut flux] = t.floats([2 * faces * n, 3 * n, n])?;
        t.run(|s| {
            launch!(s, cfd_flux(&others.gpu, &normals.gpu, &state.gpu, faces, &mut flux.gpu))
        })?;
        let through = |i: usize, face: usize| {
            let Ok(j) = usize::try_from(others[face * n + i]) else { return 0.0 };
            let momentum = |axis| (state[(axis + 1) * n + i] + state[(axis + 1) * n + j]) / 2.0;
            sum(0..2, |axis| normals[(2 * face + axis) * n + i] * momentum(axis))
                + 0.2 * (state[i] - state[j])
        };
        t.check(&flux, |i| sum(0..faces, |face| through(i, face)))
    }),
    ("csr_product", |t| {
        let n = t.size(261, 1 << 19);
        let [starts, columns] = graph(t, n)?;
        let [values, x, mut y] = t.floats([columns.gpu.len(), n, n])?;
        t.run(|s| {
            launch!(s, csr_product(&starts.gpu, &columns.gpu, &values.gpu, &x.gpu, &mut y.gpu))
        })?;
        let term = |k| values[k] * x[columns[k] as usize];
        t.check(&y, |i| sum(starts[i] as usize..starts[i + 1] as usize, term))
    }),
    ("bfs", |t| {
        let n = t.size(261, 1 << 20);
        let ([starts, edges], mut cost) = (graph(t, n)?, t.below(n, 7)?);
        let frontier = t.array(n, |rng, _| u8::from(rng.u8(..10) == 0))?;
        let visited = t.array(n, |rng, i| frontier[i] | rng.u8(..2))?;
        let (now, seen) = (&frontier.gpu, &visited.gpu);
        t.run(|s| {
            launch!(s, bfs(&starts.gpu, &edges.gpu, now, seen, 7, &mut cost.gpu), threads = n)
        })?;
        let mut is_reached = vec![false; n];
        let followed = (0..n).filter(|&i| frontier[i] == 1).flat_map(|i| starts[i]..starts[i + 1]);
        followed.for_each(|k| is_reached[edges[k as usize] as usize] = true);
        t.check(&cost, |i| if is_reached[i] && visited[i] == 0 { 7 } else { cost[i] })
    }),
    ("kmeans", |t| {
        let [n, count, features] = t.size([261, 5, 39], [1 << 19, 16, 34]);
        let ([points, centres], mut out) =
            (t.floats([features * n, count * features])?, t.below(n, 99)?);
        t.run(|s| launch!(s, kmeans(&points.gpu, &centres.gpu, features, &mut out.gpu)))?;
        let apart =
            |i, c| sum(0..features, |f| (points[f * n + i] - centres[c * features + f]).powi(2));
        t.check(&out, |i| (0..count).min_by_key(|&c| apart(i, c).to_bits()).unwrap_or(0) as u32)
    }),
    ("resample", |t| {
        let n = t.size(261, 1 << 20);
        let cdf = t.array(n, |rng, i| (i as f32 + rng.f32()) / n as f32)?;
        let u = t.array(n, |_, i| ((i as f32 + 0.5) / n as f32).powi(2))?;
        let [particles, mut out] = t.floats([n; 2])?;
        t.run(|s| launch!(s, resample(&cdf.gpu, &u.gpu, &particles.gpu, &mut out.gpu)))?;
        t.check(&out, |i| particles[(0..n).find(|&k| cdf[k] >= u[i]).unwrap_or(n - 1)])
    }),
    ("pathfinder", |t| {
        let n = t.size(517, 1 << 23);
        let [above, wall, mut costs] = [t.below(n, 99)?, t.below(n, 10)?, t.below(n, 99)?];
        t.run(|s| launch!(s, pathfinder(&above.gpu, &wall.gpu, &mut costs.gpu)))?;
        t.check(&costs, |i| {
            wall[i] + beside(i, n).iter().fold(above[i], |least, &k| least.min(above[k]))
        })
    }),
];
