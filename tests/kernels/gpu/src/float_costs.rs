//! A kernel of each maths function, to count its instructions. None is launched.

use cuda_maths::Rsqrt;
use cuda_std::{FloatExt, GpuFloat, kernel, thread};

/// Each row gives a new value for `x`, in Rust and in CUDA C++. `y` and `n` are further arguments,
/// and `other` and `exponent` point to room for a second result.
macro_rules! kernels {
    ($x:ident $y:ident $n:ident $other:ident $exponent:ident;
        $($name:ident: $rust:expr, $cpp:literal;)*) => {
        pub const BASELINES: &[(&str, &str)] = &[$((stringify!($name), $cpp)),*];
        $(
            kernels!(@one $x $y $n $other $exponent $name f32 $rust);
            kernels!(@one $x $y $n $other $exponent $name f64 $rust);
        )*
    };
    (@one $x:ident $y:ident $n:ident $other:ident $exponent:ident $name:ident $float:ident $rust:expr) => {
        paste::paste! {
            #[kernel]
            #[allow(unused_variables)]
            pub unsafe fn [<cost_of_ $name _ $float>](values: *mut $float) {
                let at = values.add(thread::thread_idx_x() as usize);
                let ($other, $exponent) = (at.add(32), at.add(32).cast::<i32>());
                let ($x, $y, $n) = (*at, *$other, *$exponent);
                *at = $rust;
            }
        }
    };
}

/// Returns a pair the way C does.
unsafe fn keep_second<A, B>((first, second): (A, B), to: *mut B) -> A {
    *to = second;
    first
}

kernels! { x y n other exponent;
    div: x / y, "x / y";
    rem: x % y, "fmod(x, y)";
    sqrt: GpuFloat::sqrt(x), "sqrt(x)";
    mul_add: x.mul_add(y, x), "fma(x, y, x)";
    powi: x.powi(n), "pow(x, (T)n)";
    floor: x.floor(), "floor(x)";
    ceil: x.ceil(), "ceil(x)";
    round: x.round(), "round(x)";
    trunc: x.trunc(), "trunc(x)";
    copysign: x.copysign(y), "copysign(x, y)";
    div_euclid: x.div_euclid(y), "trunc(x / y) - (fmod(x, y) < 0 ? (T)(y > 0 ? 1 : -1) : (T)0)";
    rem_euclid: x.rem_euclid(y), "(x = fmod(x, y)) < 0 ? x + fabs(y) : x";
    ldexp: x.ldexp(n), "ldexp(x, n)";
    frexp: keep_second(x.frexp(), exponent), "frexp(x, exponent)";

    exp: x.exp(), "exp(x)";
    exp2: x.exp2(), "exp2(x)";
    exp_m1: x.exp_m1(), "expm1(x)";
    ln: x.ln(), "log(x)";
    ln_1p: x.ln_1p(), "log1p(x)";
    log2: x.log2(), "log2(x)";
    log10: x.log10(), "log10(x)";
    powf: x.powf(y), "pow(x, y)";
    rsqrt: x.rsqrt(), "rsqrt(x)";
    cbrt: x.cbrt(), "cbrt(x)";
    hypot: x.hypot(y), "hypot(x, y)";
    sin: x.sin(), "sin(x)";
    cos: x.cos(), "cos(x)";
    sin_cos: keep_second(x.sin_cos(), other), "(sincos(x, &x, other), x)";
    tan: x.tan(), "tan(x)";
    asin: x.asin(), "asin(x)";
    acos: x.acos(), "acos(x)";
    atan: x.atan(), "atan(x)";
    atan2: x.atan2(y), "atan2(x, y)";

    log: x.log(y), "log(x) / log(y)";
    sinh: x.sinh(), "sinh(x)";
    cosh: x.cosh(), "cosh(x)";
    tanh: x.tanh(), "tanh(x)";
    asinh: x.asinh(), "asinh(x)";
    acosh: x.acosh(), "acosh(x)";
    atanh: x.atanh(), "atanh(x)";
    erf: x.error_function(), "erf(x)";
    erfc: x.complementary_error_function(), "erfc(x)";
    norm_cdf: x.norm_cdf(), "normcdf(x)";
    inv_norm_cdf: x.inv_norm_cdf(), "normcdfinv(x)";
    rcbrt: x.rcbrt(), "rcbrt(x)";
    sinpi: x.sinpi(), "sinpi(x)";
    cospi: x.cospi(), "cospi(x)";
}
