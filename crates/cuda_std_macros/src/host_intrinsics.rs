//! The symbols behind `cuda_std::intrinsics` and `FloatExt`, for helpers that the host calls too.
//!
//! Maths comes from `libm`, so its last bits may differ from the GPU's, and the `fast_` functions
//! are as exact as the others. What has no counterpart on a CPU links, and panics if it is called.

use core::f64::consts::{FRAC_1_SQRT_2, PI};
use core::mem::MaybeUninit;

/// Defines each function under the symbol `__nv_<name>`.
macro_rules! define {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("__nv_", stringify!($name)))]
            extern "C" fn function($($argument: $type),*) $(-> $result)? {
                $body
            }
        };
    )*};
}

/// Functions that `libm` has under the same names, for `f32` and for `f64`.
macro_rules! from_libm {
    ($arguments:tt: $($single:ident $double:ident),*) => {$(
        from_libm!(@one $single f32 $arguments);
        from_libm!(@one $double f64 $arguments);
    )*};
    (@one $name:ident $type:ident ($($argument:ident),*)) => {
        define! { $name($($argument: $type),*) -> $type = libm::$name($($argument),*); }
    };
}

from_libm! { (x):
    acosf acos, acoshf acosh, asinf asin, asinhf asinh, atanf atan, atanhf atanh, cbrtf cbrt,
    ceilf ceil, cosf cos, coshf cosh, erff erf, erfcf erfc, expf exp, exp10f exp10, exp2f exp2,
    expm1f expm1, fabsf fabs, floorf floor, j0f j0, j1f j1, lgammaf lgamma, logf log, log10f log10,
    log1pf log1p, log2f log2, rintf rint, roundf round, sinf sin, sinhf sinh, sqrtf sqrt, tanf tan,
    tanhf tanh, tgammaf tgamma, truncf trunc, y0f y0, y1f y1
}

from_libm! { (x, y):
    atan2f atan2, copysignf copysign, fdimf fdim, fmaxf fmax, fminf fmin, fmodf fmod, hypotf hypot,
    nextafterf nextafter, powf pow, remainderf remainder
}

from_libm! { (x, y, z): fmaf fma }

define! {
    fast_cosf(x: f32) -> f32 = libm::cosf(x);
    fast_exp10f(x: f32) -> f32 = libm::exp10f(x);
    fast_expf(x: f32) -> f32 = libm::expf(x);
    fast_fdividef(x: f32, y: f32) -> f32 = x / y;
    fast_log10f(x: f32) -> f32 = libm::log10f(x);
    fast_log2f(x: f32) -> f32 = libm::log2f(x);
    fast_logf(x: f32) -> f32 = libm::logf(x);
    fast_powf(x: f32, y: f32) -> f32 = libm::powf(x, y);
    fast_sincosf(x: f32, sin: Slot<f32>, cos: Slot<f32>) = store_both(libm::sincosf(x), sin, cos);
    fast_sinf(x: f32) -> f32 = libm::sinf(x);
    fast_tanf(x: f32) -> f32 = libm::tanf(x);

    dadd_rn(x: f64, y: f64) -> f64 = x + y;
    ddiv_rn(x: f64, y: f64) -> f64 = x / y;
    dmul_rn(x: f64, y: f64) -> f64 = x * y;
    double2float_rn(x: f64) -> f32 = x as f32;
    drcp_rn(x: f64) -> f64 = 1.0 / x;
    dsqrt_rn(x: f64) -> f64 = libm::sqrt(x);
    fadd_rn(x: f32, y: f32) -> f32 = x + y;
    fdiv_rn(x: f32, y: f32) -> f32 = x / y;
    fma_rn(x: f64, y: f64, z: f64) -> f64 = libm::fma(x, y, z);
    fmaf_rn(x: f32, y: f32, z: f32) -> f32 = libm::fmaf(x, y, z);
    fmul_rn(x: f32, y: f32) -> f32 = x * y;
    frcp_rn(x: f32) -> f32 = 1.0 / x;
    fsqrt_rn(x: f32) -> f32 = libm::sqrtf(x);
    fsub_rn(x: f32, y: f32) -> f32 = x - y;

    cospi(x: f64) -> f64 = sin_cos_pi(x).1;
    cospif(x: f32) -> f32 = sin_cos_pi(x.into()).1 as f32;
    frexp(x: f64, exponent: Slot<i32>) -> f64 = store_second(libm::frexp(x), exponent);
    frexpf(x: f32, exponent: Slot<i32>) -> f32 = store_second(libm::frexpf(x), exponent);
    ilogb(x: f64) -> i32 = libm::ilogb(x);
    ilogbf(x: f32) -> i32 = libm::ilogbf(x);
    jn(n: i32, x: f64) -> f64 = libm::jn(n, x);
    jnf(n: i32, x: f32) -> f32 = libm::jnf(n, x);
    ldexp(x: f64, n: i32) -> f64 = libm::scalbn(x, n);
    ldexpf(x: f32, n: i32) -> f32 = libm::scalbnf(x, n);
    modf(x: f64, whole: Slot<f64>) -> f64 = store_second(libm::modf(x), whole);
    modff(x: f32, whole: Slot<f32>) -> f32 = store_second(libm::modff(x), whole);
    nearbyint(x: f64) -> f64 = libm::rint(x);
    nearbyintf(x: f32) -> f32 = libm::rintf(x);
    normcdf(x: f64) -> f64 = 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
    normcdff(x: f32) -> f32 = (0.5 * libm::erfc(-f64::from(x) * FRAC_1_SQRT_2)) as f32;
    normcdfinv(p: f64) -> f64 = normal_quantile(p);
    normcdfinvf(p: f32) -> f32 = normal_quantile(p.into()) as f32;
    powi(x: f64, n: i32) -> f64 = libm::pow(x, n.into());
    powif(x: f32, n: i32) -> f32 = libm::pow(x.into(), n.into()) as f32;
    rcbrt(x: f64) -> f64 = 1.0 / libm::cbrt(x);
    rcbrtf(x: f32) -> f32 = 1.0 / libm::cbrtf(x);
    rsqrt(x: f64) -> f64 = 1.0 / libm::sqrt(x);
    rsqrtf(x: f32) -> f32 = 1.0 / libm::sqrtf(x);
    saturatef(x: f32) -> f32 = if x > 0.0 { x.min(1.0) } else { 0.0 };
    scalbn(x: f64, n: i32) -> f64 = libm::scalbn(x, n);
    scalbnf(x: f32, n: i32) -> f32 = libm::scalbnf(x, n);
    sincos(x: f64, sin: Slot<f64>, cos: Slot<f64>) = store_both(libm::sincos(x), sin, cos);
    sincosf(x: f32, sin: Slot<f32>, cos: Slot<f32>) = store_both(libm::sincosf(x), sin, cos);
    sincospi(x: f64, sin: Slot<f64>, cos: Slot<f64>) = store_both(sin_cos_pi(x), sin, cos);
    sincospif(x: f32, sin: Slot<f32>, cos: Slot<f32>) = {
        let wide = sin_cos_pi(x.into());
        store_both((wide.0 as f32, wide.1 as f32), sin, cos);
    };
    sinpi(x: f64) -> f64 = sin_cos_pi(x).0;
    sinpif(x: f32) -> f32 = sin_cos_pi(x.into()).0 as f32;
    yn(n: i32, x: f64) -> f64 = libm::yn(n, x);
    ynf(n: i32, x: f32) -> f32 = libm::ynf(n, x);
}

macro_rules! gpu_only {
    ($($name:ident)*) => {
        define! {$(
            $name() = panic!(concat!("`intrinsics::", stringify!($name), "` runs only on the GPU"));
        )*}
    };
}

gpu_only! {
    abs brev brevll byte_perm clz clzll dadd_rd dadd_ru dadd_rz ddiv_rd ddiv_ru ddiv_rz dmul_rd
    dmul_ru dmul_rz double2float_rd double2float_ru double2float_rz double2hiint double2int_rd
    double2int_rn double2int_ru double2int_rz double2ll_rd double2ll_rn double2ll_ru double2ll_rz
    double2loint double2uint_rd double2uint_rn double2uint_ru double2uint_rz double2ull_rd
    double2ull_rn double2ull_ru double2ull_rz double_as_longlong drcp_rd drcp_ru drcp_rz dsqrt_rd
    dsqrt_ru dsqrt_rz erfcinv erfcinvf erfcx erfcxf erfinv erfinvf fadd_rd fadd_ru fadd_rz fdiv_rd
    fdiv_ru fdiv_rz ffs ffsll finitef float2half_rn float2int_rd float2int_rn float2int_ru
    float2int_rz float2ll_rd float2ll_rn float2ll_ru float2ll_rz float2uint_rd float2uint_rn
    float2uint_ru float2uint_rz float2ull_rd float2ull_rn float2ull_ru float2ull_rz float_as_int
    fma_rd fma_ru fma_rz fmaf_rd fmaf_ru fmaf_rz fmul_rd fmul_ru fmul_rz frcp_rd frcp_ru frcp_rz
    frsqrt_rn fsqrt_rd fsqrt_ru fsqrt_rz fsub_rd fsub_ru fsub_rz hadd half2float hiloint2double
    int2double_rn int2float_rd int2float_rn int2float_ru int2float_rz int_as_float isfinited isinfd
    isinff isnand isnanf ll2double_rd ll2double_rn ll2double_ru ll2double_rz ll2float_rd ll2float_rn
    ll2float_ru ll2float_rz llabs llmax llmin llrint llrintf llround llroundf logb logbf
    longlong_as_double max min mul24 mul64hi mulhi nan nanf popc popcll
    remquo remquof rhadd sad signbitd signbitf uhadd uint2double_rn uint2float_rd uint2float_rn
    uint2float_ru uint2float_rz ull2double_rd ull2double_rn ull2double_ru ull2double_rz ull2float_rd
    ull2float_rn ull2float_ru ull2float_rz ullmax ullmin umax umin umul24 umul64hi umulhi urhadd usad
}

/// Where the caller wants a result.
type Slot<'a, T> = &'a mut MaybeUninit<T>;

/// Returns a pair the way C does.
fn store_second<A, B>((first, second): (A, B), to: Slot<B>) -> A {
    to.write(second);
    first
}

fn store_both<T>(pair: (T, T), first: Slot<T>, second: Slot<T>) {
    first.write(store_second(pair, second));
}

/// `sin(πx)` and `cos(πx)`. Whole half turns are taken off exactly, before π rounds anything.
/// As on the GPU, a sine of zero has the sign of `x`, and a cosine of zero is positive.
fn sin_cos_pi(x: f64) -> (f64, f64) {
    let half_turns = libm::rint(x);
    let (rest, sign) = (x - half_turns, if half_turns % 2.0 == 0.0 { 1.0 } else { -1.0 });
    let sin = if rest == 0.0 { 0.0 * x } else { sign * libm::sin(rest * PI) };
    (sin, sign * libm::sin((0.5 - rest.abs()) * PI) + 0.0)
}

/// Finds the result's size bit by bit, since positive floats are ordered as their bits are.
fn normal_quantile(p: f64) -> f64 {
    let (tail, middle) = (p.min(1.0 - p), p - 0.5);
    if tail.is_nan() || tail <= 0.0 {
        return if tail == 0.0 { middle * f64::INFINITY } else { f64::NAN };
    }
    let is_too_far = |size: f64| match tail < 0.25 {
        true => libm::erfc(size * FRAC_1_SQRT_2) < 2.0 * tail,
        false => libm::erf(size * FRAC_1_SQRT_2) >= 2.0 * middle.abs(),
    };
    let bits = (0..63).rev().fold(0, |bits, place| {
        let more = bits | 1 << place;
        if is_too_far(f64::from_bits(more)) { bits } else { more }
    });
    f64::from_bits(bits).copysign(middle)
}
