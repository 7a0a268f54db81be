//! `f16` and `bf16`, alone and in pairs.

use cuda_maths::{Bf16x2, F16x2, MulAdd};
use cuda_std::{bf16, f16, kernel, thread};

use crate::put;

#[kernel]
pub unsafe fn widen_halves(halves: &[f16], out: *mut u64) {
    let half = halves[thread::index() as usize];
    put(out, [half.to_f32().to_bits().into(), half.to_f64().to_bits()]);
}

#[kernel]
pub unsafe fn narrow_to_halves(values: &[f32], out: *mut u16) {
    let value = values[thread::index() as usize];
    put(out, [f16::from_f32(value).to_bits(), bf16::from_f32(value).to_bits()]);
}

/// No `f32` here is subnormal, so flushing changes nothing.
pub fn small_halves(x: f16, y: f16) -> [u16; 5] {
    let [sum, product] = [x + y, x * f16::from_f32(100.0)].map(f16::to_bits);
    let [scaled, fused] =
        [f16::from_f32(x.to_f32() * 0.75), x.mul_add(f16::ONE, y)].map(f16::to_bits);
    [sum, product, scaled, fused, (x.to_f32() < y.to_f32()).into()]
}

#[kernel(ftz)]
pub unsafe fn flush_floats(x: f16, y: f16, tiny: f32, out: *mut u16) {
    let [a, b, c, d, e] = small_halves(x, y);
    put(out, [a, b, c, d, e, (tiny * 1e30 > 0.0).into()]);
}

macro_rules! arithmetic {
    ($($kernel:ident: $type:ty),*) => {$(
        #[kernel]
        pub unsafe fn $kernel(inputs: &[[$type; 3]], out: *mut $type) {
            let [a, b, c] = inputs[thread::index() as usize];
            put(out, [a + b, a - b, a * b, a * b + c, a.mul_add(b, c), -a]);
        }
    )*};
}

arithmetic!(f16_arithmetic: f16, bf16_arithmetic: bf16);
arithmetic!(f16x2_arithmetic: F16x2, bf16x2_arithmetic: Bf16x2);
