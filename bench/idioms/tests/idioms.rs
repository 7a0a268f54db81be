//! The measured loops give the CPU's bits, for each number of iterations that unrolling can leave over.

#![forbid(unsafe_code)]

use fastrand::Rng;
use gpu::{Device, DeviceBuffer, Result, Stream, launch};
use idiom_kernels::{indexed, iterators};

/// The outputs of most launches, which is a warp and a bit.
const N: usize = 35;

struct Case {
    stream: Stream,
    rng: Rng,
    /// How often the loop goes round.
    iterations: usize,
}

impl Case {
    fn each(test: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        gpu::prefer_all_checks();
        let device = Device::open(0)?;
        device.load(idioms::PTX)?;
        (0..10).chain([21]).try_for_each(|iterations| {
            let rng = Rng::with_seed(iterations as u64);
            test(&mut Self { stream: device.stream()?, rng, iterations })
        })
    }

    /// Random values from 0 to 1, on the host and on the device.
    fn floats(&mut self, len: usize) -> (Vec<f32>, DeviceBuffer<f32>) {
        let values: Vec<f32> = (0..len).map(|_| self.rng.f32()).collect();
        let buffer = self.put(&values);
        (values, buffer)
    }

    fn points(&mut self, len: usize) -> (Vec<[f32; 2]>, DeviceBuffer<[f32; 2]>) {
        let values: Vec<_> = (0..len).map(|_| [self.rng.f32(), self.rng.f32()]).collect();
        let buffer = self.put(&values);
        (values, buffer)
    }

    fn put<T: Copy>(&self, values: &[T]) -> DeviceBuffer<T> {
        self.stream.to_device(values).unwrap()
    }

    #[track_caller]
    fn expect<T>(&self, buffer: &DeviceBuffer<T>, element: impl Fn(usize) -> T) -> Result<()>
    where
        T: Copy + PartialEq + std::fmt::Debug,
    {
        let expected: Vec<T> = (0..buffer.len()).map(element).collect();
        assert_eq!(self.stream.to_vec(buffer)?, expected, "{} iterations", self.iterations);
        Ok(())
    }
}

fn sum(len: usize, term: impl Fn(usize) -> f32) -> f32 {
    (0..len).map(term).sum()
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn sums_over_ranges() -> Result<()> {
    Case::each(|it| {
        let (iterations, mut y) = (it.iterations, it.put(&[f32::NAN; N]));
        let ((x, d_x), (taps, d_taps)) = (it.floats(N + iterations), it.floats(iterations));
        launch!(it.stream, indexed::filter(&d_x, &d_taps, &mut y))?;
        it.expect(&y, |i| sum(iterations.min(i + 1), |k| taps[k] * x[i - k]))?;
        launch!(it.stream, indexed::polynomial(&d_taps, &d_x, &mut y))?;
        it.expect(&y, |i| taps.iter().rfold(0.0, |value, tap| value * x[i] + tap))
    })
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_convolution_stops_at_the_edges() -> Result<()> {
    Case::each(|it| {
        let (radius, side) = (it.iterations, 2 * it.iterations + 1);
        let ((image, d_image), (weights, d_weights)) = (it.floats(N), it.floats(side * side));
        let mut y = it.put(&[f32::NAN; N]);
        launch!(it.stream, indexed::convolve(&d_image, &d_weights, radius as i32, (&mut y, 7)))?;
        it.expect(&y, |i| {
            let near =
                (0..N).filter(|j| (j % 7).abs_diff(i % 7).max((j / 7).abs_diff(i / 7)) <= radius);
            let place = |j| (radius + j / 7 - i / 7) * side + radius + j % 7 - i % 7;
            near.map(|j| weights[place(j)] * image[j]).sum()
        })
    })
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_loop_that_writes_and_one_that_breaks() -> Result<()> {
    Case::each(|it| {
        let (width, limit) = (it.iterations + 1, it.iterations as u32);
        let ((x, d_x), mut y) = (it.floats(N * width), it.put(&vec![f32::NAN; N * width]));
        launch!(it.stream, indexed::running_total(&d_x, (&mut y, width)))?;
        it.expect(&y, |i| x[i - i % width..=i].iter().sum())?;

        let ((points, d_points), mut iterations) = (it.points(N), it.put(&[u32::MAX; N]));
        launch!(it.stream, indexed::escape(&d_points, limit, &mut iterations))?;
        it.expect(&iterations, |i| {
            let [re, im] = points[i];
            let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + re, 2.0 * x * y + im));
            let orbit = std::iter::successors(Some((0.0, 0.0)), next).take(limit as usize);
            orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
        })
    })
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn loops_that_go_a_grid_apart() -> Result<()> {
    Case::each(|it| {
        let len = 256 * it.iterations + N;
        let ((x, d_x), (y, mut d_y)) = (it.floats(len), it.floats(len));
        launch!(it.stream, iterators::axpy(3.0, &d_x, &mut d_y), threads = 256)?;
        it.expect(&d_y, |i| y[i] + 3.0 * x[i])?;

        // Sums of small integers are exact in any order.
        let whole: Vec<f32> = x.iter().map(|x| (x * 16.0).floor()).collect();
        let (d_whole, mut part) = (it.put(&whole), it.put(&[f32::NAN]));
        launch!(it.stream, iterators::dot(&d_whole, &d_whole, (&mut part, 1)))?;
        it.expect(&part, |_| sum(len, |i| whole[i] * whole[i]))?;

        let mut counts = it.put(&[0_u32; 16]);
        launch!(it.stream, iterators::bin(&d_x, &mut counts), threads = 256)?;
        it.expect(&counts, |bin| whole.iter().filter(|&&it| it == bin as f32).count() as u32)
    })
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn iterators_over_rows_and_columns() -> Result<()> {
    Case::each(|it| {
        let (iterations, mut y) = (it.iterations, it.put(&[f32::NAN; N]));
        let ((m, d_m), (x, _)) = (it.floats(N * iterations), it.floats(iterations));
        launch!(it.stream, iterators::variation(&d_m, iterations, &mut y))?;
        let rise = |at: usize| (m[at + 1] - m[at]).abs();
        it.expect(&y, |row| sum(iterations.saturating_sub(1), |k| rise(row * iterations + k)))?;

        let weights: Vec<f32> = x.iter().map(|x| (x * 3.0).floor()).collect();
        launch!(it.stream, indexed::weighted_rows(&it.put(&weights), &d_m, &mut y))?;
        it.expect(&y, |column| sum(iterations, |row| weights[row] * m[row * N + column]))?;

        // The last row is not whole. `chunks_exact` drops it, and `step_by` does not.
        let (m, d_m) = it.floats(N * iterations + 9);
        launch!(it.stream, iterators::column_sums(&d_m, &mut y))?;
        it.expect(&y, |column| sum(iterations, |row| m[row * N + column]))?;
        launch!(it.stream, iterators::column_maxima(&d_m, &mut y))?;
        let column = |column| (0..m.len()).filter(move |i| i % N == column);
        it.expect(&y, |at| column(at).map(|i| m[i]).fold(f32::MIN, f32::max))
    })
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn iterators_that_give_integers() -> Result<()> {
    Case::each(|it| {
        let (iterations, mut y) = (it.iterations, it.put(&[u32::MAX; N]));
        let (x, d_x) = it.floats(N + iterations);
        launch!(it.stream, iterators::rank(&d_x, &mut y))?;
        it.expect(&y, |i| x.iter().map(|&other| u32::from(other < x[i])).sum())?;

        let bytes: Vec<u8> = (0..N * iterations).map(|_| it.rng.u8(..)).collect();
        launch!(it.stream, iterators::hash(&it.put(&bytes), iterations, &mut y))?;
        let step = |hash: u32, at: usize| (hash ^ u32::from(bytes[at])).wrapping_mul(16_777_619);
        it.expect(&y, |i| (i * iterations..(i + 1) * iterations).fold(2_166_136_261, step))?;

        // FNV-1a's published value for these six bytes.
        launch!(it.stream, iterators::hash(&it.put(&b"foobar".repeat(N)), 6, &mut y))?;
        it.expect(&y, |_| 0xbf9c_f968)
    })
}
