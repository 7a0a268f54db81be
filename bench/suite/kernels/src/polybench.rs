//! Dense linear algebra, and stencils.

use gpu_kernel::{Out, Pixel, View, Voxel, kernel};

/// `c = alpha a b + beta c`, where `a` has `depth` columns.
#[kernel]
pub fn gemm(alpha: f32, a: &[f32], b: &[f32], depth: usize, beta: f32, c: Out<f32, Pixel>) {
    let n = c.width();
    let Some(((j, i), c)) = c.mine() else { return };
    let mut sum = 0.0;
    for k in 0..depth {
        sum += a[i * depth + k] * b[k * n + j];
    }
    *c = alpha * sum + beta * *c;
}

/// `x += a y`.
#[kernel]
pub fn mvt_rows(a: &[f32], y: &[f32], x: Out<f32>) {
    if let Some((i, x)) = x.mine() {
        let row = &a[i * y.len()..(i + 1) * y.len()];
        *x += row.iter().zip(y).map(|(a, y)| a * y).sum::<f32>();
    }
}

/// `x += aᵀ y`.
#[kernel]
pub fn mvt_columns(a: &[f32], y: &[f32], x: Out<f32>) {
    let n = x.len();
    if let Some((j, x)) = x.mine() {
        *x += y.iter().enumerate().map(|(i, y)| a[i * n + j] * y).sum::<f32>();
    }
}

/// `ax = a x`, and `y = alpha a x + beta b x`, for square matrices.
#[kernel]
pub fn gesummv(alpha: f32, a: &[f32], beta: f32, b: &[f32], x: &[f32], ax: Out<f32>, y: Out<f32>) {
    let (Some((i, ax)), Some((_, y))) = (ax.mine(), y.mine()) else { return };
    let n = x.len();
    (*ax, *y) = (0.0, 0.0);
    for j in 0..n {
        *ax += a[i * n + j] * x[j];
        *y += b[i * n + j] * x[j];
    }
    *y = alpha * *ax + beta * *y;
}

/// `c = alpha (a bᵀ + b aᵀ) + beta c`, where `a` and `b` have `m` columns.
#[kernel]
pub fn syr2k(alpha: f32, a: &[f32], b: &[f32], m: usize, beta: f32, c: Out<f32, Pixel>) {
    let Some(((j, i), c)) = c.mine() else { return };
    let (a_i, a_j) = (&a[i * m..][..m], &a[j * m..][..m]);
    let (b_i, b_j) = (&b[i * m..][..m], &b[j * m..][..m]);
    let sum: f32 = (0..m).map(|k| a_i[k] * b_j[k] + b_i[k] * a_j[k]).sum();
    *c = alpha * sum + beta * *c;
}

/// `out = alpha aᵀ b`, where `a` is lower triangular, with ones on its diagonal.
#[kernel]
pub fn trmm(alpha: f32, a: &[f32], b: &[f32], out: Out<f32, Pixel>) {
    let (m, n) = (out.height(), out.width());
    if let Some(((j, i), out)) = out.mine() {
        let mut sum = b[i * n + j];
        for k in i + 1..m {
            sum += a[k * m + i] * b[k * n + j];
        }
        *out = alpha * sum;
    }
}

/// Multiplies each row of a 3D array by the matrix `c`.
#[kernel]
pub fn doitgen(a: View<f32, 3>, c: View<f32, 2>, out: Out<f32, Voxel>) {
    let Some(([r, q, p], out)) = out.mine() else { return };
    let mut sum = 0.0;
    for s in 0..c.shape()[0] {
        sum += a[[r, q, s]] * c[[s, p]];
    }
    *out = sum;
}

/// The covariance of each pair of columns, over `n` rows.
#[kernel]
pub fn covariance(data: &[f32], mean: &[f32], n: usize, out: Out<f32>) {
    let Some((at, out)) = out.mine() else { return };
    let m = mean.len();
    let (i, j) = (at / m, at % m);
    let mut sum = 0.0;
    for k in 0..n {
        sum += (data[k * m + i] - mean[i]) * (data[k * m + j] - mean[j]);
    }
    *out = sum / (n - 1) as f32;
}

/// The mean of three neighbours. The ends are left alone.
#[kernel]
pub fn jacobi_1d(a: &[f32], b: Out<f32>) {
    let Some((i, b)) = b.mine() else { return };
    if i > 0 && i < a.len() - 1 {
        *b = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
    }
}

/// The mean of five neighbours. The edges are left alone.
#[kernel]
pub fn jacobi_2d(a: &[f32], b: Out<f32, Pixel>) {
    let (w, h) = (b.width(), b.height());
    let Some(((x, y), b)) = b.mine() else { return };
    if x == 0 || y == 0 || x == w - 1 || y == h - 1 {
        return;
    }
    let i = y * w + x;
    *b = 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - w] + a[i + w]);
}

/// The filter of [`convolution`].
pub const WEIGHTS: [[f32; 3]; 3] = [[0.1, -0.4, 0.3], [-0.6, 0.9, 0.7], [0.2, -0.8, 0.5]];

/// A 3×3 filter. The edges are left alone.
#[kernel]
pub fn convolution(image: &[f32], out: Out<f32, Pixel>) {
    let (w, h) = (out.width() as i32, out.height() as i32);
    let Some(((x, y), out)) = out.mine() else { return };
    let (x, y) = (x as i32, y as i32);
    if x >= 1 && x < w - 1 && y >= 1 && y < h - 1 {
        let mut sum = 0.0;
        for dy in -1..=1 {
            for dx in -1..=1 {
                let weight = WEIGHTS[(dy + 1) as usize][(dx + 1) as usize];
                sum += weight * image[((y + dy) * w + x + dx) as usize];
            }
        }
        *out = sum;
    }
}

/// A step of heat flow in a cube of side `n`. The faces are left alone.
#[kernel]
pub fn heat_3d(a: &[f32], n: usize, b: Out<f32>) {
    let Some((i, b)) = b.mine() else { return };
    let (z, y, x) = (i / (n * n), i / n % n, i % n);
    if [z, y, x].iter().all(|&at| at > 0 && at < n - 1) {
        let along = |step: usize| 0.125 * (a[i + step] - 2.0 * a[i] + a[i - step]);
        *b = along(n * n) + along(n) + along(1) + a[i];
    }
}

/// Updates a 2D electric field from the magnetic one. `source` drives the first row.
#[kernel]
pub fn fdtd(source: f32, hz: &[f32], ex: Out<f32, Pixel>, ey: Out<f32, Pixel>) {
    let w = ex.width();
    let (Some(((x, y), ex)), Some((_, ey))) = (ex.mine(), ey.mine()) else { return };
    if y == 0 {
        *ey = source;
    } else {
        *ey -= 0.5 * (hz[y * w + x] - hz[(y - 1) * w + x]);
    }
    if x > 0 {
        *ex -= 0.5 * (hz[y * w + x] - hz[y * w + x - 1]);
    }
}
