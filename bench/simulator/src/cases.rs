//! The launches that are timed, each with a plain loop that the compiler vectorises.

use std::hint::black_box;

/// A kernel's arguments, from the addresses of its inputs and then its output.
type Arguments = dyn Fn(&[u64]) -> Vec<u64>;

pub struct Case {
    pub kernel: &'static str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub inputs: Vec<Vec<f32>>,
    pub output_len: usize,
    pub arguments: Box<Arguments>,
    pub native: fn(&[Vec<f32>], &mut [f32]),
}

fn random(seed: u64, len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32()).collect()
}

/// Two arrays in, and one out. `more` are the arguments after those.
fn binary(
    kernel: &'static str,
    len: usize,
    grid: [usize; 2],
    block: [u32; 2],
    more: Vec<u64>,
) -> Case {
    Case {
        kernel,
        grid: [grid[0] as u32, grid[1] as u32, 1],
        block: [block[0], block[1], 1],
        inputs: vec![random(1, len), random(2, len)],
        output_len: len,
        arguments: Box::new(move |at| {
            [&[at[0], len as u64, at[1], len as u64, at[2]], &more[..]].concat()
        }),
        native: |inputs, sums| {
            for (sum, (a, b)) in sums.iter_mut().zip(inputs[0].iter().zip(&inputs[1])) {
                *sum = a + b;
            }
        },
    }
}

pub fn add(kernel: &'static str, elements_a_thread: usize, bytes: usize) -> Case {
    binary(kernel, bytes / 4, [bytes / 4 / (256 * elements_a_thread), 1], [256, 1], Vec::new())
}

pub fn image_add(side: usize) -> Case {
    binary("add_images", side * side, [side / 16; 2], [16, 16], vec![side as u64; 2])
}

pub fn product(side: usize) -> Case {
    let native = |inputs: &[Vec<f32>], product: &mut [f32]| {
        let side = product.len().isqrt();
        for (sums, left) in product.chunks_mut(side).zip(inputs[0].chunks(side)) {
            sums.fill(0.0);
            for (a, right) in left.iter().zip(inputs[1].chunks(side)) {
                sums.iter_mut().zip(right).for_each(|(sum, b)| *sum += a * b);
            }
        }
    };
    Case { native, ..binary("multiply", side * side, [side / 16; 2], [16, 16], vec![side as u64]) }
}

/// Launched as `host` launches it: with enough blocks to fill the simulated device.
pub fn count(bytes: usize) -> Case {
    const THRESHOLD: f32 = 0.5;
    Case {
        kernel: "count_above",
        grid: [64, 1, 1],
        block: [256, 1, 1],
        inputs: vec![random(1, bytes / 4)],
        output_len: 1,
        arguments: Box::new(move |at| {
            vec![at[0], bytes as u64 / 4, THRESHOLD.to_bits().into(), at[1]]
        }),
        native: |inputs, count| {
            let threshold = black_box(THRESHOLD);
            count[0] = f32::from_bits(inputs[0].iter().map(|&x| u32::from(x > threshold)).sum());
        },
    }
}
