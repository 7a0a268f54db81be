//! The cases of `suite_kernels::polybench`.

use gpu::launch;
use suite_kernels::polybench::*;

use crate::trial::{Case, sum};

/// Whether cell `i` of a grid, whose sides are given from the last axis, is on none of its edges.
fn is_inside<const N: usize>(mut i: usize, sides: [usize; N]) -> bool {
    sides.into_iter().all(|side| {
        let at = i % side;
        i /= side;
        0 < at && at < side - 1
    })
}

pub const CASES: &[Case] = &[
    ("gemm", |t| {
        let [m, n, depth] = t.size([19, 21, 39], [2048; 3]);
        let [a, b, mut c] = t.floats([m * depth, depth * n, m * n])?;
        t.run(|s| launch!(s, gemm(1.5, &a.gpu, &b.gpu, depth, 0.5, (&mut c.gpu, n))))?;
        t.check(&c, |i| {
            1.5 * sum(0..depth, |k| a[i / n * depth + k] * b[k * n + i % n]) + 0.5 * c[i]
        })
    }),
    ("mvt_rows", |t| {
        let [m, n] = t.size([261, 39], [4096; 2]);
        let [a, y, mut x] = t.floats([m * n, n, m])?;
        t.run(|s| launch!(s, mvt_rows(&a.gpu, &y.gpu, &mut x.gpu)))?;
        t.check(&x, |i| x[i] + sum(0..n, |j| a[i * n + j] * y[j]))
    }),
    ("mvt_columns", |t| {
        let [m, n] = t.size([39, 261], [4096; 2]);
        let [a, y, mut x] = t.floats([m * n, m, n])?;
        t.run(|s| launch!(s, mvt_columns(&a.gpu, &y.gpu, &mut x.gpu)))?;
        t.check(&x, |j| x[j] + sum(0..m, |i| a[i * n + j] * y[i]))
    }),
    ("gesummv", |t| {
        let n = t.size(39, 4096);
        let [a, b, x, mut ax, mut y] = t.floats([n * n, n * n, n, n, n])?;
        t.run(|s| launch!(s, gesummv(1.5, &a.gpu, 0.5, &b.gpu, &x.gpu, &mut ax.gpu, &mut y.gpu)))?;
        t.check(&ax, |i| sum(0..n, |j| a[i * n + j] * x[j]))?;
        t.check(&y, |i| sum(0..n, |j| (1.5 * a[i * n + j] + 0.5 * b[i * n + j]) * x[j]))
    }),
    ("syr2k", |t| {
        let [n, m] = t.size([19, 39], [1024; 2]);
        let [a, b, mut c] = t.floats([n * m, n * m, n * n])?;
        t.run(|s| launch!(s, syr2k(1.5, &a.gpu, &b.gpu, m, 0.5, (&mut c.gpu, n))))?;
        let dot = |i, j| sum(0..m, |k| a[i * m + k] * b[j * m + k]);
        t.check(&c, |i| 1.5 * (dot(i / n, i % n) + dot(i % n, i / n)) + 0.5 * c[i])
    }),
    ("trmm", |t| {
        let [m, n] = t.size([39, 19], [2048; 2]);
        let [a, b, mut out] = t.floats([m * m, m * n, m * n])?;
        t.run(|s| launch!(s, trmm(1.5, &a.gpu, &b.gpu, (&mut out.gpu, n))))?;
        t.check(&out, |i| 1.5 * (b[i] + sum(i / n + 1..m, |k| a[k * m + i / n] * b[k * n + i % n])))
    }),
    ("doitgen", |t| {
        let [r, q, n, p] = t.size([3, 9, 39, 35], [128, 128, 256, 256]);
        let [a, c, mut out] = t.floats([r * q * n, n * p, r * q * p])?;
        let (from, by) = (a.gpu.view([r, q, n])?, c.gpu.view([n, p])?);
        t.run(|s| launch!(s, doitgen(&from, &by, out.gpu.view_mut([r, q, p])?)))?;
        t.check(&out, |i| sum(0..n, |k| a[i / p * n + k] * c[k * p + i % p]))
    }),
    ("covariance", |t| {
        let [n, m] = t.size([39, 19], [2048; 2]);
        let [data, mean, mut out] = t.floats([n * m, m, m * m])?;
        t.run(|s| launch!(s, covariance(&data.gpu, &mean.gpu, n, &mut out.gpu)))?;
        let centred = |k, j| data[k * m + j] - mean[j];
        t.check(&out, |i| sum(0..n, |k| centred(k, i / m) * centred(k, i % m)) / (n - 1) as f32)
    }),
    ("jacobi_1d", |t| {
        let n = t.size(517, 1 << 24);
        let [a, mut b] = t.floats([n; 2])?;
        t.run(|s| launch!(s, jacobi_1d(&a.gpu, &mut b.gpu)))?;
        t.check(
            &b,
            |i| if is_inside(i, [n]) { 0.33333 * sum(i - 1..i + 2, |k| a[k]) } else { b[i] },
        )
    }),
    ("jacobi_2d", |t| {
        let [w, h] = t.size([37, 19], [4096; 2]);
        let [a, mut b] = t.floats([w * h; 2])?;
        t.run(|s| launch!(s, jacobi_2d(&a.gpu, (&mut b.gpu, w))))?;
        let mean = |i: usize| (a[i - w] + sum(i - 1..i + 2, |k| a[k]) + a[i + w]) / 5.0;
        t.check(&b, |i| if is_inside(i, [w, h]) { mean(i) } else { b[i] })
    }),
    ("convolution", |t| {
        let [w, h] = t.size([37, 19], [4096; 2]);
        let [a, mut b] = t.floats([w * h; 2])?;
        t.run(|s| launch!(s, convolution(&a.gpu, (&mut b.gpu, w))))?;
        let from = |corner| sum(0..9, |k| WEIGHTS[k / 3][k % 3] * a[corner + k / 3 * w + k % 3]);
        t.check(&b, |i| if is_inside(i, [w, h]) { from(i - w - 1) } else { b[i] })
    }),
    ("heat_3d", |t| {
        let n = t.size(9, 256);
        let [a, mut b] = t.floats([n * n * n; 2])?;
        t.run(|s| launch!(s, heat_3d(&a.gpu, n, &mut b.gpu)))?;
        let around = |i: usize| [1, n, n * n].map(|it| a[i - it] + a[i + it]).iter().sum::<f32>();
        t.check(&b, |i| if is_inside(i, [n; 3]) { a[i] / 4.0 + around(i) / 8.0 } else { b[i] })
    }),
    ("fdtd", |t| {
        let [w, h] = t.size([37, 19], [4096, 2048]);
        let [hz, mut ex, mut ey] = t.floats([w * h; 3])?;
        t.run(|s| launch!(s, fdtd(0.7, &hz.gpu, (&mut ex.gpu, w), (&mut ey.gpu, w))))?;
        t.check(&ex, |i| if i % w == 0 { ex[i] } else { ex[i] - (hz[i] - hz[i - 1]) / 2.0 })?;
        t.check(&ey, |i| if i < w { 0.7 } else { ey[i] - (hz[i] - hz[i - w]) / 2.0 })
    }),
];
