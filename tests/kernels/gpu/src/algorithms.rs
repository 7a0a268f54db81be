//! Element types and closures for the device-wide algorithms, and their instances.

use gpu_algorithm_kernels::{self as algorithms, Philox};
use gpu_kernel::{Out, Plain, Row, instances, kernel};

/// `x ↦ times * x + plus`, with a tag that gives it an awkward size.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Affine {
    pub times: u32,
    pub plus: u32,
    pub tag: u32,
}

pub const SAME: Affine = Affine { times: 1, plus: 0, tag: 0 };

/// Associative, and not commutative.
pub fn then(first: Affine, second: Affine) -> Affine {
    Affine {
        times: first.times.wrapping_mul(second.times),
        plus: first.plus.wrapping_mul(second.times).wrapping_add(second.plus),
        tag: first.tag ^ second.tag,
    }
}

/// Joins two runs `[start, end]`, which must touch. `[1, 0]` is no run at all.
pub fn join(left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
    match (left, right) {
        ([1, 0], run) | (run, [1, 0]) => run,
        _ => {
            assert!(left[1] == right[0]);
            [left[0], right[1]]
        }
    }
}

pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

pub fn scaled(factor: f64) -> impl Fn(u32) -> f64 + Copy {
    move |x| factor * f64::from(x)
}

pub fn below(limit: u32) -> impl Fn(u32) -> bool + Copy {
    move |x| x < limit
}

pub fn modulo(bins: u32) -> impl Fn(u32) -> usize + Copy {
    move |x| (x % bins) as usize
}

pub fn product(a: u32, b: u8) -> u64 {
    u64::from(a) * u64::from(b)
}

/// It panics on 0, which is what pads a tile.
pub fn reciprocal(x: u32) -> u32 {
    u32::MAX / x
}

pub fn tag(affine: Affine) -> i8 {
    affine.tag as i8
}

#[kernel]
pub fn draw(seed: u64, out: Out<u32, Row>) {
    if let Some((sequence, row)) = out.mine() {
        let mut random = Philox::new(seed, sequence as u64);
        row.iter_mut().for_each(|word| *word = random.u32());
    }
}

instances! {
    algorithms::map(scaled(_));
    algorithms::zip(u32::wrapping_sub);
    algorithms::zip(add);
    algorithms::map(u32::swap_bytes);
    algorithms::gather::<u32, i64>();
    algorithms::reduce(add);
    algorithms::map_reduce(reciprocal, u32::wrapping_add);
    algorithms::zip_reduce(product, u64::wrapping_add);
    algorithms::reduce_axis(add);
    algorithms::reduce_axis(join);
    algorithms::reduce_by_key::<u8, _>(join);
    algorithms::arg_max::<f32>();
    algorithms::arg_min::<i64>();
    algorithms::top_k::<f32>();
    algorithms::scan(u32::wrapping_add);
    algorithms::select_flagged::<Affine, u8>();
    algorithms::reduce(then);
    algorithms::reduce(join);
    algorithms::scan(join);
    algorithms::scan(add);
    algorithms::scan(then);
    algorithms::scan(u8::wrapping_add);
    algorithms::select(below(_));
    algorithms::select_flagged::<[u32; 64], u8>();
    algorithms::histogram(modulo(_));
    algorithms::sort::<u32>();
    algorithms::sort::<f64>();
    algorithms::sort_pairs::<f32, u32>();
    algorithms::sort_by_key(tag);
}
