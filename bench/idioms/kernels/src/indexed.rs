//! Loops over ranges, which index their slices.

use gpu_kernel::{Out, Pixel, Row, kernel};

/// A causal filter: an index under an `if`.
#[kernel]
pub fn filter(x: &[f32], taps: &[f32], y: Out<f32>) {
    let Some((i, y)) = y.mine() else { return };
    let mut sum = 0.0;
    for k in 0..taps.len() {
        if i >= k {
            sum += taps[k] * x[i - k];
        }
    }
    *y = sum;
}

/// A vector times a matrix, which leaves out the rows with no weight: a `continue`.
#[kernel]
pub fn weighted_rows(weights: &[f32], matrix: &[f32], y: Out<f32>) {
    let width = y.len();
    let Some((column, y)) = y.mine() else { return };
    let mut sum = 0.0;
    for row in 0..weights.len() {
        if weights[row] == 0.0 {
            continue;
        }
        sum += weights[row] * matrix[row * width + column];
    }
    *y = sum;
}

/// A square convolution: signed, inclusive ranges, and a test for the image's edge.
#[kernel]
pub fn convolve(image: &[f32], weights: &[f32], radius: i32, out: Out<f32, Pixel>) {
    let (width, height) = (out.width() as i32, out.height() as i32);
    let Some(((x, y), out)) = out.mine() else { return };
    let mut sum = 0.0;
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            let (column, row) = (x as i32 + dx, y as i32 + dy);
            if column >= 0 && column < width && row >= 0 && row < height {
                let weight = weights[((dy + radius) * (2 * radius + 1) + dx + radius) as usize];
                sum += weight * image[(row * width + column) as usize];
            }
        }
    }
    *out = sum;
}

/// A polynomial by Horner's rule: a range, backwards.
#[kernel]
pub fn polynomial(coefficients: &[f32], x: &[f32], y: Out<f32>) {
    let Some((i, y)) = y.mine() else { return };
    let mut value = 0.0;
    for k in (0..coefficients.len()).rev() {
        value = value * x[i] + coefficients[k];
    }
    *y = value;
}

/// The running total of each row: a loop that writes.
#[kernel]
pub fn running_total(x: &[f32], y: Out<f32, Row>) {
    let Some((row, y)) = y.mine() else { return };
    let mut total = 0.0;
    for k in 0..y.len() {
        total += x[row * y.len() + k];
        y[k] = total;
    }
}

/// The iterations that each point takes to leave the Mandelbrot set: a loop with a `break`.
#[kernel]
pub fn escape(points: &[[f32; 2]], limit: u32, iterations: Out<u32>) {
    let Some((i, iterations)) = iterations.mine() else { return };
    let ([re, im], mut x, mut y) = (points[i], 0.0, 0.0);
    *iterations = limit;
    for iteration in 0..limit {
        if x * x + y * y > 4.0 {
            *iterations = iteration;
            break;
        }
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
    }
}
