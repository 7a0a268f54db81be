//! Arithmetic that can make a NaN or an infinity. The tests find each line by its number in the `match`.

use core::sync::atomic::Ordering::Relaxed;

use cuda_maths::{F16x2, Rsqrt};
use cuda_std::atomic::AtomicF32;
use cuda_std::{bf16, f16, intrinsics, kernel, thread};

/// Each thread applies operation number `way` to its own two inputs.
#[kernel]
pub unsafe fn apply(way: u32, inputs: &[[f32; 2]], out: *mut f32) {
    let i = thread::index() as usize;
    let [x, y] = inputs[i];
    let half = f16::from_f32;
    let value = match way {
        0 => x / y,
        1 => x - y,
        2 => x * y,
        3 => x.sqrt(),
        4 => x.ln(),
        5 => x.exp(),
        6 => x.powf(y),
        7 => x.asin(),
        8 => (f64::from(x) * 1e300).recip() as f32,
        9 => (f64::from(x) * f64::from(y)) as f32,
        10 => half(x).to_f32(),
        11 => (half(x) + half(y)).to_f32(),
        12 => bf16::from_f32(x).to_f32(),
        13 => (F16x2::new(f16::ONE, half(x)) * F16x2::splat(half(y))).to_array()[1].to_f32(),
        14 => (*out.add(i).cast::<AtomicF32>()).fetch_add(x, Relaxed),
        15 => x.powi(y as i32),
        16 => x.rsqrt(),
        17 => intrinsics::tgammaf(x),
        18 => 1.0 / (1.0 + (-x).exp()),
        19 => f32::from(x / y > 1.0),
        20 => x % y,
        21 => f64::from(x).ln() as f32,
        22 => (0_f32).ln() + x,
        // A compiler computes both sides of these, and then selects one.
        30 if x != 0.0 => 1.0 / x,
        31 if x >= 0.0 => x.sqrt(),
        32 if y != 0.0 && x / y > 1.0 => 1.0,
        33 => x.max(f32::NEG_INFINITY) + f32::INFINITY,
        _ => 0.0,
    };
    out.add(i).write(value);
}

macro_rules! functions {
    ($($name:ident($($argument:ident),*) $single:ident $double:ident),*) => {
        /// The names of the functions that [`function`] has.
        pub const FUNCTIONS: &[&str] = &[$(stringify!($name)),*];

        /// Each thread applies a function of the maths library, to `f32`s or to `f64`s.
        #[kernel]
        pub unsafe fn function(which: u32, is_double: bool, inputs: &[[f64; 2]], out: *mut f64) {
            let (i, mut count) = (thread::index() as usize, 0..);
            $(if count.next() == Some(which) {
                let [$($argument,)* ..] = inputs[i];
                out.add(i).write(match is_double {
                    true => intrinsics::$double($($argument),*),
                    false => intrinsics::$single($($argument as f32),*).into(),
                });
            })*
        }
    };
}

functions! {
    exp(x) expf exp, exp2(x) exp2f exp2, exp_m1(x) expm1f expm1, exp10(x) exp10f exp10,
    ln(x) logf log, ln_1p(x) log1pf log1p, log2(x) log2f log2, cbrt(x) cbrtf cbrt,
    sin(x) sinf sin, tan(x) tanf tan, asin(x) asinf asin, acos(x) acosf acos, atan(x) atanf atan,
    sinh(x) sinhf sinh, cosh(x) coshf cosh, tanh(x) tanhf tanh, asinh(x) asinhf asinh,
    acosh(x) acoshf acosh, atanh(x) atanhf atanh, erf(x) erff erf, erfc(x) erfcf erfc,
    lgamma(x) lgammaf lgamma, tgamma(x) tgammaf tgamma, atan2(x, y) atan2f atan2,
    hypot(x, y) hypotf hypot, fmod(x, y) fmodf fmod, powf(x, y) powf pow
}
