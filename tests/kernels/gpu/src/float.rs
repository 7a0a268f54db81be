//! `GpuFloat`, `FloatExt` and `intrinsics`.

use cuda_std::{FloatExt, GpuFloat, intrinsics, kernel, thread};

use crate::put;

/// Lists each function once: its name for the tests, and its number for the kernels.
macro_rules! functions {
    ($x:ident $y:ident $z:ident $n:ident; $($name:ident = $value:expr,)*) => {
        pub const FUNCTIONS: &[&str] = &[$(stringify!($name)),*];

        #[allow(non_camel_case_types)]
        enum Function { $($name),* }

        fn apply<T>(function: u32, [$x, $y, $z]: [T; 3], $n: i32) -> T
        where
            T: GpuFloat + FloatExt + From<i16> + core::ops::Rem<Output = T>,
        {
            $(if function == Function::$name as u32 { return $value; })*
            $x
        }
    };
}

functions! { x y z n;
    floor = x.floor(), ceil = x.ceil(), round = x.round(), trunc = x.trunc(), fract = x.fract(),
    abs = x.abs(), signum = x.signum(), copysign = x.copysign(y), mul_add = x.mul_add(y, z),
    rem = x % y, div_euclid = x.div_euclid(y), rem_euclid = x.rem_euclid(y), powi = x.powi(n),
    powf = x.powf(y), sqrt = x.sqrt(), exp = x.exp(), exp2 = x.exp2(), ln = x.ln(), log = x.log(y),
    log2 = x.log2(), log10 = x.log10(), cbrt = x.cbrt(), hypot = x.hypot(y), sin = x.sin(),
    cos = x.cos(), tan = x.tan(), asin = x.asin(), acos = x.acos(), atan = x.atan(),
    atan2 = x.atan2(y), sin_cos_0 = x.sin_cos().0, sin_cos_1 = x.sin_cos().1, exp_m1 = x.exp_m1(),
    ln_1p = x.ln_1p(), sinh = x.sinh(), cosh = x.cosh(), tanh = x.tanh(), asinh = x.asinh(),
    acosh = x.acosh(), atanh = x.atanh(),

    erf = x.error_function(), erfc = x.complementary_error_function(), norm_cdf = x.norm_cdf(),
    inv_norm_cdf = x.inv_norm_cdf(),
    sinpi = x.sinpi(), cospi = x.cospi(), rcbrt = x.rcbrt(), saturate = x.saturate(),
    ldexp = x.ldexp(n), frexp_0 = x.frexp().0, frexp_1 = T::from(x.frexp().1 as i16),
}

#[kernel]
pub unsafe fn maths_f32(function: u32, inputs: &[[f32; 3]], n: &[i32], out: *mut f32) {
    let i = thread::index() as usize;
    put(out, [apply(function, inputs[i], n[i])]);
}

#[kernel]
pub unsafe fn maths_f64(function: u32, inputs: &[[f64; 3]], n: &[i32], out: *mut f64) {
    let i = thread::index() as usize;
    put(out, [apply(function, inputs[i], n[i])]);
}

#[kernel]
pub unsafe fn special_functions(x: f64, out: *mut [f64; 13]) {
    fn all<T: FloatExt + Copy + Into<f64>>(x: T) -> [f64; 13] {
        let ((sin, cos), exponent) = (x.sincospi(), x.unbiased_exp());
        let bessel = [x.j0(), x.j1(), x.jn(3), x.y0(), x.y1(), x.yn(3)];
        let rest = [x.gamma(), x.log_gamma(), x.log1p(), x.scale_by_n(3), sin, cos];
        let mut row = [exponent.into(); 13];
        row[..6].copy_from_slice(&bessel.map(Into::into));
        row[6..12].copy_from_slice(&rest.map(Into::into));
        row
    }
    put(out, [all(x as f32), all(x)]);
}

/// Named after a function of the host's C library, which it must not replace.
#[kernel]
pub unsafe fn tanh(x: f64, out: *mut f64) {
    *out = GpuFloat::tanh(x);
}

#[kernel]
pub unsafe fn known_answers(big: f32, eight: f32, out: *mut f32) {
    put(out, [big % 3.0, 1e10_f32 % 3.0, GpuFloat::log2(eight), GpuFloat::log2(8.0_f32)]);
}

#[kernel]
pub unsafe fn hardware_maths(x: f32, y: f32, out: *mut [f32; 5]) {
    use intrinsics::*;
    let fast = fast_fdividef(x, y);
    let quotients = [fdiv_rd(x, y), fdiv_ru(x, y), fdiv_rz(-x, y), fdiv_rn(x, y), fast];
    let of_x = [fast_sinf(x), fast_cosf(x), fast_tanf(x), fast_expf(x), fast_exp10f(x)];
    let of_y = [fast_logf(y), fast_log2f(y), fast_log10f(y), fast_powf(y, x), rsqrtf(y)];
    put(out, [quotients, of_x, of_y]);
}
