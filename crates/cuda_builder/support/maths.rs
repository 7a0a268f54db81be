//! libdevice's maths. What IEEE 754 defines exactly is one instruction; the rest is the `libm` crate.

use core::f64::consts::{FRAC_1_SQRT_2, PI};
use core::intrinsics as exact;

/// Functions that `libm` has under the same names, for `f32` and for `f64`.
macro_rules! from_libm {
    ($arguments:tt: $($single:ident $double:ident),*) => {$(
        from_libm!(@one $single f32 $arguments);
        from_libm!(@one $double f64 $arguments);
    )*};
    (@one $name:ident $type:ident ($($argument:ident),*)) => {
        libdevice! { $name($($argument: $type),*) -> $type = libm::$name($($argument),*); }
    };
}

from_libm! { (x):
    acosf acos, asinf asin, asinhf asinh, atanf atan, atanhf atanh, cbrtf cbrt,
    cosf cos, coshf cosh, erff erf, erfcf erfc, expf exp, exp10f exp10, exp2f exp2, expm1f expm1,
    j0f j0, j1f j1, lgammaf lgamma, logf log, log10f log10, log1pf log1p, log2f log2, sinf sin,
    sinhf sinh, tanf tan, tanhf tanh, tgammaf tgamma, y0f y0, y1f y1
}

from_libm! { (x, y):
    atan2f atan2, fdimf fdim, fmodf fmod, hypotf hypot, nextafterf nextafter, powf pow,
    remainderf remainder
}

libdevice! {
    fabsf(x: f32) -> f32 = x.abs();
    fabs(x: f64) -> f64 = x.abs();
    copysignf(x: f32, y: f32) -> f32 = x.copysign(y);
    copysign(x: f64, y: f64) -> f64 = x.copysign(y);
    fminf(x: f32, y: f32) -> f32 = x.min(y);
    fmin(x: f64, y: f64) -> f64 = x.min(y);
    fmaxf(x: f32, y: f32) -> f32 = x.max(y);
    fmax(x: f64, y: f64) -> f64 = x.max(y);
    floorf(x: f32) -> f32 = exact::floorf32(x);
    floor(x: f64) -> f64 = exact::floorf64(x);
    ceilf(x: f32) -> f32 = exact::ceilf32(x);
    ceil(x: f64) -> f64 = exact::ceilf64(x);
    truncf(x: f32) -> f32 = exact::truncf32(x);
    trunc(x: f64) -> f64 = exact::truncf64(x);
    rintf(x: f32) -> f32 = exact::round_ties_even_f32(x);
    rint(x: f64) -> f64 = exact::round_ties_even_f64(x);
    nearbyintf(x: f32) -> f32 = exact::round_ties_even_f32(x);
    nearbyint(x: f64) -> f64 = exact::round_ties_even_f64(x);
    // With exactly a half added, the float just below 0.5 would round up.
    roundf(x: f32) -> f32 = exact::truncf32(x + 0.5_f32.next_down().copysign(x));
    round(x: f64) -> f64 = exact::truncf64(x + 0.5_f64.next_down().copysign(x));
    sqrtf(x: f32) -> f32 = exact::sqrtf32(x);
    sqrt(x: f64) -> f64 = exact::sqrtf64(x);
    fmaf(x: f32, y: f32, z: f32) -> f32 = exact::fmaf32(x, y, z);
    fma(x: f64, y: f64, z: f64) -> f64 = exact::fmaf64(x, y, z);

    // `libm` gives a number for some large negative arguments.
    acoshf(x: f32) -> f32 = if x < 1.0 { f32::NAN } else { libm::acoshf(x) };
    acosh(x: f64) -> f64 = if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    rsqrtf(x: f32) -> f32 = 1.0 / exact::sqrtf32(x);
    rsqrt(x: f64) -> f64 = 1.0 / exact::sqrtf64(x);
    rcbrtf(x: f32) -> f32 = 1.0 / libm::cbrtf(x);
    rcbrt(x: f64) -> f64 = 1.0 / libm::cbrt(x);
    powif(x: f32, n: i32) -> f32 = power(x, n);
    powi(x: f64, n: i32) -> f64 = power(x, n);
    normcdff(x: f32) -> f32 = (0.5 * libm::erfc(-f64::from(x) * FRAC_1_SQRT_2)) as f32;
    normcdf(x: f64) -> f64 = 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
    ilogbf(x: f32) -> i32 = libm::ilogbf(x);
    ilogb(x: f64) -> i32 = libm::ilogb(x);
    ldexpf(x: f32, n: i32) -> f32 = libm::scalbnf(x, n);
    ldexp(x: f64, n: i32) -> f64 = libm::scalbn(x, n);
    scalbnf(x: f32, n: i32) -> f32 = libm::scalbnf(x, n);
    scalbn(x: f64, n: i32) -> f64 = libm::scalbn(x, n);
    jnf(n: i32, x: f32) -> f32 = libm::jnf(n, x);
    jn(n: i32, x: f64) -> f64 = libm::jn(n, x);
    ynf(n: i32, x: f32) -> f32 = libm::ynf(n, x);
    yn(n: i32, x: f64) -> f64 = libm::yn(n, x);
    sinpif(x: f32) -> f32 = sin_cos_pi(x.into()).0 as f32;
    sinpi(x: f64) -> f64 = sin_cos_pi(x).0;
    cospif(x: f32) -> f32 = sin_cos_pi(x.into()).1 as f32;
    cospi(x: f64) -> f64 = sin_cos_pi(x).1;

    sincosf(x: f32, sin: *mut f32, cos: *mut f32) = (*sin, *cos) = libm::sincosf(x);
    sincos(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = libm::sincos(x);
    sincospi(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = sin_cos_pi(x);
    sincospif(x: f32, sin: *mut f32, cos: *mut f32) = {
        let wide = sin_cos_pi(x.into());
        (*sin, *cos) = (wide.0 as f32, wide.1 as f32);
    };
    frexpf(x: f32, exponent: *mut i32) -> f32 = store_second(libm::frexpf(x), exponent);
    frexp(x: f64, exponent: *mut i32) -> f64 = store_second(libm::frexp(x), exponent);
    modff(x: f32, whole: *mut f32) -> f32 = store_second(libm::modff(x), whole);
    modf(x: f64, whole: *mut f64) -> f64 = store_second(libm::modf(x), whole);
}

/// Returns a pair the way C does.
unsafe fn store_second<A, B>((first, second): (A, B), to: *mut B) -> A {
    // SAFETY: the caller passes room for one value.
    unsafe { to.write(second) };
    first
}

/// By repeated squaring, as the host's `powi` does it.
#[inline(always)]
fn power<T>(mut base: T, exponent: i32) -> T
where
    T: Copy + From<f32> + core::ops::Mul<Output = T> + core::ops::Div<Output = T>,
{
    let (one, mut bits) = (T::from(1.0), exponent.unsigned_abs());
    let mut product = one;
    while bits != 0 {
        if bits & 1 == 1 {
            product = product * base;
        }
        base = base * base;
        bits >>= 1;
    }
    if exponent < 0 { one / product } else { product }
}

/// `sin(πx)` and `cos(πx)`. Whole quarter turns are taken off exactly, before π rounds anything.
fn sin_cos_pi(x: f64) -> (f64, f64) {
    let turn = libm::fmod(x, 2.0);
    let quarters = exact::round_ties_even_f64(turn * 2.0);
    let (sin, cos) = libm::sincos((turn - quarters * 0.5) * PI);
    match quarters as i32 & 3 {
        0 => (sin, cos),
        1 => (cos, 0.0 - sin),
        2 => (0.0 - sin, -cos),
        _ => (-cos, sin),
    }
}
