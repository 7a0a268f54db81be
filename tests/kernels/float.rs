//! Maths against the host's, within the ulps that docs/maths.md states.

mod costs;
mod halves;

use std::f64::consts::PI;

use fixture_kernels::float::{self as kernels, FUNCTIONS};
use gpu::Shape;

use crate::fixture::{Gpu, in_subprocess, row, rows};
use crate::reference::{self, acosh, asinh, atanh, erf, erfc};

unsafe extern "C" {
    safe fn tanh(x: f64) -> f64;
    safe fn jn(n: i32, x: f64) -> f64;
    safe fn yn(n: i32, x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn ldexp(x: f64, n: i32) -> f64;
    fn frexp(x: f64, exponent: *mut i32) -> f64;
}

/// The host's value of a function that may be rounded otherwise, and the ulps allowed from it.
fn approximate(name: &str, x: f64, y: f64) -> (f64, u64) {
    match name {
        "powf" => (x.powf(y), 2),
        "exp" => (x.exp(), 2),
        "exp2" => (x.exp2(), 2),
        "exp_m1" => (x.exp_m1(), 2),
        "ln" => (x.ln(), 2),
        "ln_1p" => (x.ln_1p(), 2),
        "log2" => (x.log2(), 2),
        "log10" => (x.log10(), 2),
        "hypot" => (x.hypot(y), 2),
        "cbrt" => (x.cbrt(), 2),
        "sin" | "sin_cos_0" => (x.sin(), 2),
        "cos" | "sin_cos_1" => (x.cos(), 2),
        "tan" => (x.tan(), 2),
        "asin" => (x.asin(), 2),
        "acos" => (x.acos(), 2),
        "atan" => (x.atan(), 2),
        "atan2" => (x.atan2(y), 2),
        "log" => (x.log(y), 4),
        "sinh" => (x.sinh(), 4),
        "cosh" => (x.cosh(), 4),
        "tanh" => (x.tanh(), 4),
        "asinh" => (asinh(x), 4),
        "acosh" => (acosh(x), 4),
        "atanh" => (atanh(x), 4),
        "erf" => (erf(x), 4),
        "erfc" => (erfc(x), 4),
        "norm_cdf" => (reference::norm_cdf(x), 4),
        "inv_norm_cdf" => (reference::inv_norm_cdf(x), 4),
        "rcbrt" => (1.0 / x.cbrt(), 4),
        "sinpi" => (reference::sin_pi(x), 4),
        "cospi" => (reference::cos_pi(x), 4),
        _ => panic!("no reference for {name}"),
    }
}

fn split(x: f64) -> (f64, i32) {
    let mut exponent = 0;
    // SAFETY: the pointer is to a live integer.
    (unsafe { frexp(x, &mut exponent) }, exponent)
}

/// Defines `$check`, which compares each function of `$kernel` with the host's in the type `$float`.
macro_rules! maths_check {
    ($check:ident, $kernel:ident, $float:ident) => {
        fn $check(gpu: &Gpu) {
            let exact = |name, [x, y, z]: [$float; 3], n| match name {
                "floor" => Some(x.floor()),
                "ceil" => Some(x.ceil()),
                "round" => Some(x.round()),
                "trunc" => Some(x.trunc()),
                "fract" => Some(x.fract()),
                "abs" => Some(x.abs()),
                "signum" => Some(x.signum()),
                "copysign" => Some(x.copysign(y)),
                "mul_add" => Some(x.mul_add(y, z)),
                "rem" => Some(x % y),
                "div_euclid" => Some(x.div_euclid(y)),
                "rem_euclid" => Some(x.rem_euclid(y)),
                "powi" => Some(x.powi(n)),
                "sqrt" => Some(x.sqrt()),
                "ldexp" => Some(ldexp(x.into(), n) as $float),
                "frexp_0" => Some(split(x.into()).0 as $float),
                "frexp_1" => Some(split(x.into()).1 as $float),
                "saturate" => Some(x.clamp(0.0, 1.0)),
                _ => None,
            };
            let is_right = |name, got: $float, [x, y, z]: [$float; 3], n| {
                let rounded = |(value, ulps)| (value as $float, ulps);
                let (expected, ulps) = match exact(name, [x, y, z], n) {
                    Some(value) => (value, 0),
                    None => rounded(approximate(name, x.into(), y.into())),
                };
                u64::from(got.to_bits().abs_diff(expected.to_bits())) <= ulps
                    || (got.is_nan() && expected.is_nan())
                    || (ulps > 0 && got == expected)
                    // The instruction for `f32` takes NaN and -0 to 0, and `clamp` does not.
                    || (name == "saturate" && (x.is_nan() || x == 0.0))
            };

            let edges = [$float::next_down(0.5), $float::MAX, 1.0 / $float::MAX].map(f64::from);
            let (inputs, n) = maths_inputs(edges, $float::MAX_EXP);
            let inputs: Vec<_> = inputs.iter().map(|row| row.map(|x| x as $float)).collect();
            let (d_inputs, d_n, mut wrong) = (gpu.put(&inputs), gpu.put(&n), Vec::new());
            for (function, &name) in (0_u32..).zip(FUNCTIONS) {
                let got: Vec<$float> =
                    rows!(gpu, Shape::new(16, 128), kernels::$kernel(function, &d_inputs, &d_n));
                let at = (0..got.len()).find(|&i| !is_right(name, got[i], inputs[i], n[i]));
                wrong.extend(at.map(|i| (name, inputs[i], n[i], got[i])));
            }
            assert!(wrong.is_empty(), "the function, its inputs, and what it gave: {wrong:?}");
        }
    };
}

maths_check!(check_f32, maths_f32, f32);
maths_check!(check_f64, maths_f64, f64);

/// Three floats and an integer for each of 2,048 threads: all pairs of edges, then random values.
fn maths_inputs(own_edges: [f64; 3], max_exponent: i32) -> (Vec<[f64; 3]>, Vec<i32>) {
    let edges = [0.0, 1.0, 0.5, 2.5, 8.0, 1e10, f64::INFINITY].into_iter().chain(own_edges);
    let edges: Vec<f64> = edges.flat_map(|x| [x, -x]).chain([f64::NAN]).collect();
    let mut inputs: Vec<_> =
        edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y, 1.0])).collect();
    let mut random = fastrand::Rng::with_seed(4);
    inputs.resize_with(2048, || {
        let reach = [2, 8, max_exponent][random.usize(..3)];
        [(); 3].map(|()| (random.f64() - 0.5) * 2_f64.powi(random.i32(-reach..reach)))
    });
    (inputs, (0..2048).map(|_| random.i32(-20..20)).collect())
}

#[test]
fn maths_is_within_its_ulps() {
    let gpu = Gpu::with("float");
    check_f32(&gpu);
    check_f64(&gpu);
}

/// Under a seed, the simulator's approximate instructions err as far as the ISA allows.
#[test]
fn the_bounds_hold_with_the_hardware_at_its_worst() {
    for seed in ["1", "2", "3"] {
        let variables = [("GPU_BACKEND", "sim"), ("CUDA_SIM_SEED", seed)];
        in_subprocess(&variables, 0, |_| maths_is_within_its_ulps());
    }
}

#[test]
fn remainder_and_log2_give_the_known_answers() {
    let gpu = Gpu::with("float");
    let row: [f32; 4] = row!(gpu, kernels::known_answers(1e10_f32, 8.0_f32));
    assert_eq!(row, [1.0, 1.0, 3.0, 3.0]);
}

#[test]
fn a_kernel_named_tanh_leaves_the_hosts_alone() {
    // This links the kernel's host side into the test.
    std::hint::black_box(kernels::tanh as unsafe fn(f64, *mut f64));
    let gpu = Gpu::with("float");
    let on_gpu: f64 = row!(gpu, kernels::tanh(0.5_f64));
    for value in [on_gpu, tanh(std::hint::black_box(0.5))] {
        assert!((value - 0.462_117_157_260_009_76).abs() < 1e-15, "{value}");
    }
}

#[test]
fn rounding_modes_and_approximations_reach_the_hardware() {
    let (x, y) = (1.25_f32, 3.0_f32);
    let gpu = Gpu::with("float");
    let row: [f32; 15] = row!(gpu, kernels::hardware_maths(x, y));
    let down = x / y;
    assert!(f64::from(down) < 1.25 / 3.0);
    assert_eq!(row[..4], [down, down.next_up(), -down, down]);
    let of_x = [x / y, x.sin(), x.cos(), x.tan(), x.exp(), 10_f32.powf(x)];
    let of_y = [y.ln(), y.log2(), y.log10(), y.powf(x), y.powf(-0.5)];
    for (got, expected) in row[4..].iter().zip(of_x.into_iter().chain(of_y)) {
        assert!((got / expected - 1.0).abs() < 1e-5, "{got} is not {expected}");
    }
}

#[test]
fn the_special_functions_are_the_ones_named() {
    let gpu = Gpu::with("float");
    for x in [0.375_f64, 3.25, 20.125] {
        let [j, y] = [jn, yn].map(|bessel| [0, 1, 3].map(|order| bessel(order, x)));
        let (sin, cos) = (x * PI).sin_cos();
        let rest = [tgamma(x), tgamma(x).ln(), x.ln_1p(), 8.0 * x, sin, cos, x.log2().floor()];
        let expected = [&j[..], &y, &rest].concat();
        let rows: [[f64; 13]; 2] = row!(gpu, kernels::special_functions(x));
        for (row, tolerance) in rows.into_iter().zip([1e-5, 1e-12]) {
            let close = |(got, expected): (&f64, &f64)| (got / expected - 1.0).abs() < tolerance;
            assert!(row.iter().zip(&expected).all(close), "at {x}: {row:?}, not {expected:?}");
        }
    }
}
