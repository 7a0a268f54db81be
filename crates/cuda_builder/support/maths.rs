//! libdevice's maths. What IEEE 754 defines exactly is one instruction; the common functions are our
//! own, and the rare ones are the `libm` crate's.

mod functions;
mod hardware;

use core::intrinsics as exact;

use functions::{double, single};

/// A function whose arguments have the type of its result, and the name that findings give it.
macro_rules! function {
    ($shown:ident: $name:ident($($argument:ident),*) $type:ident $class:ident = $body:expr) => {
        libdevice! {
            $name($($argument: $type),*) -> $type = noted!($shown($($argument: $type $class),*) -> $type $class = $body);
        }
    };
}

/// Our functions, under libdevice's names for `f32` and for `f64`.
macro_rules! ours {
    ($arguments:tt: $($function:ident = $single:ident $double:ident),*) => {$(
        function!($function: $single $arguments f32 reg32 = single::$function $arguments);
        function!($function: $double $arguments f64 reg64 = double::$function $arguments);
    )*};
}

ours! { (x):
    exp = expf exp, exp2 = exp2f exp2, exp_m1 = expm1f expm1,
    ln = logf log, ln_1p = log1pf log1p, log2 = log2f log2, log10 = log10f log10,
    cbrt = cbrtf cbrt, rcbrt = rcbrtf rcbrt,
    sin = sinf sin, cos = cosf cos, tan = tanf tan, sin_pi = sinpif sinpi, cos_pi = cospif cospi,
    asin = asinf asin, acos = acosf acos, atan = atanf atan,
    sinh = sinhf sinh, cosh = coshf cosh, tanh = tanhf tanh,
    asinh = asinhf asinh, acosh = acoshf acosh, atanh = atanhf atanh,
    erf = erff erf, erfc = erfcf erfc,
    norm_cdf = normcdff normcdf, inv_norm_cdf = normcdfinvf normcdfinv
}

ours! { (x, y): atan2 = atan2f atan2, fmod = fmodf fmod, hypot = hypotf hypot, powf = powf pow }

/// Functions that `libm` has under the same names, for `f32` and for `f64`.
macro_rules! from_libm {
    ($arguments:tt: $($single:ident $double:ident),*) => {$(
        function!($double: $single $arguments f32 reg32 = libm::$single $arguments);
        function!($double: $double $arguments f64 reg64 = libm::$double $arguments);
    )*};
}

from_libm! { (x):
    exp10f exp10, j0f j0, j1f j1, lgammaf lgamma, tgammaf tgamma, y0f y0, y1f y1
}

from_libm! { (x, y): fdimf fdim, nextafterf nextafter, remainderf remainder }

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

    // One instruction needs no note.
    rsqrtf(x: f32) -> f32 = single::rsqrt(x);
    rsqrt(x: f64) -> f64 = noted!(rsqrt(x: f64 reg64) -> f64 reg64 = double::rsqrt(x));
    powif(x: f32, n: i32) -> f32 = noted!(powi(x: f32 reg32, n: s32 reg32) -> f32 reg32 = power(x, n));
    powi(x: f64, n: i32) -> f64 = noted!(powi(x: f64 reg64, n: s32 reg32) -> f64 reg64 = power(x, n));
    ilogbf(x: f32) -> i32 = libm::ilogbf(x);
    ilogb(x: f64) -> i32 = libm::ilogb(x);
    ldexpf(x: f32, n: i32) -> f32 = noted!(ldexp(x: f32 reg32, n: s32 reg32) -> f32 reg32 = single::ldexp(x, n));
    ldexp(x: f64, n: i32) -> f64 = noted!(ldexp(x: f64 reg64, n: s32 reg32) -> f64 reg64 = double::ldexp(x, n));
    scalbnf(x: f32, n: i32) -> f32 = noted!(scalbn(x: f32 reg32, n: s32 reg32) -> f32 reg32 = single::ldexp(x, n));
    scalbn(x: f64, n: i32) -> f64 = noted!(scalbn(x: f64 reg64, n: s32 reg32) -> f64 reg64 = double::ldexp(x, n));
    jnf(n: i32, x: f32) -> f32 = noted!(jn(n: s32 reg32, x: f32 reg32) -> f32 reg32 = libm::jnf(n, x));
    jn(n: i32, x: f64) -> f64 = noted!(jn(n: s32 reg32, x: f64 reg64) -> f64 reg64 = libm::jn(n, x));
    ynf(n: i32, x: f32) -> f32 = noted!(yn(n: s32 reg32, x: f32 reg32) -> f32 reg32 = libm::ynf(n, x));
    yn(n: i32, x: f64) -> f64 = noted!(yn(n: s32 reg32, x: f64 reg64) -> f64 reg64 = libm::yn(n, x));

    sincosf(x: f32, sin: *mut f32, cos: *mut f32) = (*sin, *cos) = single::sin_cos(x);
    sincos(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = double::sin_cos(x);
    sincospi(x: f64, sin: *mut f64, cos: *mut f64) = (*sin, *cos) = (double::sin_pi(x), double::cos_pi(x));
    sincospif(x: f32, sin: *mut f32, cos: *mut f32) = (*sin, *cos) = (single::sin_pi(x), single::cos_pi(x));
    frexpf(x: f32, exponent: *mut i32) -> f32 = store_second(single::frexp(x), exponent);
    frexp(x: f64, exponent: *mut i32) -> f64 = store_second(double::frexp(x), exponent);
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
