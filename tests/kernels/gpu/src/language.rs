//! Ordinary Rust: parameters, helpers, closures, iterators and tables.

use cuda_std::{kernel, thread};

use crate::put;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Particle {
    pub kind: u8,
    pub position: [f32; 3],
    pub mass: f64,
    pub charge: i16,
}

/// Two scalars, which rustc passes apart wherever it can.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair(pub u8, pub f64);

#[kernel]
pub unsafe fn structs(
    particles: &[Particle],
    step: Particle,
    pair: Pair,
    flip: bool,
    out: *mut Particle,
) {
    let mut particle = particles[thread::index() as usize];
    particle.kind += step.kind + pair.0;
    particle.position = core::array::from_fn(|i| particle.position[i] + step.position[i]);
    particle.mass *= step.mass + pair.1;
    particle.charge = if flip { -step.charge } else { step.charge };
    put(out, [particle]);
}

#[kernel]
pub unsafe fn wide_parameters(
    small: u8,
    wide: [u128; 4],
    signed: i8,
    single: u128,
    out: *mut u128,
) {
    let row =
        [wide[thread::index() as usize] + u128::from(small), single.wrapping_add(signed as u128)];
    put(out, row);
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rgb(u8, u8, u8);

#[inline(never)]
fn colour(seed: u8) -> Rgb {
    Rgb(seed + 1, seed + 2, seed + 3)
}

#[inline(never)]
extern "C" fn rotate(Rgb(r, g, b): Rgb) -> Rgb {
    Rgb(g, b, r)
}

#[kernel]
pub unsafe fn three_bytes(seed: u8, out: *mut Rgb) {
    put(out, [colour(seed), rotate(colour(seed))]);
}

static SQUARES: [u16; 8] = [0, 1, 4, 9, 16, 25, 36, 49];
static NAMES: [&str; 3] = ["zero", "one", "three"];

fn largest<T: PartialOrd + Copy>(first: T, rest: impl Iterator<Item = T>) -> T {
    rest.fold(first, |a, b| if b > a { b } else { a })
}

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

/// The host calls this too, for the expected values.
pub fn everyday(values: &[u32], t: usize) -> [u64; 8] {
    let offset = t as u32;
    let operations: [&dyn Fn(u32) -> u32; 2] = [&|x| x ^ offset, &|x| x.rotate_left(offset)];
    let mut sorted: [u32; 6] = core::array::from_fn(|i| values[t + i]);
    sorted.sort_unstable();
    [
        largest(0, values.iter().copied().skip(t)).into(),
        largest(0.0, values.iter().map(|&v| v as f32 / 3.0)).to_bits().into(),
        values
            .chunks(3)
            .zip(1..)
            .filter(|(chunk, _)| chunk[0] > offset)
            .map(|(chunk, i)| i * chunk.len() as u64)
            .sum(),
        u64::from(SQUARES[t % 8]) + u64::from(NAMES[t % 3].as_bytes()[2]),
        operations[t % 2](values[t]).into(),
        fibonacci(offset % 10).into(),
        sorted[2].into(),
        u64::from(values[..t % 4] == values[4..4 + t % 4]) + 2 * u64::from(NAMES[t % 3] < NAMES[1]),
    ]
}

#[kernel]
pub unsafe fn everyday_rust(values: &[u32], out: *mut u64) {
    put(out, everyday(values, thread::index() as usize));
}

/// One step of a branchless merge, which moves one of two pointers back.
#[kernel]
pub unsafe fn opposite_steps(values: &[u32], out: *mut u32) {
    let (middle, first) = (values.as_ptr().add(2), thread::index() == 0);
    put(out, [*middle.sub(usize::from(first)), *middle.sub(usize::from(!first))]);
}

#[kernel]
pub unsafe fn wrapping_offset(values: &[u8], offset: i8, out: *mut u8) {
    *out = *values.as_ptr().add(128).offset(offset.wrapping_add(2).into());
}
